package caliper

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
)

// jsonRows is the position of a decoder in a JSON document. It gives each row to the
// decoder as a record, on nodes that it adds to the decoder's table. The index of a
// column is that of its attribute.
type jsonRows struct {
	*document
	read   rowReader
	number int // of the current row, from 1
	row    [][]byte
	added  map[[2]int]int32 // the node in the table, by column and index
}

// startDocument looks through all rows for the types of the columns, and goes back to the first.
func (d *decoder) startDocument(doc *document) error {
	d.json = &jsonRows{document: doc, read: doc.rows(), row: make([][]byte, len(doc.columns)), added: map[[2]int]int32{}}
	for d.readRow() {
		for i, cell := range d.json.row {
			if c := &doc.columns[i]; c.IsValue && string(cell) != "null" {
				c.admit(cell)
			}
		}
	}
	if err := d.failure(); err != nil {
		return err
	}
	d.err, d.json.read, d.json.number = nil, doc.rows(), 0
	d.attributes = append(d.attributes, doc.attributes()...)
	for _, key := range slices.Sorted(maps.Keys(doc.globals)) {
		d.globals = append(d.globals, Entry{&Attribute{Name: key, Type: String, Properties: Global}, unquoted(doc.globals[key])})
	}
	return nil
}

func (d *decoder) readRow() bool {
	j := d.json
	j.number++
	if j.number%4096 == 1 {
		d.err = cmp.Or(d.err, d.ctx.Err())
	}
	if d.err != nil {
		return false
	}
	switch err := j.read(j.row); {
	case errors.Is(err, io.EOF):
		d.err = io.EOF
	case err != nil:
		d.failRow(err)
	}
	return d.err == nil
}

func (d *decoder) failRow(err error) {
	d.fail(fmt.Errorf("row %d of the data: %w", d.json.number, err))
}

// nextRow advances to the next row of a JSON document, and reports whether there is one.
func (d *decoder) nextRow() bool {
	if !d.readRow() {
		return false
	}
	l := &d.line
	d.refs, d.own, l.unescaped, l.ends = d.refs[:0], d.own[:0], l.unescaped[:0], l.ends[:0]
	for i, cell := range d.json.row {
		switch {
		case string(cell) == "null":
		case d.json.columns[i].IsValue:
			if cell[0] == '"' {
				cell = []byte(unquoted(cell))
			}
			l.ends = append(l.ends, len(l.unescaped)+len(cell))
			d.own, l.unescaped = append(d.own, int32(i)), append(append(l.unescaped, cell...), 0)
		default:
			ref, err := d.chainOf(i, cell)
			if err != nil {
				d.failRow(err)
				return false
			}
			d.refs = append(d.refs, ref)
		}
	}
	l.data = l.unescaped
	return true
}

// chainOf returns the node that a cell refers to, once it and its ancestors are in the table.
func (d *decoder) chainOf(column int, cell []byte) (int32, error) {
	j := d.json
	var index nodeIndex
	if index.UnmarshalJSON(cell) != nil || index < 0 || int(index) >= len(j.nodes) {
		return none, notAnIndex(cell)
	}
	var missing []int
	ref := int32(none)
	for at := &index; at != nil; at = j.nodes[*at].Parent {
		if known, ok := j.added[[2]int{column, int(*at)}]; ok {
			ref = known
			break
		}
		missing = append(missing, int(*at))
	}
	for _, i := range slices.Backward(missing) {
		if err := d.add(node{parent: ref, attribute: int32(column), defines: none}, []byte(j.nodes[i].Label)); err != nil {
			return none, err
		}
		ref = int32(len(d.nodes) - 1)
		j.added[[2]int{column, i}] = ref
	}
	return ref, nil
}
