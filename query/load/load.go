package load

import (
	"cmp"
	"context"
	"os"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/table"
)

// Options adjust reading. The zero value is the default.
type Options struct {
	KeepPartial bool // keep the whole part of a file that is cut short, with a warning
	Limits      perfwarp.Limits
	// SymFS is the folder under which the binaries of a perf recording are looked up.
	SymFS string
	// Snapshots keeps the snapshots of a Caliper time series apart, and package query then
	// takes each for a run. A file of any other kind is an error.
	Snapshots bool
}

// ReadFile returns the profile in a file or folder, whatever its name and gzipped or not:
//
//   - a Caliper .cali or json-split file;
//   - a Linux perf recording, with all its events, or an Adaptyst result folder;
//   - a Paraver trace or an OTF2 archive, as its functions and calls;
//   - a Cube profile of Score-P or Scalasca, or an HPCToolkit database;
//   - a PyTorch trace, a folder with one for each rank, or any other Trace Event JSON;
//   - a SambaTune host-device report or output folder;
//   - the timing table of a LAMMPS log;
//   - folded stacks, a pprof profile, or a [calltree.Profile.Record] in Arrow IPC.
//
// For a reader's own options, call that reader.
func ReadFile(ctx context.Context, path string, opts Options) (*calltree.Profile, error) {
	return with(ctx, path, TableOptions{Options: opts}, (*source).profile)
}

// Identify returns the format of a file or folder, or says what else it is. It leaves a [Pipe] unread.
func Identify(ctx context.Context, path string) (Format, error) {
	if isPipe(path) {
		return Pipe, nil
	}
	return with(ctx, path, TableOptions{}, func(s *source) (Format, error) { return s.format.name, nil })
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// ReadRows returns the whole of a table in text or in Arrow IPC, as [table.Read] does.
func ReadRows(ctx context.Context, path string, opts table.Options) (*table.Table, error) {
	opts.Name = cmp.Or(opts.Name, path)
	return with(ctx, path, TableOptions{Options: Options{Limits: opts.Limits}}, func(s *source) (*table.Table, error) {
		if s.isFolder() || s.format.isCertain() {
			return nil, s.refuse("a table")
		}
		return table.Read(ctx, s.content, opts)
	})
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
		p, err := with(ctx, path, TableOptions{Options: opts}, func(s *source) (*calltree.Profile, error) {
			s.metrics = metrics
			return s.profile()
		})
		if err == nil && p.Metadata != nil {
			p.Metadata[query.PathKey] = path // which spares package query a copy of the map
		}
		return p, err
	}
}
