package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/prvtest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const phases = "../../paraver/testdata/phases.prv"

func TestGolden(t *testing.T) {
	testenv.Golden(t, "testdata/help.txt", []byte(clitest.OK(t, run, "--help").Stdout))
	testenv.Golden(t, "testdata/phases.txt", []byte(clitest.OK(t, run, "--no-plots", "--no-clusters", "--top", "3", phases).Stdout))
	keys := regexp.MustCompile(`(?m)^ *"\w+":`).FindAllString(clitest.OK(t, run, "--no-plots", "--json", phases).Stdout, -1)
	slices.Sort(keys)
	testenv.Golden(t, "testdata/keys.txt", []byte(strings.Join(slices.Compact(keys), "\n")+"\n"))
}

func TestASeries(t *testing.T) {
	empty := testenv.WriteFile(t, "no states.prv", []byte("#Paraver (01/01/2026 at 00:00):9:1(1):1:8(1:1,1:1,1:1,1:1,1:1,1:1,1:1,1:1)\n2:0:1:1:1:9:7:1\n"))
	dir := t.TempDir()
	var results []struct {
		Balance  *float64 `json:"load_balance"`
		Parallel *float64 `json:"parallel_efficiency"`
		Findings []struct{ Text string }
		Gaps     []string
	}
	if err := json.Unmarshal([]byte(clitest.OK(t, run, "--json", "--outdir", dir, phases, empty).Stdout), &results); err != nil {
		t.Fatal(err)
	}
	if r := results[0]; int(1e6**r.Balance) != 771981 || int(1e6**r.Parallel) != 637724 || !strings.HasPrefix(r.Findings[0].Text, "Rank 3 (1.4.1) is slow in solve [cluster") {
		t.Errorf("got %+v", r)
	}
	if r := results[1]; r.Parallel != nil || !strings.Contains(r.Gaps[0], "no Running states") {
		t.Errorf("got %+v", r)
	}
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
	}
	if got := strings.Join(names, " "); got != "efficiencies.csv efficiencies.png phases.lateness.png phases.timeline.png" {
		t.Errorf("drew %s", got)
	}
}

func TestAWindowAndAChosenStudy(t *testing.T) {
	var results []struct {
		Weak  bool
		Focus struct {
			Begin float64 `json:"begin_seconds"`
			End   float64 `json:"end_seconds"`
		}
	}
	const series = "../../paraver/testdata/cases/strong-scaling-"
	out := clitest.OK(t, run, "--json", "--no-plots", "--scaling", "weak", "--from", "100ms", "--to", "300000000", series+"n8.prv", series+"n4.prv")
	if err := json.Unmarshal([]byte(out.Stdout), &results); err != nil {
		t.Fatal(err)
	}
	if r := results[0]; !r.Weak || r.Focus.Begin != 0.1 || r.Focus.End != 0.3 {
		t.Errorf("got %+v", r)
	}
	for flags, want := range map[string]string{"--from 2s --to 1s": "must come after", "--from 1h": "holds nothing", "--scaling both": "strong or weak"} {
		if r := clitest.Run(t, run, append(strings.Fields(flags), "--no-plots", phases)...); r.Status == 0 || !strings.Contains(r.Stderr, want) {
			t.Errorf("%s: got %+v", flags, r)
		}
	}
}

func TestACutTrace(t *testing.T) {
	whole := testenv.ReadFile(t, phases)
	cut := testenv.WriteFile(t, "cut.prv", whole[:strings.Index(string(whole), "\n3:1:1:1:1:12")+9])
	if r := clitest.Run(t, run, "--no-plots", cut); r.Status != 1 || !strings.Contains(r.Stderr, "--keep-partial") {
		t.Errorf("got %+v", r)
	}
	if r := clitest.OK(t, run, "--no-plots", "--keep-partial", cut); !strings.Contains(r.Stderr, "warning") || !strings.Contains(r.Stdout, "4 threads, 1.2") {
		t.Errorf("got %+v", r)
	}
}

func BenchmarkWholeJob(b *testing.B) {
	program, path := bench.Build(b, "."), prvtest.Large(b)
	bench.Compare(b, func() bench.Usage {
		return bench.Command(b, program, "--outdir", filepath.Join(b.TempDir(), "out"), path)
	}, prvtest.Awk(b, path))
}
