package report

import (
	"cmp"
	"slices"
	"sort"

	"github.com/perfwarp/perfwarp/internal/page"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// A window is the threads [first, end) between two seconds.
type window struct {
	first, end int
	from, to   float64
}

func (w window) holds(thread int, begin, end float64) bool {
	return w.first <= thread && thread < w.end && w.from <= begin && end <= w.to
}

// A detail has everything that happens in a window. In its tables, a gap is the time
// from the end of the row before, or for the first row from 0.
type detail struct {
	First int      `json:"first"` // This is its first thread.
	Time  [2]int64 `json:"time"`
	Kinds []kind   `json:"kinds"`
	// Pieces has a table of activities for each thread, with the columns gap, length, kind,
	// amount and cycles. The amount of a burst is its instructions, and of a wait the late thread.
	Pieces []packed `json:"pieces"`
	// Cells has a table for each thread, with the columns gap, length, step and lateness.
	Cells []packed `json:"cells"`
	// Messages has the columns gap, from, to, flight, skew and bytes. The gap runs from one
	// send to the next, and the skew is how long before its send a message arrives.
	Messages packed `json:"messages"`
	Path     packed `json:"path"` // It has the marks of the critical path.

	window window
	size   int
	kindOf map[kindKey]int
}

// A kind is the activities that have one colour and one name.
type kind struct {
	Ink  int    `json:"ink"`
	Name string `json:"name"` // This is the call, the state, or the site of a burst.
}

type kindKey struct {
	kind
	site *insight.Site
}

// detail returns that of a window, or nil if it takes more than so many bytes.
func (r *run) detail(w window, budget int) *detail {
	d := &detail{First: w.first, Time: [2]int64{nanos(w.from), nanos(w.to)}, window: w, kindOf: make(map[kindKey]int)}
	for thread := w.first; thread < w.end; thread++ {
		d.addPieces(r, thread, budget)
		if d.size > budget {
			return nil
		}
		d.addCells(r.steps[r.lanes[thread]])
	}
	for _, s := range r.report.CriticalPath {
		if thread := r.thread(s.Lane); w.first <= thread && thread < w.end && s.End >= w.from && s.Begin <= w.to {
			d.Path.addMark(r.mark(s))
		}
	}
	d.addMessages(r)
	d.size += d.Path.size() + d.Messages.size()
	if d.size > budget {
		return nil
	}
	return d
}

// addPieces stops early if the detail outgrows its budget.
func (d *detail) addPieces(r *run, thread, budget int) {
	var pieces packed
	var last int64
	for a := range r.report.Activities(insight.Span{Lane: r.lanes[thread], Begin: d.window.from, End: d.window.to}) {
		begin, end := nanos(a.Begin), nanos(a.End)
		pieces.add(begin-last, end-begin, int64(d.kind(r.ink(&a), &a)), a.Instructions+int64(r.thread(a.Cause)), a.Cycles)
		last = end
		if d.size+pieces.size() > budget {
			break
		}
	}
	d.Pieces, d.size = append(d.Pieces, pieces), d.size+pieces.size()
}

func (d *detail) kind(ink int, a *insight.Activity) int {
	key := kindKey{kind{ink, a.Name}, a.Site}
	index, known := d.kindOf[key]
	if !known {
		own := key.kind
		if a.Site != nil {
			own.Name = a.Site.String()
		}
		own.Name = page.WithoutFolders(own.Name)
		index = len(d.Kinds)
		d.kindOf[key], d.Kinds, d.size = index, append(d.Kinds, own), d.size+len(own.Name)+len(`{"ink":100,"name":""},`)
	}
	return index
}

func (d *detail) addCells(cells []insight.Cell) {
	var table packed
	var last int64
	for _, c := range cells[sort.Search(len(cells), func(i int) bool { return cells[i].End >= d.window.from }):] {
		if c.Begin > d.window.to {
			break
		}
		begin := max(nanos(c.Begin), last)
		end := max(nanos(c.End), begin)
		table.add(begin-last, end-begin, int64(c.Step), nanos(c.Lateness))
		last = end
	}
	d.Cells, d.size = append(d.Cells, table), d.size+table.size()
}

// addMessages adds those that have both ends in the window, or that outlast the run's.
func (d *detail) addMessages(r *run) {
	var messages []insight.Message
	for m := range r.report.Messages() {
		m.From, m.To = r.thread(m.From), r.thread(m.To)
		arrived := min(max(m.Arrived, r.report.Begin), r.report.End)
		if d.window.holds(m.From, m.Sent, m.Sent) && d.window.holds(m.To, arrived, arrived) {
			messages = append(messages, m)
		}
	}
	slices.SortStableFunc(messages, func(a, b insight.Message) int { return cmp.Compare(a.Sent, b.Sent) })
	var last int64
	for _, m := range messages {
		sent, arrived := nanos(m.Sent), nanos(m.Arrived)
		d.Messages.add(sent-last, int64(m.From), int64(m.To), arrived-sent, sent-arrived, m.Bytes)
		last = sent
	}
}
