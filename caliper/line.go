package caliper

import (
	"bytes"
	"encoding/binary"
	"math/bits"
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
	ends = append(ends, i)
	l.data, l.ends = b, ends
	return i
}

// matches returns the top bit of each byte of word that equals c.
func matches(word uint64, c byte) uint64 {
	const ones, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	x := word ^ ones*uint64(c)
	return ^((x&low7 + low7) | x | low7)
}
