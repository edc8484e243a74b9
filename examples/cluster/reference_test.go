package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// public returns the path of a real trace.
func public(t *testing.T, name string) string {
	if testing.Short() {
		t.Skip("slow")
	}
	path := testenv.Data(t, "paraver", "public", name+".prv")
	if _, err := os.Stat(path); err != nil {
		return path + ".gz"
	}
	return path
}

// The ninth trace, prime_v0, has three border points that ClusteringSuite takes from an earlier cluster.
func TestTextbookSettingsGiveClusteringSuitesTrace(t *testing.T) {
	for name, args := range map[string]string{
		"epoch_2proc":      "--min-duration 10us --min-tot-ins 10000 --eps 0.02 --min-points 4",
		"epoch_4proc":      "--min-duration 10us --min-tot-ins 10000 --eps 0.02 --min-points 4",
		"epoch_8proc":      "--min-duration 10us --min-tot-ins 10000 --eps 0.02 --min-points 8",
		"cgpop":            "--min-duration 1us --min-tot-ins 1000 --eps 0.03 --min-points 5",
		"jacobi_omp":       "--min-duration 10us --eps 0.03 --min-points 4",
		"dimemas_sendrecv": "--eps 0.1 --min-points 3",
		"pi_2node":         "--features Duration --eps 0.05 --min-points 4",
		"phases":           "--min-duration 20us --eps 0.02 --min-points 8",
	} {
		t.Run(name, func(t *testing.T) {
			trace := phases
			if name != "phases" {
				trace = public(t, name)
			}
			packed, err := gzip.NewReader(bytes.NewReader(testenv.ReadFile(t, testenv.Data(t, "paraver", "clusteringsuite", name+".clustered.prv.gz"))))
			check(t, err)
			want, err := io.ReadAll(packed)
			check(t, err)
			if !bytes.Equal(clusterTrace(t, trace, "--no-plots --fscm-mode none "+args).clusteredTrace(), want) {
				t.Error("the clustered traces differ")
			}
		})
	}
}

func TestEpochWithNoFlags(t *testing.T) {
	o := clusterTrace(t, public(t, "epoch_8proc"), "")
	if clusters, noise := o.summary(); clusters < 5 || noise > 0.03 || bytes.Count(o.listing(), []byte("\n")) != 12 {
		t.Errorf("%d clusters and %.1f%% noise, in:\n%s", clusters, 100*noise, o.listing())
	}
}

func TestGeeWarpsCommandLines(t *testing.T) {
	lines := []string{
		"--features Duration TaskId",
		"--features d_PAPI_TOT_INS x_PAPI_L3_TCM",
		"--features d_IPC branch_miss_rate",
		"--gsom-sample-size 10000",
		"--features Duration TaskId --min-duration 1000000",
		"--features Duration TaskId --min-duration 10000000 --min-tot-ins 0 --ignore-use-column --ignore-instruction-filters",
		"--feature-set memory --alpha 0.1",
		"--features Duration IPC PAPI_TOT_INS",
	}
	for set := range strings.FieldsSeq("computational memory temporal phase speculation stall cache") {
		lines = append(lines, "--feature-set "+set)
	}
	for _, line := range lines {
		t.Run(line, func(t *testing.T) {
			o := clusterTrace(t, public(t, "epoch_8proc"), "--no-plots "+line)
			o.checkMesh()
			clusters, noise := o.summary()
			if t.Logf("%d clusters, %.1f%% noise", clusters, 100*noise); clusters < 5 || clusters > 100 || noise > 0.03 {
				t.Errorf("got:\n%s", o.Stdout)
			}
		})
	}
}

func TestEveryRealTraceIsClusteredOrAdvised(t *testing.T) {
	traces, err := filepath.Glob(filepath.Join(filepath.Dir(public(t, "namd")), "*.prv*"))
	check(t, err)
	for _, trace := range traces {
		got := clitest.Run(t, run, trace, "--no-plots", "--outdir", t.TempDir())
		if got.Status != 0 && !strings.Contains(got.Stderr, "--burst-events") {
			t.Errorf("%s: %s", filepath.Base(trace), got.Stderr)
		}
	}
}
