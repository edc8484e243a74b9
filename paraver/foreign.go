package paraver

import (
	"context"
	"errors"
	"iter"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/scratch"
)

// BurstsOf finds the bursts of a trace in any format. Only the options that select bursts apply.
// If the source is not a Paraver trace, [Clusters.WriteTrace] converts it to one.
func BurstsOf(ctx context.Context, src trace.Source, opts BurstOptions) (*Bursts, error) {
	p, native := src.(*prv)
	if !native {
		return foreignBursts(ctx, src, opts, nil, trace.Selection{}, new(trace.Header), func(*trace.Event) {})
	}
	s, err := p.open(ctx, opts.source())
	if err != nil {
		return nil, err
	}
	return readBursts(s, p.path, opts)
}

// Collect reads a source as its Read method does, and builds the table of its bursts in the same
// pass. The rows are in the order of the burst events. The result cannot be used to write cluster
// ids back into a Paraver trace.
func Collect(ctx context.Context, src trace.Source, want trace.Selection, h *trace.Header, visit func(*trace.Event)) (_ *Bursts, err error) {
	defer scratch.Catch(&err)
	p, native := src.(*prv)
	want.Kinds |= trace.Burst
	if !native {
		return foreignBursts(ctx, src, BurstOptions{}, scratch.From(ctx), want, h, visit)
	}
	s, err := p.open(ctx, Options{})
	if err != nil {
		return nil, err
	}
	defer s.close()
	c := newCollector(s.header, s.pcf, BurstOptions{}, s.room)
	c.space = scratch.From(ctx)
	t := newTracker(s, BurstOptions{}, c.counters)
	t.emit = c.add
	if err := t.translate(want, h, visit); err != nil {
		return nil, err
	}
	return newBursts(s, p.path, c, t), nil
}

// BurstBatches is [BurstsOf] with no options, in memory that does not grow with the trace. It yields
// batches of about the given number of rows, each of which is valid until the next. The counters are
// those of the .pcf and of the first batch. The batches cannot be used to write cluster ids back.
func BurstBatches(ctx context.Context, src trace.Source, rows int) iter.Seq2[*Bursts, error] {
	return func(yield func(*Bursts, error) bool) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		wanted := true
		lend := func(b *Bursts) {
			defer b.Release()
			wanted = wanted && (b.Len() == 0 || yield(b, nil))
			if !wanted {
				stop()
			}
		}
		var err error
		if p, native := src.(*prv); native {
			err = p.lendBursts(ctx, rows, lend)
		} else {
			err = lendForeignBursts(ctx, src, rows, lend)
		}
		if err != nil && wanted {
			yield(nil, err)
		}
	}
}

func (p *prv) lendBursts(ctx context.Context, rows int, lend func(*Bursts)) error {
	s, err := p.open(ctx, Options{})
	if err != nil {
		return err
	}
	defer s.close()
	c := newCollector(s.header, s.pcf, BurstOptions{}, batchRoom(rows))
	t := newTracker(s, BurstOptions{}, c.counters)
	t.emit = c.add
	for t.next() {
		if len(c.threads) >= rows {
			lend(newBursts(s, p.path, c, t))
		}
	}
	if s.err == nil {
		lend(newBursts(s, p.path, c, t))
	}
	return s.err
}

func lendForeignBursts(ctx context.Context, src trace.Source, rows int, lend func(*Bursts)) error {
	f := importer{src: src, h: new(trace.Header)}
	err := trace.Read(ctx, src, trace.Selection{Kinds: trace.Burst}, f.h, func(e *trace.Event) {
		if f.take(e); f.c != nil && len(f.c.threads) >= rows {
			lend(f.flush())
		}
	})
	if err == nil {
		lend(f.flush())
	}
	return err
}

func foreignBursts(ctx context.Context, src trace.Source, opts BurstOptions, space *scratch.Space, want trace.Selection, h *trace.Header, visit func(*trace.Event)) (*Bursts, error) {
	if len(opts.Events)+len(opts.Counters) > 0 || opts.Bytes != (Range{}) {
		return nil, errors.New("only a Paraver trace has event types and ranges of bytes to choose from")
	}
	f := importer{src: src, opts: opts, space: space, h: h}
	want.Kinds |= trace.Burst
	err := trace.Read(ctx, src, want, h, func(e *trace.Event) {
		visit(e)
		f.take(e)
	})
	if err != nil {
		return nil, err
	}
	if err := f.collector().header.checkTasks(opts.Tasks); err != nil {
		return nil, err
	}
	return f.flush(), nil
}

// An importer gives the bursts of another format to the same collector as Paraver's own.
type importer struct {
	src   trace.Source
	opts  BurstOptions
	space *scratch.Space
	h     *trace.Header

	c      *collector // It is nil until the header has its threads.
	chosen window
	burst  burst
	types  []uint32
}

func (f *importer) collector() *collector {
	if f.c == nil {
		f.c = newCollector(exportHeader(f.h), new(PCF), f.opts, func(n int) int { return max(2*n, 64) })
		f.c.space, f.chosen = f.space, newWindow(f.c.header, f.opts.Options)
	}
	return f.c
}

func (f *importer) take(e *trace.Event) {
	if e.Kind != trace.Burst {
		return
	}
	c, b := f.collector(), &f.burst
	*b = burst{thread: int32(e.Thread), begin: e.Time, end: e.End, serial: b.serial, offset: b.serial, readings: b.readings[:0], lastEvent: -1}
	b.Place, f.types = e.Burst.Place, counterTypes(f.types, f.h)
	for i, sum := range e.Burst.Counters {
		if c.counters.slot(f.types[i]) >= 0 {
			b.readings = append(b.readings, reading{sum: sum, last: -1})
		}
	}
	if f.chosen.holds(b.thread, b.begin, b.end) {
		c.add(b)
	}
	b.serial++
}

// flush returns the bursts since the last flush.
func (f *importer) flush() *Bursts {
	c := f.collector()
	c.header.End, c.counters.pcf = f.h.End, exportPCF(f.h)
	bursts := &Bursts{Header: c.header, PCF: c.counters.pcf, Row: exportRow(f.h), Warnings: f.h.Warnings, batch: c.flush(), opened: f.burst.serial}
	bursts.Record, bursts.origin = bursts.Table(), origin{foreign: f.src, opts: f.opts.Options, header: c.header}
	return bursts
}
