package query

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/timeunit"
)

// Intervals are stretches of time, such as bursts or regions, one for each row
// of a record. A time column is in the unit that its type or metadata gives, or
// else in nanoseconds. A row with a null time or thread covers nothing.
//
// An interval includes its begin and not its end. Where intervals of one thread
// overlap, an instant belongs to the one that began last, and of those to the
// shortest: to the innermost, if they nest.
type Intervals struct {
	Record arrow.Record
	// Begin, End and Duration name columns. Give two of them.
	Begin, End, Duration string
	// Thread names up to three integer columns that together tell a thread, such
	// as TaskId and ThreadId. With none, all rows are of one thread.
	Thread []string
}

// A lane identifies a thread by the values of its thread columns.
type lane [3]int64

// A stretch is the time from begin to end that belongs to one row.
type stretch struct {
	begin, end int64
	row        int
}

// A timeline is intervals cut into stretches that do not overlap.
type timeline struct {
	lanes  map[lane][]stretch // in time order
	order  []int              // the rows that have times, each after its parent
	parent []int              // of a row: the one that it interrupts, or -1
}

func (iv Intervals) timeline() (*timeline, error) {
	begins, ends, err := iv.bounds()
	if err != nil {
		return nil, err
	}
	lanes, known, err := lanesOf(iv.Record, iv.Thread)
	if err != nil {
		return nil, err
	}
	t := &timeline{lanes: make(map[lane][]stretch), parent: make([]int, len(begins))}
	byLane := make(map[lane][]stretch)
	var seen []lane
	for row, l := range lanes {
		switch {
		case !known[row] || begins[row] == noTime || ends[row] == noTime:
			continue
		case ends[row] < begins[row]:
			return nil, fmt.Errorf("the interval in row %d ends before it begins", row)
		case byLane[l] == nil:
			seen = append(seen, l)
		}
		byLane[l] = append(byLane[l], stretch{begins[row], ends[row], row})
	}
	for _, l := range seen {
		t.lanes[l] = t.cut(byLane[l])
	}
	return t, nil
}

// cut sweeps over the intervals of one thread with a stack of the open ones.
func (t *timeline) cut(intervals []stretch) (stretches []stretch) {
	slices.SortFunc(intervals, func(a, b stretch) int {
		return cmp.Or(cmp.Compare(a.begin, b.begin), cmp.Compare(b.end, a.end), a.row-b.row)
	})
	var open []stretch
	now := int64(math.MinInt64)
	advance := func(to int64) {
		for len(open) > 0 {
			top := open[len(open)-1]
			if end := min(top.end, to); end > now {
				stretches, now = append(stretches, stretch{now, end, top.row}), end
			}
			if top.end > to {
				break
			}
			open = open[:len(open)-1]
		}
		now = to
	}
	for _, next := range intervals {
		advance(next.begin)
		t.order, t.parent[next.row] = append(t.order, next.row), -1
		if len(open) > 0 {
			t.parent[next.row] = open[len(open)-1].row
		}
		open = append(open, next)
	}
	advance(math.MaxInt64)
	return stretches
}

// at returns the row that an instant of a thread belongs to, or -1.
func (t *timeline) at(l lane, instant int64) int {
	s := t.lanes[l]
	if i := sort.Search(len(s), func(i int) bool { return s[i].end > instant }); i < len(s) && s[i].begin <= instant {
		return s[i].row
	}
	return -1
}

func (iv Intervals) bounds() (begins, ends []int64, err error) {
	first, second := cmp.Or(iv.Begin, iv.Duration), cmp.Or(iv.End, iv.Duration)
	if first == "" || second == "" || iv.Begin == "" && iv.End == "" {
		return nil, nil, errors.New("intervals need two of Begin, End and Duration")
	}
	if begins, err = nanoseconds(iv.Record, first, 0, 0); err != nil {
		return nil, nil, err
	}
	if ends, err = nanoseconds(iv.Record, second, 0, 0); err != nil {
		return nil, nil, err
	}
	for row := range begins {
		switch {
		case begins[row] == noTime || ends[row] == noTime:
		case iv.Begin == "":
			begins[row] = shift(ends[row], -begins[row])
		case iv.End == "":
			ends[row] = shift(begins[row], ends[row])
		}
	}
	return begins, ends, nil
}

// lanesOf returns the thread of each row, and whether it has one.
func lanesOf(rec arrow.Record, names []string) (lanes []lane, known []bool, err error) {
	if len(names) > len(lane{}) {
		return nil, nil, fmt.Errorf("%d columns tell a thread, but at most %d may", len(names), len(lane{}))
	}
	lanes, known = make([]lane, rec.NumRows()), slices.Repeat([]bool{true}, int(rec.NumRows()))
	for k, name := range names {
		_, a, err := numbersNamed(rec, name)
		if err != nil {
			return nil, nil, err
		}
		ids, _ := column.Values[int64](a)
		for row, id := range ids {
			lanes[row][k], known[row] = id, known[row] && a.IsValid(row)
		}
	}
	return lanes, known, nil
}

func columnNamed(rec arrow.Record, name string) (arrow.Field, arrow.Array, error) {
	var names []string
	for i, f := range rec.Schema().Fields() {
		names = append(names, f.Name)
		if f.Name == name {
			return f, rec.Column(i), nil
		}
	}
	return arrow.Field{}, nil, fmt.Errorf("no column is called %q; there are %q", name, names)
}

func numbersNamed(rec arrow.Record, name string) (arrow.Field, arrow.Array, error) {
	f, a, err := columnNamed(rec, name)
	if err == nil && !column.Numeric(f.Type) {
		err = fmt.Errorf("column %q holds %s, not numbers", name, f.Type)
	}
	return f, a, err
}

// noTime stands for a null time, and for one that int64 nanoseconds cannot hold.
const noTime = math.MinInt64

func shift(t, by int64) int64 {
	if sum := t + by; t != noTime && (sum > t) == (by > 0) {
		return sum
	}
	return noTime
}

// nanoseconds returns a time column plus an offset. Integers keep all their bits.
func nanoseconds(rec arrow.Record, name string, unit, offset time.Duration) ([]int64, error) {
	f, a, err := numbersNamed(rec, name)
	if err != nil {
		return nil, err
	}
	if unit == 0 {
		unit = tick(f)
	}
	if unit <= 0 {
		return nil, fmt.Errorf("column %q is in %q, which is no unit of time", name, column.Unit(f))
	}
	times, _ := column.Values[int64](a)
	reals, _ := column.Float64s(a)
	for row, v := range reals {
		whole, fraction := math.Modf(v)
		switch {
		case !(math.Abs(v)*float64(unit) < 0.999*math.MaxInt64):
			times[row] = noTime
		case fraction != 0:
			times[row] = int64(whole)*int64(unit) + int64(math.Round(fraction*float64(unit)))
		default:
			times[row] *= int64(unit)
		}
		times[row] = shift(times[row], int64(offset))
	}
	return times, nil
}

// tick returns the unit of a time column, or 0 if it has some other unit.
func tick(f arrow.Field) time.Duration {
	if t, ok := f.Type.(arrow.TemporalWithUnit); ok {
		return t.TimeUnit().Multiplier()
	}
	ns, _ := timeunit.Nanoseconds(cmp.Or(column.Unit(f), "ns"))
	return time.Duration(ns)
}
