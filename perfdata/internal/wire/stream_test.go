package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"testing"
	"testing/iotest"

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

// Each of two recorders empties its buffer at times of its own.
func TestSplicedStreamsAreReadInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var main, side, spliced bytes.Buffer
		own, other := perftest.NewWriter(&main, perftest.Clock), perftest.NewWriter(&side, perftest.Event{Type: 1, Config: contextSwitches}, perftest.Clock)
		binary.LittleEndian.PutUint64(side.Bytes()[pipeHeaderSize+recordHeaderSize+96:], 7) // ids differ between recorders
		const samples = 200
		for time := uint64(1); time <= samples; time++ {
			own.Sample(perftest.Task{Time: time}, 0, 1)
			other.Sample(perftest.Task{Time: time}, 6, 1)
			other.Sample(perftest.Task{Time: time}, 1, 1) // which is left out
			for _, w := range []*perftest.Writer{own, other} {
				if rapid.IntRange(0, 9).Draw(t, "round") == 0 {
					w.Round()
				}
			}
		}
		var passed latestSample
		now := func() uint64 { return passed.time }
		if err := Splice(io.MultiWriter(&spliced, &passed), iotest.OneByteReader(&main), iotest.OneByteReader(&side), now); err != nil {
			t.Fatal(err)
		}
		f, counts := testenv.Must(Open(&spliced, Config{})), [2]int{}
		err := f.Stream(context.Background(), func(b Batch) bool {
			for _, r := range b.Records {
				counts[r.Event]++
			}
			return true
		})
		if err != nil || counts != [2]int{samples, samples} || len(f.Warnings()) > 0 || !f.Attrs[1].AtSwitch() {
			t.Fatalf("got %v samples, %v and %v", counts, f.Warnings(), err)
		}
	})
}

// latestSample is a clock that the samples written to it move on.
type latestSample struct{ time uint64 }

func (l *latestSample) Write(record []byte) (int, error) {
	if c := (cursor{b: record}); c.u32() == recordSample {
		l.time = max(l.time, c.at(28).u64())
	}
	return len(record), nil
}

func FuzzSplice(f *testing.F) {
	var seed bytes.Buffer
	perftest.Simulate(&seed, 2, 1)
	f.Add(seed.Bytes(), seed.Bytes())
	f.Fuzz(func(t *testing.T, main, side []byte) {
		var spliced bytes.Buffer
		_ = Splice(&spliced, bytes.NewReader(main), bytes.NewReader(side), func() uint64 { return 0 })
		if spliced.Len() > len(main)+len(side) {
			t.Errorf("%d bytes came of %d and %d", spliced.Len(), len(main), len(side))
		}
	})
}
