package paraver

import (
	"cmp"
	"slices"

	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A mark says that an id goes before a line, at that line's thread and time.
type mark struct {
	at    int64 // the line's offset
	burst int64 // the serial of the burst that begins there, or burstEnd
}

const burstEnd = -1

// A looseEnd is the end of a burst whose thread has no record at that time. It
// goes before the first later record of any thread.
type looseEnd struct {
	at, time    int64
	thread, cpu int32
}

// marks remembers where cluster ids go, so that writing them needs no second parse.
type marks struct {
	list     []mark
	loose    []looseEnd
	oldIDs   bool // the trace has ids already
	unsorted bool
	written  int64         // no mark may go before this offset any more
	room     func(int) int // for a list that is full at the given length
	ends     []dueEnd      // a heap; container/heap would allocate for each
}

type dueEnd struct {
	time, serial int64
	burst        *burst // reused for another if its serial differs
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
			m.end(thread, b, offset)
		}
	}
}

// begin marks the beginning of a burst whose line is at offset.
func (m *marks) begin(thread *threadState, b *burst, offset int64) {
	b.anchor = m.add(thread, b.serial, offset)
	if b.end == b.begin {
		m.end(thread, b, offset)
	} else if b.end != notEnded {
		m.push(dueEnd{b.end, b.serial, b})
	}
}

func (m *marks) end(thread *threadState, b *burst, offset int64) {
	m.add(thread, burstEnd, offset)
	b.endMarked = true
}

// add puts a mark at the thread's present instant, and returns its offset.
func (m *marks) add(thread *threadState, burst, offset int64) int64 {
	if thread.anchor < m.written {
		thread.anchor = offset
	}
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
	for ; i > 0 && heap[(i-1)/2].time > e.time; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = e
}

func (m *marks) pop() dueEnd {
	n := len(m.ends) - 1
	heap, top, last := m.ends, m.ends[0], m.ends[n]
	i := 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && heap[child+1].time < heap[child].time {
			child++
		}
		if last.time <= heap[child].time {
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
