package report

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/perfdata"
)

// Source is embedded in the page, so its size is bounded.
const (
	maxFileBytes   = 4 << 20
	maxSourceBytes = 32 << 20
)

type sourceFile struct {
	Path string `json:"path"`
	// Text has the lines that may be shown, by number. Origin says where they are
	// from, or why there are none.
	Text   map[int]string `json:"text,omitempty"`
	Origin string         `json:"origin"`
	// Costs has, by metric, each line's number, own cost and total cost.
	Costs [][][3]uint64 `json:"costs"`

	weight uint64
}

// sourceFiles returns the files that have costs, the costliest first.
func (r *Run) sourceFiles(ctx context.Context, metrics []metric, dirs []string) ([]sourceFile, error) {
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
			f.Text, f.Origin = sampled[f.Path].find(f.Path, roots)
		}
		for _, line := range f.Text {
			room -= len(line)
		}
	}
	return files, nil
}

func lineCosts(ctx context.Context, rec *perfdata.Recording, metrics []metric) ([]sourceFile, error) {
	files, index := []sourceFile{}, map[string]int{}
	for i, m := range metrics {
		lines, err := rec.Lines(perfdata.View{Event: m.Name})
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for _, l := range lines {
			if _, ok := index[l.File]; !ok {
				index[l.File], files = len(files), append(files, sourceFile{Path: l.File, Costs: make([][][3]uint64, len(metrics))})
			}
			f := &files[index[l.File]]
			f.Costs[i] = append(f.Costs[i], [3]uint64{uint64(l.Line), l.Self, l.Total})
			if i == 0 {
				f.weight += l.Self
			}
		}
	}
	slices.SortStableFunc(files, func(a, b sourceFile) int { return cmp.Compare(b.weight, a.weight) })
	return files, nil
}
