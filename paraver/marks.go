package paraver

import (
	"cmp"
	"slices"

	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A mark says that an id goes before a line, at that line's thread and time.
type mark struct {
	at    int64 // This is the line's offset.
	burst int64 // This is the serial of the burst that begins there, or burstEnd.
}

const burstEnd = -1

// A looseEnd is the end of a burst whose thread has no record at that time. It
// goes before the first later record of any thread.
type looseEnd struct {
	at, time    int64
	thread, cpu int32
}

// The marks of a trace remember where cluster ids go, so that writing them needs no second parse.
type marks struct {
	list     []mark
	loose    []looseEnd
	oldIDs   bool // The trace has ids already.
	unsorted bool
	room     func(int) int // It returns the capacity for a list that is full at a length.
	ends     []dueEnd      // This is a heap. Package container/heap would allocate for each end.
}

type dueEnd struct {
	time, serial int64
	burst        *burst // It has been reused for another burst if its serial differs.
}

// before orders ends of one time by their bursts, so that the order is the same wherever a reader has started.
func (e dueEnd) before(f dueEnd) bool {
	return e.time < f.time || e.time == f.time && e.serial < f.serial
}

// see notes a record of a thread.
func (m *marks) see(thread *threadState, kind Kind, time, offset int64) {
	if kind == Message {
		if time < thread.instant {
			return
		}
	} else if len(m.ends) > 0 && m.ends[0].time < time {
		m.endBefore(time, offset)
	}
	if time == thread.instant {
		return
	}
	thread.instant, thread.anchor = time, offset
	for _, b := range thread.open {
		if b.end == time && !b.endMarked {
			m.end(thread, b)
		}
	}
}

// begin marks the beginning of a burst that has just opened.
func (m *marks) begin(thread *threadState, b *burst) {
	b.anchor = m.add(thread, b.serial)
	if b.end == b.begin {
		m.end(thread, b)
	} else if b.end != notEnded {
		m.push(dueEnd{b.end, b.serial, b})
	}
}

func (m *marks) end(thread *threadState, b *burst) {
	m.add(thread, burstEnd)
	b.endMarked = true
}

// add puts a mark at the thread's present instant, and returns its offset.
func (m *marks) add(thread *threadState, burst int64) int64 {
	if len(m.list) == cap(m.list) {
		m.list = scratch.Move(nil, m.list, m.room(len(m.list)))
	}
	// The anchor is at most a few lines back, unless many threads share the instant.
	const near = 16
	m.list = append(m.list, mark{})
	list, i := m.list, len(m.list)-1
	for ; i > 0 && list[i-1].at > thread.anchor && !m.unsorted; i-- {
		list[i], m.unsorted = list[i-1], len(list)-i > near
	}
	list[i] = mark{thread.anchor, burst}
	return thread.anchor
}

func (m *marks) sort() {
	if m.unsorted {
		slices.SortStableFunc(m.list, func(a, b mark) int { return cmp.Compare(a.at, b.at) })
		m.unsorted = false
	}
}

// endBefore puts at offset the ends before the given time that found no record.
func (m *marks) endBefore(time, offset int64) {
	for len(m.ends) > 0 && m.ends[0].time < time {
		if e := m.pop(); e.burst.serial == e.serial && !e.burst.endMarked {
			e.burst.endMarked = true
			m.loose = append(m.loose, looseEnd{offset, e.time, e.burst.thread, e.burst.cpu})
		}
	}
}

func (m *marks) push(e dueEnd) {
	m.ends = append(m.ends, e)
	heap, i := m.ends, len(m.ends)-1
	for ; i > 0 && e.before(heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = e
}

func (m *marks) pop() dueEnd {
	n := len(m.ends) - 1
	heap, top, last := m.ends, m.ends[0], m.ends[n]
	i := 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && heap[child+1].before(heap[child]) {
			child++
		}
		if last.before(heap[child]) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i], m.ends = last, heap[:n]
	return top
}

// between returns the marks and loose ends at offsets in [from, to).
func (m *marks) between(from, to int64) ([]mark, []looseEnd) {
	return within(m.list, from, to, func(m mark) int64 { return m.at }), within(m.loose, from, to, func(e looseEnd) int64 { return e.at })
}

func within[T any](sorted []T, from, to int64, key func(T) int64) []T {
	compare := func(item T, at int64) int { return cmp.Compare(key(item), at) }
	lo, _ := slices.BinarySearchFunc(sorted, from, compare)
	hi, _ := slices.BinarySearchFunc(sorted, to, compare)
	return sorted[lo:hi]
}
