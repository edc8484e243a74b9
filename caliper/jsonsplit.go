package caliper

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// A splitFile is a json-split document.
type splitFile struct {
	columns []splitColumn
	nodes   []splitNode
	rows    json.RawMessage
	globals map[string]json.RawMessage
}

type splitColumn struct {
	IsValue bool   `json:"is_value"` // or else a cell is the index of a node
	Alias   string `json:"attribute.alias"`
	Unit    string `json:"attribute.unit"`
	name    string
	typ     Type // as far as the cells have shown it
}

type splitNode struct {
	Label  string     `json:"label"`
	Parent *nodeIndex `json:"parent"`
}

// A nodeIndex is a place in the list of nodes.
type nodeIndex int

// UnmarshalJSON also takes "3" and 3.0, as pandas writes a column with gaps.
func (n *nodeIndex) UnmarshalJSON(value []byte) error {
	index, err := strconv.Atoi(strings.TrimSuffix(unquoted(value), ".0"))
	if err != nil {
		return notAnIndex(value)
	}
	*n = nodeIndex(index)
	return nil
}

func notAnIndex(value []byte) error {
	return fmt.Errorf("%.40q is not the index of a node", unquoted(value))
}

// transcribe returns a json-split document as .cali text. The two formats hold
// the same nodes and records, so one decoder serves both.
func transcribe(ctx context.Context, r io.Reader, opts Options) (io.Reader, error) {
	place := diag.Place{File: opts.Name}
	text, err := input.ReadAll(r, input.Share(opts.Limits, 4)) // as it is copied, decoded and transcribed
	if err != nil {
		return nil, diag.Indivisible(place, err)
	}
	// Each stray byte becomes a replacement character, of three bytes.
	if !utf8.Valid(text) && int64(3*len(text)-2*len(bytes.ToValidUTF8(text, nil))) > opts.Limits.DocumentBytes/4 {
		return nil, diag.At(place, tooLarge("names", opts.Limits))
	}
	f, err := parseSplit(text, opts.Limits)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		place.Line = 1 + int64(bytes.Count(text[:min(syntax.Offset, int64(len(text)))], []byte("\n")))
		if syntax.Offset >= int64(len(text)) {
			err = diag.Truncatedf("its JSON has no end, and no part of it can be used")
		}
	}
	if err != nil {
		return nil, diag.Indivisible(place, err)
	}
	t := transcript{splitFile: f, limits: input.Share(opts.Limits, 2), written: map[[2]int]int{}, lastID: firstColumnID + len(f.columns)}
	if err := t.writeRows(ctx); err != nil {
		return nil, cmp.Or(ctx.Err(), diag.At(place, err))
	}
	body := t.text
	t.text = nil
	t.writeColumns()
	head := t.text
	t.text = body
	t.writeGlobals()
	return io.MultiReader(bytes.NewReader(head), bytes.NewReader(t.text)), nil
}

func parseSplit(text []byte, limits Limits) (*splitFile, error) {
	wrong := diag.Formatf("this is JSON of another kind, not %s or json-split", input.Caliper)
	f := new(splitFile)
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil, wrong
	}
	// encoding/json makes many bytes of a short element, so count them beforehand.
	tooMany := func(text []byte, mark string) bool {
		return nodeBytes*int64(bytes.Count(text, []byte(mark))) > 2*limits.DocumentBytes
	}
	if tooMany(text, `"`) {
		return nil, tooLarge("names", limits)
	}
	if err := json.Unmarshal(text, &f.globals); err != nil {
		return nil, err
	}
	if f.rows = f.globals["data"]; f.rows == nil {
		return nil, wrong
	}
	delete(f.globals, "data")
	var names []string
	for _, part := range []struct {
		key  string
		into any
	}{{"columns", &names}, {"column_metadata", &f.columns}, {"nodes", &f.nodes}} {
		if f.globals[part.key] == nil {
			return nil, wrong
		}
		if tooMany(f.globals[part.key], ",") {
			return nil, tooLarge(part.key, limits)
		}
		if err := json.Unmarshal(f.globals[part.key], part.into); err != nil {
			return nil, fmt.Errorf("%q is not as json-split has it: %w", part.key, err)
		}
		delete(f.globals, part.key)
	}
	if len(names) != len(f.columns) {
		return nil, fmt.Errorf("there are %d columns but metadata for %d", len(names), len(f.columns))
	}
	for i, name := range names {
		f.columns[i].name = name
	}
	for i, n := range f.nodes {
		if n.Parent != nil && (*n.Parent < 0 || int(*n.Parent) >= i) {
			return nil, fmt.Errorf("node %d comes before its parent %d: that is missing, or the parents form a cycle", i, *n.Parent)
		}
	}
	return f, nil
}
