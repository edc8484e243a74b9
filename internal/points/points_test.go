package points

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestSlicedRecordIsNotCopied(t *testing.T) {
	s := Set{{1, 2, 3}, {4, 5, 6}}
	rec := s.Record("a")
	defer rec.Release()
	tail := rec.NewSlice(1, 3)
	defer tail.Release()
	got, err := FromRecord(tail)
	if err != nil {
		t.Fatal(err)
	}
	if got.Len() != 2 || &got[1][0] != &s[1][1] {
		t.Errorf("got %v, want a view of the last two points", got)
	}
	if diff := cmp.Diff([]string{"a", "x2"}, Names(tail)); diff != "" {
		t.Error(diff)
	}
}

func TestBadColumnsAreNamed(t *testing.T) {
	floats := arrow.PrimitiveTypes.Float64
	for want, col := range map[string]arrow.Array{
		`"c" is NaN at index 1`:  column.Wrap(floats, []float64{0, math.NaN()}, nil),
		`"c" is -Inf at index 0`: column.Wrap(floats, []float64{math.Inf(-1)}, nil),
		`"c" is null at index 1`: column.Wrap(arrow.PrimitiveTypes.Int32, []int32{1, 2}, func(i int) bool { return i == 0 }),
		`column "c":`:            column.Strings(testenv.Allocator(t), []string{"text"}, nil),
	} {
		var table column.Table
		table.Add("c", "", col)
		rec := table.Record(nil)
		if _, err := FromRecord(rec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		rec.Release()
	}
}

func TestUnit(t *testing.T) {
	got := Set{{2, 4, 3}, {7, 7, 7}, {-math.MaxFloat64, math.MaxFloat64, 0}}.Unit()
	if diff := cmp.Diff(Set{{0, 1, 0.5}, {0, 0, 0}, {0, 1, 0.5}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestBulkLeavesOutOnlyAFewFarValues(t *testing.T) {
	usual := []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}
	for name, c := range map[string]struct {
		more, weights []float64
		hi            float64
	}{
		"one far":       {[]float64{1e9}, nil, 14},
		"two far":       {[]float64{1e3, 1e300}, nil, 14},
		"a tail":        {[]float64{30, 90}, nil, 90},
		"many far":      {[]float64{1e3, 1e3, 1e3, 1e3}, nil, 1e3},
		"far and heavy": {[]float64{1e9}, append(slices.Repeat([]float64{1}, 14), 5), 1e9},
	} {
		if lo, hi := Bulk(slices.Concat(usual, c.more), c.weights); lo != 1 || hi != c.hi {
			t.Errorf("%s: from %g to %g", name, lo, hi)
		}
	}
}
