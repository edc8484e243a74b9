package points

import (
	"math"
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
