package caliper

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
)

type lineKind uint8

const (
	blankLine lineKind = iota
	nodeLine
	recordLine
	globalsLine
)

// A line is the syntax of one line of a .cali file. Its slices are valid until
// the next parse.
type line struct {
	kind lineKind

	id, attribute, parent uint64 // of a node
	hasParent             bool

	refs       []uint64
	attributes []byte // the ids of a record's own attributes, as stored: "87=94=96"
	data       []byte // the values, unescaped, with one byte between them
	ends       []int  // of each value in data

	unescaped []byte // backs data after parseAny
	padded    bool   // some line had blanks after an id, so an editor put them there
}

func (l *line) value(i int) []byte {
	if i == 0 {
		return l.data[:l.ends[0]]
	}
	return l.data[l.ends[i-1]+1 : l.ends[i]]
}

// parse tries the two shapes that Caliper writes nearly every line in, which is
// several times faster than parseAny (BenchmarkLine) and gives the same.
func (l *line) parse(text []byte) error {
	if l.padded {
		text = bytes.TrimRight(text, " \t")
	}
	if rest, ok := cutPrefix(text, "__rec=ctx,ref="); ok && l.parseUsualRecord(rest) {
		return nil
	}
	if rest, ok := cutPrefix(text, "__rec=node,id="); ok && l.parseUsualNode(rest) {
		return nil
	}
	return l.parseAny(text)
}

// cutPrefix is inlined, so that a constant prefix is compared by words.
func cutPrefix(b []byte, prefix string) ([]byte, bool) {
	if len(b) < len(prefix) || string(b[:len(prefix)]) != prefix {
		return b, false
	}
	return b[len(prefix):], true
}

// parseUsualNode parses "N,attr=A,data=V[,parent=P]" with no escape in V.
func (l *line) parseUsualNode(b []byte) bool {
	var ok1, ok2, ok3, ok4 bool
	l.id, b, ok1 = leadingID(b)
	b, ok2 = cutPrefix(b, ",attr=")
	l.attribute, b, ok3 = leadingID(b)
	b, ok4 = cutPrefix(b, ",data=")
	if !ok1 || !ok2 || !ok3 || !ok4 {
		return false
	}
	n := l.splitValues(b)
	l.kind, l.hasParent = nodeLine, n < len(b)
	if l.hasParent {
		b, ok1 = cutPrefix(b[n:], ",parent=")
		l.parent, b, ok2 = leadingID(b)
		ok3 = len(b) == 0
	}
	return ok1 && ok2 && ok3 && len(l.ends) == 1
}

// parseUsualRecord parses "N=N...[,attr=A=A...,data=V=V...]" with no escape.
func (l *line) parseUsualRecord(b []byte) bool {
	l.kind, l.refs, l.attributes, l.ends = recordLine, l.refs[:0], nil, l.ends[:0]
	for more := true; more; b, more = cutPrefix(b, "=") {
		id, rest, ok := leadingID(b)
		if !ok {
			return false
		}
		l.refs, b = append(l.refs, id), rest
	}
	b, ok := cutPrefix(b, ",attr=")
	comma := bytes.IndexByte(b, ',')
	if !ok || comma <= 0 || b[comma-1] == '\\' {
		return !ok && len(b) == 0
	}
	l.attributes = b[:comma]
	b, ok = cutPrefix(b[comma:], ",data=")
	return ok && l.splitValues(b) == len(b)
}

// splitValues takes the values of b up to the first comma or backslash, eight
// bytes at a time, and returns where it stopped.
func (l *line) splitValues(b []byte) int {
	ends, i := l.ends[:0], 0
	for ; i+8 <= len(b); i += 8 {
		word := binary.LittleEndian.Uint64(b[i:])
		if matches(word, ',')|matches(word, '\\') != 0 {
			break
		}
		for m := matches(word, '='); m != 0; m &= m - 1 {
			ends = append(ends, i+bits.TrailingZeros64(m)/8)
		}
	}
	for ; i < len(b) && b[i] != ',' && b[i] != '\\'; i++ {
		if b[i] == '=' {
			ends = append(ends, i)
		}
	}
	l.data, l.ends = b, append(ends, i)
	return i
}

// matches returns the top bit of each byte of word that equals c.
func matches(word uint64, c byte) uint64 {
	const ones, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	x := word ^ ones*uint64(c)
	return ^((x&low7 + low7) | x | low7)
}

// parseAny parses a line with escapes, stray blanks and keys in any order.
func (l *line) parseAny(text []byte) error {
	*l = line{refs: l.refs[:0], ends: l.ends[:0], unescaped: l.unescaped[:0], padded: l.padded}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	f, err := splitFields(text)
	if err != nil {
		return err
	}
	if f.data != nil {
		l.unescapeValues(f.data)
	}
	l.padded = l.padded || f.padded
	switch kind := string(bytes.TrimSpace(f.rec)); kind {
	case "node":
		l.kind = nodeLine
		return l.takeNode(f)
	case "ctx":
		l.kind = recordLine
	case "globals":
		l.kind = globalsLine
	default:
		return fmt.Errorf("unknown kind of record %.40q", kind)
	}
	l.attributes = f.attr
	l.refs, err = appendIDs(l.refs, f.ref)
	return err
}

func (l *line) takeNode(f fields) error {
	if f.id == nil || f.attr == nil || len(l.ends) != 1 {
		return errors.New("a node needs an id, an attr and one value as data")
	}
	var err1, err2, err3 error
	l.id, err1 = parseID(f.id)
	l.attribute, err2 = parseID(f.attr)
	if l.hasParent = f.parent != nil; l.hasParent {
		l.parent, err3 = parseID(f.parent)
	}
	return cmp.Or(err1, err2, err3)
}

// fields holds what follows each key of a line, or nil.
type fields struct {
	rec, id, attr, data, parent, ref []byte
	padded                           bool // blanks follow the last field, which is not data
}

func splitFields(text []byte) (fields, error) {
	var f fields
	for len(text) > 0 {
		n := fieldLength(text)
		key, values, ok := bytes.Cut(text[:n], []byte("="))
		slot := f.slot(string(bytes.TrimSpace(key)))
		switch {
		case !ok || slot == nil:
			return f, fmt.Errorf("not a field of a Caliper record: %.40q", text[:n])
		case *slot != nil:
			return f, fmt.Errorf("the key %s occurs twice in one record", bytes.TrimSpace(key))
		}
		*slot = values
		f.padded = slot != &f.data && (text[n-1] == ' ' || text[n-1] == '\t')
		text = text[min(n+1, len(text)):]
	}
	if f.rec == nil {
		return f, errors.New("a record needs the key __rec")
	}
	return f, nil
}

func (f *fields) slot(key string) *[]byte {
	switch key {
	case "__rec":
		return &f.rec
	case "id":
		return &f.id
	case "attr":
		return &f.attr
	case "data":
		return &f.data
	case "parent":
		return &f.parent
	case "ref":
		return &f.ref
	}
	return nil
}

// fieldLength returns the place of the first comma that is not escaped.
func fieldLength(text []byte) int {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case ',':
			return i
		}
	}
	return len(text)
}

func (l *line) unescapeValues(values []byte) {
	data := l.unescaped
	for i := 0; i < len(values); i++ {
		c := values[i]
		switch {
		case c == '=':
			l.ends = append(l.ends, len(data))
		case c == '\\' && i+1 < len(values):
			i++
			if c = values[i]; c == 'n' {
				c = '\n'
			}
		}
		data = append(data, c)
	}
	l.data, l.unescaped, l.ends = data, data, append(l.ends, len(data))
}

// appendIDs parses a list such as "87=94=96".
func appendIDs(ids []uint64, list []byte) ([]uint64, error) {
	if list == nil {
		return ids, nil
	}
	for text := range bytes.SplitSeq(list, []byte("=")) {
		id, err := parseID(text)
		if err != nil {
			return ids, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func parseID(text []byte) (uint64, error) {
	if id, rest, ok := leadingID(text); ok && len(rest) == 0 {
		return id, nil
	}
	id, err := strconv.ParseUint(string(bytes.TrimSpace(text)), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("not the id of a node: %.40q", text)
	}
	return id, nil
}
