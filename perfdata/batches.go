package perfdata

import (
	"cmp"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/perfwarp/perfwarp/internal/column"
)

const defaultBatchRows = 1 << 15

// Batches returns the samples that Scan has not yet given, as records of at
// most the given number of rows, or 32,768 for 0. From a live pipe, a record
// holds what is ready. Releasing the result does not close r.
//
//	time      uint64  in ns; null if unknown, as for [Sample.Time]
//	event     text
//	weight    uint64  in the event's unit
//	pid, tid  int32   null if not recorded
//	thread    text    its name at the time
//	cpu       int32   null if not recorded
//	ip, addr  uint64  null if not recorded
//	function  text    the name of the leaf frame
//	binary    text    its path; null outside all mappings
//	stack     text    as [Stack.String] gives it; null if there is none
//
// Text is dictionary-encoded, with a dictionary for each record. The schema's metadata is the part
// of [Recording.Metadata] that is known when Batches is called.
func (r *Reader) Batches(rows int) array.RecordReader {
	rows = cmp.Or(max(rows, 0), defaultBatchRows)
	mem, metadata := r.source.opts.Allocator, r.Summary().Metadata
	empty := sampleRecord(mem, nil, metadata)
	defer empty.Release()
	var samples []Sample
	return column.Stream(empty.Schema(), func() (arrow.Record, error) {
		for samples = samples[:0]; len(samples) < rows && r.Scan(); {
			samples = append(samples, r.Record())
			if r.source.mayBlock && len(r.ready) == 1 {
				break
			}
		}
		if len(samples) == 0 {
			return nil, r.Err()
		}
		return sampleRecord(mem, samples, metadata), nil
	}, nil)
}

func sampleRecord(mem memory.Allocator, samples []Sample, metadata map[string]string) arrow.Record {
	words := func(nullable bool, of func(*Sample) uint64) arrow.Array {
		values := gather(samples, of)
		return column.Wrap(arrow.PrimitiveTypes.Uint64, values, func(i int) bool { return !nullable || values[i] != 0 })
	}
	ids := func(of func(*Sample) int32) arrow.Array {
		values := gather(samples, of)
		return column.Wrap(arrow.PrimitiveTypes.Int32, values, func(i int) bool { return values[i] != -1 })
	}
	text := func(of func(*Sample) string) arrow.Array {
		values := gather(samples, of)
		return column.Strings(mem, values, func(i int) bool { return values[i] != "" })
	}
	var t column.Table
	t.Add("time", "ns", words(true, func(s *Sample) uint64 { return s.Time }))
	t.Add("event", "", text(func(s *Sample) string { return s.Event }))
	t.Add("weight", "", words(false, func(s *Sample) uint64 { return s.Weight }))
	t.Add("pid", "", ids(func(s *Sample) int32 { return int32(s.PID) }))
	t.Add("tid", "", ids(func(s *Sample) int32 { return int32(s.TID) }))
	t.Add("thread", "", text(func(s *Sample) string { return s.Thread }))
	t.Add("cpu", "", ids(func(s *Sample) int32 { return int32(s.CPU) }))
	t.Add("ip", "", words(true, func(s *Sample) uint64 { return s.IP }))
	t.Add("addr", "", words(true, func(s *Sample) uint64 { return s.Addr }))
	t.Add("function", "", text(func(s *Sample) string { return s.Stack.Leaf().Name }))
	t.Add("binary", "", text(func(s *Sample) string { return s.Stack.Leaf().Binary }))
	t.Add("stack", "", stackColumn(mem, samples))
	return t.Record(metadata)
}

// stackColumn returns the samples' stacks as folded text. It builds the text of each distinct
// stack only once.
func stackColumn(mem memory.Allocator, samples []Sample) arrow.Array {
	var texts []string
	var folded []byte
	byStack, byText := map[*Stack]int32{nil: -1}, make(map[string]int32)
	indices := gather(samples, func(s *Sample) int32 {
		i, ok := byStack[s.Stack]
		if ok {
			return i
		}
		folded = s.Stack.appendFolded(folded[:0])
		i, ok = byText[string(folded)]
		if !ok {
			i, texts = int32(len(texts)), append(texts, string(folded))
			byText[texts[i]] = i
		}
		byStack[s.Stack] = i
		return i
	})
	return column.Text(mem, texts, indices)
}

func gather[T any](samples []Sample, of func(*Sample) T) []T {
	values := make([]T, len(samples))
	for i := range samples {
		values[i] = of(&samples[i])
	}
	return values
}
