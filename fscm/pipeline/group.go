package pipeline

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/points"
)

// A group stands for the texts that a row has in the columns of [Options.Groups].
type group struct {
	All     uint64 // a hash of all the texts
	Leading uint64 // a hash of all but the last text, or 0 if there is only one
}

func groupOf(codes []float64) group {
	g := group{All: points.Hash(0, codes)}
	if len(codes) > 1 {
		g.Leading = points.Hash(1, codes[:len(codes)-1])
	}
	return g
}

// code returns a number that stands for a text in a sample: 0 for the empty text, and
// otherwise a hash that a float64 holds exactly. Stored samples and models depend on it.
func code(text string) float64 {
	if text == "" {
		return 0
	}
	return float64(hashText(text)>>12 | 1<<52)
}

func hashText(text string) (h uint64) {
	for _, c := range []byte(text) {
		h = points.Mix(h ^ uint64(c))
	}
	return h
}

// readCodes returns the code of the text in some rows of a column. A null is the empty text.
func readCodes(rec arrow.Record, name string, index []int) ([]float64, error) {
	texts := column.Named(rec, name)
	if texts == nil {
		return nil, fmt.Errorf("there is no column %q to group the rows by", name)
	}
	codeAt := func(a arrow.Array, i int) float64 {
		if a.IsNull(i) {
			return 0
		}
		return code(a.ValueStr(i))
	}
	codes := make([]float64, len(index))
	dictionary, ok := texts.(*array.Dictionary)
	if !ok {
		for k, row := range index {
			codes[k] = codeAt(texts, row)
		}
		return codes, nil
	}
	known := make([]float64, dictionary.Dictionary().Len())
	for i := range known {
		known[i] = codeAt(dictionary.Dictionary(), i)
	}
	for k, row := range index {
		if dictionary.IsValid(row) {
			codes[k] = known[dictionary.GetValueIndex(row)]
		}
	}
	return codes, nil
}

// numbered numbers groups from 0, in the order of their first appearance.
func numbered(groups []group) (numbers []int32) {
	seen := make(map[group]int32)
	for _, g := range groups {
		if _, ok := seen[g]; !ok {
			seen[g] = int32(len(seen))
		}
		numbers = append(numbers, seen[g])
	}
	return numbers
}
