package hpctoolkit

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// wholeRun is the id of the context above the entry points.
const wholeRun = 0

// A thread is the profile of one CPU thread or GPU stream.
type thread struct {
	record
	rank  int32
	isCPU bool
}

// readThreads returns the profiles of single threads, by ascending rank. It skips the summary profiles.
func (r *reader) readThreads() []thread {
	const isSummary = 1
	var kinds []string
	names := r.meta.section(kindsSection, 0x09, "the kinds of identifier")
	for name := range names.array(0, names.u8(0x08), wordBytes, wordBytes, "the kinds of identifier") {
		kinds = append(kinds, r.text(name, 0))
	}
	var threads []thread
	section := r.profiles.section(0, 0x0d, "the profiles")
	for p := range section.array(0, int(section.u32(0x08)), section.u8(0x0c), 0x2c, "the profiles") {
		if p.u32(0x28)&isSummary != 0 || p.u64(0x20) == 0 {
			continue
		}
		threads = append(threads, identify(p, kinds))
		if len(threads) > r.Limits.Threads {
			r.profiles.fail(p.at, diag.Limit("threads", int64(r.Limits.Threads), "Limits.Threads"))
		}
	}
	if len(threads) == 0 {
		r.profiles.fail(section.at, errors.New("it has the profile of no thread"))
	}
	slices.SortStableFunc(threads, func(a, b thread) int { return cmp.Compare(a.rank, b.rank) })
	return threads
}

// identify reads a tuple such as NODE 1, RANK 4, THREAD 0.
func identify(p record, kinds []string) thread {
	const headBytes, idBytes, mostIDs = 8, 16, 256
	t := thread{record: p, isCPU: true}
	count := p.follow(0x20, headBytes, "the identifiers of a thread").u16(0)
	if count > mostIDs {
		p.failf("a thread has %d identifiers", count)
		return t
	}
	tuple := p.follow(0x20, headBytes+count*idBytes, "the identifiers of a thread")
	for id := headBytes; id < len(tuple.bytes); id += idBytes {
		switch kind := tuple.u8(id); {
		case kind >= len(kinds):
			tuple.failf("meta.db has no identifier of kind %d", kind)
		case kinds[kind] == "RANK":
			t.rank = int32(tuple.u32(id + 4))
		case strings.HasPrefix(kinds[kind], "GPU"):
			t.isCPU = false
		}
	}
	if t.rank < 0 {
		tuple.failf("a thread has the rank %d", t.rank)
	}
	return t
}

const (
	valueBytes = 10 // A metric's id precedes each value.
	indexBytes = 12 // A context's id precedes the number of its first value.
)

// readValues adds the values of a thread to their series.
func (r *reader) readValues(t thread) {
	count, contexts := t.u64(0x00), uint64(t.u32(0x10))
	if count == 0 {
		return
	}
	if count > r.unread/valueBytes || contexts > (r.unread-count*valueBytes)/indexBytes {
		t.failf("the profiles have more values than fit in it")
		return
	}
	r.unread -= count*valueBytes + contexts*indexBytes
	if size := count*valueBytes + contexts*indexBytes; size > uint64(r.Limits.DocumentBytes) {
		r.profiles.fail(t.at, diag.Limit("bytes in the profile of one thread", r.Limits.DocumentBytes, "Limits.DocumentBytes"))
		return
	}
	values := t.follow(0x08, int(count*valueBytes), "the values of a thread")
	index := t.follow(0x18, int(contexts*indexBytes), "the contexts of a thread")
	for entry := 0; entry < len(index.bytes) && r.profiles.err == nil; entry += indexBytes {
		first, end := index.u64(entry+4), count
		if next := entry + indexBytes; next < len(index.bytes) {
			end = index.u64(next + 4)
		}
		if first > end || end > count {
			r.profiles.fail(index.at+uint64(entry), errors.New("the file is damaged: the values of a context are out of order"))
			return
		}
		r.addValues(index.u32(entry), t.rank, values.bytes[first*valueBytes:end*valueBytes])
	}
}

// addValues passes over the contexts that have no node. The database has many that
// meta.db does not list, and their costs are part of those of the contexts above them.
func (r *reader) addValues(context uint32, rank int32, values []byte) {
	node := r.nodes[context]
	if node == calltree.Top && context != wholeRun {
		return
	}
	for pair := range slices.Chunk(values, valueBytes) {
		id, v := int(binary.LittleEndian.Uint16(pair)), math.Float64frombits(binary.LittleEndian.Uint64(pair[2:]))
		if id >= len(r.series) || r.series[id] == nil || math.IsNaN(v) {
			continue
		}
		switch s := r.series[id]; {
		case context != wholeRun:
			r.add(s, value{node, rank, v})
		case s == &s.of.execution:
			s.of.total += v
		}
	}
}

// add sums the threads of a rank as they come, so that memory grows only with the ranks.
func (r *reader) add(s *series, v value) {
	const nodeBytes, rankValueBytes = 20, 32
	if s.latest == nil {
		r.profiles.fail(0, r.budget.Spend(nodeBytes*r.builder.Len(), "values"))
		if r.profiles.err != nil {
			return
		}
		s.latest = make([]int32, r.builder.Len()+1)
	}
	if i := s.latest[v.node] - 1; i >= 0 && s.values[i].rank == v.rank && s.of.adds {
		s.values[i].sum += v.sum
		return
	}
	s.values = append(s.values, v)
	s.latest[v.node] = int32(len(s.values))
	r.profiles.fail(0, r.budget.Spend(rankValueBytes, "values by rank"))
}
