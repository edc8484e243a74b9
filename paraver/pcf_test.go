package paraver

import (
	"bytes"
	"errors"
	"fmt"
	"image/color"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

func diffPCF(a, b *PCF) string {
	return cmp.Diff(a.types, b.types, cmp.AllowUnexported(eventType{}, eventBlock{})) + cmp.Diff(a.states, b.states) + cmp.Diff(a.colors, b.colors)
}

func TestPCF(t *testing.T) {
	const text = `DEFAULT_OPTIONS
LEVEL
UNITS NANOSEC
STATES
1	Running  fast
STATES_COLOR
1 { 1, 2, 3 }
2 {1,2,300}
EVENT_TYPE
0 1000 Phase: a "b"
0 -294967296 Signed
PRECISION 2

VALUES

-1 All bits
9223372036854775808 Top bit
0
1 # one
event_type
0 1000 Phase
values
2 two
EVENT_TYPE
VALUES
5 orphan
SEMANTIC_NEWS
anything 1
`
	p := testenv.Must(ReadPCF(t.Context(), strings.NewReader(text), Options{Name: "t.pcf"}))
	got := []any{
		p.Types(), p.States(), p.StateName(1), p.Color(1), p.TypeName(4000000000), p.Precision(4000000000), p.ValueName(4000000000, 2),
		p.ValueName(1000, math.MaxUint64), p.ValueName(1000, 1<<63), p.ValueName(1000, 0), p.ValueName(1000, 1), p.ValueName(1000, 2), p.ValueName(1000, 5),
	}
	want := []any{
		[]uint32{1000, 4000000000}, []uint32{1}, "Running  fast", color.RGBA{1, 2, 3, 255}, "Signed", 2, "",
		"All bits", "Top bit", "", "# one", "two", "",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if len(p.Warnings) != 1 || p.Warnings[0].Line != 8 || p.Warnings[0].Count != 1 {
		t.Errorf("the warnings are %v", p.Warnings)
	}
}

func TestCounterNames(t *testing.T) {
	for label, want := range map[string]string{
		"PAPI_TOT_INS [Instr completed]":           "PAPI_TOT_INS",
		"(BACLEARS) Branch resteered":              "BACLEARS",
		"imc0::UNC_M:RD:cpu=0 ([TBD, masks])":      "imc0::UNC_M:RD:cpu=0",
		"instructions [retired]":                   "instructions",
		"Instructions completed (Instr completed)": "PAPI_TOT_INS",
		"": "PAPI_TOT_INS",
	} {
		p := testenv.Must(ReadPCF(t.Context(), strings.NewReader("EVENT_TYPE\n7 42000050 "+label+"\n"), Options{}))
		if got := counterName(p, 42000050); got != want {
			t.Errorf("%q gives %q, want %q", label, got, want)
		}
	}
}

func TestRow(t *testing.T) {
	const text = "LEVEL APPL SIZE 2\n\nsecond\n\nlevel thread size 3\nLEVEL 1\n"
	r := testenv.Must(ReadRow(t.Context(), strings.NewReader(text), Options{}))
	if diff := cmp.Diff(map[string][]string{"APPL": {"", "second"}, "THREAD": {"LEVEL 1"}}, r.Names); diff != "" {
		t.Error(diff)
	}
	if got := fmt.Sprint(r.Warnings); !strings.Contains(got, "level THREAD has 1 names, not 3") {
		t.Errorf("the warnings are %s", got)
	}
}

func TestSavedFormsOfNames(t *testing.T) {
	accented := func(name string) []byte {
		return []byte(strings.NewReplacer("solve", "résolution", "node1", "nódo").Replace(string(testenv.ReadFile(t, "testdata/"+name))))
	}
	pcf, row := accented("phases.pcf"), accented("phases.row")
	wantPCF, wantRow := testenv.Must(ReadPCF(t.Context(), bytes.NewReader(pcf), Options{})), testenv.Must(ReadRow(t.Context(), bytes.NewReader(row), Options{}))
	for name, text := range savedForms(pcf) {
		if diff := diffPCF(wantPCF, testenv.Must(ReadPCF(t.Context(), bytes.NewReader(text), Options{}))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	for name, text := range savedForms(row) {
		if diff := cmp.Diff(wantRow.Names, testenv.Must(ReadRow(t.Context(), bytes.NewReader(text), Options{})).Names); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestBadNames(t *testing.T) {
	for _, c := range []struct {
		text string
		opts Options
		is   error
	}{
		{header, Options{}, ErrFormat},
		{"Dear reader,\nthis is prose.\n", Options{}, ErrFormat},
		{strings.Repeat("\n", 1000), Options{Limits: Limits{DocumentBytes: 999}}, ErrLimit},
		{strings.Repeat(" ", 1000), Options{Limits: Limits{LineBytes: 999}}, ErrLimit},
		{string(testenv.Gzip(bytes.Repeat([]byte("\n"), 99))[:20]), Options{}, ErrTruncated},
	} {
		_, pcfErr := ReadPCF(t.Context(), strings.NewReader(c.text), c.opts)
		_, rowErr := ReadRow(t.Context(), strings.NewReader(c.text), c.opts)
		if !errors.Is(pcfErr, c.is) || !errors.Is(rowErr, c.is) {
			t.Errorf("%.20q gives %v and %v, want %v", c.text, pcfErr, rowErr, c.is)
		}
	}
}

// rewrite returns the .pcf of a trace clustered with ids up to last.
func rewrite(t *testing.T, p *PCF, last ClusterID) *PCF {
	var text bytes.Buffer
	if err := p.writeClustered(&text, last); err != nil {
		t.Fatal(err)
	}
	return testenv.Must(ReadPCF(t.Context(), &text, Options{}))
}

func TestClusteredPCF(t *testing.T) {
	shared := testenv.Must(ReadPCF(t.Context(), strings.NewReader("EVENT_TYPE\n9 90000001 Old\n0 7 Other\nVALUES\n99 kept\n"), Options{}))
	for _, p := range []*PCF{new(PCF), testenv.Must(ReadPCFFile(t.Context(), "testdata/phases.pcf", Options{})), shared} {
		const most = FirstCluster + 99
		many, seen := rewrite(t, p, most), map[color.RGBA]bool{}
		for id := range most + 1 {
			if c := many.colors[uint32(id)]; c != p.Color(id) || seen[c] || many.ValueName(ClusterEvent, uint64(id)) != id.String() {
				t.Errorf("%v has the colour %v, or no name", id, c)
			}
			seen[p.Color(id)] = true
		}
		few := rewrite(t, many, FirstCluster)
		if strings.Count(few.text, "90000001") != 1 || few.ValueName(ClusterEvent, 99) != "" || len(few.Warnings) > 0 {
			t.Errorf("old ids are left in:\n%s", few.text)
		}
		if few.ValueName(7, 99) != p.ValueName(7, 99) || few.ValueName(1000, 3) != p.ValueName(1000, 3) {
			t.Errorf("names are lost from:\n%s", few.text)
		}
	}
}
