package report

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/perfdata"
)

// Source is embedded in the page, so its size is bounded.
const (
	maxFileBytes   = 4 << 20
	maxSourceBytes = 32 << 20
	maxLineCosts   = 250_000 // With more, the threads are not kept apart.
)

type sourceFile struct {
	Path string `json:"path"`
	// Text has the lines that may be shown, by number. Origin says where they are
	// from, or why there are none.
	Text   map[int]string `json:"text,omitempty"`
	Origin string         `json:"origin"`
	// Costs has, by metric, the costs of the lines in each thread.
	Costs [][]lineCost `json:"costs"`

	weight uint64
}

// A lineCost is the index of a thread, the number of a line, its own cost and its total
// cost. The index is -1 if the costs are those of all threads together.
type lineCost [4]float64

// sourceFiles returns the files that have costs, the costliest first.
func (r *Run) sourceFiles(ctx context.Context, metrics []metric, opts Options) ([]sourceFile, error) {
	dirs := opts.SourceDirs
	files, err := lineCosts(ctx, r.Recording, metrics)
	if err != nil {
		return nil, err
	}
	var roots []*os.Root
	for _, dir := range dirs {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return nil, input.PathError(dir, err)
		}
		defer root.Close()
		roots = append(roots, root)
	}
	room, sampled := maxSourceBytes, map[string]*sampledCode{}
	if len(dirs) > 0 {
		sampled = sampledFiles(r.Recording)
	}
	byName := make(map[string][]string)
	for _, f := range files {
		byName[filepath.Base(f.Path)] = append(byName[filepath.Base(f.Path)], f.Path)
	}
	for i := range files {
		f := &files[i]
		switch text, archived := r.Sources[f.Path]; {
		case len(dirs) == 0:
			f.Origin = "The page holds no source. To add that of the sampled functions, run flame with --source-dir DIR."
		case room <= 0:
			f.Origin = "The page has no room for more source."
		case archived:
			f.Text, f.Origin = sampled[f.Path].excerpt(splitLines(text)), "Text from the run's own archive."
		default:
			namesakes := slices.DeleteFunc(slices.Clone(byName[filepath.Base(f.Path)]), func(other string) bool { return other == f.Path })
			var path string
			f.Text, path, f.Origin = sampled[f.Path].find(f.Path, namesakes, roots)
			if path != "" && opts.OnSource != nil {
				opts.OnSource(path)
			}
		}
		for _, line := range f.Text {
			room -= len(line)
		}
	}
	return files, nil
}

// lineCosts returns the files with only their costs.
func lineCosts(ctx context.Context, rec *perfdata.Recording, metrics []metric) ([]sourceFile, error) {
	table := lineTable{rec: rec, metrics: metrics, index: map[string]int{}}
	for i := 0; i < len(rec.Threads) && table.size <= maxLineCosts; i++ {
		if err := table.add(ctx, i, rec.Threads[i:i+1]); err != nil {
			return nil, err
		}
	}
	if table.size > maxLineCosts {
		table = lineTable{rec: rec, metrics: metrics, index: map[string]int{}}
		if err := table.add(ctx, -1, rec.Threads); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(table.files, func(a, b sourceFile) int { return cmp.Compare(b.weight, a.weight) })
	return table.files, nil
}

// A lineTable gathers the costs of lines by file.
type lineTable struct {
	rec     *perfdata.Recording
	metrics []metric
	files   []sourceFile
	index   map[string]int // of the files, by path
	size    int            // the number of costs
}

// add takes in the costs of some threads under one index.
func (t *lineTable) add(ctx context.Context, thread int, threads []*perfdata.Thread) error {
	for i, m := range t.metrics {
		lines, err := t.rec.Lines(perfdata.View{Event: m.Name, Threads: threads})
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		t.size += len(lines)
		for _, l := range lines {
			if _, ok := t.index[l.File]; !ok {
				t.index[l.File], t.files = len(t.files), append(t.files, sourceFile{Path: l.File, Costs: make([][]lineCost, len(t.metrics))})
			}
			f := &t.files[t.index[l.File]]
			f.Costs[i] = append(f.Costs[i], lineCost{float64(thread), float64(l.Line), float64(l.Self), float64(l.Total)})
			if i == 0 {
				f.weight += l.Self
			}
		}
	}
	return nil
}
