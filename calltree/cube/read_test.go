package cube_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/cube"
	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const halo = "testdata/halo/profile.cubex"

func read(tb testing.TB, data []byte) *calltree.Profile {
	tb.Helper()
	p, err := cube.Read(tb.Context(), bytes.NewReader(data), cube.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

// small has two calls on two ranks, of which the first has two threads.
func small() *draft {
	rows := map[string]any{"main": []float64{4, 3, 5}, "solve": []float64{1, 2, 3}}
	return &draft{
		roots: []*call{calls("main", calls("solve"))}, ranks: []int{0, 0, 1},
		metrics: []draftMetric{{"time", "INCLUSIVE", "DOUBLE", func(c *call) any { return rows[c.name] }}},
	}
}

// randomForest returns calls of few names, so that some siblings merge, with each one's path.
func randomForest(random *rand.Rand, size, names int) (roots []*call, paths map[*call]string) {
	var all []*call
	paths = map[*call]string{}
	for range size {
		c := calls(fmt.Sprint("f<", random.IntN(names), ">"))
		if i := random.IntN(len(all) + 2); i < len(all) {
			all[i].children, paths[c] = append(all[i].children, c), paths[all[i]]+"/"+c.name
		} else {
			roots, paths[c] = append(roots, c), c.name
		}
		all = append(all, c)
	}
	return roots, paths
}

// The same planted costs are stored once exclusive and once inclusive, in every encoding.
func TestPlantedCostsComeBackByPathAndRank(t *testing.T) {
	for seed := range 32 {
		random := rand.New(rand.NewPCG(1, uint64(seed)))
		d := &draft{bigEndian: seed&1 != 0, dense: seed&2 != 0, packed: seed&4 != 0}
		roots, paths := randomForest(random, 1+random.IntN(60), 5)
		for range 1 + random.IntN(9) {
			d.ranks = append(d.ranks, 3*random.IntN(4))
		}
		d.roots = roots
		own, whole, want := map[*call][]int32{}, map[*call][]int32{}, map[string]float64{}
		for _, c := range slices.Backward(d.rows("")) {
			own[c] = make([]int32, len(d.ranks))
			for i := range random.IntN(2) * len(d.ranks) {
				own[c][i] = 1 + random.Int32N(99)
				want[fmt.Sprint(paths[c], "@", d.ranks[i])] += float64(own[c][i])
			}
			whole[c] = slices.Clone(own[c])
			for _, child := range c.children {
				for i, v := range whole[child] {
					whole[c][i] += v
				}
			}
		}
		rowsOf := func(values map[*call][]int32) func(*call) any {
			return func(c *call) any {
				if values[c][0] == 0 && !d.dense {
					return nil
				}
				return values[c]
			}
		}
		d.metrics = []draftMetric{{"own", "EXCLUSIVE", "INT32", rowsOf(own)}, {"whole", "INCLUSIVE", "INT", rowsOf(whole)}}
		p := read(t, d.files().archive())
		for _, name := range []string{"own", "whole"} {
			got := map[string]float64{}
			for _, v := range testenv.Must(p.Exclusive(name)).ByRank {
				if v.Value != 0 {
					got[fmt.Sprint(p.Tree.Region(v.Node), "@", v.Rank)] = v.Value
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("seed %d, %s (-want +got):\n%s", seed, name, diff)
			}
		}
	}
}

func TestEachTypeCombinesByItsRule(t *testing.T) {
	type atomic struct {
		Count                     uint32
		Least, Most, Sum, Squares float64
	}
	for _, c := range []struct {
		dtype            string
		main, solve      any
		total, firstRank float64
	}{
		{"INT8", []int8{-1, 2, 4}, []int8{8, 0, 0}, 13, 9},
		{"UINT16", []uint16{65535, 0, 1}, nil, 65536, 65535},
		{"MINDOUBLE", []float64{5, 0, 3}, []float64{0, 4, math.MaxFloat64}, 3, 4},
		{"MAXDOUBLE", []float64{5, 6, 9}, []float64{7, 0, -math.MaxFloat64}, 9, 7},
		{"TAU_ATOMIC", []atomic{{2, 1, 3, 4, 10}, {}, {1, 5, 5, 5, 25}}, nil, 9, 4},
		{"RATE", [][2]float64{{10, 1}, {0, 3}, {0, 0}}, [][2]float64{{2, 2}, {}, {28, 2}}, 5, 2},
	} {
		d := small()
		d.metrics = []draftMetric{{"m", "EXCLUSIVE", c.dtype, func(at *call) any { return map[string]any{"main": c.main, "solve": c.solve}[at.name] }}}
		p := read(t, d.files().archive())
		got := []float64{testenv.Must(p.Total("m", calltree.All())), testenv.Must(p.Rank(0).Total("m", calltree.All()))}
		if want := []float64{c.total, c.firstRank}; !cmp.Equal(got, want, cmpopts.EquateApprox(1e-12, 0)) {
			t.Errorf("%s: got %v, want %v", c.dtype, got, want)
		}
	}
}

// The workers never entered main, but Score-P stores times for them there.
func TestShortestVisitIsThatOfAThreadWhichMadeOne(t *testing.T) {
	p := read(t, testenv.ReadFile(t, halo))
	if got := p.Metric("min_time").Values[0]; math.Abs(got-0.6807) > 1e-4 {
		t.Errorf("the quickest rank ran for 0.6807 s, not %v", got)
	}
	d := small()
	visits := map[string]any{"main": []int64{3, 2, 2}, "solve": []int64{2, 2, 1}}
	d.metrics[0].name, d.metrics[0].kind, d.metrics[0].dtype = "min_time", "EXCLUSIVE", "MINDOUBLE"
	d.metrics = append(d.metrics, draftMetric{"visits", "INCLUSIVE", "INTEGER", func(c *call) any { return visits[c.name] }})
	if got := read(t, d.files().archive()).Metric("min_time").Values; !slices.Equal(got, []float64{4, 1}) {
		t.Errorf("with inclusive visits: got %v", got)
	}
}

func TestSourcesAttributesAndMetadata(t *testing.T) {
	p := testenv.Must(cube.ReadFile(t.Context(), halo, cube.Options{Metrics: []string{"visits"}}))
	got := map[string]string{}
	for node := range p.Tree.Len() {
		f := p.Tree.Frame(node)
		got[f.Name] = fmt.Sprintf("%s:%d %s, %s", f.File, f.Line, p.Attribute("paradigm").Values[node], p.Attribute("role").Values[node])
	}
	for name, want := range map[string]string{
		"!$omp parallel @halo.c:6": "/opt/demo/recording/own/halo.c:6 openmp, parallel",
		"MPI_Barrier":              ":0 mpi, barrier",
	} {
		if got[name] != want {
			t.Errorf("%s: got %q, want %q", name, got[name], want)
		}
	}
	if diff := cmp.Diff(map[string]string{"Creator": "Score-P 6.0", "mpi.world.size": "4", "threads": "2"}, p.Metadata); diff != "" {
		t.Error(diff)
	}
	if len(p.Metrics) != 1 || p.Metrics[0].Unit != "" || !p.Metrics[0].Integer || len(p.Warnings) > 0 {
		t.Errorf("got %+v with %v", p.Metrics, p.Warnings)
	}
}

func TestDevicesCountForTheirProcess(t *testing.T) {
	const device = `<name>MPI Rank 2</name><rank>2</rank><type>process</type>`
	for attribute, want := range map[string][]float64{`<attr key="Creating location group" value="MPI Rank 0"/>`: {9, 3}, "": {4, 8}} {
		d := small()
		d.ranks = []int{0, 1, 2}
		p := read(t, d.files().replace("anchor.xml", device, "<name>GPU</name><rank>2</rank><type>accelerator</type>"+attribute).archive())
		got := []float64{p.Rank(0).Metrics[0].Values[0], p.Rank(1).Metrics[0].Values[0]}
		if !slices.Equal(got, want) || p.Metrics[0].NumRanks != 2 || (len(p.Warnings) == 0) == (attribute == "") {
			t.Errorf("with %q: got %v of %d ranks, and %v", attribute, got, p.Metrics[0].NumRanks, p.Warnings)
		}
	}
}

func TestFormsThatReadTheSame(t *testing.T) {
	forms := map[string][]byte{"gzipped": testenv.Gzip(small().files().archive())}
	for name, anchor := range testenv.SavedForms(small().anchor()) {
		f := small().files()
		if f["anchor.xml"] = anchor; !strings.HasPrefix(name, "UTF-16") {
			forms["anchor with "+name] = f.archive()
		}
	}
	repacked := files{"./._anchor.xml": []byte("notes"), "./" + strings.Repeat("long", 70): nil}
	for name, data := range small().files() {
		repacked["./"+name] = data
	}
	forms["packed again"] = repacked.archive()
	forms["wrong checksum"] = slices.Replace(small().files().archive(), 148, 154, []byte("000001")...)
	forms["binary size"] = slices.Replace(small().files().archive(), 124, 136, append([]byte{0x80, 10: 0}, 58)...)
	pax := files{"x": []byte("11 size=58\n")}.archive()[:1024]
	pax[156] = 'x'
	forms["size in an extended header"] = append(pax, slices.Replace(small().files().archive(), 124, 135, []byte("00000000000")...)...)
	old := strings.NewReplacer("locationgroup", "process", "<location ", "<thread ", "</location>", "</thread>", "<type>process</type>", "")
	f := small().files()
	f["anchor.xml"] = []byte(old.Replace(string(f["anchor.xml"])))
	forms["Cube 4.0"] = f.archive()

	for name, data := range forms {
		p, err := cube.ReadFile(t.Context(), testenv.WriteFile(t, "p.cubex", data), cube.Options{})
		if err != nil || !slices.Equal(p.Metric("time").Values, []float64{12, 6}) || !slices.Equal(p.Ranks(), []int{0, 1}) {
			t.Errorf("%s: got %v, %v", name, p, err)
		}
	}
}

func TestWarnings(t *testing.T) {
	twice := small()
	twice.roots[0].children = append(twice.roots[0].children, calls("solve"))
	for want, f := range map[string]files{
		"only a formula":           small().files().replace("anchor.xml", "INCLUSIVE", "PREDERIVED_INCLUSIVE"),
		"is not one number":        small().files().replace("anchor.xml", "DOUBLE", "HISTOGRAM(5)"),
		"iterations are clustered": small().files().replace("anchor.xml", "OFF", "ON"),
		"differ in their parameters": twice.files().replace("anchor.xml", "</cnode>\n</cnode>",
			`<parameter partype="numeric" parkey="n" parvalue="2"/></cnode></cnode>`),
	} {
		if got := read(t, f.archive()).Warnings; len(got) != 1 || !strings.Contains(got[0].Message, want) {
			t.Errorf("got %v, want %q", got, want)
		}
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	whole, packed := small().files().archive(), small()
	packed.packed = true
	changed := func(name, old, next string) []byte { return small().files().replace(name, old, next).archive() }
	noIndex, badSum := small().files(), packed.files()
	delete(noIndex, "0.index")
	badSum["0.data"][len(badSum["0.data"])-1]++
	for _, c := range []struct {
		data   []byte
		limits perfwarp.Limits
		kind   error
		want   string
	}{
		{data: nil, kind: perfwarp.ErrFormat, want: "p: this is an empty file, not a Cube profile"},
		{data: []byte(`<?xml version="1.0"?><cube version="3.0">`), kind: perfwarp.ErrFormat, want: "cube3to4"},
		{data: files{"notes": nil}.archive(), kind: perfwarp.ErrFormat, want: "no anchor.xml"},
		{data: whole[:100], kind: perfwarp.ErrTruncated, want: "p: byte 100: the file is cut short"},
		{data: whole[:520], kind: perfwarp.ErrTruncated, want: "p: byte 520: the file is cut short: 0.data has only 8 of its 58 bytes"},
		{data: whole[:2048], kind: perfwarp.ErrTruncated, want: "its archive has no end"},
		{data: slices.Concat(whole[:1024], []byte("?"), whole[1024:]), want: "p: byte 1024: the archive is damaged"},
		{data: slices.Concat(whole[:1024], whole), want: "0.data: the archive has two files"},
		{data: noIndex.archive(), want: "0.data: a metric needs both"},
		{data: badSum.archive(), want: "0.data: a compressed row is damaged"},
		{data: changed("0.data", "DATA", "DATA."), want: "p: byte 512: 0.data: it has 59 bytes, but 2 rows of 24 bytes need 58"},
		{data: changed("0.index", "\x01\x02", "\x02\x02"), want: "p: byte 1553: 0.index: an index of kind 2 is not supported"},
		{data: changed("0.index", "\x00\x01\x00\x00\x00", "\x00\x07\x00\x00\x00"), want: "row 7 is listed twice, or is beyond"},
		{data: changed("anchor.xml", "4.4", "5.0"), kind: perfwarp.ErrFormat, want: "only Cube 4 is read"},
		{data: changed("anchor.xml", `calleeId="1"`, `calleeId="9"`), want: `anchor.xml: line 11: a call path ends in the region "9"`},
		{data: changed("anchor.xml", "</program>", ""), want: "element <program> closed by </cube>"},
		{data: changed("anchor.xml", "</cube>", ""), want: "unexpected EOF"},
		{data: changed("anchor.xml", `<location Id="2"`, `<location Id="1"`), want: "the location id 1 is repeated"},
		{data: whole, limits: perfwarp.Limits{Threads: 2}, kind: perfwarp.ErrLimit, want: "Limits.Threads"},
		{data: whole, limits: perfwarp.Limits{Depth: 3}, kind: perfwarp.ErrLimit, want: "Limits.Depth"},
		{data: wide(20, 200, 1), limits: perfwarp.Limits{DocumentBytes: 1 << 16}, kind: perfwarp.ErrLimit, want: "Limits.DocumentBytes"},
	} {
		_, err := cube.ReadFile(t.Context(), testenv.WriteFile(t, "p", c.data), cube.Options{Name: "p", Limits: c.limits})
		e, ok := errors.AsType[*perfwarp.Error](err)
		if !ok || e.Keepable() || !strings.Contains(err.Error(), c.want) || c.kind != nil && !errors.Is(err, c.kind) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := cube.ReadFile(ctx, halo, cube.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestDamaged(t *testing.T) {
	packed := small()
	packed.packed = true
	for _, d := range []*draft{small(), packed} {
		whole := d.files().archive()
		for name, data := range testenv.Damaged(whole, 300) {
			_, err := cube.Read(t.Context(), bytes.NewReader(data), cube.Options{})
			testenv.CheckTyped(t, name, err)
			if err == nil && len(data) < len(whole)-512 {
				t.Errorf("%s went unnoticed", name)
			}
		}
	}
}

func fuzzed(t *testing.T, data []byte) {
	p, err := cube.Read(t.Context(), bytes.NewReader(data), cube.Options{Limits: perfwarp.Limits{DocumentBytes: 1 << 22}})
	testenv.CheckTyped(t, "fuzzed", err)
	if err == nil {
		p.Record().Release()
	}
}

func FuzzRead(f *testing.F) {
	f.Add(small().files().archive())
	f.Fuzz(fuzzed)
}

// FuzzMembers gets past the archive, whose sizes most changes would break.
func FuzzMembers(f *testing.F) {
	for i := range 4 {
		d := small()
		d.packed, d.dense = i&1 != 0, i&2 != 0
		all := d.files()
		f.Add(all["anchor.xml"], all["0.index"], all["0.data"])
	}
	f.Fuzz(func(t *testing.T, anchor, index, data []byte) {
		fuzzed(t, files{"anchor.xml": anchor, "0.index": index, "0.data": data}.archive())
	})
}

// wide returns a constructed profile with an inclusive and an exclusive metric, and no zeros.
func wide(paths, ranks, threads int) []byte {
	d, values := new(draft), slices.Repeat([]float64{1.5}, ranks*threads)
	d.roots, _ = randomForest(rand.New(rand.NewPCG(1, 1)), paths, paths)
	for location := range values {
		d.ranks = append(d.ranks, location/threads)
	}
	row := func(*call) any { return values }
	d.metrics = []draftMetric{{"time", "INCLUSIVE", "DOUBLE", row}, {"wait", "EXCLUSIVE", "DOUBLE", row}}
	return d.files().archive()
}

// BenchmarkJobCubeProfile reads two metrics on 1,000 call paths, for 256 ranks of 4 threads.
func BenchmarkJobCubeProfile(b *testing.B) {
	ranks := 256 * bench.Scale()
	path := bench.File(b, fmt.Sprintf("cube/%d.cubex", ranks), func(w io.Writer) error {
		_, err := w.Write(wide(1000, ranks, 4))
		return err
	})
	b.SetBytes(bench.Size(b, path))
	bench.Compare(b, func() bench.Usage {
		return bench.Measure(func() { testenv.Must(cube.ReadFile(b.Context(), path, cube.Options{})) })
	}, bench.Tool(b, "md5sum", path))
}
