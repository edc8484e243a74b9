package query

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/plain"
)

// PathKey is the metadata key of the path that a profile was loaded from. Where a file
// holds several runs or snapshots, the path of each ends in "#" and its number.
const PathKey = "profile.path"

// A Loader reads the profile at a path. Unless metrics is nil, only those and
// their twins are needed, and the loader may leave out the others. It is called
// from many goroutines.
//
// Package query/load has one for every format.
type Loader func(ctx context.Context, path string, metrics []string) (*calltree.Profile, error)

// Options adjust the reading of many profiles. The zero value is the default.
type Options struct {
	// Strict makes an unreadable file an error. Otherwise it is skipped.
	Strict bool
	// Skipped are the files and folders that were lost in finding the paths. They
	// join the Skipped of the result, and of each shard.
	Skipped []Skip
	// Shard limits the work to a share of the paths.
	Shard Shard
	// Progress is told the number of files done, by one goroutine at a time.
	Progress func(done, total int64)
}

// A Skip is a file or folder that was left out because it could not be read. An
// answer with any is only a part of the whole.
type Skip struct {
	Path      string
	Cause     string // the loader's error, which names the file
	Truncated bool   // the file ends early, and a loader that keeps partial files might read it
}

func (s Skip) String() string { return "skipped " + plain.Line(s.Cause) }

// Err returns s as an error, which matches [perfwarp.ErrTruncated] if s is Truncated.
func (s Skip) Err() error { return skipError(s) }

type skipError Skip

func (e skipError) Error() string        { return plain.Line(e.Cause) }
func (e skipError) Is(target error) bool { return e.Truncated && target == perfwarp.ErrTruncated }

// each loads the profiles on all cores and passes each to use, with the number of
// its worker and the index of its path. It returns the files that it skipped.
func each(ctx context.Context, paths []string, load Loader, metrics []string, opts Options,
	use func(worker, i int, p *calltree.Profile),
) ([]Skip, error) {
	var (
		mu      sync.Mutex
		done    int64
		skipped = map[int]Skip{}
	)
	err := parallel.For(ctx, parallel.Workers(len(paths)), len(paths), func(worker, i int) error {
		place := perfwarp.Place{File: paths[i]}
		p, err := load(ctx, paths[i], metrics)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && opts.Strict:
			return diag.At(place, err)
		case err == nil:
			for _, part := range parts(p, paths[i]) {
				use(worker, i, part)
			}
		}
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			placed, _ := errors.AsType[*perfwarp.Error](diag.At(place, err))
			skipped[i] = Skip{paths[i], diag.At(place, err).Error(), placed.Keepable()}
		}
		done++
		if opts.Progress != nil {
			opts.Progress(done, int64(len(paths)))
		}
		return nil
	})
	list := slices.Clone(opts.Skipped)
	for _, i := range slices.Sorted(maps.Keys(skipped)) {
		list = append(list, skipped[i])
	}
	slices.SortStableFunc(list, func(a, b Skip) int { return strings.Compare(a.Path, b.Path) })
	return list, err
}

var partMark = regexp.MustCompile(`#\d+$`)

// parts returns the runs or snapshots that a file holds, each with its path.
func parts(p *calltree.Profile, path string) []*calltree.Profile {
	if p.Metadata[calltree.PartsKey] == "" {
		return []*calltree.Profile{withPath(p, path)}
	}
	all := p.Split()
	for i, part := range all {
		part.Metadata[PathKey] = fmt.Sprintf("%s#%0*d", path, len(strconv.Itoa(len(all))), i+1)
	}
	return all
}

// withPath returns p with its path in the metadata. It changes only a copy, since the loader
// may share its profile.
func withPath(p *calltree.Profile, path string) *calltree.Profile {
	if p.Metadata[PathKey] == path && path != "" {
		return p
	}
	named := *p
	named.Metadata = maps.Clone(p.Metadata)
	if named.Metadata == nil {
		named.Metadata = map[string]string{}
	}
	named.Metadata[PathKey] = path
	return &named
}

// noneRead returns the error for paths that gave no profile at all.
func noneRead(skipped []Skip) error {
	switch len(skipped) {
	case 0:
		return errors.New("there are no profiles to read")
	case 1:
		return skipped[0].Err()
	}
	return fmt.Errorf("none of the %d files can be read; the first: %w", len(skipped), skipped[0].Err())
}

// foldWarnings returns one warning for each message, so that a fault of every
// file in an ensemble is told once. It keeps the place of the first.
func foldWarnings(all []perfwarp.Warning) []perfwarp.Warning {
	var folded []perfwarp.Warning
	index, seen := map[string]int{}, map[perfwarp.Warning]bool{}
	for _, w := range all {
		if w.File != "" && seen[w] { // Each run or snapshot of a file has all its warnings.
			continue
		}
		seen[w] = true
		if i, ok := index[w.Message]; ok {
			folded[i].Count += w.Count
		} else {
			index[w.Message], folded = len(folded), append(folded, w)
		}
	}
	return folded
}
