package report

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/perfdata"
)

// Source is embedded in the page, so its size is bounded.
const (
	maxFileBytes   = 4 << 20
	maxSourceBytes = 32 << 20
)

type sourceFile struct {
	Path  string `json:"path"`            // as recorded
	Found string `json:"found,omitempty"` // where the text is from
	Text  string `json:"text,omitempty"`
	// Costs has, by metric, each line's number, own cost and total cost.
	Costs [][][3]uint64 `json:"costs"`

	lastLine int
	weight   uint64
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
	room := maxSourceBytes
	for i := 0; i < len(files) && room > 0; i++ {
		f := &files[i]
		if text, ok := r.Sources[f.Path]; ok {
			f.Text, f.Found = text, "the run's own archive"
		} else {
			f.find(roots)
		}
		room -= len(f.Text)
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
			f.Costs[i], f.lastLine = append(f.Costs[i], [3]uint64{uint64(l.Line), l.Self, l.Total}), max(f.lastLine, l.Line)
			if i == 0 {
				f.weight += l.Self
			}
		}
	}
	slices.SortStableFunc(files, func(a, b sourceFile) int { return cmp.Compare(b.weight, a.weight) })
	return files, nil
}

// find tries ever shorter ends of the recorded path in each folder. A file with
// too few lines is another one of the same name.
func (f *sourceFile) find(roots []*os.Root) {
	parts := strings.Split(path.Clean("/" + f.Path)[1:], "/")
	const maxParts = 64
	for parts = parts[max(len(parts)-maxParts, 0):]; len(parts) > 0; parts = parts[1:] {
		if slices.ContainsFunc(parts, func(part string) bool { return strings.HasPrefix(part, ".") }) {
			continue
		}
		for _, root := range roots {
			name := filepath.Join(parts...)
			if text := readSource(root, name); text != "" && strings.Count(text, "\n")+1 >= f.lastLine {
				f.Text, f.Found = text, filepath.Join(root.Name(), name)
				return
			}
		}
	}
}

// readSource returns the text of a regular file inside root, or "".
func readSource(root *os.Root, name string) string {
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return ""
	}
	f, err := root.Open(name)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, err := input.Text(io.LimitReader(f, maxFileBytes), input.Limits{})
	if err != nil {
		return ""
	}
	data, err := input.ReadAll(text, input.Limits{DocumentBytes: maxFileBytes})
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return ""
	}
	return input.String(data)
}
