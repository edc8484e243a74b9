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
	if labeler.Rows <= 0 {
		labeler.Rows = defaultRows
	}
	s, err := openSource(ctx, path, opts.source())
	if err != nil {
		return nil, err
	}
	defer s.close()
	l := newLabelling(s, path, labeler, opts)
	f, err := l.splicer.reopen()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	t, err := newText(f, opts.Limits)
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
	opts      BurstOptions
	tracker   *tracker
	collector *collector
	splicer   splicer
	summary   Summary
	settled   int64               // the marks before this offset are complete, and have ids
	span      int64               // a burst is long if more than so many open while it is
	long      map[int64]ClusterID // by serial; nil until they are looked for
}

func newLabelling(s *source, path string, labeler Labeler, opts BurstOptions) *labelling {
	room := batchRoom(labeler.Rows)
	l := &labelling{Labeler: labeler, opts: opts, collector: newCollector(s.header, s.pcf, opts, room), summary: newSummary(s.header, s.pcf, s.row, opts.Allocator)}
	l.span = 4 * int64(labeler.Rows+len(s.header.Threads))
	l.tracker = newTracker(s, opts, l.collector.counters)
	l.tracker.sweeps, l.tracker.marks = true, &marks{room: room}
	l.tracker.emit = func(b *burst) {
		if id, ok := l.long[b.serial]; ok {
			l.set(b.serial, id)
			l.collector.instance++
		} else {
			l.collector.add(b)
		}
	}
	o := newOrigin(s, path, l.tracker.marks)
	o.length = notEnded
	l.splicer = splicer{origin: &o}
	return l
}

// next returns the follower's next block, spliced.
func (l *labelling) next(ctx context.Context, follower *stream) (*block, error) {
	b, err := follower.next()
	for err == nil && l.settled <= b.offset+int64(len(b.text)) {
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
	more := true
	for goal := t.opened + int64(l.Rows); more && t.opened < goal; {
		more = t.next()
	}
	if s.err != nil {
		return s.err
	}
	if err := l.flush(l.set); err != nil {
		return err
	}
	t.marks.sort()
	l.set(t.opened, End) // so that every serial has its place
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
		if thread.instant >= t.clock && thread.anchor >= t.offset-8*sweepBytes {
			l.settled = min(l.settled, thread.anchor) // a burst may yet begin at this instant
		}
		for _, b := range thread.open {
			if id, ok := l.long[b.serial]; ok {
				l.set(b.serial, id)
			} else {
				l.settled, oldest = min(l.settled, b.anchor), min(oldest, b.serial)
			}
		}
	}
	t.marks.written = max(t.marks.written, l.settled)
	return oldest
}

// flush labels the bursts that the collector holds.
func (l *labelling) flush(set func(int64, ClusterID)) error {
	b := l.collector.flush()
	var labels []int32
	if len(b.threads) > 0 {
		rec := b.record(l.summary.header)
		defer rec.Release()
		var err error
		if labels, err = l.Label(rec); err != nil {
			return err
		}
	}
	_, err := l.summary.label(b, labels, l.Needs, set)
	return err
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
// yet. Its tracker sees the same blocks, so its serials are the same.
func (l *labelling) findLong(ctx context.Context) error {
	opts := l.opts.source()
	opts.Progress = nil
	s, err := openSource(ctx, l.splicer.path, opts)
	if err != nil {
		return err
	}
	defer s.close()
	l.long = make(map[int64]ClusterID)
	keep := func(serial int64, id ClusterID) { l.long[serial] = id }
	c, t := l.collector, newTracker(s, l.opts, l.collector.counters)
	labelled, instance := c.instance, int64(0)
	defer func() { c.instance = labelled }()
	t.sweeps = true
	t.emit = func(b *burst) {
		if instance >= labelled && t.opened-b.serial > l.span {
			c.instance = instance
			c.add(b)
		}
		instance++
	}
	t.drop = func(b *burst) {
		if t.opened-b.serial > l.span {
			keep(b.serial, End)
		}
	}
	for t.next() {
		if len(c.threads)+len(c.filtered) >= l.Rows {
			if err := l.flush(keep); err != nil {
				return err
			}
		}
	}
	if s.err != nil {
		return s.err
	}
	return l.flush(keep)
}
