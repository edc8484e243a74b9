package query

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/query/internal/param"
)

func (e *Ensemble) metadata() []map[string]string {
	all := make([]map[string]string, len(e.Profiles))
	for i, p := range e.Profiles {
		all[i] = p.Metadata
	}
	return all
}

// Parameters returns a small set of metadata keys that, together with the given ones, tell
// apart all runs that are not trials of the same setting. Pass them all to [Ensemble.GroupBy].
//
// Any key is a parameter, unless it says when, where or by whom a run was made, or holds
// what the run measured. For others in which trials differ, see [Ensemble.Without].
func (e *Ensemble) Parameters(given ...string) []string {
	return param.Further(e.metadata(), given, nil)
}

// Without returns the ensemble without some keys in its metadata.
func (e *Ensemble) Without(keys ...string) *Ensemble {
	without, _ := e.Map(func(p *calltree.Profile) (*calltree.Profile, error) {
		q := *p
		q.Metadata = maps.Clone(p.Metadata)
		maps.DeleteFunc(q.Metadata, func(key, _ string) bool { return slices.Contains(keys, key) })
		return &q, nil
	})
	return without
}

// MergeRanks returns the ensemble with one profile for each run that has a file for each
// rank. Such files have one rank each, and agree on their parameters. Where several have
// the same rank, the runs are told apart by their folders, or else by the rest of their names.
func (e *Ensemble) MergeRanks() (*Ensemble, error) {
	var files []rankFile
	merged := e.WhereFunc(func(p *calltree.Profile) bool {
		ranks := p.Ranks()
		if len(ranks) != 1 || p.Metadata["mpi.world.size"] == "1" {
			return true
		}
		files = append(files, rankFile{p, ranks[0]})
		return false
	})
	if !slices.ContainsFunc(files, func(f rankFile) bool { return f.rank > 0 }) {
		return e, nil
	}
	metadata := make([]map[string]string, len(files))
	for i, f := range files {
		metadata[i] = f.Metadata
	}
	var runs [][]rankFile
	for _, members := range param.Group(metadata, runParameters(files, metadata)) {
		var alike []rankFile
		for _, i := range members {
			alike = append(alike, files[i])
		}
		runs = append(runs, separate(alike, rankFile.folder, rankFile.pattern)...)
	}
	for _, run := range runs {
		p, err := mergeRun(run)
		if err != nil {
			return nil, diag.At(perfwarp.Place{File: run[0].Metadata[PathKey]}, err)
		}
		merged.Profiles = append(merged.Profiles, p)
	}
	return merged, nil
}

// A rankFile is the profile of one rank.
type rankFile struct {
	*calltree.Profile
	rank int
}

// runParameters returns the parameters in which the files of the lowest rank differ. Any
// other key that varies describes a rank, and not a run.
func runParameters(files []rankFile, metadata []map[string]string) []string {
	lowest := slices.MinFunc(files, func(a, b rankFile) int { return a.rank - b.rank }).rank
	var firsts []map[string]string
	for i, f := range files {
		if f.rank == lowest {
			firsts = append(firsts, metadata[i])
		}
	}
	return param.Further(firsts, nil, nil)
}

func (f rankFile) folder() string { return filepath.Dir(f.Metadata[PathKey]) }

var digits = regexp.MustCompile(`\d+`)

// pattern returns the path of f without the last number that equals its rank.
func (f rankFile) pattern() string {
	path := f.Metadata[PathKey]
	for _, at := range slices.Backward(digits.FindAllStringIndex(path, -1)) {
		if n, err := strconv.Atoi(path[at[0]:at[1]]); err == nil && n == f.rank {
			return path[:at[0]] + "*" + path[at[1]:]
		}
	}
	return path
}

func repeatsRank(files []rankFile) bool {
	seen := map[int]bool{}
	for _, f := range files {
		seen[f.rank] = true
	}
	return len(seen) < len(files)
}

// separate splits files into runs, in each of which every rank occurs once. It groups them by
// each of the given keys in turn, and takes the first grouping that gives such runs.
func separate(files []rankFile, ways ...func(rankFile) string) [][]rankFile {
	if !repeatsRank(files) {
		return [][]rankFile{files}
	}
	if !slices.ContainsFunc(files, func(f rankFile) bool { return f.rank != files[0].rank }) {
		return slices.Collect(slices.Chunk(files, 1)) // Only one rank was recorded, so each file is a run.
	}
	for _, way := range ways {
		byKey := map[string][]rankFile{}
		for _, f := range files {
			byKey[way(f)] = append(byKey[way(f)], f)
		}
		var runs [][]rankFile
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			runs = append(runs, byKey[key])
		}
		if !slices.ContainsFunc(runs, func(run []rankFile) bool { return repeatsRank(run) || len(run) == 1 && run[0].rank > 0 }) {
			return runs
		}
	}
	return [][]rankFile{files}
}

func mergeRun(files []rankFile) (*calltree.Profile, error) {
	if repeatsRank(files) {
		return nil, errors.New("it is the file of one rank, and so are others of the same rank: give each run a folder of its own")
	}
	var parts []*calltree.Profile
	for _, f := range files {
		parts = append(parts, f.Profile)
	}
	p, err := calltree.Merge(parts...)
	if err != nil {
		return nil, err
	}
	path := files[0].Metadata[PathKey]
	if size := param.Number(p.Metadata["mpi.world.size"]); size > float64(len(files)) {
		p.Warnings = append(p.Warnings, perfwarp.Warning{Place: perfwarp.Place{File: path}, Message: fmt.Sprintf("the run has files for only %d of its %g ranks", len(files), size), Count: 1})
	}
	if len(files) > 1 && files[0].pattern() == files[1].pattern() {
		path = files[0].pattern()
	}
	return withPath(p, path), nil
}
