package paraver

import (
	"context"
	"errors"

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

// foreignBursts gives the bursts of another format to the same collector as Paraver's own.
func foreignBursts(ctx context.Context, src trace.Source, opts BurstOptions, space *scratch.Space, want trace.Selection, h *trace.Header, visit func(*trace.Event)) (*Bursts, error) {
	if len(opts.Events)+len(opts.Counters) > 0 || opts.Bytes != (Range{}) {
		return nil, errors.New("only a Paraver trace has event types and ranges of bytes to choose from")
	}
	var (
		c      *collector
		chosen window
		b      burst
		types  []uint32
	)
	start := func() {
		c = newCollector(exportHeader(h), new(PCF), opts, func(n int) int { return max(2*n, 64) })
		c.space, chosen = space, newWindow(c.header, opts.Options)
	}
	want.Kinds |= trace.Burst
	err := trace.Read(ctx, src, want, h, func(e *trace.Event) {
		visit(e)
		if e.Kind != trace.Burst {
			return
		}
		if c == nil {
			start()
		}
		b = burst{thread: int32(e.Thread), begin: e.Time, end: e.End, serial: b.serial, offset: b.serial, readings: b.readings[:0], lastEvent: -1}
		b.Place, types = e.Burst.Place, counterTypes(types, h)
		for i, sum := range e.Burst.Counters {
			if c.counters.slot(types[i]) >= 0 {
				b.readings = append(b.readings, reading{sum: sum, last: -1})
			}
		}
		if chosen.holds(b.thread, b.begin, b.end) {
			c.add(&b)
		}
		b.serial++
	})
	if err != nil {
		return nil, err
	}
	if c == nil {
		start()
	}
	if err := c.header.checkTasks(opts.Tasks); err != nil {
		return nil, err
	}
	c.header.End, c.counters.pcf = h.End, exportPCF(h)
	bursts := &Bursts{Header: c.header, PCF: c.counters.pcf, Row: exportRow(h), Warnings: h.Warnings, batch: c.flush(), opened: b.serial}
	bursts.Record, bursts.origin = bursts.Table(), origin{foreign: src, opts: opts.Options, header: c.header}
	return bursts, nil
}
