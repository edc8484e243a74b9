package caliper

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// The ids in a transcript.
const (
	aliasID = builtinIDs + iota
	unitID
	firstColumnID
)

// A transcript is a splitFile being written as .cali.
type transcript struct {
	*splitFile
	limits  Limits
	text    []byte
	lastID  int
	written map[[2]int]int // the id of a node, by column and index

	refs, attributes, data []byte // of the current row
}

func (t *transcript) writeRows(ctx context.Context) error {
	rows := tokens(t.rows)
	if !bytes.HasPrefix(rows, []byte("[")) {
		return errors.New(`"data" is not an array of rows`)
	}
	rows.next()
	row := make([][]byte, len(t.columns))
	for i := 1; ctx.Err() == nil; i++ {
		open := rows.next()
		if open[0] == ']' {
			break
		}
		err := errors.New("it is not an array")
		if open[0] == '[' {
			err = rows.fill(row)
		}
		if err == nil {
			err = t.writeRow(row)
		}
		if err != nil {
			return fmt.Errorf("row %d of the data: %w", i, err)
		}
	}
	return ctx.Err()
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
		if row[i] = t.next(); row[i][0] == '[' || row[i][0] == ']' || row[i][0] == '{' {
			return fmt.Errorf("it has %d plain cells for %d columns", i, len(row))
		}
	}
	if t.next()[0] != ']' {
		return fmt.Errorf("it has more cells than the %d columns", len(row))
	}
	return nil
}

func (t *transcript) writeRow(row [][]byte) error {
	t.refs, t.attributes, t.data = t.refs[:0], t.attributes[:0], t.data[:0]
	for i, cell := range row {
		switch c := &t.columns[i]; {
		case string(cell) == "null":
		case c.IsValue:
			c.admit(cell)
			t.attributes = appendID(t.attributes, firstColumnID+i)
			t.data = appendEscaped(append(t.data, '='), unquoted(cell))
		default:
			var index nodeIndex
			if index.UnmarshalJSON(cell) != nil || index < 0 || int(index) >= len(t.nodes) {
				return notAnIndex(cell)
			}
			t.refs = appendID(t.refs, t.writeChain(i, index))
		}
		if int64(len(t.text)) > t.limits.DocumentBytes {
			return tooLarge("records", t.limits)
		}
	}
	t.text = append(t.text, "__rec=ctx"...)
	if len(t.refs) > 0 {
		t.text = append(append(t.text, ",ref"...), t.refs...)
	}
	if len(t.attributes) > 0 {
		t.text = append(append(t.text, ",attr"...), t.attributes...)
		t.text = append(append(t.text, ",data"...), t.data...)
	}
	t.text = append(t.text, '\n')
	return nil
}

func appendID(to []byte, id int) []byte { return strconv.AppendInt(append(to, '='), int64(id), 10) }

// unquoted returns the text of a JSON string, and any other value as it is written.
func unquoted(value []byte) string {
	if value[0] != '"' {
		return string(value)
	}
	var text string
	_ = json.Unmarshal(value, &text) // it is known to be valid
	return text
}

// admit widens the type of a column to hold a cell.
func (c *splitColumn) admit(cell []byte) {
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

// writeChain returns the id of a node as a value of a column, once it and its
// ancestors are written.
func (t *transcript) writeChain(column int, index nodeIndex) int {
	var missing []int
	id := none
	for at := &index; at != nil; at = t.nodes[*at].Parent {
		if known, ok := t.written[[2]int{column, int(*at)}]; ok {
			id = known
			break
		}
		missing = append(missing, int(*at))
	}
	for _, i := range slices.Backward(missing) {
		id = t.writeNode(firstColumnID+column, t.nodes[i].Label, id)
		t.written[[2]int{column, i}] = id
	}
	return id
}

func (t *transcript) writeColumns() {
	t.writeNodeAs(aliasID, nameID, "attribute.alias", builtinType(String))
	t.writeNodeAs(unitID, nameID, "attribute.unit", builtinType(String))
	tree := "source.function#callpath.address"
	if !slices.ContainsFunc(t.columns, func(c splitColumn) bool { return c.name == tree }) {
		tree = "path"
	}
	for i, c := range t.columns {
		facts := t.writeNode(unitID, c.Unit, t.writeNode(aliasID, c.Alias, builtinType(cmp.Or(c.typ, String))))
		if c.name == tree {
			facts = t.writeNode(propertiesID, strconv.Itoa(int(Nested)), facts)
		}
		t.writeNodeAs(firstColumnID+i, nameID, c.name, facts)
	}
}

func (t *transcript) writeGlobals() {
	facts := t.writeNode(propertiesID, strconv.Itoa(int(Global)), builtinType(String))
	record := []byte("__rec=globals")
	for i, key := range slices.Sorted(maps.Keys(t.globals)) {
		var text string
		if json.Unmarshal(t.globals[key], &text) != nil {
			text = string(t.globals[key])
		}
		if i == 0 {
			record = append(record, ",ref"...)
		}
		record = fmt.Appendf(record, "=%d", t.writeNode(t.writeNode(nameID, key, facts), text, none))
	}
	t.text = append(append(t.text, record...), '\n')
}

// writeNode writes a node under a new id, which it returns.
func (t *transcript) writeNode(attribute int, text string, parent int) int {
	t.lastID++
	t.writeNodeAs(t.lastID, attribute, text, parent)
	return t.lastID
}

func (t *transcript) writeNodeAs(id, attribute int, text string, parent int) {
	t.text = appendEscaped(fmt.Appendf(t.text, "__rec=node,id=%d,attr=%d,data=", id, attribute), text)
	if parent != none {
		t.text = fmt.Appendf(t.text, ",parent=%d", parent)
	}
	t.text = append(t.text, '\n')
}

func builtinType(t Type) int {
	return slices.IndexFunc(builtins[:], func(n node) bool { return n.text == string(t) })
}

// appendEscaped appends a value as Caliper writes it, which drops a carriage return.
func appendEscaped(to []byte, text string) []byte {
	for _, c := range []byte(text) {
		switch c {
		case '\r':
		case '\n':
			to = append(to, `\n`...)
		case ',', '=', '\\':
			to = append(to, '\\', c)
		default:
			to = append(to, c)
		}
	}
	return to
}
