package insight_test

import (
	"context"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// The table that insight clusters must be that of package paraver, row by row.
func TestBurstsEqualThoseOfTheReader(t *testing.T) {
	t.Run("own", func(t *testing.T) { checkBursts(t, phases) })
	t.Run("real", func(t *testing.T) {
		for name, trace := range expectations(t) {
			t.Run(name, func(t *testing.T) { checkBursts(t, trace.File) })
		}
	})
}

func checkBursts(t *testing.T, path string) {
	want := testenv.Must(paraver.ReadBurstsFile(t.Context(), path, paraver.BurstOptions{}))
	defer want.Release()
	compare := func(_ context.Context, got arrow.Record) ([]int32, error) {
		for i, field := range want.Record.Schema().Fields() {
			own := column.Named(got, field.Name)
			needed := !strings.HasPrefix(field.Name, "x_") || field.Name == "x_PAPI_TOT_INS" || field.Name == "x_PAPI_TOT_CYC"
			if needed && (own == nil || !array.Equal(own, want.Record.Column(i))) {
				t.Errorf("the column %s differs", field.Name)
			}
		}
		return nil, nil
	}
	testenv.Must(testenv.Must(insight.ReadFile(t.Context(), path, insight.Options{})).Analyze(t.Context(), insight.AnalyzeOptions{Cluster: compare}))
}

func TestCountersOfPartOfTheTimeAreNoTotals(t *testing.T) {
	const counts, others = "42000050:60:42000059:30", "42000008:5"
	for middle, want := range map[string]float64{counts: 90, others: 0} {
		text := header(100, "1(1:1)") + "1:0:1:1:1:0:100:1\n2:0:1:1:1:10:" + counts + ":41999999:2\n2:0:1:1:1:90:" + middle + ":41999999:1\n2:0:1:1:1:100:" + counts + "\n"
		e := testenv.Must(insight.ReadEfficiency(t.Context(), strings.NewReader(text), insight.Options{}))
		if e.Cycles != want || e.Instructions != 2*want {
			t.Errorf("with %s in the middle: %v cycles and %v instructions, want %v and %v", middle, e.Cycles, e.Instructions, want, 2*want)
		}
	}
}
