package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/examples/cli"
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
		return search(t, table, "--repeats", map[string]string{"8": "0", "12": "3"}[runs], "--runs", runs, "--param", "x=1..20", "--match", `cost (\d+)`, "--", os.Args[0], "simulate", "{x}")
	}
	if r := upTo(once, "12"); !strings.HasSuffix(r.Stdout, "\nbest of 12 runs: x=7: 1\n") || strings.Count(r.Stderr, "warm-up") != 1 {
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
	lines := strings.SplitAfter(want, "\n")
	testenv.Golden(t, "testdata/columns.txt", []byte(lines[0]+lines[4]+lines[5]))
}

func TestObjectiveFromAProfile(t *testing.T) {
	dir := t.TempDir()
	profile := filepath.Join(dir, "x{x}.folded")
	r := search(t, filepath.Join(dir, "runs.csv"), "--runs", "3", "--param", "x=6..8", "--profile", profile, "--metric", "samples",
		"--select", `name = "solve"`, "--", os.Args[0], "simulate", "{x}", profile)
	if !strings.HasSuffix(r.Stdout, "\nbest of 3 runs: x=7: 1\n") {
		t.Errorf("got %+v", r)
	}
}

func TestFailures(t *testing.T) {
	for want, args := range map[string][]string{
		"stopped after 10ms": {"--param", "x=0..0", "--runs", "1", "--timeout", "10ms", "--", os.Args[0], "simulate", "{x}"},
		"--select needs":     {"--param", "x=1..2", "--select", "leaf", "--", os.Args[0], "{x}"},
		"has no {x}":         {"--param", "x=1..2", "--", os.Args[0]},
		"no-such-program":    {"--param", "x=1..2", "--", "./no-such-program", "{x}"},
		"the lower one":      {"--param", "x=2..1", "--", os.Args[0], "{x}"},
	} {
		if r := search(t, filepath.Join(t.TempDir(), "runs.csv"), args...); r.Status == 0 || !strings.Contains(r.Stderr, want) {
			t.Errorf("got %+v, want %q", r, want)
		}
	}
}

func TestAMisspeltRegionEndsTheSearch(t *testing.T) {
	profile := filepath.Join(t.TempDir(), "run.folded")
	r := search(t, profile+".csv", "--param", "x=6..8", "--profile", profile, "--metric", "samples",
		"--select", `all - "Setup"`, "--", os.Args[0], "simulate", "{x}", profile)
	if r.Status != 1 || !strings.Contains(r.Stderr, `did you mean "setup"`) || strings.Contains(r.Stderr, "run 1") {
		t.Errorf("got %+v", r)
	}
}

func TestOnlyATableThatFitsIsResumed(t *testing.T) {
	table := filepath.Join(t.TempDir(), "runs.csv")
	try := func(parameter, match string, more ...string) clitest.Result {
		return search(t, table, append([]string{"--runs", "4", "--repeats", "0", "--param", parameter, "--match", match, os.Args[0], "simulate", "{x}"}, more...)...)
	}
	if r := try("x=5..8", `cost (\d+)`); r.Stdout != "best of 4 runs: x=7: 1\n" {
		t.Fatalf("got %+v", r)
	}
	before := string(testenv.ReadFile(t, table))
	unlock := testenv.Must(cli.Lock(table))
	locked := try("x=5..8", `cost (\d+)`)
	unlock()
	for _, c := range []struct {
		clitest.Result
		want string
	}{
		{locked, "another program is using it"},
		{try("x=5..8", `cost (\d+)`, "more"), "another command"},
		{try("x=5..8", `cost (\d)`), "another objective"},
		{try("x=5..8", `cost (\d+)`, "--maximize"), "another objective"},
	} {
		if c.Status != 1 || !strings.Contains(c.Stderr, c.want) || string(testenv.ReadFile(t, table)) != before {
			t.Errorf("got %+v", c)
		}
	}
	if r := try("x=8..11", `cost (\d+)`); r.Stdout != "best of 4 runs: x=8: 2\n" || strings.Count(r.Stderr, " of 4:") != 3 {
		t.Errorf("with other bounds: %+v", r)
	}
}

func TestVersion1ResumesAndIsMeasuredAgain(t *testing.T) {
	table := testenv.WriteFile(t, "runs.csv", []byte("# perfwarp tuning runs version 1\nx,objective,failure\n5,0.5,\n7,1,\n30,0,\n"))
	r := search(t, table, "--runs", "2", "--param", "x=1..10", "--match", `cost (\d+)`, "--", os.Args[0], "simulate", "{x}")
	if !strings.HasSuffix(r.Stdout, "best of 2 runs: x=7: 1\n") || !strings.Contains(string(testenv.ReadFile(t, table)), "\n30,0,") {
		t.Errorf("got %+v", r)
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

// BenchmarkOwnCost reports the CPU time of tune itself, without that of the runs, for a
// search of three parameters.
func BenchmarkOwnCost(b *testing.B) {
	for _, runs := range []string{"40", "400"} {
		b.Run(runs, func(b *testing.B) {
			for b.Loop() {
				usage := bench.Measure(func() {
					clitest.OK(b, run, "--runs", runs, "--runs-csv", filepath.Join(b.TempDir(), "runs.csv"), "--match", `(\S+)`,
						"--param", "x=0..9.0", "--param", "y=0..9.0", "--param", "z=-4..5.0", "--", "awk", "BEGIN { print ({x}-3)^2 + ({y}-1)^2 + ({z})^2 }")
				})
				b.ReportMetric(usage.CPU.Seconds(), "cpu-s")
			}
		})
	}
}
