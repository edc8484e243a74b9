package paraver

import (
	"context"
	"io"
	"slices"
)

// A Reader reads the records of a trace in the file's order. It parses ahead on
// all cores, so it must be closed.
type Reader struct {
	source *source
	window window
	types  []uint32 // sorted
	lines  []line   // of the current block, not yet returned

	record    Record
	events    []Event
	transfer  Transfer
	operation Operation
}

// Open opens the trace at path, with the .pcf and .row beside it if there are any.
func Open(ctx context.Context, path string, opts Options) (*Reader, error) {
	return newReader(openSource(ctx, path, opts))
}

// NewReader reads the header of the trace in r, which may be compressed with gzip.
func NewReader(ctx context.Context, r io.Reader, opts Options) (*Reader, error) {
	return newReader(newSource(ctx, r, opts))
}

func newReader(s *source, err error) (*Reader, error) {
	if err != nil {
		return nil, err
	}
	return &Reader{source: s, window: newWindow(s.header, s.opts), types: slices.Sorted(slices.Values(s.opts.Types))}, nil
}

// Header returns the trace's header.
func (r *Reader) Header() *Header { return r.source.header }

// PCF returns the names of states and events. It is never nil.
func (r *Reader) PCF() *PCF { return r.source.pcf }

// Row returns the names of threads and machines. It is never nil.
func (r *Reader) Row() *Row { return r.source.row }

// Scan advances to the next record, and reports whether there is one.
func (r *Reader) Scan() bool {
	s := r.source
	for {
		for len(r.lines) > 0 {
			l := &r.lines[0]
			r.lines = r.lines[1:]
			if s.block.offset+int64(l.start) >= s.opts.Bytes.end() {
				r.lines, s.ended = nil, true
			} else if r.decode(s.block, l) {
				return true
			}
		}
		if b := s.block; b != nil && b.offset+int64(max(b.bad, 0)) >= s.opts.Bytes.end() {
			s.ended = true
		}
		if !s.next() {
			return false
		}
		r.lines = s.block.lines
	}
}

// Record returns the record that Scan found. It, and all that it points to, is
// valid until the next Scan.
func (r *Reader) Record() *Record { return &r.record }

// Err returns what stopped Scan, or nil at the end of the trace. A fault in the
// file is an [*Error].
func (r *Reader) Err() error { return r.source.err }

// Cut reports whether the trace is cut short and [Options.KeepPartial] has allowed that. Recorded
// is the time up to which the records of all threads are present; states may last beyond it. Call
// Cut after Scan has returned false.
func (r *Reader) Cut() (recorded int64, cut bool) { return int64(r.source.extent.clock), r.source.cut }

// Warnings returns what was skipped or assumed so far.
func (r *Reader) Warnings() []Warning { return r.source.warnings.List() }

// Close stops the reader, and closes the file if [Open] opened it.
func (r *Reader) Close() error {
	r.lines = nil
	return r.source.close()
}

// decode makes l the current record, unless the options leave it out.
func (r *Reader) decode(b *block, l *line) bool {
	f := b.numbers[l.first:l.end]
	begin := int64(f[atTime])
	end := begin
	if l.kind == State {
		end = int64(f[atRest])
	}
	if kinds := r.source.opts.Kinds; kinds != 0 && kinds&l.kind == 0 || !r.window.holds(l.thread, begin, end) {
		return false
	}
	if r.source.opts.Trim {
		begin, end = r.window.trim(begin, end)
	}
	rec := &r.record
	rec.Kind, rec.Thread, rec.CPU, rec.Time, rec.End, rec.Offset = l.kind, int(l.thread), int(f[atCPU]), begin, end, b.offset+int64(l.start)
	rec.State, rec.Events, rec.Transfer, rec.Operation = 0, nil, nil, nil
	switch l.kind {
	case State:
		rec.State = uint32(f[atRest+1])
	case Events:
		r.events = appendEvents(slices.Grow(r.events[:0], len(f)/2), f[atRest:], r.types)
		rec.Events = r.events
		return len(r.events) > 0
	case Message:
		to := f[atReceiver:]
		r.transfer = Transfer{
			PhysicalSend: int64(f[atRest]), LogicalReceive: int64(f[atLogicalReceive]), PhysicalReceive: int64(f[atPhysicalRecv]),
			Receiver: int(r.source.header.index(to[atApplication], to[atTask], to[atThread])), ReceiverCPU: int(to[atCPU]),
			Bytes: int64(f[atBytes]), Tag: int64(f[atTag]),
		}
		rec.Transfer = &r.transfer
	case Collective:
		f = f[atRest:]
		r.operation = Operation{Communicator: int64(f[0]), Sent: int64(f[1]), Received: int64(f[2]), ID: int64(f[3]), Root: int64(f[4])}
		rec.Operation = &r.operation
	}
	return true
}

// appendEvents appends the pairs that have one of the sorted types, or all if
// there are none.
func appendEvents(dst []Event, pairs []uint64, types []uint32) []Event {
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		if t := uint32(pairs[0]); len(types) == 0 || hasType(types, t) {
			dst = append(dst, Event{Type: t, Negative: pairs[0]&negative != 0, Value: pairs[1]})
		}
	}
	return dst
}

// hasType reports whether t is in a sorted list. Callers choose few types, so a linear search
// beats a binary one.
func hasType(sorted []uint32, t uint32) bool {
	for _, u := range sorted {
		if u >= t {
			return u == t
		}
	}
	return false
}
