package insight

import (
	"cmp"
	"context"
	"io"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/paraver"
)

type (
	// An Error says where a trace is bad, and why.
	Error = diag.Error
	// A Warning tells of something that was skipped or assumed.
	Warning = diag.Warning
	// Limits bound what a trace may make the reader do.
	Limits = input.Limits
)

// The kinds of bad input, for errors.Is.
var (
	ErrTruncated = diag.ErrTruncated // the trace ends early
	ErrLimit     = diag.ErrLimit     // the trace exceeds one of the Limits
	ErrFormat    = diag.ErrFormat    // the input is some other kind of file
)

// Options adjust the reading. The zero value is the default.
type Options struct {
	// PCF names calls, functions and states. If it is nil, the functions that
	// take a path read the .pcf beside the trace.
	PCF *paraver.PCF

	Name        string // of the file, for errors; the default is its path
	KeepPartial bool   // measure the recorded part of a cut trace, with a warning
	Limits      Limits
	Progress    func(done, total int64) // in bytes of the file; total is 0 if unknown
}

func (o Options) named(path string) Options {
	o.Name = cmp.Or(o.Name, path)
	return o
}

func (o Options) paraver() paraver.Options {
	return paraver.Options{PCF: o.PCF, Name: o.Name, KeepPartial: o.KeepPartial, Limits: o.Limits, Progress: o.Progress}
}

// Read reads a trace for [Trace.Analyze]. It keeps a small record of each
// burst, call and message.
func Read(ctx context.Context, r io.Reader, opts Options) (*Trace, error) {
	return read(stream(ctx, r), opts, everything, (*recorder).trace)
}

// ReadFile is [Read] for the file at path.
func ReadFile(ctx context.Context, path string, opts Options) (*Trace, error) {
	return read(file(ctx, path), opts.named(path), everything, (*recorder).trace)
}

// ReadEfficiency reads only the efficiencies, in memory that does not grow with
// the trace's length.
func ReadEfficiency(ctx context.Context, r io.Reader, opts Options) (*Efficiency, error) {
	return read(stream(ctx, r), opts, burstsOnly, (*recorder).efficiency)
}

// ReadEfficiencyFile is [ReadEfficiency] for the file at path.
func ReadEfficiencyFile(ctx context.Context, path string, opts Options) (*Efficiency, error) {
	return read(file(ctx, path), opts.named(path), burstsOnly, (*recorder).efficiency)
}

// ReadProfile reads a trace's call tree, in memory that does not grow with its
// length. Under a root named "program" (or "program 1", "program 2", ... for
// several applications) lie the user functions, OpenMP functions, MPI calls and
// the values of the user's own events that the .pcf names, as they nest.
//
// The metrics are "time", exclusive and in seconds, and "calls". Both are sums
// over threads, and are also kept by rank. The root has the rest of each
// thread's life. The metadata has "tasks", "threads", "runtime" in seconds,
// "date" and, where they are known, the three POP efficiencies.
func ReadProfile(ctx context.Context, r io.Reader, opts Options) (*calltree.Profile, error) {
	return read(stream(ctx, r), opts, callTree, (*recorder).profile)
}

// ReadProfileFile is [ReadProfile] for the file at path.
func ReadProfileFile(ctx context.Context, path string, opts Options) (*calltree.Profile, error) {
	return read(file(ctx, path), opts.named(path), callTree, (*recorder).profile)
}

type opener func(paraver.Options) (*paraver.Reader, error)

func stream(ctx context.Context, r io.Reader) opener {
	return func(o paraver.Options) (*paraver.Reader, error) { return paraver.NewReader(ctx, r, o) }
}

func file(ctx context.Context, path string) opener {
	return func(o paraver.Options) (*paraver.Reader, error) { return paraver.Open(ctx, path, o) }
}

func read[Result any](open opener, opts Options, keep detail, finish func(*recorder) *Result) (*Result, error) {
	o := opts.paraver()
	switch keep {
	case burstsOnly:
		o.Kinds, o.Types = paraver.State|paraver.Events, []uint32{counterSetEvent, instructionsEvent, cyclesEvent}
	case callTree:
		o.Kinds = paraver.State | paraver.Events
	}
	r, err := open(o)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	rec := newRecorder(r, opts, keep)
	for r.Scan() {
		if err := rec.add(r.Record()); err != nil {
			return nil, err
		}
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	if recorded, cut := r.Cut(); cut {
		rec.stopAt(rec.nanos(recorded))
	}
	rec.finish(r.Warnings())
	return finish(rec), nil
}
