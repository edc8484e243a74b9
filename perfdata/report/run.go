package report

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/timeunit"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
)

// A Run is what a report is about. It needs a Recording or a Profile.
type Run struct {
	Recording *perfdata.Recording
	// Profile is used if there is no Recording. It has no threads or source lines.
	Profile *calltree.Profile
	// Sources holds source text that came with the run, by recorded path. It is
	// shown only if [Options.SourceDirs] asks for source.
	Sources map[string]string
	// Machine has the ceilings of the roofline, if they are known.
	Machine roofline.Machine

	limits perfdata.Limits // of ReadFiles
}

// Options choose what is shown. The zero value is the default.
type Options struct {
	// Title heads the page. The default is "Profile".
	Title string
	// Event names an event, a kind of time or a metric. The default is the first
	// event of a recording, or the first time of a profile. The page opens on wall
	// time if time off the CPU was recorded, and without the threads that were idle.
	Event string
	// Select keeps only some frames, as [calltree.Profile.Filter] does. In a
	// recording the roots are the threads' names, which are always kept.
	Select calltree.Selection
	// Ordered makes [Run.Stacks] keep the time order of a recording.
	Ordered bool
	// Base is a run to compare with, after [Align]. The page then colours frames by their change.
	Base *Run
	// SourceDirs puts the source of the sampled functions into the page, which
	// otherwise has none. They are the only folders from which it is read, as a
	// recording can name any path. A file is looked for by ever shorter ends of its
	// recorded path. Hidden files and links that lead out are passed over.
	SourceDirs []string
	// Refresh makes the page reload at this interval, for a run that goes on.
	Refresh time.Duration
}

var errNoRun = errors.New("the run has neither a recording nor a profile")

func (r *Run) stacks(opts Options, threads []*perfdata.Thread, shape perfdata.ProfileOptions) (p *calltree.Profile, err error) {
	switch {
	case r.Recording != nil:
		return r.recorded(opts, threads, shape)
	case r.Profile != nil:
		p, err = withFirst(r.Profile, opts.Event)
	default:
		err = errNoRun
	}
	if err != nil || opts.selectsAll() {
		return p, err
	}
	return p.Filter(opts.Select)
}

// recorded selects among the stacks of the recording, by any of its events.
func (r *Run) recorded(opts Options, threads []*perfdata.Thread, shape perfdata.ProfileOptions) (*calltree.Profile, error) {
	shape.Limits = r.limits
	view := perfdata.View{Event: opts.Event, Threads: threads}
	p, err := r.Recording.Profile(view, shape)
	if err != nil || opts.selectsAll() {
		return p, err
	}
	shown := p
	if !shape.AllEvents && len(opts.Select.Metrics()) > 0 {
		shape.AllEvents = true
		if p, err = r.Recording.Profile(view, shape); err != nil {
			return nil, err
		}
	}
	if p, err = p.Filter(opts.withThreads()); err != nil {
		return nil, err
	}
	p.Metrics = slices.DeleteFunc(slices.Clone(p.Metrics), func(m calltree.Metric) bool { return shown.Metric(m.Name) == nil })
	return p, nil
}

// withThreads returns the selection for a tree whose roots are threads.
func (o Options) withThreads() calltree.Selection {
	return o.Select.Union(calltree.Depth(calltree.Equal, 0))
}

func (o Options) selectsAll() bool { return o.Select.String() == calltree.All().String() }

// withFirst returns p with the exclusive form of a metric before the others.
// The default is the first time that adds up along the tree, or else the first.
func withFirst(p *calltree.Profile, metric string) (*calltree.Profile, error) {
	for _, m := range p.Metrics {
		if _, isTime := timeunit.Nanoseconds(m.Unit); metric == "" && isTime && m.Statistic == calltree.Sum {
			metric = m.Name
		}
	}
	first, err := p.Exclusive(metric)
	if err != nil {
		return nil, err
	}
	q := *p
	q.Metrics = slices.DeleteFunc(slices.Clone(p.Metrics), func(m calltree.Metric) bool { return m.Name == first.Name })
	q.Metrics = slices.Insert(q.Metrics, 0, first)
	return &q, nil
}

// Warnings returns those of the recording or the profile.
func (r *Run) Warnings() []calltree.Warning {
	switch {
	case r.Recording != nil:
		return r.Recording.Warnings
	case r.Profile != nil:
		return r.Profile.Warnings
	}
	return nil
}

// WriteThreadsCSV writes a row for each thread of the recording, with the
// columns tid, pid, parent (the tid that started it), name (its last),
// on_cpu_ns, blocked_ns and preempted_ns. What was not recorded is empty. An MPI job
// has a last column, rank, with each thread's [perfdata.Thread.Label].
func (r *Run) WriteThreadsCSV(w io.Writer) error {
	rec := r.Recording
	if rec == nil {
		return errors.New("only a recording has threads")
	}
	onCPU := rec.Knows(perfdata.Running)
	cell := func(d time.Duration, recorded bool) string {
		if !recorded {
			return ""
		}
		return strconv.FormatInt(d.Nanoseconds(), 10)
	}
	rows := [][]string{{"tid", "pid", "parent", "name", "on_cpu_ns", "blocked_ns", "preempted_ns"}}
	ranked := slices.ContainsFunc(rec.Threads, func(t *perfdata.Thread) bool { return t.Label != "" })
	if ranked {
		rows[0] = append(rows[0], "rank")
	}
	for _, t := range rec.Threads {
		parent := ""
		if t.Parent != nil {
			parent = strconv.Itoa(t.Parent.TID)
		}
		rows = append(rows, []string{
			strconv.Itoa(t.TID), strconv.Itoa(t.PID), parent, plain.Cell(plain.Line(t.Name())),
			cell(t.OnCPU, onCPU), cell(t.Blocked, rec.Knows(perfdata.Blocked)), cell(t.Preempted, rec.Knows(perfdata.Preempted)),
			plain.Cell(plain.Line(t.Label)),
		}[:len(rows[0])])
	}
	return csv.NewWriter(w).WriteAll(rows)
}
