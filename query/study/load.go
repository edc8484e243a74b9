package study

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/load"
)

// find calls [load.Find], and also takes the logs of LAMMPS. From a folder in which that
// finds nothing, it takes the profiles of any other format.
func find(ctx context.Context, paths []string, strict bool) (*load.Files, error) {
	opts := load.FindOptions{LAMMPS: true, Strict: strict}
	var named []string
	for _, path := range paths {
		found := []string{path}
		if _, err := load.Find(ctx, found, load.FindOptions{LAMMPS: true}); err != nil {
			if others := profilesUnder(ctx, path); len(others) > 0 {
				found = others
			}
		}
		named = append(named, found...)
	}
	return load.Find(ctx, named, opts)
}

// profilesUnder returns the files and folders below a folder that hold a profile. It adds
// the files that are named like those, so that a damaged one is not passed over in silence.
func profilesUnder(ctx context.Context, root string) []string {
	var profiles, others []string
	endings := map[string]bool{}
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		switch {
		case name == ".":
			return err
		case err != nil: // Loading it will tell why.
			profiles = append(profiles, path)
		case strings.HasPrefix(entry.Name(), "."):
		case isProfile(ctx, path):
			profiles, endings[filepath.Ext(name)] = append(profiles, path), true
		case entry.IsDir():
			return nil
		default:
			others = append(others, path)
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return append(profiles, slices.DeleteFunc(others, func(path string) bool {
		ending := filepath.Ext(path)
		return !endings[ending] || ending == "" || ending == ".txt"
	})...)
}

func isProfile(ctx context.Context, path string) bool {
	format, _ := load.Identify(ctx, path)
	for known, tables := range load.Formats() {
		if known == format {
			return slices.Contains(tables, "profile") || filepath.Ext(path) == ".arrow"
		}
	}
	return false
}

// Options adjust [Load]. The zero value is the default.
type Options struct {
	// Strict makes an unreadable file an error. Otherwise it is skipped.
	Strict bool
	// Found, unless nil, is told the paths of the profiles before they are read.
	Found func(paths ...string)
	// Progress is told the number of files done.
	Progress func(done, total int64)

	// Where keeps only the runs that meet its conditions.
	Where []query.Condition
	// Derive adds metrics to each run.
	Derive []query.Derivation
	// Ignore names metadata in which trials may differ, which is dropped.
	Ignore []string
}

// Load reads the runs at or under some paths. Of a folder it takes the Caliper files and the
// logs of LAMMPS, or if there are none, the profiles of any other format. The files of the
// ranks of one run become one profile, and a file of several runs becomes several.
func Load(ctx context.Context, paths []string, loader query.Loader, opts Options) (*query.Ensemble, error) {
	files, err := find(ctx, paths, opts.Strict)
	if err != nil {
		return nil, err
	}
	if opts.Found != nil {
		opts.Found(files.Paths...)
	}
	runs, err := query.Load(ctx, files.Paths, loader, query.Options{Strict: opts.Strict, Skipped: files.Skipped, Progress: opts.Progress})
	if err != nil {
		return nil, err
	}
	runs = runs.Meeting(opts.Where...)
	if _, err := runs.GroupBy(); err != nil { // It says why no run is left.
		return nil, err
	}
	if runs, err = runs.Without(opts.Ignore...).MergeRanks(); err != nil {
		return nil, err
	}
	return runs.Derive(opts.Derive...)
}
