package query

import (
	"context"
	"fmt"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/column"
)

// Outside names the node of what belongs to no interval, and of a null in a path.
const Outside = calltree.Outside

// Fold adds up the named numeric columns of rec by call path, as exclusive
// metrics. A row's path is its values in the path columns, root first, where a
// list gives a frame for each element, and text one for each part between
// semicolons. So folding the [Join] of perf samples by ClusterID and stack gives
// each cluster its flame graph.
func Fold(ctx context.Context, rec arrow.Record, path []string, metrics ...string) (*calltree.Profile, error) {
	var b calltree.Builder
	nodes := make([]calltree.Ref, rec.NumRows())
	for _, name := range path {
		_, a, err := columnNamed(rec, name)
		if err != nil {
			return nil, fmt.Errorf("fold: %w", err)
		}
		descend := pathColumn(&b, a, true)
		for row := range nodes {
			if cancelled(ctx, row) {
				return nil, ctx.Err()
			}
			nodes[row] = descend(nodes[row], row)
		}
	}
	for _, name := range metrics {
		f, a, err := numbersNamed(rec, name)
		if err != nil {
			return nil, fmt.Errorf("fold: %w", err)
		}
		values, _ := column.Float64s(a)
		metric := b.Counter(calltree.Metric{Name: name, Unit: column.Unit(f), Integer: arrow.IsInteger(f.Type.ID())})
		for row, v := range values {
			b.Add(belowTop(&b, nodes[row]), metric, v)
		}
	}
	return b.Profile(), nil
}

// belowTop gives an empty path a node that can hold values.
func belowTop(b *calltree.Builder, node calltree.Ref) calltree.Ref {
	if node == calltree.Top {
		return b.Path(Outside)
	}
	return node
}

// pathColumn returns the function that goes down from a node by a row of a,
// whose text may be a folded stack.
func pathColumn(b *calltree.Builder, a arrow.Array, folded bool) func(from calltree.Ref, row int) calltree.Ref {
	descend := func(from calltree.Ref, row int) calltree.Ref {
		if !folded {
			return b.Child(from, b.Name(a.ValueStr(row)))
		}
		for name := range strings.SplitSeq(a.ValueStr(row), ";") {
			from = b.Child(from, b.Name(name))
		}
		return from
	}
	switch a := a.(type) {
	case *array.Dictionary:
		entry := pathColumn(b, a.Dictionary(), folded)
		descend = func(from calltree.Ref, row int) calltree.Ref { return entry(from, a.GetValueIndex(row)) }
	case array.ListLike:
		element := pathColumn(b, a.ListValues(), false)
		descend = func(from calltree.Ref, row int) calltree.Ref {
			for i, end := a.ValueOffsets(row); i < end; i++ {
				from = element(from, int(i))
			}
			return from
		}
	}
	return func(from calltree.Ref, row int) calltree.Ref {
		if a.IsNull(row) {
			return b.Child(from, b.Name(Outside))
		}
		return descend(from, row)
	}
}
