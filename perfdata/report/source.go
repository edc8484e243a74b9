package report

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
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
	Path string `json:"path"`
	// Text has the lines that may be shown, by number. Origin says where they are
	// from, or why there are none.
	Text   map[int]string `json:"text,omitempty"`
	Origin string         `json:"origin"`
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
	for i := range files {
		f := &files[i]
		switch text, archived := r.Sources[f.Path]; {
		case len(dirs) == 0:
			f.Origin = "The page holds no source. To add that of the sampled functions, run flame with --source-dir DIR."
		case room <= 0:
			f.Origin = "The page has no room for more source."
		case archived:
			room -= f.excerpt(text, "the run's own archive")
		default:
			room -= f.find(roots)
		}
	}
	return files, nil
}

// excerpt takes the lines that have costs from the file's text, and returns their size.
func (f *sourceFile) excerpt(text, origin string) (size int) {
	lines := strings.Split(text, "\n")
	f.Text, f.Origin = make(map[int]string), "Text from "+origin+"."
	for _, cost := range slices.Concat(f.Costs...) {
		if number := int(cost[0]); number <= len(lines) {
			f.Text[number] = strings.TrimSuffix(lines[number-1], "\r")
		}
	}
	for _, line := range f.Text {
		size += len(line)
	}
	return size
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

// find tries ever shorter ends of the recorded path in each folder, and returns
// the size of its excerpt. A file with too few lines is another one of the same name.
func (f *sourceFile) find(roots []*os.Root) (size int) {
	for _, name := range slices.Backward(ends(f.Path)) {
		if strings.Contains("/"+name, "/.") {
			continue
		}
		for _, root := range roots {
			if text := readSource(root, filepath.FromSlash(name)); text != "" && strings.Count(text, "\n")+1 >= f.lastLine {
				return f.excerpt(text, "a source folder")
			}
		}
	}
	f.Origin = "The file is in none of the source folders."
	return 0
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
