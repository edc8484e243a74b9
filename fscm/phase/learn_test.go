package phase

import (
	"bytes"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

// otherFormat hides that a source is a Paraver trace.
type otherFormat struct{ trace.Source }

func TestBatchesGetTheLabelsOfTheWhole(t *testing.T) {
	var text bytes.Buffer
	if err := simulate.WriteTrace(t.Context(), &text, simulate.Options{Steps: 100}); err != nil {
		t.Fatal(err)
	}
	native := paraver.FileSource(testenv.WriteFile(t, "t.prv", text.Bytes()), paraver.Options{})
	for _, source := range []trace.Source{native, otherFormat{native}} {
		want := testenv.Must(Label(t.Context(), testenv.Must(paraver.BurstsOf(t.Context(), source, paraver.BurstOptions{})).Record))
		batches := paraver.BurstBatches(t.Context(), source, 500)
		label := testenv.Must(Learn(t.Context(), batches))
		var got []int32
		for bursts, err := range batches {
			if err != nil || bursts.Len() == len(want) {
				t.Fatalf("%T: there is one batch, or %v", source, err)
			}
			got = append(got, testenv.Must(label(bursts.Record))...)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%T: the labels differ", source)
		}
		for _, err := range batches {
			if err != nil {
				t.Error(err)
			}
			break // Reading must stop with no further batch.
		}
	}
}
