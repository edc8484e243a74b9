package paraver

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// A Labeler labels the bursts of a trace, a batch at a time.
type Labeler struct {
	// Label returns labels, as [Bursts.Label] takes them, for a batch with the
	// columns of [Bursts.Record]. It borrows the batch.
	// Each burst comes once, in no promised order; Offset identifies it.
	Label func(bursts arrow.Record) ([]int32, error)
	// Peek, unless it is nil, returns the labels that Label would, for the few bursts whose
	// ids are needed before their turn. Label then gets all bursts in the order of their Instance.
	Peek func(bursts arrow.Record) ([]int32, error)
	// Needs names the columns that the features are made of; see [Bursts.Label].
	Needs []string
	// Rows is about the size of a batch, 65,536 if it is 0. Memory is about
	// 1 kB times the sum of Rows and the number of threads.
	Rows int
}

// LabelFile writes what [Clusters.WriteTrace] would for the trace at path, in
// memory that does not grow with the trace. One reader of the file finds and
// labels bursts while another follows it and writes. If a long burst holds up the
// second, a third reads ahead, once, for all such bursts.
//
// The counters are those of the .pcf and of the first batch. A thread's readings
// count only until the other threads have been past its burst's end for 4 MiB of
// text, which in a trace that is sorted by time changes nothing.
func LabelFile(ctx context.Context, w io.Writer, path string, labeler Labeler, opts BurstOptions) (*Summary, error) {
	if opts.Bytes != (Range{}) || labeler.Label == nil {
		return nil, errors.New("paraver: LabelFile takes a whole trace and a function that labels")
	}
	return label(ctx, w, path, labeler, opts, nil)
}

// LabelPart is [LabelFile] for the lines that start in opts.Bytes. The parts for the
// ranges of a [Split], one after the other, are the clustered trace. The legs are those
// of the whole trace, in order, from readers with the same options; see [BurstReader.Survey].
// The zero range needs none.
//
// The labeler must have a Peek. Its Label, and the summary, get the bursts that close in the
// range, each with the Instance and the Site that it has in the whole trace. The first batch
// comes even if it is empty. The counters are those of the options, or else of the .pcf.
//
// Reading starts with the oldest burst that is open where the range begins.
func LabelPart(ctx context.Context, w io.Writer, path string, labeler Labeler, opts BurstOptions, legs Legs) (*Summary, error) {
	if labeler.Label == nil || labeler.Peek == nil {
		return nil, errors.New("paraver: LabelPart takes a labeler with both Label and Peek")
	}
	if opts.Bytes != (Range{}) && !legs.Complete() {
		return nil, errors.New("paraver: LabelPart takes the legs of the whole trace, in order")
	}
	return label(ctx, w, path, labeler, opts, legs)
}

func label(ctx context.Context, w io.Writer, path string, labeler Labeler, opts BurstOptions, legs Legs) (*Summary, error) {
	l := &labelling{Labeler: labeler, path: path, opts: opts, part: opts.Bytes}
	if l.Rows <= 0 {
		l.Rows = defaultRows
	}
	l.way = wayTo(legs, l.part)
	l.opts.Bytes = Range{From: l.way.from}
	s, err := openSource(ctx, path, l.opts.source())
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := l.begin(s); err != nil {
		return nil, err
	}
	f, err := l.splicer.reopen()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	t, err := newText(f, opts.Limits)
	if err == nil {
		err = t.skipTo(s.opts.Bytes.From, ctx.Err)
	}
	if err != nil {
		return nil, diag.At(perfwarp.Place{File: s.opts.Name}, err)
	}
	follower := newStream(ctx, t, func(*block) {})
	defer follower.close()
	if err := l.splicer.finish(w, func() (*block, error) { return l.next(ctx, follower) }); err != nil {
		return nil, err
	}
	l.summary.Warnings = s.warnings.List()
	return &l.summary, nil
}

// A labelling is the state of LabelFile. The writer drives it: before a block is
// spliced, the tracker goes on until each burst that begins in it has its id.
type labelling struct {
	Labeler
	path    string
	opts    BurstOptions // Its range is what is read.
	part    Range        // This range is what is written.
	way     way
	tracker *tracker
	splicer splicer
	summary Summary

	own      *collector // It holds the bursts that close in the part.
	ahead    *collector // It holds bursts whose ids are needed before their turn.
	instance int64      // The next burst to close gets this number.
	begun    bool       // Label has had its first batch.

	settled int64               // The marks before this offset are complete, and have ids.
	span    int64               // A burst is long if more than this many others open while it is open.
	long    map[int64]ClusterID // These are by serial. The map is nil until they are looked for.
}

func (l *labelling) begin(s *source) error {
	room := batchRoom(l.Rows)
	l.summary = newSummary(s.header, s.pcf, s.row, l.opts.Allocator)
	l.own, l.ahead = newCollector(s.header, s.pcf, l.opts, room), newCollector(s.header, s.pcf, l.opts, room)
	l.ahead.counters = l.own.counters
	if l.Peek != nil {
		l.summary.columns = l.own.counters.columns() // No part may have a column that another lacks.
	}
	l.span, l.instance, s.own = 4*int64(l.Rows+len(s.header.Threads)), l.way.bursts(), l.part
	l.tracker = newTracker(s, l.opts, l.own.counters)
	l.tracker.sweeps, l.tracker.marks, l.tracker.emit = true, &marks{room: room}, l.take
	o := newOrigin(s, l.path, l.tracker.marks)
	o.length = notEnded
	l.splicer = splicer{origin: &o, part: l.part}
	return l.way.restore(l.tracker)
}

// take takes in a burst that has closed.
func (l *labelling) take(b *burst) {
	id, labelled := l.long[b.serial]
	switch at := l.tracker.offset; {
	case labelled && l.Peek == nil:
		l.set(b.serial, id)
	case l.part.holds(at):
		l.own.addAs(l.instance, b)
	case l.part.holds(b.anchor):
		l.ahead.addAs(l.instance, b)
	}
	l.instance++
}

// next returns the follower's next block, spliced.
func (l *labelling) next(ctx context.Context, follower *stream) (*block, error) {
	b, err := follower.next()
	for err == nil && l.settled <= min(b.offset+int64(len(b.text)), l.part.end()) {
		l.forget(b.offset)
		err = l.advance(ctx)
	}
	if err != nil {
		return nil, err
	}
	l.splicer.splice(b)
	return b, nil
}

// advance finds and labels a batch of bursts.
func (l *labelling) advance(ctx context.Context) error {
	t, s := l.tracker, l.tracker.source
	more, enough := true, max(t.offset, l.part.end()) // Beyond its part, it goes on a little at a time.
	for goal := t.opened + int64(l.Rows); more && t.opened < goal && t.offset-enough < sweepBytes/4; {
		more = t.next()
	}
	if s.err != nil {
		return s.err
	}
	if err := l.flush(l.own, l.Label, &l.summary, l.set); err != nil {
		return err
	}
	if err := l.flushAhead(l.set); err != nil {
		return err
	}
	t.marks.sort()
	l.set(t.opened, End) // Now every serial has its place.
	if !more {
		l.settled, l.splicer.length, l.splicer.cut = notEnded, s.whole, s.cut
		return nil
	}
	if oldest := l.settle(); l.long == nil && t.opened-oldest > l.span {
		return l.findLong(ctx)
	}
	return nil
}

// settle moves l.settled up to the first burst that has no id, and returns its serial.
func (l *labelling) settle() int64 {
	t := l.tracker
	oldest := t.opened
	l.settled = t.offset
	for i := range t.threads {
		thread := &t.threads[i]
		if thread.instant >= 0 {
			l.settled = min(l.settled, thread.anchor) // A burst may yet begin at this instant.
		}
		for _, b := range thread.open {
			if id, ok := l.long[b.serial]; ok {
				l.set(b.serial, id)
			} else if l.part.holds(b.anchor) {
				l.settled, oldest = min(l.settled, b.anchor), min(oldest, b.serial)
			}
		}
	}
	return oldest
}

// flush labels the bursts that a collector holds, and adds them to a summary.
func (l *labelling) flush(c *collector, label func(arrow.Record) ([]int32, error), s *Summary, set func(int64, ClusterID)) error {
	b := c.flush()
	var labels []int32
	if len(b.threads) > 0 || l.Peek != nil && !l.begun {
		rec := b.record(s.header)
		defer rec.Release()
		var err error
		if labels, err = label(rec); err != nil {
			return err
		}
	}
	l.begun = true
	_, err := s.label(b, labels, l.Needs, set)
	return err
}

// flushAhead labels the bursts that come before their turn. With no Peek, this is their turn.
func (l *labelling) flushAhead(set func(int64, ClusterID)) error {
	if l.Peek == nil {
		return l.flush(l.ahead, l.Label, &l.summary, set)
	}
	uncounted := newSummary(l.summary.header, nil, nil, nil)
	return l.flush(l.ahead, l.Peek, &uncounted, set)
}

func (l *labelling) set(serial int64, id ClusterID) {
	s := &l.splicer
	if i := serial - s.first; i >= 0 {
		s.ids = append(s.ids, make([]ClusterID, max(int(i)+1-len(s.ids), 0))...)
		s.ids[i] = id
	}
}

// forget drops the marks before an offset, and the ids that only they needed.
func (l *labelling) forget(offset int64) {
	m, s := l.tracker.marks, &l.splicer
	list, loose := m.between(0, offset)
	m.list, m.loose = slices.Delete(m.list, 0, len(list)), slices.Delete(m.loose, 0, len(loose))
	first := l.tracker.opened
	for _, mark := range m.list {
		if mark.burst != burstEnd {
			first = min(first, mark.burst)
		}
	}
	s.ids, s.first = slices.Delete(s.ids, 0, int(first-s.first)), first
}

// findLong reads the trace once more to label the long bursts that have no id
// yet. Its tracker sees the same lines, so its serials are the same.
func (l *labelling) findLong(ctx context.Context) error {
	opts := l.opts.source()
	opts.Progress = nil
	s, err := openSource(ctx, l.path, opts)
	if err != nil {
		return err
	}
	defer s.close()
	l.long = make(map[int64]ClusterID)
	keep := func(serial int64, id ClusterID) { l.long[serial] = id }
	t, instance := newTracker(s, l.opts, l.ahead.counters), l.way.bursts()
	t.sweeps = true
	t.emit = func(b *burst) {
		if instance >= l.instance && t.opened-b.serial > l.span {
			l.ahead.addAs(instance, b)
		}
		instance++
	}
	t.drop = func(b *burst) {
		if t.opened-b.serial > l.span {
			keep(b.serial, End)
		}
	}
	for t.offset <= l.way.to && t.next() {
		if len(l.ahead.threads)+len(l.ahead.filtered) >= l.Rows {
			if err := l.flushAhead(keep); err != nil {
				return err
			}
		}
	}
	if s.err != nil {
		return s.err
	}
	return l.flushAhead(keep)
}
