package caliper

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// A document is a file in one of Caliper's JSON formats, in the terms of json-split.
type document struct {
	columns []jsonColumn
	nodes   []jsonNode
	globals map[string]json.RawMessage
	rows    func() rowReader // Each call starts at the first row.
}

// A rowReader fills in the cells of the next row as they are written, or returns [io.EOF].
type rowReader func(row [][]byte) error

type jsonColumn struct {
	IsValue bool   `json:"is_value"` // or else a cell is the index of a node
	Alias   string `json:"attribute.alias"`
	Unit    string `json:"attribute.unit"`
	name    string
	typ     Type // as far as the cells have shown it
}

type jsonNode struct {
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

// unquoted returns the text of a JSON string, and any other value as it is written.
func unquoted(value []byte) string {
	if value[0] != '"' {
		return string(value)
	}
	var text string
	_ = json.Unmarshal(value, &text) // it is known to be valid
	return text
}

var errOtherJSON = diag.Formatf("this is JSON of another kind, not json-split or Caliper's records with a \"path\"")

// readDocument reads all of a JSON file.
func readDocument(r io.Reader, opts Options) (*document, error) {
	place := perfwarp.Place{File: opts.Name}
	text, err := input.ReadAll(r, input.Share(opts.Limits, 4)) // as it is copied and decoded
	if err != nil {
		return nil, diag.Indivisible(place, err)
	}
	// Each stray byte becomes a replacement character, of three bytes.
	if !utf8.Valid(text) && int64(3*len(text)-2*len(bytes.ToValidUTF8(text, nil))) > opts.Limits.DocumentBytes/4 {
		return nil, diag.At(place, tooLarge("names", opts.Limits))
	}
	doc, err := parseDocument(text, opts.Limits)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		place.Line = 1 + int64(bytes.Count(text[:min(syntax.Offset, int64(len(text)))], []byte("\n")))
		if syntax.Offset >= int64(len(text)) {
			err = diag.Truncatedf("its JSON has no end, and no part of it can be used")
		}
	}
	if err != nil {
		return nil, diag.Indivisible(place, err)
	}
	return doc, nil
}

// tooMany reports whether a text has more elements than the limits allow, counting one for each
// mark. It is called before decoding, since encoding/json allocates many bytes for a short element.
func tooMany(text []byte, mark string, limits Limits) bool {
	return nodeBytes*int64(bytes.Count(text, []byte(mark))) > 2*limits.DocumentBytes
}

func parseDocument(text []byte, limits Limits) (*document, error) {
	if tooMany(text, `"`, limits) {
		return nil, tooLarge("names", limits)
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		return parseRecords(text, limits)
	}
	var parts map[string]json.RawMessage
	if err := json.Unmarshal(text, &parts); err != nil {
		return nil, err
	}
	if parts["records"] == nil {
		return parseSplit(parts, limits)
	}
	doc, err := parseRecords(parts["records"], limits)
	if err != nil || parts["globals"] == nil {
		return doc, err
	}
	if err := json.Unmarshal(parts["globals"], &doc.globals); err != nil {
		return nil, fmt.Errorf(`"globals" is not an object: %w`, err)
	}
	return doc, nil
}

// parseSplit takes the parts of json-split. All others are globals.
func parseSplit(parts map[string]json.RawMessage, limits Limits) (*document, error) {
	data := parts["data"]
	if data == nil {
		return nil, errOtherJSON
	}
	delete(parts, "data")
	doc := &document{globals: parts, rows: func() rowReader { return splitRows(data) }}
	var names []string
	for _, part := range []struct {
		key  string
		into any
	}{{"columns", &names}, {"column_metadata", &doc.columns}, {"nodes", &doc.nodes}} {
		if parts[part.key] == nil {
			return nil, errOtherJSON
		}
		if tooMany(parts[part.key], ",", limits) {
			return nil, tooLarge(part.key, limits)
		}
		if err := json.Unmarshal(parts[part.key], part.into); err != nil {
			return nil, fmt.Errorf("%q is not as json-split has it: %w", part.key, err)
		}
		delete(parts, part.key)
	}
	if len(names) != len(doc.columns) {
		return nil, fmt.Errorf("there are %d columns but metadata for %d", len(names), len(doc.columns))
	}
	for i, name := range names {
		doc.columns[i].name = name
	}
	for i, n := range doc.nodes {
		if n.Parent != nil && (*n.Parent < 0 || int(*n.Parent) >= i) {
			return nil, fmt.Errorf("node %d comes before its parent %d: that is missing, or the parents form a cycle", i, *n.Parent)
		}
	}
	if data[0] != '[' {
		return nil, errors.New(`"data" is not an array of rows`)
	}
	return doc, nil
}

func splitRows(data []byte) rowReader {
	rest := tokens(data[1:])
	return func(row [][]byte) error {
		switch rest.next()[0] {
		case ']':
			return io.EOF
		case '[':
			return rest.fill(row)
		}
		return errors.New("it is not an array")
	}
}

// tokens is the rest of an array that is known to be valid JSON. It is several
// times as fast as [json.Decoder.Token].
type tokens []byte

// next returns a bracket, an opening brace or a plain value, as it is written.
func (t *tokens) next() []byte {
	text, end := bytes.TrimLeft(*t, ", \t\r\n"), 1
	switch text[0] {
	case '[', ']', '{':
	case '"':
		for ; text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		end++
	default:
		for text[end] > ' ' && text[end] != ',' && text[end] != ']' {
			end++
		}
	}
	*t = text[end:]
	return text[:end]
}

// fill takes the plain values of an array whose bracket was taken.
func (t *tokens) fill(row [][]byte) error {
	for i := range row {
		row[i] = t.next()
		if row[i][0] == '[' || row[i][0] == ']' || row[i][0] == '{' {
			return fmt.Errorf("it has %d plain cells for %d columns", i, len(row))
		}
	}
	if t.next()[0] != ']' {
		return fmt.Errorf("it has more cells than the %d columns", len(row))
	}
	return nil
}

// maxKeys bounds the columns of plain JSON, each of which takes time in every row.
const maxKeys = 1024

// parseRecords takes an array of records, each an object whose "path" has the names of
// its regions between slashes.
func parseRecords(text []byte, limits Limits) (*document, error) {
	if tooMany(text, "{", limits) || tooMany(text, "/", limits) || tooMany(text, ",", limits) {
		return nil, tooLarge("records", limits)
	}
	var records []map[string]json.RawMessage
	err := json.Unmarshal(text, &records)
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !ok {
		return nil, err
	}
	doc, keys := new(document), map[string]bool{}
	children := map[jsonChild]*nodeIndex{}
	for _, record := range records {
		for key := range record {
			keys[key] = true
		}
		if path := record["path"]; path != nil && string(path) != "null" {
			record["path"] = strconv.AppendInt(nil, int64(*doc.addPath(unquoted(path), children)), 10)
		}
	}
	switch {
	case err != nil || len(doc.nodes) == 0 || len(keys) < 2:
		return nil, errOtherJSON
	case len(keys) > maxKeys:
		return nil, fmt.Errorf("%w: the records have more than %d keys", ErrLimit, maxKeys)
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		doc.columns = append(doc.columns, jsonColumn{name: key, IsValue: key != "path"})
	}
	doc.rows = func() rowReader { return doc.recordRows(records) }
	return doc, nil
}

type jsonChild struct {
	parent *nodeIndex
	label  string
}

// addPath returns the last node of a path, and adds those that are new.
func (doc *document) addPath(path string, children map[jsonChild]*nodeIndex) (node *nodeIndex) {
	for label := range strings.SplitSeq(path, "/") {
		child := jsonChild{node, label}
		if children[child] == nil {
			children[child], doc.nodes = new(nodeIndex(len(doc.nodes))), append(doc.nodes, jsonNode{label, node})
		}
		node = children[child]
	}
	return node
}

func (doc *document) recordRows(records []map[string]json.RawMessage) rowReader {
	null := []byte("null")
	return func(row [][]byte) error {
		if len(records) == 0 {
			return io.EOF
		}
		for i, c := range doc.columns {
			row[i] = records[0][c.name]
			if row[i] == nil {
				row[i] = null
			}
		}
		records = records[1:]
		return nil
	}
}

// admit widens the type of a column so that it can hold a cell.
func (c *jsonColumn) admit(cell []byte) {
	switch isNumber := cell[0] == '-' || '0' <= cell[0] && cell[0] <= '9'; {
	case !isNumber || c.typ == String:
		c.typ = String
	case c.typ != Double:
		if _, err := strconv.ParseInt(string(cell), 10, 64); err == nil {
			c.typ = Int
		} else {
			c.typ = Double
		}
	}
}

// attributes returns an attribute for each column. The types of the columns must be known.
func (doc *document) attributes() []Attribute {
	var attributes []Attribute
	for _, c := range doc.columns {
		attributes = append(attributes, Attribute{Name: c.name, Alias: c.Alias, Unit: c.Unit, Type: cmp.Or(c.typ, String)})
	}
	// The tree is in the first of these columns that the file has.
	for _, name := range []string{callPathAttribute, "path", "region", "function", "annotation"} {
		if i := slices.IndexFunc(doc.columns, func(c jsonColumn) bool { return c.name == name && (!c.IsValue || name == "path") }); i >= 0 {
			attributes[i].Properties = Nested
			break
		}
	}
	return attributes
}
