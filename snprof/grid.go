package snprof

import (
	"math"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/sheet"
)

// A grid is a rectangle of cells, header included: what CSV and JSON have in common.
type grid [][]cell

type cell struct {
	text  string
	value float64 // It is NaN if the cell has no number.
	err   error   // This says why the text is not a number.
	place perfwarp.Place
}

func label(text string, place perfwarp.Place) cell {
	return cell{text: text, value: math.NaN(), place: place}
}

func (c cell) isValue() bool { return c.err == nil && !math.IsNaN(c.value) }

// tableGrid returns the grid of a table, or nil if the table does not name the device's step.
func tableGrid(t *sheet.Table, file string) grid {
	found := slices.ContainsFunc(t.Header, isDevice)
	for i := 0; !found && i < t.Len()*len(t.Header); i++ {
		found = isDevice(t.Cell(i/len(t.Header), i%len(t.Header)))
	}
	if !found {
		return nil
	}
	g := make(grid, t.Len()+1)
	for col, name := range t.Header {
		if col < len(t.Units) && documentedStep(name) < 0 {
			name += " " + t.Units[col]
		}
		g[0] = append(g[0], label(name, perfwarp.Place{File: file}))
		for row := range t.Len() {
			value, err := t.Float(row, col)
			g[row+1] = append(g[row+1], cell{t.Cell(row, col), value, err, t.Place(row, col)})
		}
	}
	return g
}

var deviceKey = sheet.Key(deviceName)

func isDevice(label string) bool { return sheet.Key(label) == deviceKey }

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

// findDevice returns the first cell that names the device's step in a row with a
// number, or -1, -1.
func (g grid) findDevice() (row, col int) {
	for row, cells := range g {
		col := slices.IndexFunc(cells, func(c cell) bool { return isDevice(c.text) })
		if col >= 0 && slices.ContainsFunc(cells, cell.isValue) {
			return row, col
		}
	}
	return -1, -1
}
