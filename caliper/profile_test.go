package caliper

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const spotFile = "testdata/own/names/utf8/profile.cali"

// preamble defines the attributes 21 region, 23 time, 25 rank, 26 step, 27 GPU
// activity and 28 GPU kernel.
const preamble = `__rec=node,id=20,attr=10,data=276,parent=3
__rec=node,id=21,attr=8,data=region,parent=20
__rec=node,id=23,attr=8,data=time,parent=5
__rec=node,id=25,attr=8,data=mpi.rank,parent=1
__rec=node,id=26,attr=8,data=step,parent=1
__rec=node,id=27,attr=8,data=rocm.activity,parent=3
__rec=node,id=28,attr=8,data=rocm.kernel.name,parent=3
__rec=node,id=30,attr=21,data=main
__rec=node,id=31,attr=21,data=solve,parent=30
`

const ending = "__rec=globals\n"

// sized shrinks a count for a short run of the tests.
func sized(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}

func read(tb testing.TB, text string, opts Options) *calltree.Profile {
	tb.Helper()
	p, err := Read(tb.Context(), strings.NewReader(text), opts)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

// cells returns the values of a profile by metric, path and rank.
func cells(p *calltree.Profile) map[string]float64 {
	all := map[string]float64{}
	for _, m := range p.Metrics {
		for node, v := range m.Values {
			if !math.IsNaN(v) {
				all[m.Name+" "+strings.Join(p.Tree.Path(node), "/")] = v
			}
		}
		for _, v := range m.ByRank {
			all[fmt.Sprintf("%s %s@%d", m.Name, strings.Join(p.Tree.Path(v.Node), "/"), v.Rank)] = v.Value
		}
	}
	return all
}

func TestRecordsBecomeCells(t *testing.T) {
	type values = map[string]float64
	for name, c := range map[string]struct {
		lines string
		want  values
	}{
		"a parent with no record gets zeros": {"__rec=ctx,ref=31,attr=23,data=2", values{"time main": 0, "time main/solve": 2}},
		"keys in any order":                  {"data=2,attr=23,ref=30,__rec=ctx", values{"time main": 2}},
		"blanks around ids and numbers":      {" __rec=ctx, ref= 30 ,attr=23,data= 2 ", values{"time main": 2}},
		"paths of two chains join":           {"__rec=ctx,ref=30=30,attr=23,data=2", values{"time main": 0, "time main/main": 2}},
		"a region among the own values":      {`__rec=ctx,attr=21=23,data=a\,b=2`, values{"time a,b": 2}},
		"outside all regions":                {"__rec=ctx,attr=23,data=2", values{"time [outside]": 2}},
		"a number in a chain":                {"__rec=node,id=40,attr=26,data=7,parent=30\n__rec=ctx,ref=40", values{"step main": 7}},
		"an id of 64 bits": {
			"__rec=node,id=18446744073709551615,attr=21,data=big\n__rec=ctx,ref=18446744073709551615,attr=23,data=2", values{"time big": 2},
		},
		"a GPU kernel and a copy": {
			"__rec=ctx,ref=30,attr=27=28=23,data=KernelExecution=axpy=2\n__rec=ctx,ref=30,attr=27=23,data=CopyHostToDevice=3",
			values{"time main": 0, "time main/axpy": 2, "time main/CopyHostToDevice": 3},
		},
		"NaN and empty are absent": {"__rec=ctx,ref=30,attr=23=26,data=-nan=\n__rec=ctx,ref=30,attr=23,data=-1.5", values{"time main": -1.5}},
		"overflow is infinite":     {"__rec=ctx,ref=30,attr=23,data=1e308\n__rec=ctx,ref=30,attr=23,data=1e308", values{"time main": math.Inf(1)}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, cells(read(t, preamble+c.lines+"\n"+ending, Options{}))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestMetricsKnowTheirForm(t *testing.T) {
	for _, c := range []struct {
		file string
		want calltree.Metric
	}{
		{"ragged/base/profile.cali", calltree.Metric{Name: "Avg time/rank", Unit: "sec", Inclusive: true, Twin: "Avg time/rank (exc)", OverRanks: calltree.Mean}},
		{"ragged/base/profile.cali", calltree.Metric{Name: "Max time/rank (exc)", Unit: "sec", Twin: "Max time/rank", OverRanks: calltree.Max}},
		{"ragged/base/profile.cali", calltree.Metric{Name: "Calls (total)", Integer: true}},
		{"inclusive-only/profile.cali", calltree.Metric{Name: "Min time/rank", Unit: "sec", Inclusive: true, OverRanks: calltree.Min}},
		{"trace/rank-0.cali", calltree.Metric{Name: "time.duration.ns", Unit: "ns", Integer: true}},
		{"json-split/per-rank.json", calltree.Metric{Name: "time", Unit: "sec"}},
	} {
		p := read(t, string(testenv.ReadFile(t, "testdata/own/"+c.file)), Options{Metrics: []string{c.want.Name}})
		if diff := cmp.Diff(&c.want, p.Metric(c.want.Name), cmpopts.IgnoreFields(c.want, "Values", "Weights", "ByRank", "Quantity", "NumRanks")); diff != "" || len(p.Metrics) > 9 {
			t.Errorf("%s has %d metrics\n%s", c.file, len(p.Metrics), diff)
		}
	}
}

func TestPlainTimeIsTheOppositeOfItsTwin(t *testing.T) {
	for twin, inclusive := range map[string]bool{"time (exc)": true, "inclusive#sum#time.duration": false} {
		p := read(t, preamble+"__rec=node,id=40,attr=8,data="+twin+",parent=5\n__rec=ctx,ref=30,attr=23=40,data=1=1\n"+ending, Options{})
		if m := p.Metric("time"); m.Inclusive != inclusive || p.Metric(m.Twin).Inclusive == inclusive {
			t.Errorf("beside %s: %+v", twin, p.Metrics)
		}
	}
}

func TestGlobalsKeepTheirText(t *testing.T) {
	for file, want := range map[string]map[string]string{
		spotFile:                                {"leading_zero": "007", "a_version": "1.10", "empty": "", "repeated": "['first', 'second']"},
		"testdata/own/json-split/per-rank.json": {"cluster": "alder", "Final-FOM": "575763852.804933"},
	} {
		got := read(t, string(testenv.ReadFile(t, file)), Options{}).Metadata
		for key, text := range want {
			if v, ok := got[key]; !ok || v != text {
				t.Errorf("%s: %s is %q, want %q", file, key, v, text)
			}
		}
	}
}

func TestDeepTree(t *testing.T) {
	depth := sized(100_000)
	text := bytes.NewBufferString(preamble)
	for id := 32; id < 30+depth; id++ {
		fmt.Fprintf(text, "__rec=node,id=%d,attr=21,data=f,parent=%d\n__rec=ctx,ref=%[1]d,attr=23,data=1\n", id, id-1)
	}
	if tree := read(t, text.String()+ending, Options{}).Tree; tree.Len() != depth || tree.Depth(depth-1) != depth-1 {
		t.Errorf("%d nodes", tree.Len())
	}
}

// bruteCells sums the records of a Reader as [Read] documents it, for files with
// no GPU or spot attributes. It leaves out the zeros of regions with no record.
func bruteCells(tb testing.TB, text []byte) map[string]float64 {
	r, err := NewReader(tb.Context(), bytes.NewReader(text), Options{})
	if err != nil {
		tb.Fatal(err)
	}
	all := map[string]float64{}
	for r.Scan() {
		path := strings.Join(r.Record().Path(), "/")
		for _, name := range []string{"time", "step"} {
			if e, ok := r.Record().Get(name); ok && path != "" && !math.IsNaN(e.Float()) {
				all[name+" "+path] += e.Float()
				if rank, ok := r.Record().Get("mpi.rank"); ok {
					all[name+" "+path+"@"+rank.Text] += e.Float()
				}
			}
		}
	}
	if r.Err() != nil {
		tb.Fatal(r.Err())
	}
	return all
}

// mixedTrace returns a long trace with every kind of line that a chunk must sum
// or leave.
func mixedTrace(lines int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	text := new(bytes.Buffer)
	text.WriteString(preamble)
	text.WriteString("__rec=node,id=32,attr=26,data=3,parent=31\n__rec=node,id=33,attr=25,data=9\n")
	for i := range lines {
		ref, v := 30+random.IntN(3), random.Float64()
		switch random.IntN(40) {
		case 0:
			fmt.Fprintf(text, "__rec=node,id=%d,attr=21,data=r%d,parent=%d\n__rec=ctx,ref=%[1]d,attr=23,data=1\n", 100+i, i%50, ref)
		case 1:
			fmt.Fprintf(text, "__rec=ctx,ref=%d,attr=25=23,data=%d=nan\r\n\n", ref, i/9000)
		case 2:
			fmt.Fprintf(text, "__rec=ctx,ref=%d,attr=21=23,data=leaf%d=%g\n", ref, i%3, v)
		case 3:
			fmt.Fprintf(text, "__rec=ctx,ref=%d=33,attr=23=26=23,data=5=%d=%g\n", ref, i, v)
		default:
			fmt.Fprintf(text, "__rec=ctx,ref=%d,attr=25=23,data=%d=%.6g\n", ref, i/9000, v)
		}
	}
	text.WriteString(ending)
	return text.Bytes()
}

func TestLongTraceEqualsItsRecords(t *testing.T) {
	testenv.CheckGoroutines(t)
	text := mixedTrace(sized(90_000))
	var one, four map[string]float64
	testenv.WithThreads(1, func() { one = cells(read(t, string(text), Options{})) })
	testenv.WithThreads(4, func() { four = cells(read(t, string(text), Options{})) })
	if diff := cmp.Diff(one, four); diff != "" {
		t.Errorf("the sums depend on the number of cores:\n%s", diff)
	}
	if diff := cmp.Diff(bruteCells(t, text), one, cmpopts.EquateApprox(1e-12, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestLongTraceKeepsItsLineNumbers(t *testing.T) {
	text := mixedTrace(30_000)
	at := bytes.LastIndex(text, []byte("__rec=ctx,ref=30,attr=25=23"))
	bad := string(text[:at]) + "__rec=ctx,ref=30,attr=25=23,data=0=oops\n" + string(text[at:])
	want := fmt.Sprintf("line %d: the value of \"time\" is no double", 1+bytes.Count(text[:at], []byte("\n")))
	if _, err := Read(t.Context(), strings.NewReader(bad), Options{}); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestSimulatedTraceKeepsItsTime(t *testing.T) {
	text, want := simulatedTrace(t, 3<<20)
	var done int64
	p := read(t, string(text), Options{Progress: func(n, _ int64) { done = n }})
	if got, _ := p.Total("time.duration.ns", calltree.Not(calltree.NameIs(calltree.Outside))); got != float64(want) || done != int64(len(text)) {
		t.Errorf("got %v ns after %d bytes, want %v after %d", got, done, want, len(text))
	}
}
