package load

import (
	"context"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/query"
)

// Options adjust reading. The zero value is the default.
type Options struct {
	KeepPartial bool // keep the whole part of a file that is cut short, with a warning
	Limits      Limits
	// SymFS is the folder under which the binaries of a perf recording are looked up.
	SymFS string
}

type (
	// An Error says where an input is bad, and why.
	Error = diag.Error
	// A Warning tells of something that was skipped or assumed.
	Warning = diag.Warning
	// Limits bound what an input may make a reader do.
	Limits = input.Limits
)

// The kinds of bad input, for [errors.Is].
var (
	ErrTruncated = diag.ErrTruncated // the file ends early; see [Options.KeepPartial]
	ErrLimit     = diag.ErrLimit     // the file exceeds one of the [Limits]
	ErrFormat    = diag.ErrFormat    // the file is no profile that perfwarp knows
)

// ReadFile returns the profile in a file or folder, whatever its name and gzipped or not:
//
//   - a Caliper .cali or json-split file;
//   - a Linux perf recording, with all its events, or an Adaptyst result folder;
//   - a Paraver trace, as its user functions and MPI calls;
//   - a SambaTune host-device report or output folder;
//   - the timing table of a LAMMPS log;
//   - folded stacks, a pprof profile, or a [calltree.Profile.Record] in Arrow IPC.
//
// For a reader's own options, call that reader.
func ReadFile(ctx context.Context, path string, opts Options) (*calltree.Profile, error) {
	return (&source{ctx: ctx, path: path, Options: opts}).read()
}

// Ensemble returns the profiles that [Find] finds at or under the given paths. A
// file that cannot be read is an error. To skip such files, to find other suffixes
// or to follow the progress, call Find and [query.Load] yourself.
func Ensemble(ctx context.Context, paths []string, opts Options) (*query.Ensemble, error) {
	files, err := Find(ctx, paths, FindOptions{Strict: true})
	if err != nil {
		return nil, err
	}
	return query.Load(ctx, files.Paths, Loader(opts), query.Options{Strict: true})
}

// Loader returns [ReadFile] as a loader for package query.
func Loader(opts Options) query.Loader {
	return func(ctx context.Context, path string, metrics []string) (*calltree.Profile, error) {
		p, err := (&source{ctx: ctx, path: path, metrics: metrics, Options: opts}).read()
		if err == nil && p.Metadata != nil {
			p.Metadata[query.PathKey] = path // which spares package query a copy of the map
		}
		return p, err
	}
}
