package tune

import (
	"bytes"
	"io"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

var (
	storedSpace = Space{Int("block", 8, 256), Real("omega", 0, 2), Choice("flag", "-O2", "-O3")}
	storedRuns  = []Run{
		{Setting: Setting{"block": "16", "omega": "1.25", "flag": "-O2"}, Objective: 0.5},
		{Setting: Setting{"block": "256", "omega": "2", "flag": "-O3"}, Objective: math.NaN(), Failure: "exit status 1"},
	}
)

func readRuns(t *testing.T, r io.Reader, space Space) ([]Run, error) {
	table, err := ReadRuns(t.Context(), r, space, ReadOptions{})
	if err != nil {
		return nil, err
	}
	return table.Runs, nil
}

func TestVersion1Opens(t *testing.T) {
	stored := testenv.ReadFile(t, "testdata/runs-v1.csv")
	forms := testenv.SavedForms(stored)
	forms["as stored"] = stored
	forms["decimal commas"] = []byte(strings.NewReplacer(",", ";", ".", ",").Replace(string(stored)))
	for name, data := range forms {
		got, err := readRuns(t, bytes.NewReader(data), storedSpace)
		if diff := cmp.Diff(storedRuns, got, cmpopts.EquateNaNs()); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestVersion2Opens(t *testing.T) {
	command := Command{Args: []string{"no-such-solver", `-b={block},"{omega}"`, "{flag};x"}, Match: regexp.MustCompile(`time, (\S+)`)}
	want := &Table{Runs: append(storedRuns[:2:2], Run{Setting: storedRuns[0].Setting, Objective: 0.75, Repeat: true}), Origin: command.Origin(Options{})}
	var written bytes.Buffer
	if err := want.Write(&written, storedSpace); err != nil {
		t.Fatal(err)
	}
	testenv.Golden(t, "testdata/runs-v2.csv", written.Bytes())
	forms := testenv.SavedForms(written.Bytes())
	forms["as stored"] = written.Bytes()
	forms["decimal commas"] = []byte(strings.NewReplacer(",", ";", "0.", "0,", "1.", "1,").Replace(written.String()))
	for name, data := range forms {
		got, err := ReadRuns(t.Context(), bytes.NewReader(data), storedSpace, ReadOptions{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(want.Runs, got.Runs, cmpopts.EquateNaNs()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if want.Origin.Check(got.Origin) != nil || command.Origin(Options{Maximize: true}).Check(got.Origin) == nil {
			t.Errorf("%s: the origin is %v", name, got.Origin)
		}
	}
}

func TestForeignTablesAreRefused(t *testing.T) {
	for want, text := range map[string]string{
		`version "3"`:       "# perfwarp tuning runs version 3\nn,objective\n1,1\n",
		`no column "n"`:     "m,objective\n1,1\n",
		`has a column "m"`:  "n,m,objective\n1,1,1\n",
		"line 3, column 2:": "n,objective\n1,1\n2,fast\n",
	} {
		if _, err := readRuns(t, strings.NewReader(text), Space{Int("n", 1, 2)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// checkRuns holds that runs which were read are written and read again as they were.
func checkRuns(t *testing.T, name string, data []byte) {
	runs, err := readRuns(t, bytes.NewReader(data), storedSpace)
	if testenv.CheckTyped(t, name, err); err != nil {
		return
	}
	var out bytes.Buffer
	if err := WriteRuns(&out, storedSpace, runs); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	scored := func(runs []Run) (objectives []float64) {
		for _, r := range runs {
			if !r.Failed() {
				objectives = append(objectives, r.Objective)
			}
		}
		return objectives
	}
	again, err := readRuns(t, bytes.NewReader(out.Bytes()), storedSpace)
	if diff := cmp.Diff(scored(runs), scored(again)); err != nil || diff != "" {
		t.Errorf("%s: %q reads back with %v\n%s", name, &out, err, diff)
	}
}

func TestDamagedRuns(t *testing.T) {
	for name, data := range testenv.Damaged(testenv.ReadFile(t, "testdata/runs-v1.csv"), 200) {
		checkRuns(t, name, data)
	}
}

func FuzzReadRuns(f *testing.F) {
	f.Add(testenv.ReadFile(f, "testdata/runs-v1.csv"))
	f.Add([]byte("block;omega;flag;objective\n8;0,5;a;1,25\n"))
	f.Fuzz(func(t *testing.T, data []byte) { checkRuns(t, "input", data) })
}
