package phase

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
)

// byDigits labels a burst by its place and its last numeric column, a counter if there
// is one, so that any mix-up shows.
func byDigits(bursts arrow.Record) ([]int32, error) {
	offsets, last := column.Named(bursts, "Offset").(*array.Int64), bursts.Column(int(bursts.NumCols())-5).(*array.Int64)
	labels := make([]int32, bursts.NumRows())
	for row := range labels {
		labels[row] = int32((offsets.Value(row)+max(last.Value(row), 0))%11) - 2
	}
	return labels, nil
}

// unevenTrace returns a plan for n short bursts of one thread, beside which
// another has three long ones.
func unevenTrace(t testing.TB, n int) *Plan {
	var b bytes.Buffer
	fmt.Fprintf(&b, "#Paraver (01/01/2026 at 00:00):%d_ns:1(2):1:2(1:1,1:1)\n", 10*n)
	for i := range n {
		if i%(n/3) == 0 {
			fmt.Fprintf(&b, "2:2:1:2:1:%d:42000050:%d\n1:2:1:2:1:%[1]d:%[3]d:1\n", 10*i, i+1, 10*(i+n/3))
		}
		fmt.Fprintf(&b, "1:1:1:1:1:%d:%d:1\n2:1:1:1:1:%[2]d:42000050:%d\n", 10*i, 10*i+1+i%7, i)
	}
	plan, err := NewPlan(t.Context(), testenv.WriteFile(t, "uneven.prv", b.Bytes()), PlanOptions{})
	if err != nil {
		t.Fatal(err)
	}
	plan.rows = 64
	return plan
}

func labelShards(tb rapid.TB, plan *Plan, dir string, n int) (paths []string) {
	for i := range n {
		var b bytes.Buffer
		paths = append(paths, filepath.Join(dir, fmt.Sprint(i)))
		_, err := plan.writeLabels(context.Background(), &b, Shard{Index: i, Count: n}, byDigits, "digits")
		if err == nil {
			err = os.WriteFile(paths[i], b.Bytes(), 0o666)
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
	return paths
}

// clustered returns the clustered trace, by stored labels unless paths is nil.
func clustered(plan *Plan, paths []string) ([]byte, error) {
	labeler := paraver.Labeler{Label: byDigits, Rows: plan.rows}
	if paths != nil {
		labels, err := plan.openLabels(context.Background(), paths, "digits")
		if err != nil {
			return nil, err
		}
		defer labels.stop()
		labeler.Label = labels.label
	}
	var b bytes.Buffer
	_, err := paraver.LabelFile(context.Background(), &b, plan.path, labeler, plan.reading)
	return b.Bytes(), err
}

func TestAnyShardsGiveTheTraceOfOnePass(t *testing.T) {
	testenv.CheckGoroutines(t)
	plan, dir := unevenTrace(t, 300), t.TempDir()
	want, err := clustered(plan, nil)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(r *rapid.T) {
		paths := labelShards(r, plan, dir, rapid.IntRange(1, 20).Draw(r, "shards"))
		paths = append(paths, rapid.SliceOfN(rapid.SampledFrom(paths), 0, 2).Draw(r, "repeats")...)
		if got, err := clustered(plan, rapid.Permutation(paths).Draw(r, "order")); err != nil || !bytes.Equal(got, want) {
			r.Fatalf("the traces differ: %v", err)
		}
	})
}

func TestStoredLabelsOfLongBurstsAreFoundFarAhead(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	plan := unevenTrace(t, 450_000)
	want, _ := clustered(plan, nil)
	if got, err := clustered(plan, labelShards(t, plan, t.TempDir(), 4)); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the traces differ: %v", err)
	}
}

func TestLabelsOfEachVersionOpen(t *testing.T) {
	testenv.CheckGoroutines(t)
	plan := unevenTrace(t, 30)
	want, _ := clustered(plan, nil)
	for _, path := range []string{"testdata/labels-v1.arrow", "testdata/labels-v2.arrow"} {
		if got, err := clustered(plan, []string{path}); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%s: the traces differ: %v", path, err)
		}
		for name, data := range testenv.Damaged(testenv.ReadFile(t, path), 150) {
			expectRightOrRefused(t, name, plan, data, want)
		}
	}
}

func FuzzLabels(f *testing.F) {
	plan := unevenTrace(f, 30)
	want, _ := clustered(plan, nil)
	f.Add(testenv.ReadFile(f, "testdata/labels-v1.arrow"))
	f.Add(testenv.ReadFile(f, "testdata/labels-v2.arrow"))
	f.Fuzz(func(t *testing.T, data []byte) { expectRightOrRefused(t, "labels", plan, data, want) })
}

func expectRightOrRefused(t *testing.T, name string, plan *Plan, labels, want []byte) {
	got, err := clustered(plan, []string{testenv.WriteFile(t, "labels.arrow", labels)})
	switch {
	case err == nil && !bytes.Equal(got, want):
		t.Errorf("%s: the trace differs", name)
	case err != nil && !strings.Contains(err.Error(), "shard"): // a whole file may now tell of another split
		testenv.CheckTyped(t, name, err)
	}
}

func TestPlanRefusesAShardThatIsNone(t *testing.T) {
	if _, err := unevenTrace(t, 30).writeLabels(t.Context(), io.Discard, Shard{Index: 2, Count: 2}, byDigits, ""); err == nil {
		t.Error("no error")
	}
}
