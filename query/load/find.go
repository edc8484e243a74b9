package load

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/query"
)

// FindOptions adjust [Find]. The zero value is the default.
type FindOptions struct {
	// Suffixes are the endings of the files to take from folders, in any letter
	// case and with or without a further ".gz". The default is ".cali", and for a
	// folder that has no such file, its Cube profiles, HPCToolkit databases and OTF2 archives.
	Suffixes []string
	// LAMMPS also takes the files log.*, *.log and *.out that are logs of LAMMPS.
	LAMMPS bool
	// Strict makes an error of what would be skipped.
	Strict bool
}

// Files are the profiles that [Find] found.
type Files struct {
	Paths []string // sorted; each starts with its argument as it was typed
	// Skipped are the folders that cannot be read or that were named and hold no
	// profile, and the profiles that are broken links or no regular files. Pass them
	// on in [query.Options].
	Skipped []query.Skip
}

// Find returns the profiles at or under the given paths, or an error if there are none.
//
// A file is taken whatever its name. A folder is searched at any depth, through
// links but not into names that start with a dot. What is reached twice, as through
// a link or a folder that is named twice, is taken once. A folder that yields no
// file is itself taken if it is the output of Adaptyst, perf, PyTorch or SambaTune.
func Find(ctx context.Context, paths []string, opts FindOptions) (*Files, error) {
	f := finder{ctx: ctx, opts: opts, seen: map[string]bool{}, skipped: map[string]bool{}}
	advice := ""
	if opts.Suffixes == nil {
		f.opts.Suffixes, f.experiments = []string{".cali"}, true
		advice = ", nor a run of Score-P or HPCToolkit; for other formats, name each run"
	}
	var withoutProfiles []string
	for _, path := range paths {
		if err := f.addArgument(path); errors.Is(err, errNoProfile) {
			withoutProfiles = append(withoutProfiles, path)
		} else if err != nil {
			return nil, err
		}
	}
	for _, path := range withoutProfiles {
		f.skip(path, fmt.Errorf("no %s file is under this folder%s", strings.Join(f.opts.Suffixes, " or "), advice))
	}
	if len(f.problems) > 0 && (opts.Strict || len(f.paths) == 0) {
		return nil, f.problems[0]
	}
	if len(f.paths) == 0 {
		return nil, errors.New("no file or folder was named")
	}
	slices.Sort(f.paths)
	found := &Files{Paths: f.paths}
	for _, p := range f.problems {
		found.Skipped = append(found.Skipped, query.Skip{Path: p.File, Cause: p.Error()})
	}
	return found, nil
}

var errNoProfile = errors.New("no file under the folder")

type finder struct {
	ctx      context.Context
	opts     FindOptions
	seen     map[string]bool // by real path; true for a file, and a folder that led to one
	links    []string        // still to follow
	paths    []string
	skipped  map[string]bool
	problems []*perfwarp.Error

	experiments bool // It also looks for the runs of Score-P and HPCToolkit.
}

func (f *finder) skip(path string, err error) {
	if f.skipped[path] { // A folder that cannot be read is also one that holds no profile.
		return
	}
	f.skipped[path] = true
	e, _ := errors.AsType[*perfwarp.Error](input.PathError(path, err))
	f.problems = append(f.problems, e)
}

func (f *finder) addArgument(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return input.PathError(path, err)
	}
	resolved := realPath(path)
	if !info.IsDir() {
		f.take(path, resolved)
		return nil
	}
	found := f.searchAll(path) || f.seen[resolved] || f.experiments && f.searchExperiments(path)
	if !found && f.isResultFolder(path) {
		f.paths, found = append(f.paths, path), true
	}
	f.seen[resolved] = found
	if !found && f.ctx.Err() == nil {
		return errNoProfile
	}
	return f.ctx.Err()
}

// searchAll takes the files under a folder and under its links, and reports whether it has any.
func (f *finder) searchAll(dir string) bool {
	found := f.search(dir, realPath(dir), listingOf(dir))
	// Links come last, so that a file goes by its own name if it has one here.
	for len(f.links) > 0 {
		link := f.links[0]
		f.links = f.links[1:]
		found = f.follow(link) || found
	}
	return found
}

// realPath returns the one name of a file that has no links in it, as far as that can be told.
func realPath(path string) string {
	if !filepath.IsAbs(path) {
		if dir, err := os.Getwd(); err == nil {
			path = dir + string(filepath.Separator) + path // not cleaned: ".." may follow a link
		}
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func (f *finder) take(path, resolved string) {
	if !f.seen[resolved] {
		f.seen[resolved], f.paths = true, append(f.paths, path)
	}
}

// search takes the files under a folder, and reports whether it has any. Its
// recursion is bounded by the system's limit on the length of a path.
func (f *finder) search(dir, resolved string, list listing) bool {
	if found, ok := f.seen[resolved]; ok || f.ctx.Err() != nil {
		return found
	}
	entries, err := list()
	if err != nil {
		f.skip(dir, err)
	}
	found, inner := false, f.listFolders(dir, entries)
	for i, e := range entries {
		name := e.Name()
		switch path := join(dir, name); {
		case name[0] == '.':
		case e.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0:
			f.links = append(f.links, path)
		case e.IsDir():
			found = f.search(path, join(resolved, name), inner[i]) || found
		default:
			found = f.offer(path, join(resolved, name), e.Type()) || found
		}
	}
	f.seen[resolved] = found
	return found
}

// A listing reads a folder once, when it is first called.
type listing func() ([]os.DirEntry, error)

func listingOf(dir string) listing {
	return sync.OnceValues(func() ([]os.DirEntry, error) { return os.ReadDir(dir) })
}

// listFolders returns a listing for each entry that is a folder to search. Where
// there are many, as with one for each run, it reads them on all cores.
func (f *finder) listFolders(dir string, entries []os.DirEntry) []listing {
	const many = 8
	all, folders := make([]listing, len(entries)), []listing(nil)
	for i, e := range entries {
		if e.IsDir() && e.Name()[0] != '.' {
			all[i] = listingOf(join(dir, e.Name()))
			folders = append(folders, all[i])
		}
	}
	if len(folders) >= many {
		_ = parallel.Each(f.ctx, len(folders), func(i int) error { // search meets any error again
			_, _ = folders[i]()
			return nil
		})
	}
	return all
}

// join appends a name to a folder. Unlike filepath.Join, it keeps the folder as it was typed.
func join(dir, name string) string {
	if os.IsPathSeparator(dir[len(dir)-1]) {
		return dir + name
	}
	return dir + string(filepath.Separator) + name
}

func (f *finder) follow(link string) bool {
	info, err := os.Stat(link)
	switch {
	case err == nil && info.IsDir():
		return f.search(link, realPath(link), listingOf(link))
	case err == nil:
		return f.offer(link, realPath(link), info.Mode())
	case f.wants(link):
		f.skip(link, err)
	}
	return false
}

// offer takes a file if it is a wanted one, and reports whether it is.
func (f *finder) offer(path, resolved string, mode fs.FileMode) bool {
	switch named := f.wants(path); {
	case !mode.IsRegular(): // opening a pipe could wait for ever
		if named {
			f.skip(path, errors.New("not a regular file"))
		}
	case named || f.opts.LAMMPS && f.isLAMMPSLog(path):
		f.take(path, resolved)
		return true
	}
	return false
}

func (f *finder) wants(path string) bool {
	name := filepath.Base(path)
	return slices.ContainsFunc(f.opts.Suffixes, func(suffix string) bool { return hasSuffix(name, suffix) })
}

func (f *finder) isLAMMPSLog(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	if !strings.HasPrefix(name, "log.") && !hasSuffix(name, ".log") && !hasSuffix(name, ".out") {
		return false
	}
	format, _ := Identify(f.ctx, path) // What cannot be read is no log.
	return format == Format(input.LAMMPS)
}

// isResultFolder reports whether a folder as a whole has a format with a profile.
func (f *finder) isResultFolder(path string) bool {
	return formatOf(&source{ctx: f.ctx, path: path}).profile != nil
}
