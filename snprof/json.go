package snprof

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// readJSON returns the breakdown in a JSON document, or nil.
func readJSON(r io.Reader, opts Options) (*breakdown, error) {
	data, err := input.ReadAll(r, input.Small(opts.Limits))
	if err != nil {
		return nil, err
	}
	input.UnwrapJSON(data)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	lineAt := func(offset int64) diag.Place {
		return diag.Place{File: opts.Name, Line: 1 + int64(bytes.Count(data[:offset], []byte("\n")))}
	}
	var documents []any // several in JSON Lines
	for {
		var v any
		err := decoder.Decode(&v)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, diag.At(lineAt(min(syntax.Offset, int64(len(data)))), err)
		}
		switch {
		case errors.Is(err, io.EOF):
			return searchJSON(documents, diag.Place{File: opts.Name}), nil
		case err != nil:
			return nil, diag.At(lineAt(int64(len(data))), diag.Truncatedf("the JSON has no end"))
		}
		documents = append(documents, v)
	}
}

// searchJSON returns the outermost value that is a breakdown when seen as a grid.
func searchJSON(v any, file diag.Place) *breakdown {
	if object, ok := v.(map[string]any); ok { // as pandas and many web services write tables
		columns, named := object["columns"].([]any)
		if rows, ok := object["data"].([]any); ok && named {
			if b := findBreakdown(jsonGrid(append([]any{columns}, rows...), file)); b != nil {
				return b
			}
		}
	}
	if b := findBreakdown(jsonGrid(v, file)); b != nil {
		return b
	}
	_, values := members(v)
	for _, child := range values {
		if b := searchJSON(child, file); b != nil {
			return b
		}
	}
	return nil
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

// jsonGrid lays out two levels of v: a row for each member, under its key, and
// a column for each key or position inside the members.
func jsonGrid(v any, file diag.Place) grid {
	type heading struct {
		key string
		nth int
	}
	keys, values := members(v)
	if len(values) == 0 || len(values) > gridSide {
		return nil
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
			if len(g[0]) > gridSide {
				return nil
			}
			row = pad(row, columns[h]+1, file)
			row[columns[h]] = jsonCell(value, file)
		}
		g = append(g, row)
	}
	for i := range g {
		g[i] = pad(g[i], len(g[0]), file)
	}
	return g
}

func pad(row []cell, n int, file diag.Place) []cell {
	for len(row) < n {
		row = append(row, label("", file))
	}
	return row
}

func jsonCell(v any, file diag.Place) cell {
	c := label("", file)
	switch v.(type) {
	case string, json.Number:
		c.text = strings.TrimSpace(fmt.Sprint(v))
	}
	if c.text == "" {
		return c
	}
	var err error
	if c.value, err = strconv.ParseFloat(strings.TrimSuffix(c.text, "%"), 64); err != nil {
		c.value, c.err = math.NaN(), diag.Errorf(file, "%.60q is not a number", c.text)
	}
	return c
}
