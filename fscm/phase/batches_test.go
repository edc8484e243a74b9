package phase

import (
	"bytes"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

func TestBatchesLabelAsOnePassDoes(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters a large trace")
	}
	var text bytes.Buffer
	if err := simulate.WriteTrace(t.Context(), &text, simulate.Options{Tasks: 16, Steps: 1000}); err != nil {
		t.Fatal(err)
	}
	bursts := testenv.Must(paraver.ReadBursts(t.Context(), &text, paraver.BurstOptions{}))
	defer bursts.Release()
	want, got := testenv.Must(Label(t.Context(), bursts.Record)), testenv.Must(labelInBatches(t.Context(), bursts.Record))
	differ := 0
	for row := range want {
		if got[row] != want[row] {
			differ++
		}
	}
	if len(want) <= 1<<16 || slices.Max(want) < 1 || 500*differ > len(want) {
		t.Errorf("%d of %d labels differ, in %d clusters", differ, len(want), slices.Max(want)+1)
	}
	if threads := testenv.Must(countThreads(t.Context(), bursts.Record)); threads != 16 {
		t.Errorf("counted %d threads, want 16", threads)
	}
}
