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
}

func (t *transcript) writeRows(ctx context.Context) error {
	rows := json.NewDecoder(bytes.NewReader(t.rows))
	rows.UseNumber()
	if open, _ := rows.Token(); open != json.Delim('[') {
		return errors.New(`"data" is not an array of rows`)
	}
	row := make([]json.Token, len(t.columns))
	for i := 1; rows.More() && ctx.Err() == nil; i++ {
		err := readRow(rows, row)
		if err == nil {
			err = t.writeRow(row)
		}
		if err != nil {
			return fmt.Errorf("row %d of the data: %w", i, err)
		}
	}
	return ctx.Err()
}

// readRow fills row from an array of plain values. The JSON is known to be valid.
func readRow(rows *json.Decoder, row []json.Token) error {
	if open, _ := rows.Token(); open != json.Delim('[') {
		return errors.New("it is not an array")
	}
	for i := range row {
		row[i], _ = rows.Token()
		if _, nested := row[i].(json.Delim); nested {
			return fmt.Errorf("it has %d plain cells for %d columns", i, len(row))
		}
	}
	if end, _ := rows.Token(); end != json.Delim(']') {
		return fmt.Errorf("it has more cells than the %d columns", len(row))
	}
	return nil
}

func (t *transcript) writeRow(row []json.Token) error {
	var refs, attributes, data []byte
	for i, cell := range row {
		switch c := &t.columns[i]; {
		case cell == nil:
		case c.IsValue:
			c.admit(cell)
			attributes = fmt.Appendf(attributes, "=%d", firstColumnID+i)
			data = appendEscaped(append(data, '='), fmt.Sprint(cell))
		default:
			index, err := strconv.Atoi(fmt.Sprint(cell))
			if err != nil || index < 0 || index >= len(t.nodes) {
				return fmt.Errorf("%.40q is not the index of a node", fmt.Sprint(cell))
			}
			refs = fmt.Appendf(refs, "=%d", t.writeChain(i, index))
		}
		if int64(len(t.text)) > t.limits.DocumentBytes {
			return tooLarge("records", t.limits)
		}
	}
	t.text = append(t.text, "__rec=ctx"...)
	if refs != nil {
		t.text = fmt.Appendf(t.text, ",ref%s", refs)
	}
	if attributes != nil {
		t.text = fmt.Appendf(t.text, ",attr%s,data%s", attributes, data)
	}
	t.text = append(t.text, '\n')
	return nil
}

// admit widens the type of a column to hold a cell.
func (c *splitColumn) admit(cell json.Token) {
	number, ok := cell.(json.Number)
	if !ok || c.typ == String {
		c.typ = String
	} else if _, err := number.Int64(); err != nil || c.typ == Double {
		c.typ = Double
	} else {
		c.typ = Int
	}
}

// writeChain returns the id of a node as a value of a column, once it and its
// ancestors are written.
func (t *transcript) writeChain(column, index int) int {
	var missing []int
	id := none
	for at := &index; at != nil; at = t.nodes[*at].Parent {
		if known, ok := t.written[[2]int{column, *at}]; ok {
			id = known
			break
		}
		missing = append(missing, *at)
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
