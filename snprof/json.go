package snprof

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// readJSON returns the breakdown in a JSON document, or nil.
func readJSON(r io.Reader, opts Options) (*breakdown, error) {
	data, err := input.ReadAll(r, input.Small(opts.Limits))
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	lineAt := func(offset int64) perfwarp.Place {
		return perfwarp.Place{File: opts.Name, Line: 1 + int64(bytes.Count(data[:offset], []byte("\n")))}
	}
	var documents []any // JSON Lines has several.
	for {
		var v any
		err := decoder.Decode(&v)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, diag.At(lineAt(min(syntax.Offset, int64(len(data)))), err)
		}
		switch {
		case errors.Is(err, io.EOF):
			return onlyBreakdown(documents, data, opts)
		case err != nil:
			return nil, diag.At(lineAt(int64(len(data))), diag.Truncatedf("the JSON has no end"))
		}
		documents = append(documents, v)
	}
}

// onlyBreakdown returns the breakdown in the documents that data holds, or nil.
func onlyBreakdown(documents []any, data []byte, opts Options) (*breakdown, error) {
	s := search{file: perfwarp.Place{File: opts.Name}, cells: input.Small(opts.Limits).DocumentBytes / 8}
	var root any = documents
	if len(documents) == 1 {
		root = documents[0]
	}
	if err := s.visit(root, ""); err != nil || s.found == nil {
		return nil, err
	}
	if len(s.found) > 1 {
		return nil, fmt.Errorf("this holds several runs, such as %q and %q; give each a file of its own", s.paths[0], s.paths[1])
	}
	for d := json.NewDecoder(bytes.NewReader(data)); d.More(); {
		d.UseNumber()
		if err := checkKeys(d); err != nil {
			return nil, err
		}
	}
	return s.found[0], nil
}

// checkKeys refuses an object that has a key twice, of which encoding/json would
// keep the last. The decoder stands before a value, whose syntax is checked already.
func checkKeys(d *json.Decoder) error {
	open, _ := d.Token()
	if open != json.Delim('{') && open != json.Delim('[') {
		return nil
	}
	seen := make(map[json.Token]bool)
	for d.More() {
		if open == json.Delim('{') {
			key, _ := d.Token()
			if seen[key] {
				return fmt.Errorf("the key %.60q comes twice in one object; give each run a file of its own", key)
			}
			seen[key] = true
		}
		if err := checkKeys(d); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

// A search finds the breakdowns in a JSON document.
type search struct {
	file  perfwarp.Place
	cells int64 // Grids may still take this many cells.
	found []*breakdown
	paths []string
}

// visit takes v for a breakdown if it is one when seen as a grid, and else looks inside it.
func (s *search) visit(v any, path string) error {
	if object, ok := v.(map[string]any); ok { // Pandas and many web services write tables in this way.
		columns, named := object["columns"].([]any)
		if rows, ok := object["data"].([]any); ok && named {
			v = append([]any{columns}, rows...)
		}
	}
	keys, values := members(v)
	if namesDevice(v, 2) {
		g, err := s.grid(keys, values)
		if err != nil {
			return err
		}
		if b := findBreakdown(g); b != nil {
			s.found, s.paths = append(s.found, b), append(s.paths, cmp.Or(path, "/"))
			values = grandchildren(values) // The grid has taken two levels.
			keys = make([]string, len(values))
		}
	}
	for i := 0; i < len(values) && len(s.found) < 2; i++ {
		if err := s.visit(values[i], fmt.Sprintf("%.200s/%s", path, cmp.Or(keys[i], strconv.Itoa(i)))); err != nil {
			return err
		}
	}
	return nil
}

func grandchildren(children []any) (all []any) {
	for _, child := range children {
		_, values := members(child)
		all = append(all, values...)
	}
	return all
}

// namesDevice reports whether the device's step is a key or a text within so many levels of v.
func namesDevice(v any, levels int) bool {
	if text, ok := v.(string); ok || levels == 0 {
		return isDevice(text)
	}
	keys, values := members(v)
	return slices.ContainsFunc(keys, isDevice) || slices.ContainsFunc(values, func(v any) bool { return namesDevice(v, levels-1) })
}

// members returns the content of an object by sorted key, or that of an array.
func members(v any) (keys []string, values []any) {
	switch v := v.(type) {
	case []any:
		return make([]string, len(v)), v
	case map[string]any:
		keys = slices.Sorted(maps.Keys(v))
		for _, key := range keys {
			values = append(values, v[key])
		}
	}
	return keys, values
}

// grid lays out two levels of a value: a row for each member, under its key, and
// a column for each key or position inside the members.
func (s *search) grid(keys []string, values []any) (grid, error) {
	file := s.file
	type heading struct {
		key string
		nth int
	}
	g, columns := grid{{label("", file)}}, make(map[heading]int)
	for i, member := range values {
		row := []cell{label(keys[i], file)}
		innerKeys, inner := members(member)
		if inner == nil {
			innerKeys, inner = []string{""}, []any{member}
		}
		for j, value := range inner {
			h := heading{key: innerKeys[j]}
			if h.key == "" {
				h.nth = j
			}
			if columns[h] == 0 {
				columns[h], g[0] = len(g[0]), append(g[0], label(h.key, file))
			}
			if int64(len(g[0]))*int64(len(values)) > s.cells {
				return nil, diag.Limit("cells in a report", s.cells, "Limits.DocumentBytes")
			}
			row = pad(row, columns[h]+1, file)
			row[columns[h]] = jsonCell(value, file)
		}
		g = append(g, row)
	}
	for i := range g {
		g[i] = pad(g[i], len(g[0]), file)
	}
	s.cells -= int64(len(g) * len(g[0]))
	return g, nil
}

func pad(row []cell, n int, file perfwarp.Place) []cell {
	for len(row) < n {
		row = append(row, label("", file))
	}
	return row
}

func jsonCell(v any, file perfwarp.Place) cell {
	c := label("", file)
	switch v.(type) {
	case string, json.Number:
		c.text = strings.TrimSpace(fmt.Sprint(v))
	}
	if c.text == "" {
		return c
	}
	var err error
	c.value, err = strconv.ParseFloat(strings.TrimSuffix(c.text, "%"), 64)
	if err != nil {
		c.value, c.err = math.NaN(), diag.Errorf(file, "%.60q is not a number", c.text)
	}
	return c
}
