package query

import (
	"maps"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/column"
)

// ByNode returns the table by node and profile, with a row for each pair. Like
// all tables of this package it lives in Go's memory; the caller releases it.
//
//	node     int32    in the union of the trees, in pre-order
//	parent   int32    null for a root
//	name     text
//	profile  int32    the index in Profiles, and the row in [Ensemble.ByProfile]
//	METRIC   float64  with its unit; null where the profile lacks the node or metric
func (e *Ensemble) ByNode() (arrow.Record, error) {
	var t column.Table
	defer t.Release()
	n := len(e.Profiles)
	for i, m := range e.Catalog().metrics {
		s, err := sample(e.Profiles, m.Name)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			addNodes(&t, s.tree, n)
			addInts(&t, "profile", s.tree.Len()*n, func(row int) int { return row % n })
		}
		addFloats(&t, m.Name, s.unit, s.tree.Len()*n, func(row int) float64 {
			if values := s.values[row%n]; values != nil {
				return values[row/n]
			}
			return math.NaN()
		})
	}
	return t.Record(nil), nil
}

// ByProfile returns the table of metadata, with a row for each profile.
//
//	profile  int32  the index in Profiles
//	KEY      text   as stored; null where the profile lacks the key
func (e *Ensemble) ByProfile() arrow.Record {
	var t column.Table
	addInts(&t, "profile", len(e.Profiles), func(row int) int { return row })
	addMetadata(&t, len(e.Profiles), func(row int) map[string]string { return e.Profiles[row].Metadata })
	return t.Record(nil)
}

// addNodes adds the columns node, parent and name, with the given number of rows for each node.
func addNodes(t *column.Table, tree *calltree.Tree, repeat int) {
	rows := tree.Len() * repeat
	addInts(t, "node", rows, func(row int) int { return row / repeat })
	addInts(t, "parent", rows, func(row int) int { return tree.Parent(row / repeat) })
	addTexts(t, "name", rows, func(row int) (string, bool) { return tree.Name(row / repeat), true })
}

// addMetadata adds a column for each key that some row has, in the order of their names.
func addMetadata(t *column.Table, rows int, metadata func(row int) map[string]string) {
	keys := map[string]string{}
	for row := range rows {
		maps.Copy(keys, metadata(row))
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		addTexts(t, key, rows, func(row int) (string, bool) {
			text, ok := metadata(row)[key]
			return text, ok
		})
	}
}

// addInts adds a column in which a negative value is null.
func addInts(t *column.Table, name string, rows int, at func(row int) int) {
	values := make([]int32, rows)
	for row := range values {
		values[row] = int32(at(row))
	}
	t.Add(name, "", column.Wrap(arrow.PrimitiveTypes.Int32, values, func(row int) bool { return values[row] >= 0 }))
}

// addFloats adds a column in which NaN is null.
func addFloats(t *column.Table, name, unit string, rows int, at func(row int) float64) {
	values := make([]float64, rows)
	for row := range values {
		values[row] = at(row)
	}
	t.Add(name, unit, column.WrapFloat64s(values))
}

func addTexts(t *column.Table, name string, rows int, at func(row int) (string, bool)) {
	values, valid := make([]string, rows), make([]bool, rows)
	for row := range values {
		values[row], valid[row] = at(row)
	}
	t.Add(name, "", column.Strings(nil, values, func(row int) bool { return valid[row] }))
}
