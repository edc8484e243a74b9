package caliper

import (
	"bytes"
	"math"
)

// A chunk is some whole lines of a file, with the sums that one worker has computed from them.
type chunk struct {
	text    []byte
	rank    int       // of the lines that were summed
	sums    []float64 // by cell; NaN where nothing was added
	touched []int32   // These are the cells to which something was added.
	left    []unknownLine
	lines   int32 // This many lines follow the last one in left.

	guess   *shape
	line    line
	numbers []float64
	_       [64]byte // keeps the next chunk, which another core writes, off this cache line
}

// An unknownLine is a line that has no known shape.
type unknownLine struct {
	start, end int32
	lines      int32 // since the one before, itself included
}

// scan sums the lines of known shape and one rank, and lists the others. After a
// line that may hold the globals, which end the run, it lists all lines.
func (c *chunk) scan(b *bulk) {
	for _, i := range c.touched {
		c.sums[i] = math.NaN()
	}
	for len(c.sums) < len(b.cells) {
		c.sums = append(c.sums, math.NaN())
	}
	c.touched, c.left, c.lines, c.guess = c.touched[:0], c.left[:0], 0, nil
	known := true
	for start := 0; start < len(c.text); {
		n := bytes.IndexByte(c.text[start:], '\n')
		text := c.text[start : start+n]
		for len(text) > 0 && text[len(text)-1] == '\r' {
			text = text[:len(text)-1]
		}
		c.lines++
		if len(text) > 0 && (!known || !c.sum(b, text)) {
			c.left, c.lines = append(c.left, unknownLine{int32(start), int32(start + len(text)), c.lines}), 0
			known = known && !bytes.Contains(text, []byte("globals"))
		}
		start += n + 1
	}
}

// cutHead splits a record of the usual form before ",data=".
func cutHead(text []byte) (head, data []byte, ok bool) {
	comma := max(bytes.LastIndexByte(text, ','), 0)
	data, ok = cutPrefix(text[comma:], ",data=")
	return text[:comma], data, ok
}

// shapeOf returns the shape of a line and its values, or nil.
func (c *chunk) shapeOf(b *bulk, text []byte) (*shape, []byte) {
	if s := c.guess; s != nil {
		rest, ok1 := cutPrefix(text, s.head)
		if data, ok2 := cutPrefix(rest, ",data="); ok1 && ok2 {
			c.guess = s.next
			return s, data
		}
	}
	head, data, ok := cutHead(text)
	s := b.shapes[string(head)]
	if !ok || s == nil {
		return nil, nil
	}
	c.guess = s.next
	return s, data
}

// sum adds a line to the sums, and reports whether it could.
func (c *chunk) sum(b *bulk, text []byte) bool {
	s, data := c.shapeOf(b, text)
	if s == nil || c.line.splitValues(data) != len(data) || len(c.line.ends) != s.values {
		return false
	}
	rank := s.rank
	if s.rankAt != none {
		id, rest, ok := leadingID(c.line.value(s.rankAt))
		rank = int(id)
		if !ok || len(rest) > 0 || id >= uint64(b.ranks) {
			return false
		}
	}
	if rank != c.rank && len(c.touched) > 0 {
		return false
	}
	c.rank, c.numbers = rank, c.numbers[:0]
	for _, cell := range b.cells[s.first:s.last] {
		v := cell.constant
		if cell.at != none {
			var ok bool
			v, ok = parseNumber(c.line.value(cell.at))
			if !ok || math.IsNaN(v) {
				return false
			}
		}
		c.numbers = append(c.numbers, v)
	}
	for i, v := range c.numbers {
		if sum := &c.sums[s.first+i]; !math.IsNaN(*sum) {
			*sum = fold(b.cells[s.first+i].rule, *sum, v)
		} else {
			*sum, c.touched = v, append(c.touched, int32(s.first+i))
		}
	}
	return true
}
