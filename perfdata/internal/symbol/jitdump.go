package symbol

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sort"

	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// A load is a function that was compiled or moved to a range of addresses.
type load struct {
	start, end uint64
	reach      uint64 // the greatest end of this and all lower loads
	time       uint64 // 0 if it is not that of CLOCK_MONOTONIC
	name       string
}

type loads struct {
	list    []load // by start
	overlap bool
}

// name returns the name that an address had at a time. If the address had several names and there
// are no times to choose by, it returns "" and true.
func (l *loads) name(address, time uint64) (name string, known bool) {
	const maxCandidates = 1 << 10
	var best *load
	after := sort.Search(len(l.list), func(i int) bool { return l.list[i].start > address })
	for i := after - 1; i >= max(after-maxCandidates, 0) && l.list[i].reach > address; i-- {
		switch c := &l.list[i]; {
		case address >= c.end:
		case best == nil:
			best = c
		case (time == 0 || c.time == 0) && c.name != best.name:
			return "", true
		case c.time <= time && (c.time > best.time || best.time > time), c.time > time && c.time < best.time:
			best = c // Prefer the last load before the time, or else the first after it.
		}
	}
	if best == nil {
		return "", false
	}
	return best.name, true
}

// The layout of a dump, from tools/perf/Documentation/jitdump-specification.txt
// in the source of Linux.
const (
	dumpMagic        = 0x4a695444
	dumpHeaderSize   = 40
	dumpOwnClock     = 1  // a flag: times are those of the processor's counter
	dumpRecordSize   = 16 // of the header of a record
	dumpLoad         = 0
	dumpLoadSize     = dumpRecordSize + 40 // before its name
	dumpMove         = 1
	dumpMoveSize     = dumpRecordSize + 48
	dumpBytesOfALoad = 128 // about what one takes in memory, without its name
)

// parseJITDump reads a dump up to its last complete record, since the process may still be
// writing. It returns the records so far even with an error.
func parseJITDump(file io.Reader, limit int64) (l loads, err error) {
	defer l.finish()
	r := bufio.NewReaderSize(file, maxName)
	header, err := r.Peek(dumpHeaderSize)
	if err != nil {
		return l, nil
	}
	var order binary.ByteOrder = binary.LittleEndian
	if order.Uint32(header) != dumpMagic {
		order = binary.BigEndian
	}
	if order.Uint32(header) != dumpMagic {
		return l, errors.New("it is not a JIT dump")
	}
	timed, names := order.Uint64(header[32:])&dumpOwnClock == 0, make(map[uint64]string)
	for size, left := order.Uint32(header[8:]), limit; left >= 0; {
		if size < dumpRecordSize {
			return l, errors.New("a record is shorter than its header")
		}
		_, _ = io.CopyN(io.Discard, r, int64(size)) // Peek tells of the end
		record, _ := r.Peek(dumpRecordSize)
		if len(record) < dumpRecordSize {
			return l, nil
		}
		size = order.Uint32(record[4:])
		record, _ = r.Peek(int(min(size, maxName)))
		if c, ok := parseLoad(record, order, names); ok {
			if !timed {
				c.time = 0
			}
			l.list, left = append(l.list, c), left-dumpBytesOfALoad-int64(len(c.name))
		}
	}
	return l, diag.Limit("bytes of symbols", limit, "Limits.DocumentBytes")
}

// parseLoad reads a record that places code. Names has those of the functions so
// far, by the index that a move refers to.
func parseLoad(record []byte, order binary.ByteOrder, names map[uint64]string) (c load, ok bool) {
	word := func(i int) uint64 { return order.Uint64(record[8*i:]) }
	switch {
	case len(record) >= dumpLoadSize && order.Uint32(record) == dumpLoad:
		name, _, ended := bytes.Cut(record[dumpLoadSize:], []byte{0})
		c, ok = load{start: word(4), end: word(4) + word(5), time: word(1), name: input.String(withoutFolders(name))}, ended
		names[word(6)] = c.name
	case len(record) >= dumpMoveSize && order.Uint32(record) == dumpMove:
		c, ok = load{start: word(5), end: word(5) + word(6), time: word(1), name: names[word(7)]}, true
	}
	return c, ok
}

func (l *loads) finish() {
	slices.SortStableFunc(l.list, func(a, b load) int { return cmp.Compare(a.start, b.start) })
	var reach uint64
	for i := range l.list {
		c := &l.list[i]
		l.overlap = l.overlap || c.start < reach
		reach = max(reach, c.end)
		c.reach = reach
	}
}
