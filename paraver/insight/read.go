package insight

import (
	"context"
	"io"
	"strconv"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/scratch"
	"github.com/perfwarp/perfwarp/paraver"
)

// Options adjust the reading. The zero value is the default.
type Options struct {
	// PCF names calls, functions and states. If it is nil, the functions that
	// take a path read the .pcf beside the trace.
	PCF *paraver.PCF

	Name        string // Errors call the file by this name. The default is its path.
	KeepPartial bool   // The recorded part of a cut trace is measured, with a warning.
	Limits      perfwarp.Limits
	Progress    func(done, total int64) // It gets the bytes of the file. The total is 0 if it is unknown.
}

func (o Options) paraver() paraver.Options {
	return paraver.Options{PCF: o.PCF, Name: o.Name, KeepPartial: o.KeepPartial, Limits: o.Limits, Progress: o.Progress}
}

// ReadSource reads a trace of any format for [Trace.Analyze]. It keeps a small record
// of each burst, call and message, in memory unless a [Bound] made the context.
func ReadSource(ctx context.Context, src trace.Source) (_ *Trace, err error) {
	defer scratch.Catch(&err)
	r := newRecorder(true)
	r.space = scratch.From(ctx)
	bursts, err := paraver.Collect(ctx, src, r.selection(), &r.header, r.visit)
	if err != nil {
		return nil, err
	}
	return r.trace(bursts), nil
}

// Read is [ReadSource] for the Paraver trace in r.
func Read(ctx context.Context, r io.Reader, opts Options) (*Trace, error) {
	return ReadSource(ctx, paraver.StreamSource(r, opts.paraver()))
}

// ReadFile is [ReadSource] for the Paraver trace at path.
func ReadFile(ctx context.Context, path string, opts Options) (*Trace, error) {
	return ReadSource(ctx, paraver.FileSource(path, opts.paraver()))
}

// EfficiencyOf reads only the efficiencies of a trace of any format, in memory that
// does not grow with its length.
func EfficiencyOf(ctx context.Context, src trace.Source) (*Efficiency, error) {
	r := newRecorder(false)
	if err := trace.Read(ctx, src, r.selection(), &r.header, r.visit); err != nil {
		return nil, err
	}
	e := r.finish()
	return &e, nil
}

// ReadEfficiency is [EfficiencyOf] for the Paraver trace in r.
func ReadEfficiency(ctx context.Context, r io.Reader, opts Options) (*Efficiency, error) {
	return EfficiencyOf(ctx, paraver.StreamSource(r, opts.paraver()))
}

// ReadEfficiencyFile is [EfficiencyOf] for the Paraver trace at path.
func ReadEfficiencyFile(ctx context.Context, path string, opts Options) (*Efficiency, error) {
	return EfficiencyOf(ctx, paraver.FileSource(path, opts.paraver()))
}

// ProfileOf reads the call tree of a trace of any format, as a [trace.Profiler] makes it.
// The metadata has "tasks", "threads", "runtime" in seconds, "date" and, where they are
// known, the three POP efficiencies.
func ProfileOf(ctx context.Context, src trace.Source) (*calltree.Profile, error) {
	r := newRecorder(false)
	p, err := r.readProfile(ctx, src, trace.Selection{Kinds: trace.ProfileKinds})
	if err != nil {
		return nil, err
	}
	r.describe(p, r.finish())
	return p, nil
}

// readProfile records the wanted ranks of a trace, and returns their call tree.
func (r *recorder) readProfile(ctx context.Context, src trace.Source, want trace.Selection) (*calltree.Profile, error) {
	profiler := trace.NewProfiler(&r.header)
	err := trace.Read(ctx, src, want, &r.header, func(e *trace.Event) {
		if want.Ranks != nil && !want.Ranks(r.header.Threads[e.Thread].Rank) {
			return
		}
		if e.Kind&(trace.Amount|trace.Message) == 0 {
			r.visit(e)
		}
		profiler.Visit(e)
	})
	if err != nil {
		return nil, err
	}
	return profiler.Profile(), nil
}

// describe gives a profile the metadata and the warnings of its run.
func (r *recorder) describe(p *calltree.Profile, e Efficiency) {
	number := func(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }
	p.Warnings, p.Metadata = e.Warnings, map[string]string{
		"date": r.header.Date, "tasks": strconv.Itoa(e.Tasks), "threads": strconv.Itoa(e.Threads), "runtime": number(e.Runtime),
	}
	if r.header.Ticks {
		delete(p.Metadata, "runtime")
	}
	if e.Parallel.Known() {
		p.Metadata["load_balance"] = number(float64(e.LoadBalance))
		p.Metadata["communication_efficiency"] = number(float64(e.Communication))
		p.Metadata["parallel_efficiency"] = number(float64(e.Parallel))
	}
}

// ReadProfile is [ProfileOf] for the Paraver trace in r. Its regions are the user functions,
// OpenMP functions, calls, and the values of the user's own events that the .pcf names.
func ReadProfile(ctx context.Context, r io.Reader, opts Options) (*calltree.Profile, error) {
	return ProfileOf(ctx, paraver.StreamSource(r, opts.paraver()))
}

// ReadProfileFile is [ReadProfile] for the file at path.
func ReadProfileFile(ctx context.Context, path string, opts Options) (*calltree.Profile, error) {
	return ProfileOf(ctx, paraver.FileSource(path, opts.paraver()))
}
