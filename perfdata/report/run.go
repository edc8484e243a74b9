package report

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/plain"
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

	// Files are those that the run was read from. A page that compares names its base
	// by them, with no more of their folders than tells them from the run's.
	Files []string

	limits     perfdata.Limits // of the reader
	refresh    time.Duration   // of a run that goes on
	firstEvent string          // as a Recorder was asked for it
}

// Options choose what is shown. The zero value is the default.
type Options struct {
	// Title heads the page. The default is "Profile".
	Title string
	// Event names an event, a kind of time or a metric. The default is the first
	// event of a recording, or the time of a profile. The page opens on wall
	// time if time off the CPU was recorded, and without the threads that were idle.
	Event string
	// Select keeps only some frames, as [calltree.Profile.Filter] does. In a
	// recording the roots are the threads' names, which are always kept.
	Select calltree.Selection
	// Ordered makes [Run.Stacks] keep the time order of a recording.
	Ordered bool
	// Base is a run to compare with. What only one of the two measured is left out, with a
	// warning, and programs with different names match by function. The page then colours
	// frames by their change, and lists that of each function.
	Base *Run
	// SourceDirs puts the source of the sampled functions into the page, which
	// otherwise has none. They are the only folders from which it is read, as a
	// recording can name any path. A file is looked for by ever shorter ends of its
	// recorded path. Hidden files and links that lead out are passed over.
	SourceDirs []string
	// OnSource is called with the path of each file in SourceDirs whose text goes into
	// the page, so that the caller can keep the page as private as they are.
	OnSource func(path string)
	// Refresh makes an open page read its file again at this interval, for a run that goes on.
	Refresh time.Duration
}

var errNoRun = errors.New("the run has neither a recording nor a profile")

// prepare completes the options, and returns the run as they show it. With a base, both
// are as align gives them.
func (r *Run) prepare(opts *Options) (shown *Run, err error) {
	opts.Refresh = cmp.Or(opts.Refresh, r.refresh)
	// The recording names an event as perf does, which differs for a list, a group or a modifier.
	if r.firstEvent != "" && opts.Event == r.firstEvent && len(r.Recording.Events) > 0 {
		opts.Event = r.Recording.Events[0].Name
	}
	if opts.Base == nil {
		return r, nil
	}
	shown, opts.Base, err = align(r, opts.Base)
	return shown, err
}

// Check returns the warnings about what the options show: those of the base and of the run,
// and what a comparison leaves out. It fails if the run cannot be compared with the base.
func (r *Run) Check(opts Options) ([]perfwarp.Warning, error) {
	r, err := r.prepare(&opts)
	if err != nil {
		return nil, err
	}
	if opts.Base == nil {
		return r.Warnings(), nil
	}
	return slices.Concat(opts.Base.Warnings(), r.Warnings()), nil
}

func (r *Run) stacks(opts Options, threads []*perfdata.Thread, shape perfdata.ProfileOptions) (p *calltree.Profile, err error) {
	switch {
	case r.Recording != nil:
		return r.recorded(opts, threads, shape)
	case r.Profile == nil:
		return nil, errNoRun
	case opts.selectsAll():
		return shownCosts(r.Profile, opts.Event)
	}
	if p, err = r.Profile.Filter(opts.Select); err != nil {
		return nil, err
	}
	return shownCosts(p, opts.Event)
}

// shownCosts puts the device's time first by default, where a profile has it under the stacks that launched the work.
func shownCosts(p *calltree.Profile, event string) (*calltree.Profile, error) {
	const deviceTime = "device_time"
	if event == "" && p.Metric(deviceTime) != nil {
		event = deviceTime
	}
	return p.Costs(event)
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

// CheckNames is [calltree.Names.Check] for the selection of the options, in the run and its base.
func (r *Run) CheckNames(opts Options) ([]perfwarp.Warning, error) {
	if opts.selectsAll() {
		return nil, nil
	}
	var names calltree.Names
	for _, run := range []*Run{r, opts.Base} {
		switch {
		case run != nil && run.Recording != nil:
			p, err := run.Recording.Profile(perfdata.View{}, perfdata.ProfileOptions{ByThread: true, AllEvents: true, Limits: run.limits})
			if err != nil {
				return nil, err
			}
			names.Add(p)
		case run != nil && run.Profile != nil:
			names.Add(run.Profile)
		}
	}
	return names.Check(opts.Select)
}

// withThreads returns the selection for a tree whose roots are threads.
func (o Options) withThreads() calltree.Selection {
	return o.Select.Union(calltree.Depth(calltree.Equal, 0))
}

func (o Options) selectsAll() bool { return o.Select.String() == calltree.All().String() }

// Warnings returns those of the recording or the profile.
func (r *Run) Warnings() []perfwarp.Warning {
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
			strconv.Itoa(t.TID), strconv.Itoa(t.PID), parent, plain.Line(t.Name()),
			cell(t.OnCPU, onCPU), cell(t.Blocked, rec.Knows(perfdata.Blocked)), cell(t.Preempted, rec.Knows(perfdata.Preempted)),
			plain.Line(t.Label),
		}[:len(rows[0])])
	}
	out := bufio.NewWriter(w)
	for _, row := range rows {
		_, _ = out.WriteString(plain.Row(row...)) // Flush reports a failure.
	}
	return out.Flush()
}
