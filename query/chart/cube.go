package chart

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/query/internal/label"
	"github.com/perfwarp/perfwarp/query/internal/param"
)

// A cube is the mean of a value for each combination of up to three labels.
type cube struct {
	levels [3][]string // the labels of each key column, as they first appear
	seen   map[level]bool
	cells  map[[3]string]mean
	title  string // of the value, with its unit
}

type level struct {
	key  int
	text string
}

type mean struct {
	value float64
	count int
}

// absent is the label of a null.
const absent = "unknown"

// average builds a cube from rec. A key column called "" has the one label "".
func average(rec arrow.Record, value string, keys ...string) (*cube, error) {
	columns := make([]arrow.Array, len(keys))
	for k, name := range keys {
		columns[k] = column.Named(rec, name)
		if columns[k] == nil && name != "" {
			return nil, fmt.Errorf("chart: no column is called %q", name)
		}
	}
	at := rec.Schema().FieldIndices(value)
	if len(at) == 0 {
		return nil, fmt.Errorf("chart: no column is called %q", value)
	}
	values, err := column.Float64s(rec.Column(at[0]))
	if err != nil {
		return nil, fmt.Errorf("chart: %q: %w", value, err)
	}
	c := &cube{seen: make(map[level]bool), cells: make(map[[3]string]mean), title: value}
	if unit := column.Unit(rec.Schema().Field(at[0])); unit != "" {
		c.title += " [" + unit + "]"
	}
	regions := regionLabels(rec)
	for row, v := range values {
		if math.Abs(v) > largest {
			return nil, fmt.Errorf("chart: row %d of %q is %g, which is too large to draw", row, value, v)
		}
		key := labels(columns, row)
		if k := slices.Index(keys, "name"); k >= 0 && regions != nil {
			key[k] = regions[row]
		}
		if !math.IsNaN(v) {
			c.add(key, v)
		}
	}
	if len(c.cells) == 0 {
		return nil, errors.New("chart: there is no value to draw")
	}
	return c, nil
}

// regionLabels returns for each row of a table by node a name that only its node has. It is
// nil for any other table.
func regionLabels(rec arrow.Record) []string {
	nodes, parents, names := column.Named(rec, "node"), column.Named(rec, "parent"), column.Named(rec, "name")
	if nodes == nil || parents == nil || names == nil {
		return nil
	}
	var paths [][]string
	index := map[string]int{}
	for row := range nodes.Len() {
		if _, seen := index[nodes.ValueStr(row)]; seen {
			continue
		}
		var path []string
		if above, ok := index[parents.ValueStr(row)]; ok {
			path = slices.Clip(paths[above])
		} else if parents.IsValid(row) { // The rows of its parent were left out.
			path = []string{"node " + parents.ValueStr(row)}
		}
		index[nodes.ValueStr(row)], paths = len(paths), append(paths, append(path, names.ValueStr(row)))
	}
	byNode, byRow := label.Regions(paths), make([]string, nodes.Len())
	for row := range byRow {
		byRow[row] = byNode[index[nodes.ValueStr(row)]]
	}
	return byRow
}

func labels(columns []arrow.Array, row int) (key [3]string) {
	for k, a := range columns {
		switch {
		case a == nil:
		case a.IsNull(row):
			key[k] = absent
		default:
			key[k] = param.Plain(a.ValueStr(row))
		}
	}
	return key
}

func (c *cube) add(key [3]string, v float64) {
	m := c.cells[key]
	for k, text := range key {
		if l := (level{k, text}); !c.seen[l] {
			c.levels[k], c.seen[l] = append(c.levels[k], text), true
		}
	}
	m.count++
	m.value += (v - m.value) / float64(m.count)
	c.cells[key] = m
}

// naturally orders runs of digits as numbers, so that 6.4.2 precedes 6.10.
func naturally(a, b string) int {
	digits := func(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }
	for a != "" && b != "" {
		i, j := digits(a), digits(b)
		if i == 0 || j == 0 {
			i, j = 1, 1
		}
		if order := cmp.Or(i-j, strings.Compare(a[:i], b[:j])); order != 0 {
			return order
		}
		a, b = a[i:], b[j:]
	}
	return len(a) - len(b)
}

// largest keeps the sums and ranges of a chart finite, as the search for an axis's
// ticks never ends otherwise.
const largest = 1e100
