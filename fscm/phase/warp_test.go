package phase_test

import (
	"testing"

	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
)

func TestWarpIsThatOfFind(t *testing.T) {
	bursts := testenv.Must(paraver.ReadBurstsFile(t.Context(), "../../paraver/testdata/phases.prv", paraver.BurstOptions{}))
	defer bursts.Release()
	found := testenv.Must(phase.Find(t.Context(), bursts, phase.Options{})).Result
	columns := testenv.Must(phase.Warp(t.Context(), bursts.Record))
	if len(columns) != 1 || len(columns[0]) != bursts.Len() {
		t.Fatalf("a trace without counters has %d columns", len(columns))
	}
	for k, row := range found.Rows {
		if columns[0][row] != found.Warped[0][k] {
			t.Fatalf("row %d lies at %v, and for Find at %v", row, columns[0][row], found.Warped[0][k])
		}
	}

	none := bursts.Record.NewSlice(0, 0)
	defer none.Release()
	if columns, err := phase.Warp(t.Context(), none); columns != nil || err != nil {
		t.Errorf("no bursts give %v, %v", columns, err)
	}
}
