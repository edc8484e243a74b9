package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// The test binary doubles as a simulated program: "simulate X [PROFILE]" costs
// least at 7, crashes above 15 and hangs at 0.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "simulate" {
		_ = os.Setenv("GORACE", "atexit_sleep_ms=0") // or each child would linger for a second
		os.Exit(m.Run())
	}
	x, _ := strconv.Atoi(os.Args[2])
	cost := 1 + (x-7)*(x-7)
	switch {
	case x == 0:
		time.Sleep(time.Hour)
	case x > 15:
		fmt.Fprintln(os.Stderr, "out of memory")
		os.Exit(3)
	case len(os.Args) > 3:
		_ = os.WriteFile(os.Args[3], fmt.Appendf(nil, "main;setup %d\nmain;solve %d\n", 1000*x, cost), 0o600)
	}
	fmt.Printf("cost 0\ncost %d\n", cost)
}

func search(t *testing.T, table string, args ...string) clitest.Result {
	t.Helper()
	return clitest.Run(t, run, append([]string{"--runs-csv", table}, args...)...)
}

func TestHelp(t *testing.T) {
	testenv.Golden(t, "testdata/help.txt", []byte(clitest.OK(t, run, "--help").Stdout))
}

func TestResumedSearchEqualsAnUnbrokenOne(t *testing.T) {
	once, twice := filepath.Join(t.TempDir(), "once.csv"), filepath.Join(t.TempDir(), "twice.csv")
	upTo := func(table, runs string) clitest.Result {
		return search(t, table, "--runs", runs, "--param", "x=1..20", "--match", `cost (\d+)`, "--", os.Args[0], "simulate", "{x}")
	}
	if r := upTo(once, "12"); r.Stdout != "best of 12 runs: x=7: 1\n" {
		t.Errorf("got %+v", r)
	}
	upTo(twice, "8")
	if r := upTo(twice, "12"); strings.Count(r.Stderr, " of 12:") != 4 || strings.Contains(r.Stderr, "warning") {
		t.Errorf("got %+v", r)
	}
	want := string(testenv.ReadFile(t, once))
	if got := string(testenv.ReadFile(t, twice)); got != want || !strings.Contains(got, ",,exit status 3: out of memory") {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	testenv.Golden(t, "testdata/columns.txt", []byte(strings.Join(strings.SplitAfter(want, "\n")[:2], "")))
}

func TestObjectiveFromAProfile(t *testing.T) {
	dir := t.TempDir()
	profile := filepath.Join(dir, "x{x}.folded")
	r := search(t, filepath.Join(dir, "runs.csv"), "--runs", "3", "--param", "x=6..8", "--profile", profile, "--metric", "samples",
		"--select", `name = "solve"`, "--", os.Args[0], "simulate", "{x}", profile)
	if r.Stdout != "best of 3 runs: x=7: 1\n" {
		t.Errorf("got %+v", r)
	}
}

func TestFailures(t *testing.T) {
	for want, args := range map[string][]string{
		"stopped after 10ms": {"--param", "x=0..0", "--runs", "1", "--timeout", "10ms", "--", os.Args[0], "simulate", "{x}"},
		"has no {x}":         {"--param", "x=1..2", "--", os.Args[0]},
		"no-such-program":    {"--param", "x=1..2", "--", "./no-such-program", "{x}"},
		"the lower one":      {"--param", "x=2..1", "--", os.Args[0], "{x}"},
	} {
		if r := search(t, filepath.Join(t.TempDir(), "runs.csv"), args...); r.Status == 0 || !strings.Contains(r.Stderr, want) {
			t.Errorf("got %+v, want %q", r, want)
		}
	}
}

// BenchmarkMatrixProduct tunes a real program, and reports the best time over that
// of the plain loop, which is one block in the order ijk.
func BenchmarkMatrixProduct(b *testing.B) {
	matmul := bench.Build(b, "./testdata/matmul")
	best := func(args ...string) float64 {
		args = append(args, "--runs-csv", filepath.Join(b.TempDir(), "runs.csv"), "--match", `seconds (\S+)`, "--", matmul, "-block", "{block}", "-order", "{order}")
		words := strings.Fields(clitest.OK(b, run, args...).Stdout)
		seconds, _ := strconv.ParseFloat(words[len(words)-1], 64)
		return seconds
	}
	for b.Loop() {
		tuned := best("--runs", "20", "--param", "block=2..768:log", "--param", "order=ijk,ikj")
		b.ReportMetric(tuned/best("--runs", "2", "--param", "block=768", "--param", "order=ijk"), "x-untuned")
	}
}
