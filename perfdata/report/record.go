package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"time"

	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/record"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
)

// liveInterval is the least time between two looks at a run that goes on.
const liveInterval = 2 * time.Second

// Follow reads the pipe of a running perf to its end. Every two seconds it calls
// show, unless that is nil, with the run so far; see [perfdata.Follow]. The page of such
// a run keeps itself up to date, as long as each version is written to the same file.
func Follow(ctx context.Context, pipe io.Reader, show func(*Run), opts perfdata.Options) (*Run, error) {
	return Run{}.follow(ctx, pipe, show, opts)
}

// follow returns a copy of r with the recording in the pipe.
func (r Run) follow(ctx context.Context, pipe io.Reader, show func(*Run), opts perfdata.Options) (*Run, error) {
	r.limits = opts.Limits
	var err error
	if show == nil {
		r.Recording, err = perfdata.Read(ctx, pipe, opts)
	} else {
		r.Recording, err = perfdata.Follow(ctx, pipe, liveInterval, func(rec *perfdata.Recording) {
			sofar := r
			sofar.Recording, sofar.refresh = rec, liveInterval
			show(&sofar)
		}, opts)
	}
	if err != nil {
		return nil, err
	}
	return &r, nil
}

// A Recorder makes a run by recording a program under perf. It needs a Command or a PID.
type Recorder struct {
	// Command is started, unless PID names a running process to attach to.
	Command *exec.Cmd
	PID     int
	// Duration ends the recording after this time, if it is positive.
	Duration time.Duration
	// Perf says how to record. Its Events may also name kinds of time, which are always
	// recorded. [Options.Event] may name the first event just as it is spelled here.
	Perf record.Options
	// Read says how to name what was recorded.
	Read perfdata.Options
	// Machine, if it is set, has the run recorded with the counters for a roofline.
	Machine *roofline.Machine
	// Show is as for [Follow].
	Show func(*Run)
}

// Record returns the run. Cancelling ctx ends the recording early, and is no error. If
// only the program or the end of the recording failed, the error comes with the run so far.
func (c Recorder) Record(ctx context.Context) (*Run, error) {
	if c.Command == nil && c.PID == 0 {
		return nil, errors.New("there is neither a command nor a process to record")
	}
	opts, err := c.perfOptions(ctx)
	if err != nil {
		return nil, err
	}
	steady := context.WithoutCancel(ctx)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var process *record.Process
	if c.PID != 0 {
		process, err = record.Attach(ctx, c.PID, opts)
	} else {
		process, err = record.Start(ctx, c.Command, opts)
	}
	if err != nil {
		return nil, err
	}
	if c.Duration > 0 {
		defer time.AfterFunc(c.Duration, stop).Stop()
	}
	blank := Run{Machine: *cmp.Or(c.Machine, new(roofline.Machine)), firstEvent: cmp.Or(opts.Events...)}
	r, err := blank.follow(steady, process, c.Show, c.Read)
	failure := process.Wait()
	if err != nil {
		return nil, cmp.Or(failure, err)
	}
	if ctx.Err() != nil {
		return r, nil
	}
	return r, failure
}

// perfOptions has the events that were named, and those that the roofline needs.
func (c Recorder) perfOptions(ctx context.Context) (record.Options, error) {
	opts := c.Perf
	opts.Events = slices.DeleteFunc(slices.Clone(opts.Events), func(name string) bool { return name == "" || perfdata.IsTime(name) })
	if c.Machine == nil || slices.ContainsFunc(opts.Events, roofline.IsCounter) {
		return opts, nil
	}
	counters, err := record.FirstCountable(ctx, roofline.EventSets(), opts)
	if errors.Is(err, record.ErrNoCounter) {
		return opts, fmt.Errorf("%w floating-point operations and memory accesses together: it has no such counters, "+
			"or too few; leave out the ceilings, or name the counters as events", err)
	}
	if len(opts.Events) == 0 {
		opts.Events = []string{"cpu-clock"} // It stays the event that is shown.
	}
	opts.Events = append(opts.Events, counters...)
	return opts, err
}
