package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestShardsGiveRowsOfTheWholeTable(t *testing.T) {
	one, dir := t.TempDir(), t.TempDir()
	clitest.OK(t, run, "--no-plots", "--no-clusters", "--outdir", one, phases)
	clitest.OK(t, run, "--shard", "0/2", "--outdir", dir, phases)
	clitest.OK(t, run, "--shard", "1/2", "--outdir", dir, phases)
	clitest.OK(t, run, append(testenv.Must(filepath.Glob(filepath.Join(dir, "*.arrow"))), "--merge", "--outdir", dir)...)
	whole, known := string(testenv.ReadFile(t, filepath.Join(one, "efficiencies.csv"))), 0
	for row := range strings.Lines(string(testenv.ReadFile(t, filepath.Join(dir, "efficiencies.csv")))) {
		if strings.HasSuffix(row, ",\n") {
			continue
		}
		known++
		if !strings.Contains(whole, row) {
			t.Errorf("the table of one process has no row %q:\n%s", row, whole)
		}
	}
	if known < 5 {
		t.Errorf("only %d rows are known", known)
	}
	for _, flags := range []string{"--shard 2/2", "--shard 0/2 --merge", "--shard 0/2 --to 1s", "--merge"} {
		if r := clitest.Run(t, run, append(strings.Fields(flags), "--outdir", dir, phases)...); r.Status == 0 {
			t.Errorf("%s: got %+v", flags, r)
		}
	}
}
