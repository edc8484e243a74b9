package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestStacksOfCaliperFiles(t *testing.T) {
	for file, want := range map[string]string{
		"samples-without-regions/run.cali": "dot 3\naxpy 1\n",
		"json-split-no-path/nopath.json":   "main 1.5\nmain;work 3.5\n",
		"region-on-one-rank/run.cali":      "main 9\nmain;MPI_File_write 1\n",
	} {
		if got := clitest.OK(t, run, filepath.Join(repo, "caliper", "testdata", "cases", file), "--folded", "-").Stdout; got != want {
			t.Errorf("%s: got %q", file, got)
		}
	}
}

// The maxima of the regions would add up to 77.55 s, in a run of 47.25 s.
func TestAMaximumOverRanksIsNotStacked(t *testing.T) {
	file := testenv.Data(t, "caliper", "public", "lulesh-scaling", "27_cores.cali")
	if svg := clitest.OK(t, run, file, "--svg", "-").Stdout; !strings.Contains(svg, "47.25") {
		t.Error("the graph lacks the time of the run")
	}
	if page := clitest.OK(t, run, file, "--html", "-").Stdout; strings.Contains(page, "Max time/rank") {
		t.Error("the page offers the maximum")
	}
	if r := clitest.Run(t, run, file, "--event", "Max time/rank", "--svg", "-"); r.Status != 1 || !strings.Contains(r.Stderr, `"Avg time/rank" has`) {
		t.Errorf("got %+v", r)
	}
}

func TestAMisspeltNameIsAnError(t *testing.T) {
	if r := clitest.Run(t, run, recording("callgraph.data", "--select", `subtree("Main")`, "--folded", "-")...); r.Status != 1 || !strings.Contains(r.Stderr, `did you mean "main"`) {
		t.Errorf("got %+v", r)
	}
}
