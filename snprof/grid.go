package snprof

import (
	"math"

	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/sheet"
)

// gridSide bounds the rows and columns in which a breakdown is sought. It has 8 steps.
const gridSide = 128

// A grid is a small rectangle of cells, header included: what CSV and JSON have in common.
type grid [][]cell

type cell struct {
	text  string
	value float64 // NaN if there is none
	err   error   // why text is no number
	place diag.Place
}

func label(text string, place diag.Place) cell {
	return cell{text: text, value: math.NaN(), place: place}
}

func (c cell) isValue() bool { return c.err == nil && !math.IsNaN(c.value) }

// tableGrid returns nil for a table that is too large to be a breakdown.
func tableGrid(t *sheet.Table, file string) grid {
	if t.Len() > gridSide || len(t.Header) > gridSide {
		return nil
	}
	g := make(grid, t.Len()+1)
	for col, name := range t.Header {
		g[0] = append(g[0], label(name, diag.Place{File: file}))
		for row := range t.Len() {
			value, err := t.Float(row, col)
			g[row+1] = append(g[row+1], cell{t.Cell(row, col), value, err, t.Place(row, col)})
		}
	}
	return g
}

func (g grid) transposed() grid {
	if len(g) == 0 {
		return nil
	}
	t := make(grid, len(g[0]))
	for _, cells := range g {
		for col, c := range cells {
			t[col] = append(t[col], c)
		}
	}
	return t
}

// find returns the first cell with the given label, or -1, -1.
func (g grid) find(name string) (row, col int) {
	key := sheet.Key(name)
	for row, cells := range g {
		for col, c := range cells {
			if c.text != "" && sheet.Key(c.text) == key {
				return row, col
			}
		}
	}
	return -1, -1
}
