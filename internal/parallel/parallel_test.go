package parallel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestRangesCoverEachIndexOnce(t *testing.T) {
	seen := make([]int, 1000)
	err := Ranges(t.Context(), len(seen), 64, func(lo, hi int) error {
		for i := lo; i < hi; i++ {
			seen[i]++
		}
		return nil
	})
	if err != nil || slices.Min(seen) != 1 || slices.Max(seen) != 1 {
		t.Errorf("got %v, %v", seen, err)
	}
}

func TestLowestFailureWins(t *testing.T) {
	for range 100 {
		err := For(t.Context(), 8, 100, func(_, task int) error {
			if task >= 40 {
				return fmt.Errorf("task %d", task)
			}
			return nil
		})
		if err == nil || err.Error() != "task 40" {
			t.Fatalf("got %v", err)
		}
	}
}

func TestPanicIsAnError(t *testing.T) {
	err := Each(t.Context(), 3, func(int) error { panic("boom") })
	if err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("got %v", err)
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := Each(ctx, 1<<30, func(int) error { cancel(); return nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestDoPassesOnAPanic(t *testing.T) {
	Do(0, 1, func(int, int) { t.Error("an empty range was passed") })
	defer func() {
		if v := recover(); !strings.Contains(fmt.Sprint(v), "at 7") {
			t.Errorf("recovered %v", v)
		}
	}()
	Do(10, 1, func(lo, _ int) {
		if lo == 7 {
			panic("at 7")
		}
	})
}
