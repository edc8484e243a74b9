package roofline

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// The sample has the tool's layout, and invented figures.
const samplePath = "testdata/invented.csv"

var sampleMachine = Machine{
	Name:   "avx2, dp, 1 thread",
	Levels: []Level{{"L1", 288}, {"L2", 96}, {"L3", 48}, {"DRAM", 12}},
	Peak:   24, FMAPeak: 48,
}

func TestSavedForms(t *testing.T) {
	text := bytes.ReplaceAll(testenv.ReadFile(t, samplePath), []byte("\r"), nil)
	forms := testenv.SavedForms(text)
	forms["plain"] = text
	forms["semicolons"] = []byte(strings.NewReplacer(",288,", ";288,0;", ",", ";", "0.", "0,").Replace(string(text)))
	forms["tabs"] = bytes.ReplaceAll(text, []byte(","), []byte("\t"))
	forms["spaces"] = bytes.ReplaceAll(text, []byte(","), []byte(" , "))
	forms["lower case"] = bytes.ToLower(text)
	forms["quotes"] = []byte(`"` + strings.NewReplacer(",", `","`, "\n", "\"\n\"").Replace(strings.TrimSpace(string(text))) + "\"\n")
	for name, data := range forms {
		if c, err := ReadCARMFile(t.Context(), testenv.WriteFile(t, "a é.csv", data), ReadOptions{}); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff([]Machine{sampleMachine}, c.Machines); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestRowsAndRefusals(t *testing.T) {
	text := string(testenv.ReadFile(t, samplePath))
	const row = "2026-01-02 00:00:00,sse,sp,8,2,1,No,524288,add,0,0,,,0,0,30.5,1,90,2,0,0\n"
	read := func(text string, opts ReadOptions) (*Ceilings, error) {
		return ReadCARM(t.Context(), strings.NewReader(text), opts)
	}
	want := []Machine{sampleMachine, {Name: "sse, sp, 8 threads", Levels: []Level{{Name: "DRAM", Bandwidth: 30.5}}, Peak: 90}}
	if diff := cmp.Diff(want, testenv.Must(read(text+row, ReadOptions{})).Machines); diff != "" {
		t.Error(diff)
	}
	two := testenv.Must(read(text+row, ReadOptions{}))
	for _, row := range []int{0, 3} {
		if _, err := two.Machine(row); err == nil || !strings.Contains(err.Error(), "1 (avx2, dp, 1 thread), 2 (sse, sp, 8 threads)") {
			t.Errorf("row %d of two gave %v", row, err)
		}
	}
	chosen := []Machine{testenv.Must(testenv.Must(read(text, ReadOptions{})).Machine(0)), testenv.Must(two.Machine(2))}
	if diff := cmp.Diff(want, chosen); diff != "" {
		t.Error(diff)
	}
	if c := testenv.Must(read(text+row[:50], ReadOptions{KeepPartial: true})); len(c.Machines) != 1 || len(c.Warnings) == 0 {
		t.Errorf("a cut row gave %+v", c)
	}
	for want, c := range map[string]struct {
		text string
		kind error
	}{
		"f:4":                    {text + row[:50], perfwarp.ErrTruncated},
		"before its header":      {text[:120], perfwarp.ErrTruncated},
		"no row":                 {strings.Split(text, "2026")[0], perfwarp.ErrTruncated},
		"this is JSON":           {`{"a": 1}`, perfwarp.ErrFormat},
		"an empty file":          {"", perfwarp.ErrFormat},
		"lacks the 6 rates":      {"GB/s,Gflop/s\n1,2\n", perfwarp.ErrFormat},
		"f:3:10: a rate cannot":  {text: strings.Replace(text, ",288,", ",-288,", 1)},
		"f:3:12":                 {text: strings.Replace(text, ",96,", ",fast,", 1)},
		"the limit Limits.Docum": {text + strings.Repeat(row, 200), perfwarp.ErrLimit},
	} {
		_, err := read(c.text, ReadOptions{Name: "f", Limits: perfwarp.Limits{DocumentBytes: 32 * 10000}})
		if err == nil || !strings.Contains(err.Error(), want) || c.kind != nil && !errors.Is(err, c.kind) {
			t.Errorf("got %v, want %q and the kind %v", err, want, c.kind)
		}
	}
}

// checkRead fails unless data gives a typed error, or machines with usable ceilings.
func checkRead(t *testing.T, name string, data []byte) {
	t.Helper()
	c, err := ReadCARM(t.Context(), bytes.NewReader(data), ReadOptions{})
	if testenv.CheckTyped(t, name, err); err != nil {
		return
	}
	if len(c.Machines) == 0 {
		t.Errorf("%s: no machine and no error", name)
	}
	for _, m := range c.Machines {
		for _, roof := range m.Roofs(1) {
			if !(roof.Rate > 0) || math.IsInf(roof.Rate, 0) {
				t.Errorf("%s: got the roof %v", name, roof)
			}
		}
	}
}

func TestDamaged(t *testing.T) {
	testenv.CheckGoroutines(t)
	for name, data := range testenv.Damaged(testenv.ReadFile(t, samplePath), 400) {
		checkRead(t, name, data)
	}
}

func FuzzReadCARM(f *testing.F) {
	f.Add(testenv.ReadFile(f, samplePath))
	f.Fuzz(func(t *testing.T, data []byte) { checkRead(t, "input", data) })
}
