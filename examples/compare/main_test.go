package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const (
	old  = "../../caliper/testdata/cases/new-region/old"
	slow = "../../caliper/testdata/cases/new-region/new"
)

func TestHelp(t *testing.T) {
	testenv.Golden(t, "testdata/help.txt", []byte(clitest.OK(t, run, "--help").Stdout))
}

func TestANewRegionIsARegression(t *testing.T) {
	table := filepath.Join(t.TempDir(), "changes.csv")
	r := clitest.Run(t, run, old, slow, "--csv", table)
	if r.Status != 1 || r.Stderr != "" {
		t.Errorf("got %+v", r)
	}
	header, _, _ := strings.Cut(string(testenv.ReadFile(t, table)), "\n")
	testenv.Golden(t, "testdata/report.txt", []byte(r.Stdout+header+"\n"))
}

// stacks returns a folder with a file of folded stacks for each count, and a note that is no profile.
func stacks(t *testing.T, format string, counts ...int) string {
	dir := filepath.Dir(testenv.WriteFile(t, "README.md", []byte("These are simulated runs.\n")))
	for i, count := range counts {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".folded")), fmt.Appendf(nil, format, count), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestVerdicts(t *testing.T) {
	const solver = "main;solve %d\nmain;io 500\n"
	base, slower, damaged := stacks(t, solver, 1000, 1004, 998), stacks(t, solver, 1080, 1083, 1079), stacks(t, solver, 1000, 1001, 999)
	if err := os.WriteFile(filepath.Join(damaged, "3.folded"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		status int
		text   string
		args   []string
	}{
		{0, "passed", []string{old, old}},
		{1, "main/solve/dot takes", []string{"testdata/main", "testdata/slower"}},
		{0, "moved here", []string{"testdata/main", "testdata/renamed"}},
		{0, "gone", []string{slow, old}},
		{1, "main/solve takes 7.99% more", []string{base, slower}},
		{0, "worse", []string{base, slower, "--threshold", "10"}},
		{0, "more than 10%", []string{base, slower, "--threshold", "10%"}},
		{2, "percentage", []string{base, slower, "--threshold=-1"}},
		{2, "not tested", []string{old + "/0.cali", slow + "/0.cali"}},
		{2, "--ignore-metadata", []string{old, "../../caliper/testdata/cases/mixed-trials"}},
		{0, "passed", []string{base, slower, "--select", `"io"`}},
		{0, "better", []string{slower, base}},
		{2, "too few runs", []string{old + "/0.cali", slow + "/0.cali"}},
		{2, "so much noise", []string{base, stacks(t, solver, 1000, 3000, 1500)}},
		{2, "unrelated", []string{base, stacks(t, "main;other %d\n", 1500, 1501, 1502)}},
		{2, "could not be read", []string{base, damaged}},
		{2, "no metric", []string{base, old}},
		{2, `did you mean "solve"`, []string{base, slower, "--select", `"Solve"`}},
		{2, "no such file", []string{base, "nowhere"}},
	} {
		if r := clitest.Run(t, run, c.args...); r.Status != c.status || !strings.Contains(r.Stdout+r.Stderr, c.text) {
			t.Errorf("want %d and %q, got %+v", c.status, c.text, r)
		}
	}
}
