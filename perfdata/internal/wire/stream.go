package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/internal/diag"
)

// A Batch is some records in time order.
type Batch struct {
	Records []Record
	// Done is the number of bytes read so far.
	Done int64
	// Round counts the times that perf has emptied its buffers so far.
	Round int64
}

// Full reports whether b has no room for the records that may be ready after it.
func (b Batch) Full() bool { return len(b.Records) == cap(b.Records) }

// The most records that a batch has, without and with dumps.
const (
	batchRecords = 1024
	batchDumps   = 16
)

// maxQueued bounds the memory of a recording that has no rounds.
const maxQueued = 1 << 20

// ordering is the state by which records are released in time order.
type ordering struct {
	record    Record // being decoded
	queue     queue
	lastRound uint64 // the greatest time before the last round's end
	released  uint64 // the time of the last record that was released
	begun     bool   // a batch has been yielded
	batch     []Record
	ctx       context.Context
	yield     func(Batch) bool
}

var errStopped = errors.New("stopped")

// stream is [File.Stream] on the caller's goroutine.
func (f *File) stream(ctx context.Context, yield func(Batch) bool) error {
	f.ctx, f.yield = ctx, yield
	defer func() {
		for _, p := range f.parts {
			p.close()
		}
		f.queue, f.chains, f.parts = queue{}, chainTable{}, nil
	}()
	err := f.readParts()
	if err == nil {
		err = f.release(math.MaxUint64, 0)
	}
	switch {
	case errors.Is(err, errStopped):
		return nil
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err == nil && len(f.Attrs) == 0:
		return f.KeepCut(f.current.place(), diag.Truncatedf("the recording ends before it describes any event"))
	}
	return err
}

// readParts reads the parts in turns, always choosing the one that is furthest behind in time.
func (f *File) readParts() error {
	for open := slices.Clone(f.parts); len(open) > 0; {
		p := slices.MinFunc(open, func(a, b *part) int { return cmp.Compare(a.latest, b.latest) })
		f.current = p
		if err := f.readSome(p); err != nil {
			if err = f.endPart(p, err); err != nil {
				return err
			}
			open = slices.DeleteFunc(open, func(q *part) bool { return q == p })
		}
	}
	return nil
}

func (f *File) readSome(p *part) (err error) {
	defer diag.Recover(p.place(), &err) // from the zstd decoder
	for i := 0; i < 256 && err == nil; i++ {
		err = p.step()
	}
	return cmp.Or(err, f.ctx.Err())
}

// endPart takes the error that stopped a part, and returns nil if it is an acceptable end.
func (f *File) endPart(p *part, err error) error {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, errCut) && f.unfinished:
		return nil
	case errors.Is(err, errCut) && errors.Is(p.outerErr, io.EOF):
		// The file is whole: perf does not empty its compressor at the end.
		f.warnf("perf left the last of its compressed data unwritten, so the end of the run is missing")
		return nil
	case errors.Is(err, errText) && f.Pipe:
		f.warnf("the records end in text, such as perf's own messages; anything after it is ignored")
		return nil
	case errors.Is(err, errStopped):
		return err
	}
	return f.KeepCut(p.place(), err)
}

// count tallies a record.
func (f *File) count(typ uint32) {
	if typ < uint32(len(f.Counts)) {
		f.Counts[typ]++
	}
}

// handle decodes and queues one record, which s has just read.
func (f *File) handle(s *scanner, raw rawRecord) (err error) {
	f.count(raw.typ)
	r := &f.record
	*r = Record{Mode: Mode(raw.misc & modeMask), PID: -1, TID: -1, CPU: -1}
	switch {
	case raw.typ == recordSample:
		err = f.decodeSample(r, &raw.body)
	case raw.typ >= firstToolRecord:
		return f.handleToolRecord(s, raw)
	case f.decodeSideband(r, raw.typ, raw.misc, &raw.body):
		if raw.body.short {
			return fmt.Errorf("a record of type %d is shorter than its fields", raw.typ)
		}
		f.queue.push(r)
	}
	f.current.latest = max(f.current.latest, r.order)
	if err == nil && (f.queue.length > maxQueued || f.queue.dumped > f.maxDumped()) {
		return f.release(math.MaxUint64, f.queue.length-1)
	}
	return err
}

// maxDumped bounds the bytes of the dumps that wait for their turn.
func (f *File) maxDumped() int {
	switch {
	case f.Directory: // The parts of a directory need only be interleaved.
		return min(len(f.parts), 128) << 23
	case f.Counts[recordRound] == 0:
		return 128 << 20
	}
	return 1 << 30 // Two rounds must fit, even with hundreds of CPUs.
}

func (f *File) handleToolRecord(s *scanner, raw rawRecord) error {
	switch c := raw.body; {
	case raw.typ == recordRound && len(f.parts) == 1:
		// Every buffer was emptied after the last round's records were written.
		limit := f.lastRound
		f.lastRound = f.queue.latest
		return f.release(limit, 0)
	case raw.typ == recordAuxTrace:
		f.warnf("skipped a hardware trace, such as Intel PT; perf inject --itrace turns it into samples")
		return s.skip(c.u64())
	case raw.typ == recordTracing:
		return f.readTracing(s, (int64(c.u32())+7)&^7)
	case !f.Pipe: // In the file form, the header has what the remaining types say.
	case raw.typ == recordAttr:
		attr := c.sub(uint64(cmp.Or(c.at(4).u32(), minAttrSize)))
		return f.addAttr(attr, c)
	case raw.typ == recordBuildID:
		if !f.queueNote(c) {
			f.addBuildID(raw.misc, c)
		}
	case f.begun:
	case raw.typ == recordEventUpdate:
		f.update(c)
	case raw.typ == recordFeature:
		if feature := c.u64(); !f.addFeature(feature, c) {
			f.warnf(damagedFeature, feature)
		}
	}
	return nil
}

func (f *File) readTracing(s *scanner, size int64) error {
	if limit := f.config.Limits.DocumentBytes; size > limit {
		return diag.Limit("bytes of tracing data", limit, "Limits.DocumentBytes")
	}
	b, err := s.payload(size)
	if err == nil && f.Pipe && !f.begun {
		f.addFeature(featureTracing, cursor{b: b, big: f.big})
	}
	return err
}

// release yields the records up to a time, until about keep are left.
func (f *File) release(limit uint64, keep int) error {
	for f.queue.length > keep && f.ctx.Err() == nil {
		if f.batch == nil {
			f.batch = f.newBatch()
		}
		records := f.queue.popTo(f.batch[:0], limit)
		if len(records) == 0 {
			break
		}
		f.checkOrder(records)
		f.begun = true
		done := int64(0)
		for _, p := range f.parts {
			done += p.outer.offset
		}
		if f.Pipe {
			done = min(done, f.stored)
		}
		if !f.yield(Batch{Records: records, Done: done, Round: f.Counts[recordRound]}) {
			return errStopped
		}
	}
	return f.ctx.Err()
}

func (f *File) newBatch() []Record {
	if slices.ContainsFunc(f.Attrs, (*Attr).Unwound) {
		return make([]Record, 0, batchDumps)
	}
	return make([]Record, 0, batchRecords)
}

// checkOrder warns of samples that are earlier than records which were already released.
func (f *File) checkOrder(records []Record) {
	for i := 0; i < len(records) && records[i].order < f.released; i++ {
		if records[i].Kind == Sample && records[i].Time != 0 {
			f.warnf("a sample was written too late to be put in time order")
		}
	}
	f.released = max(f.released, records[len(records)-1].order)
}
