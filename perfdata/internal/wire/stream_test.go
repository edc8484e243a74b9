package wire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/perftest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestQueueIsAStableSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var q queue
		var twin []Record
		serial := uint64(0)
		for _, limit := range append(rapid.SliceOfN(rapid.Uint64Range(0, 200), 0, 6).Draw(t, "limits"), math.MaxUint64) {
			for _, start := range rapid.SliceOfN(rapid.Uint64Range(0, 100), 0, 4).Draw(t, "runs") {
				for i := range rapid.Uint64Range(1, 700).Draw(t, "length") {
					serial++
					twin = append(twin, Record{order: start + i/7, Weight: serial})
					q.push(&twin[len(twin)-1])
				}
			}
			slices.SortStableFunc(twin, func(a, b Record) int { return cmp.Compare(a.order, b.order) })
			got := q.popTo(make([]Record, 0, len(twin)), limit)
			if !slices.Equal(got, twin[:len(got)]) || len(got) < len(twin) && twin[len(got)].order <= limit {
				t.Fatalf("the records up to %d differ", limit)
			}
			twin = twin[len(got):]
		}
	})
}

func TestChainsSurviveAFullTable(t *testing.T) {
	var table chainTable
	for i := range uint64(5000) {
		if i == 3000 {
			table.bytes = chainTableBytes + 1
		}
		var r Record
		table.intern(&r, splitChain(&r, cursor{b: perftest.Words(perftest.Kernel, i, 7, perftest.User, i%1500, 9)}))
		want := []Address{{7, Kernel, true}, {i % 1500, User, false}, {9, User, true}}
		if got := r.Callers.AppendTo(nil); r.Leaf != i || r.Mode != Kernel || !slices.Equal(got, want) {
			t.Fatalf("got %d after %v, want %d after %v", r.Leaf, got, i, want)
		}
	}
	if len(table.chains) != 1500 {
		t.Errorf("the table has %d chains", len(table.chains))
	}
}

func open(t *testing.T, data []byte) *File {
	t.Helper()
	f, err := Open(bytes.NewReader(data), Config{})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestAheadEqualsInLine(t *testing.T) {
	testenv.CheckGoroutines(t)
	var data bytes.Buffer
	perftest.Simulate(&data, 50_000, 3)
	collect := func(stream func(context.Context, func(Batch) bool) error) (all [][3]uint64) {
		err := stream(t.Context(), func(b Batch) bool {
			for _, r := range b.Records {
				all = append(all, [3]uint64{r.Time, r.Leaf, uint64(r.Slot)})
			}
			return true
		})
		if err != nil {
			t.Fatal(err)
		}
		return all
	}
	if want := collect(open(t, data.Bytes()).stream); len(want) < 50_000 || !slices.Equal(collect(open(t, data.Bytes()).streamAhead), want) {
		t.Error("the records differ")
	}
	if err := open(t, data.Bytes()).streamAhead(t.Context(), func(Batch) bool { return false }); err != nil {
		t.Errorf("stopping gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := open(t, data.Bytes()).streamAhead(ctx, func(Batch) bool { cancel(); return true }); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
}

func TestLateSampleIsKeptWithAWarning(t *testing.T) {
	var data bytes.Buffer
	w := perftest.NewWriter(&data, perftest.Clock)
	for _, time := range []uint64{20, 30, 10} {
		w.Sample(perftest.Task{Time: time}, 0, 1)
		w.Round()
	}
	f, samples := open(t, data.Bytes()), 0
	err := f.Stream(t.Context(), func(b Batch) bool { samples += len(b.Records); return true })
	if err != nil || samples != 3 || len(f.Warnings()) != 1 {
		t.Errorf("got %d samples, %v and %v", samples, f.Warnings(), err)
	}
}

func TestBigEndianFlags(t *testing.T) {
	attr := make([]byte, minAttrSize)
	attr[40], attr[42] = 0x40, 0x20 // inherit and sample_id_all, from the top of their bytes
	if got := parseAttr(cursor{b: attr, big: true}).flags; got != flagInherit|flagSampleIDAll {
		t.Errorf("got %#x", got)
	}
}
