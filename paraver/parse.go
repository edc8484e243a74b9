package paraver

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/perfwarp/perfwarp/paraver/internal/fields"
)

// These are the indices of the fields that all records share.
const (
	atKind = iota
	atCPU
	atApplication
	atTask
	atThread
	atTime
	atRest // the end of a state, the first type of an event, the physical send
)

// These are the indices of the further fields of a message.
const (
	atReceiver       = 7 - atCPU // Add this to atCPU ... atThread for the receiver's fields.
	atLogicalReceive = 11
	atPhysicalRecv   = 12
	atBytes          = 13
	atTag            = 14
)

// negative is set in an event's type if its value is below zero.
const negative = 1 << 63

// A line is a record that has been parsed and checked.
type line struct {
	start      int32 // in the block's text
	first, end int32 // of its numbers
	thread     int32
	kind       Kind
	ids        uint8 // hasIDs and onlyIDs
}

const (
	hasIDs  = 1 + iota // the line has a ClusterEvent
	onlyIDs            // and no other
)

// parsed is the result of parsing a block.
type parsed struct {
	lines   []line
	numbers []uint64
	count   int64 // lines of text before the block's end or its bad line
	bad     int32 // where the bad line starts, or -1
	unended bool  // the block is a last line with no LF
	extent  extent

	// These are the starts of the lines that call for a warning.
	strays   []int32 // communicators among the records
	reversed []int32 // states that end before they begin
}

// A parser checks lines against a header. It is safe for concurrent use.
type parser struct {
	header   *Header
	lastTime uint64
	ranks    func(rank int) bool // It is nil if all are wanted.
	unwanted [256]bool           // by a line's first byte
}

func newParser(h *Header, kinds Kind) *parser {
	p := &parser{header: h, lastTime: h.lastTime()}
	for i, kind := range []Kind{State, Events, Message, Collective} {
		p.unwanted['1'+i] = kinds != 0 && kinds&kind == 0
	}
	return p
}

func (p *parser) parse(b *block) {
	b.parsed = parsed{lines: b.lines[:0], numbers: b.numbers, strays: b.strays[:0], reversed: b.reversed[:0], bad: -1}
	if len(b.text) == 0 {
		return
	}
	size := len(b.text)
	text := b.text[:size+1+fields.Padding]
	text[size], b.unended = '\n', text[size-1] != '\n'
	if len(b.numbers) < size/2+2 {
		b.numbers = make([]uint64, cap(b.text)/2+2)
	}
	// The last line is never skipped, as it tells how far the trace has come.
	last := bytes.LastIndexByte(text[:size-1], '\n') + 1
	for at, used := 0, 0; at < size; b.count++ {
		if at < last && (p.unwanted[text[at]] && text[at+1] == ':' || p.ranks != nil && p.isOtherRank(text[at:])) {
			at += bytes.IndexByte(text[at:], '\n') + 1
			continue
		}
		numbers := b.numbers[used:]
		n, next := fields.Line(numbers, text, at)
		var err error
		if n == 0 {
			next = at + bytes.IndexByte(text[at:], '\n') + 1
			n, err = b.parseIrregular(numbers, at, next)
		}
		if n > 0 {
			err = p.add(b, line{start: int32(at), first: int32(used), end: int32(used + n)}, numbers[:n])
		}
		if err != nil {
			b.bad, b.err = int32(at), err
			return
		}
		at, used = next, used+n
	}
}

// isOtherRank reports whether a line plainly belongs to a rank that is not wanted.
func (p *parser) isOtherRank(line []byte) bool {
	const mostTasks = 1 << 30
	for field, task, i := atKind, 0, 0; task < mostTasks; i++ {
		switch c := line[i]; {
		case '0' <= c && c <= '9':
			task = 10*task + int(c-'0')
		case c != ':':
			return false
		case field == atTask:
			return task > 0 && !p.ranks(task-1)
		default:
			field, task = field+1, 0
		}
	}
	return false
}

// parseIrregular parses a line that the fast path refuses: one with blanks, signs or long numbers,
// or one that is not a record. It returns how many numbers the line has.
func (b *block) parseIrregular(dst []uint64, at, next int) (int, error) {
	text := bytes.Trim(b.text[at:next-1], " \t\r")
	switch {
	case len(text) == 0 || text[0] == '#' && !isHeader(text):
		return 0, nil
	case text[0] == '#':
		return 0, errors.New("a second header: traces cannot be joined end to end")
	case isCommunicator(text):
		b.strays = append(b.strays, int32(at))
		return 0, nil
	}
	n := 0
	for field := range bytes.SplitSeq(bytes.TrimSuffix(text, []byte(":")), []byte(":")) {
		value, below, ok := parseNumber(string(bytes.Trim(field, " \t")))
		if !ok {
			return 0, fmt.Errorf("field %d is %.24q, not a whole number of 64 bits", n+1, field)
		}
		if n >= atRest && dst[atKind] == 2 {
			isType := (n-atRest)%2 == 0
			switch {
			case isType && below && int64(value) >= math.MinInt32:
				value = uint64(uint32(value)) // Some tools write a type above 2^31 as a negative number.
			case isType && value > math.MaxUint32:
				return 0, fmt.Errorf("the event type %.24s is beyond 32 bits", field)
			case below:
				dst[n-1] |= negative
			}
		}
		dst[n] = value
		n++
	}
	return n, nil
}

// parseNumber reads a number from -2^63 to 2^64-1, and tells if it is below zero.
func parseNumber(s string) (value uint64, below, ok bool) {
	if signed, err := strconv.ParseInt(s, 10, 64); err == nil {
		return uint64(signed), signed < 0, true
	}
	value, err := strconv.ParseUint(s, 10, 64)
	return value, false, err == nil
}

func isHeader(text []byte) bool {
	const prefix = "#Paraver ("
	return len(text) >= len(prefix) && bytes.EqualFold(text[:len(prefix)], []byte(prefix))
}

func isCommunicator(text []byte) bool {
	return len(text) > 1 && (text[0]|0x20 == 'c' || text[0]|0x20 == 'i') && bytes.HasPrefix(bytes.TrimLeft(text[1:], " \t"), []byte(":"))
}

// add checks the numbers of a line, and adds it to the block.
func (p *parser) add(b *block, l line, f []uint64) error {
	var latest uint64 // of the line's times
	switch kind := f[atKind]; {
	case kind == 2 && len(f) >= atRest+2 && len(f)%2 == 0:
		l.kind, latest = Events, f[atTime]
		var types uint64
		ids := 0
		for i := atRest; i < len(f); i += 2 {
			types |= f[i]
			switch uint32(f[i]) {
			case ClusterEvent:
				ids++
			case applicationEvent:
				b.extent.mark(f[i+1])
			}
		}
		if types&^negative > math.MaxUint32 {
			return errors.New("an event type is beyond 32 bits")
		}
		if ids > 0 {
			l.ids = hasIDs
			if atRest+2*ids == len(f) {
				l.ids = onlyIDs
			}
		}
	case kind == 1 && len(f) == 8:
		l.kind, latest = State, max(f[atTime], f[atRest])
		if f[atRest+1] > math.MaxUint32 {
			return fmt.Errorf("the state %d is not between 0 and 2^32", int64(f[atRest+1]))
		}
	case kind == 3 && len(f) == 15:
		l.kind, latest = Message, max(f[atTime], f[atRest], f[atLogicalReceive], f[atPhysicalRecv])
		if receiver := f[atReceiver:]; p.thread(receiver) < 0 {
			return badThread(receiver)
		}
	case kind == 4 && len(f) == 11:
		l.kind, latest = Collective, f[atTime]
	default:
		return badShape(f)
	}
	l.thread = p.thread(f)
	if l.thread < 0 {
		return badThread(f)
	}
	if latest > p.lastTime {
		return errors.New("a time is negative or beyond 2^63 ns")
	}
	if l.kind == State && f[atRest] < f[atTime] {
		b.reversed = append(b.reversed, l.start)
	}
	b.extent.see(p.header, l.kind, f, latest)
	b.lines = append(b.lines, l)
	return nil
}

// thread returns the index of the thread that f names, or -1.
func (p *parser) thread(f []uint64) int32 {
	if f[atCPU] > math.MaxInt32 {
		return -1
	}
	return p.header.index(f[atApplication], f[atTask], f[atThread])
}

func badThread(f []uint64) error {
	if f[atCPU] > math.MaxInt32 {
		return fmt.Errorf("the CPU %d is not between 0 and 2^31", int64(f[atCPU]))
	}
	return fmt.Errorf("the header has no thread %d.%d.%d", int64(f[atApplication]), int64(f[atTask]), int64(f[atThread]))
}

func badShape(f []uint64) error {
	switch f[atKind] {
	case 1:
		return fmt.Errorf("a state has %d fields, not 8", len(f))
	case 2:
		return fmt.Errorf("an event has %d fields, not 6 and then pairs of type and value", len(f))
	case 3:
		return fmt.Errorf("a message has %d fields, not 15", len(f))
	case 4:
		return fmt.Errorf("a collective has %d fields, not 11", len(f))
	}
	return fmt.Errorf("a record starts with %d, not with 1, 2, 3 or 4", int64(f[atKind]))
}
