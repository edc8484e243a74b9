package insight_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// The recorder finds bursts by itself, in the same pass as their calls. They
// must be those of package paraver, or the two would cluster a trace differently.
func TestBurstsEqualThoseOfTheReader(t *testing.T) {
	t.Run("own", func(t *testing.T) { checkBursts(t, "../testdata/phases.prv") })
	t.Run("rotating sets", func(t *testing.T) { checkBursts(t, testenv.WriteFile(t, "a.prv", []byte(rotating(50)))) })
	t.Run("real", func(t *testing.T) {
		for name, trace := range expectations(t) {
			t.Run(name, func(t *testing.T) { checkBursts(t, trace.File) })
		}
	})
}

// rotating returns a trace of one burst of 100 µs, which counts instructions and
// cycles until a given time, and then another set.
func rotating(until int) string {
	return header(100, "1(1:1)") + fmt.Sprintf(`1:0:1:1:1:0:100:1
2:0:1:1:1:10:42000050:20:42000059:10
2:0:1:1:1:%d:42000050:60:42000059:30:41999999:2
2:0:1:1:1:100:42000008:5
`, until)
}

func TestCountersOfPartOfTheTimeAreNoTotals(t *testing.T) {
	for until, want := range map[int]float64{50: 0, 89: 0, 90: 40} {
		e := testenv.Must(insight.ReadEfficiency(t.Context(), strings.NewReader(rotating(until)), insight.Options{}))
		if e.Cycles != want || e.Instructions != 2*want {
			t.Errorf("counted for %d%% of the time: %v cycles and %v instructions, want %v and %v", until, e.Cycles, e.Instructions, want, 2*want)
		}
	}
}

func checkBursts(t *testing.T, path string) {
	bursts := testenv.Must(paraver.ReadBurstsFile(t.Context(), path, paraver.BurstOptions{}))
	defer bursts.Release()
	trace := testenv.Must(insight.ReadFile(t.Context(), path, insight.Options{}))
	if slices.ContainsFunc(trace.Warnings, func(w insight.Warning) bool { return strings.Contains(w.Message, "counts once") }) {
		t.Skip("overlapping bursts are trimmed here, and kept there")
	}
	var got []reading
	testenv.Must(trace.Analyze(t.Context(), insight.AnalyzeOptions{Cluster: func(_ context.Context, rec arrow.Record) ([]int32, error) {
		got = readings(rec)
		return nil, nil
	}}))
	want := readings(bursts.Record)
	if len(got) != len(want) {
		t.Fatalf("%d bursts, want %d", len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("burst %d by length is %v, want %v", i, got[i], want[i])
		}
	}
}

// A reading is the duration, instructions and cycles of a burst, with -1 for null.
type reading [3]int64

// readings returns those of all rows, in ascending order.
func readings(bursts arrow.Record) []reading {
	rows := slices.Repeat([]reading{{-1, -1, -1}}, int(bursts.NumRows()))
	places := map[string]int{"Duration": 0, "PAPI_TOT_INS": 1, "x_PAPI_TOT_INS": 1, "PAPI_TOT_CYC": 2, "x_PAPI_TOT_CYC": 2}
	for c, values := range bursts.Columns() {
		place, wanted := places[bursts.ColumnName(c)]
		for row := range rows {
			if wanted && values.IsValid(row) {
				rows[row][place] = values.(*array.Int64).Value(row)
			}
		}
	}
	slices.SortFunc(rows, func(a, b reading) int { return slices.Compare(a[:], b[:]) })
	return rows
}
