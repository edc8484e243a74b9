package otf2

import (
	"context"
	"math"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/column"
)

// A Table is a record with what was skipped or assumed in reading it. The caller releases it.
type Table struct {
	arrow.Record
	Warnings []perfwarp.Warning
}

// A numbers value is a column of whole numbers, some of which may be null.
type numbers struct {
	values []int64
	known  []bool
}

func (n *numbers) add(value int64, known bool) {
	n.values, n.known = append(n.values, value), append(n.known, known)
}

func (n *numbers) array() arrow.Array {
	return column.Wrap(arrow.PrimitiveTypes.Int64, n.values, func(i int) bool { return n.known[i] })
}

// within reports whether a time lies in a window, either end of which is open if it is 0.
func within(t int64, from, to time.Duration) bool {
	return (from == 0 || t >= int64(from)) && (to == 0 || t < int64(to))
}

func (a *archive) timeUnit() string {
	if a.ticksPerSecond == 0 {
		return "ticks"
	}
	return "ns"
}

// Messages returns a row for each send of MPI between two times, of which 0 leaves that end open. The rows
// go by thread and then by time. Ranks and threads count from 0, and times from the beginning of the run.
// What the archive does not tell is null.
//
//	rank, thread                    int64  the sender
//	logical_send, physical_send     int64  when the call began, and when the send was recorded
//	receiver_rank, receiver_thread  int64
//	logical_receive                 int64  when the receive was posted
//	physical_receive                int64  when it was complete
//	bytes, tag                      int64
//	communicator                    text
func (s Source) Messages(ctx context.Context, from, to time.Duration) (*Table, error) {
	a, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	mail, err := a.readMail(ctx, senders{0, int32(a.ranks)})
	if err != nil {
		return nil, err
	}
	a.warnOfLoneHalves()
	var rank, thread, called, sent, toRank, toThread, posted, arrived, bytes, tag numbers
	var communicators []string
	for i, box := range mail {
		for _, h := range box.sends {
			if !within(h.called, from, to) {
				continue
			}
			other, joined, name := new(half), h.other != nil, ""
			if joined {
				other = h.other
			}
			if h.communicator >= 0 {
				name = a.strings[a.communicators.list[h.communicator].name]
			}
			rank.add(int64(h.from), true)
			thread.add(int64(a.threads[i].Index), true)
			called.add(h.called, true)
			sent.add(h.recorded, true)
			toRank.add(int64(h.to), h.to >= 0)
			toThread.add(int64(a.threads[other.thread].Index), joined)
			posted.add(other.called, joined)
			arrived.add(other.recorded, joined)
			bytes.add(h.bytes, true)
			tag.add(int64(h.tag), true)
			communicators = append(communicators, name)
		}
	}
	var t column.Table
	t.Add("rank", "", rank.array())
	t.Add("thread", "", thread.array())
	t.Add("logical_send", a.timeUnit(), called.array())
	t.Add("physical_send", a.timeUnit(), sent.array())
	t.Add("receiver_rank", "", toRank.array())
	t.Add("receiver_thread", "", toThread.array())
	t.Add("logical_receive", a.timeUnit(), posted.array())
	t.Add("physical_receive", a.timeUnit(), arrived.array())
	t.Add("bytes", "B", bytes.array())
	t.Add("tag", "", tag.array())
	t.Add("communicator", "", column.Strings(nil, communicators, func(i int) bool { return communicators[i] != "" }))
	return &Table{t.Record(nil), a.warnings.List()}, nil
}

// These are the types of a reading, beside that of an unsigned number.
const (
	typeSigned = 8
	typeFloat  = 10
)

// reading returns the value of a record in its metric's unit.
func (m metricMember) reading(r *record) float64 {
	switch r.tag {
	case typeFloat:
		return m.scale() * math.Float64frombits(r.value)
	case typeSigned:
		return m.scale() * float64(int64(r.value))
	}
	return m.scale() * float64(r.value)
}

// Counters returns a row for each reading of a counter or a sensor between two times, as for [Source.Messages].
// The rows go by location and then by time.
//
//	location      uint64   its id in the archive
//	rank, thread  int64    from 0, or null for a location that records only metrics
//	time          int64    from the beginning of the run
//	counter       text
//	value         float64  as it was read, and scaled to the unit
//	unit          text
func (s Source) Counters(ctx context.Context, from, to time.Duration) (*Table, error) {
	a, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	var (
		ids                 []uint64
		rank, thread, times numbers
		members             []int32
		values              []float64
	)
	scanner := a.newScanner(ctx, a.locations)
	defer scanner.close()
	for _, l := range a.locations {
		err := scanner.next(ctx, func(records []record) error {
			for i := range records {
				if r := &records[i]; r.kind == reading && a.time(l, r.tick) <= a.end && within(a.time(l, r.tick), from, to) {
					ids, members, values = append(ids, l.id), append(members, r.index), append(values, a.members.list[r.index].reading(r))
					rank.add(int64(l.rank), l.rank >= 0)
					thread.add(int64(a.threads[max(l.thread, 0)].Index), l.thread >= 0)
					times.add(a.time(l, r.tick), true)
				}
			}
			return nil
		})
		if err != nil && !a.keeps(err) {
			return nil, err
		} else if err != nil && l.thread < 0 {
			a.warnf("", partial, err)
		}
	}
	var names, units []string
	for _, m := range a.members.list {
		names, units = append(names, a.strings[m.name]), append(units, a.strings[m.unit])
	}
	var t column.Table
	t.Add("location", "", column.Wrap(arrow.PrimitiveTypes.Uint64, ids, nil))
	t.Add("rank", "", rank.array())
	t.Add("thread", "", thread.array())
	t.Add("time", a.timeUnit(), times.array())
	t.Add("counter", "", distinctText(names, members))
	t.Add("value", "", column.WrapFloat64s(values))
	t.Add("unit", "", distinctText(units, members))
	return &Table{t.Record(nil), a.warnings.List()}, nil
}

// distinctText returns the texts at some indices, with each only once in the dictionary.
func distinctText(texts []string, indices []int32) arrow.Array {
	var distinct []string
	known, renumbered := make(map[string]int32), make([]int32, len(texts))
	for i, text := range texts {
		if _, ok := known[text]; !ok {
			known[text], distinct = int32(len(distinct)), append(distinct, text)
		}
		renumbered[i] = known[text]
	}
	rows := make([]int32, len(indices))
	for row, i := range indices {
		rows[row] = renumbered[i]
	}
	return column.Text(nil, distinct, rows)
}
