package main

import (
	"encoding/json"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const sample = "../../snprof/testdata/run"

func TestGolden(t *testing.T) {
	for name, args := range map[string][]string{
		"help.txt":    {"--help"},
		"report.txt":  {"--no-plots", sample},
		"report.json": {"--no-plots", "--json", sample},
	} {
		testenv.Golden(t, filepath.Join("testdata", name), []byte(clitest.OK(t, run, args...).Stdout))
	}
}

func TestSeveralRuns(t *testing.T) {
	slow := testenv.WriteFile(t, "slow host.tsv", []byte("TOTAL\tRUN HW\tXFER\r\n10\t4\t6\r\n"))
	dir := t.TempDir()
	var results []result
	if err := json.Unmarshal([]byte(clitest.OK(t, run, "--json", "--outdir", dir, sample, slow).Stdout), &results); err != nil {
		t.Fatal(err)
	}
	if len(results) != 2 || results[1].HostPercent != 60 || results[1].TopHostStep != "XFER" || results[1].Verdict != "host-bound" {
		t.Errorf("got %+v", results)
	}
	f, err := os.Open(filepath.Join(dir, "hostdevice.png"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if _, err := png.Decode(f); err != nil {
		t.Error(err)
	}
}

func TestTimesAreNotTakenFromCalls(t *testing.T) {
	path := testenv.WriteFile(t, "calls.csv", []byte("Breakdown,Calls,Time\nTOTAL,110,10\nRUN HW,10,9.9\nXFER,100,0.1\n"))
	if got := clitest.OK(t, run, "--no-plots", path).Stdout; !strings.Contains(got, "Of the run, 1.000% is on the host") || !strings.Contains(got, "n/a") {
		t.Errorf("got %s", got)
	}
	if got := clitest.OK(t, run, "--no-plots", "--json", path).Stdout; strings.Contains(got, "seconds") {
		t.Errorf("the file names no unit, but got %s", got)
	}
}

func TestTheWrongFileIsNamed(t *testing.T) {
	if r := clitest.Run(t, run, sample+"/reports/section_report.csv"); r.Status != 1 || !strings.Contains(r.Stderr, "this is a section report") {
		t.Errorf("got %+v", r)
	}
}

const torchSample = "../../snprof/gpu/testdata/simulated"

func TestPyTorchTrace(t *testing.T) {
	dir := t.TempDir()
	testenv.Golden(t, "testdata/pytorch.txt", []byte(clitest.OK(t, run, "--outdir", dir, torchSample).Stdout))
	testenv.ReadFile(t, filepath.Join(dir, "hostdevice.png"))
	got := clitest.OK(t, run, "--no-plots", "--json", torchSample+"/rank1.json").Stdout
	testenv.Golden(t, "testdata/pytorch.json", []byte(got))
}

func TestATraceWithoutADeviceHasNoVerdict(t *testing.T) {
	if r := clitest.Run(t, run, "../../calltree/trace/chrome/testdata/cpu.json.gz"); r.Status != 1 || !strings.Contains(r.Stderr, "no work of a device") {
		t.Errorf("got %+v", r)
	}
}
