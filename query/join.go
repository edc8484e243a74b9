package query

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
)

// Samples are instants, one for each row of a record, with what it takes to
// place them among intervals from another source.
type Samples struct {
	Record arrow.Record
	// Time names the column of times.
	Time string
	// Unit is the unit of that column. Left at 0, it is found as for [Intervals].
	Unit time.Duration
	// Offset is added to each time to bring it to the clock of the intervals.
	Offset time.Duration

	// Thread names the column of threads, unless the intervals have none.
	Thread string
	// ThreadMap maps a value of that column to the values of the intervals' thread
	// columns. If it is nil, a thread has the same number on both sides.
	ThreadMap map[int64][]int64
}

// Join puts each sample into the interval of its thread that holds its time. The
// result has a row for each sample, in order, so every total is kept. It has the
// samples' columns and then the named columns of the intervals, which are null
// for a sample that lies in none. [Fold] turns it into a profile.
func Join(ctx context.Context, samples Samples, onto Intervals, columns ...string) (arrow.Record, error) {
	rows, err := samples.locate(ctx, onto)
	if err != nil {
		return nil, fmt.Errorf("join: %w", err)
	}
	var joined column.Table
	defer joined.Release()
	for i := range samples.Record.Columns() {
		joined.Borrow(samples.Record, i)
	}
	for _, name := range columns {
		if samples.Record.Schema().HasField(name) {
			return nil, fmt.Errorf("join: the samples have a column %q already", name)
		}
		f, a, err := columnNamed(onto.Record, name)
		if err == nil {
			a, err = column.Take(nil, a, rows)
		}
		if err != nil {
			return nil, fmt.Errorf("join: %w", err)
		}
		f.Nullable = true
		joined.AddField(f, a)
	}
	return joined.Record(samples.Record.Schema().Metadata().ToMap()), nil
}

// locate returns the interval of each sample, or -1.
func (s Samples) locate(ctx context.Context, onto Intervals) ([]int, error) {
	line, err := onto.timeline()
	if err != nil {
		return nil, err
	}
	times, err := nanoseconds(s.Record, s.Time, s.Unit, s.Offset)
	if err != nil {
		return nil, err
	}
	lanes, known, err := s.lanes(len(onto.Thread))
	if err != nil {
		return nil, err
	}
	rows := make([]int, len(times))
	for i, t := range times {
		if cancelled(ctx, i) {
			return nil, ctx.Err()
		}
		rows[i] = -1
		if known[i] && t != noTime {
			rows[i] = line.at(lanes[i], t)
		}
	}
	return rows, nil
}

// cancelled reports whether ctx is done. To save time, it looks only once in many rows.
func cancelled(ctx context.Context, row int) bool { return row%(1<<14) == 0 && ctx.Err() != nil }

// lanes returns the thread of each sample, in the terms of intervals that have width thread
// columns.
func (s Samples) lanes(width int) (lanes []lane, known []bool, err error) {
	switch {
	case width == 0 && s.Thread == "":
		return lanesOf(s.Record, nil)
	case width == 0 || s.Thread == "":
		return nil, nil, errors.New("name the threads of both the samples and the intervals, or of neither")
	case s.ThreadMap == nil && width > 1:
		return nil, nil, fmt.Errorf("%d columns tell an interval's thread, so the samples need a ThreadMap", width)
	}
	lanes, known, err = lanesOf(s.Record, []string{s.Thread})
	if err != nil || s.ThreadMap == nil {
		return lanes, known, err
	}
	for i := range lanes {
		ids, mapped := s.ThreadMap[lanes[i][0]]
		if mapped && len(ids) != width {
			return nil, nil, fmt.Errorf("thread %d maps to %d values, but %d columns tell a thread", lanes[i][0], len(ids), width)
		}
		known[i] = known[i] && mapped
		copy(lanes[i][:], ids)
	}
	return lanes, known, nil
}
