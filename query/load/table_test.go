package load_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query/load"
)

func ExampleOpenTable() {
	t, err := load.OpenTable(context.Background(), "../../paraver/testdata/phases.prv", load.TableOptions{Table: "bursts"})
	if err != nil {
		log.Fatal(err)
	}
	defer t.Release()
	rows := int64(0)
	for t.Next() {
		rows += t.Record().NumRows()
	}
	fmt.Println(rows, t.Name, t.Err())
	// Output: 992 bursts <nil>
}

func firstBatch(t *testing.T, path string, opts load.TableOptions) *load.Table {
	t.Helper()
	table, err := load.OpenTable(t.Context(), path, opts)
	if err != nil {
		t.Fatal(err)
	}
	if t.Cleanup(table.Release); !table.Next() {
		t.Fatal(table.Err())
	}
	return table
}

func TestVersion1TableOpensWithItsProvenance(t *testing.T) {
	const source = "snprof/testdata/run/reports/snprof/summary.csv"
	stored, fresh := firstBatch(t, "testdata/steps-v1.arrow", load.TableOptions{}), firstBatch(t, "../../"+source, load.TableOptions{})
	for key, want := range map[string]string{"version": "1", "name": "steps", "source": source, "keep_partial": "false"} {
		if got, _ := stored.Schema().Metadata().GetValue("perfwarp.table." + key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	if !array.Equal(stored.Record().Column(2), fresh.Record().Column(2)) {
		t.Error(cmp.Diff(fmt.Sprint(fresh.Record()), fmt.Sprint(stored.Record())))
	}
}

func TestCSVIsATableOfRows(t *testing.T) {
	// The header with a NUL-padded cell below it starts like a field of a pprof profile.
	for _, text := range []string{"x;y\n1,5;2\n3;4\n", "phase,time\nsolve\x00\x00,2\nsetup,4\n"} {
		if got := firstBatch(t, testenv.WriteFile(t, "points", []byte(text)), load.TableOptions{}); got.Name != "rows" || got.Record().NumRows() != 2 {
			t.Errorf("%q: got %s: %v", text, got.Name, got.Record())
		}
	}
}

func TestTimelineStopsEarlyWithoutALeak(t *testing.T) {
	testenv.CheckGoroutines(t)
	text := []byte("#Paraver (01/01/2026 at 00:00):100000:1(1):1:1(1:1)\n")
	for i := range 100_000 {
		text = fmt.Appendf(text, "1:1:1:1:1:%d:%d:1\n", i, i+1)
	}
	if got := firstBatch(t, testenv.WriteFile(t, "long.prv", text), load.TableOptions{Table: "timeline"}); got.Record().NumRows() >= 100_000 {
		t.Error("the timeline does not stream")
	}
}
