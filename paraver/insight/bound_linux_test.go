package insight_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/scratch"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

// everything returns all that the reports of a trace and of a window of it hold. It
// takes the scratch file's pages away between the steps, as the tightest bound would.
func everything(ctx context.Context, path string) (string, error) {
	evict := func(int64, int64) {
		if space := scratch.From(ctx); space != nil {
			space.Evict()
		}
	}
	trace, err := insight.ReadFile(ctx, path, insight.Options{Progress: evict})
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	opts := insight.AnalyzeOptions{Cluster: func(_ context.Context, bursts arrow.Record) ([]int32, error) {
		evict(0, 0)
		fmt.Fprint(&out, bursts.Column(2), bursts.Column(6))
		return slices.Repeat([]int32{0, 1, 2}, int(bursts.NumRows()))[:bursts.NumRows()], nil
	}}
	for opts.From = range 2 {
		r, err := trace.Analyze(ctx, opts)
		if err != nil {
			return "", err
		}
		evict(0, 0)
		err = json.NewEncoder(&out).Encode([]any{r, r.Cells, r.CriticalPath, r.Traffic(), slices.Collect(r.Activities(insight.Span{End: r.End}))})
		if err != nil {
			return "", err
		}
	}
	return out.String(), nil
}

func TestABoundChangesNoResult(t *testing.T) {
	var long bytes.Buffer // Its lists are large enough to be given back to the file system as they grow.
	if err := simulate.WriteTrace(t.Context(), &long, simulate.Options{Tasks: 2, Steps: 3000}); err != nil {
		t.Fatal(err)
	}
	file := testenv.Must(os.CreateTemp(testenv.DiskDir(t), ""))
	defer file.Close()
	for _, path := range append(testenv.Must(filepath.Glob("../testdata/*/*.prv")), testenv.WriteFile(t, "long.prv", long.Bytes())) {
		want := testenv.Must(everything(t.Context(), path))
		err := insight.Bound{Memory: 8e9, Scratch: file}.Do(t.Context(), func(ctx context.Context) error {
			got, err := everything(ctx, path)
			if got != want || testenv.Must(file.Stat()).Size() == 0 {
				t.Errorf("%s: the reports differ, or the scratch file is not used", path)
			}
			return err
		})
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}
