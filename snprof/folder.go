package snprof

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// ReadFile reads the breakdown in a file, or in a folder: SambaTune's output
// folder, the one above it if that holds a single run, its reports, or
// reports/snprof. The section and stage reports are read too, if they lie beside
// a summary.csv or above the snprof folder.
func ReadFile(ctx context.Context, path string, opts Options) (*Report, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, input.PathError(path, err)
	}
	var r *Report
	if info.IsDir() {
		r, path, err = readFolder(ctx, path, opts)
	} else {
		r, err = readBreakdown(ctx, path, opts)
	}
	if err != nil {
		return nil, err
	}
	var near []string
	dir := filepath.Dir(path)
	if abs, err := filepath.Abs(dir); err == nil && strings.EqualFold(filepath.Base(abs), "snprof") {
		near = []string{dir, filepath.Join(dir, "..")}
	} else if info.IsDir() || stem(path) == "summary" {
		near = []string{dir}
	}
	if r.Sections, err = readNear(ctx, r, near, "section_report", readSections, opts); err != nil {
		return nil, err
	}
	if r.Stages, err = readNear(ctx, r, near, "stage_report", readStages, opts); err != nil {
		return nil, err
	}
	return r, nil
}

func readBreakdown(ctx context.Context, path string, opts Options) (*Report, error) {
	opts.Name = cmp.Or(opts.Name, path)
	return input.ReadFile(ctx, path, opts, Read)
}

// readFolder returns the breakdown in a folder, and its path. The manual names
// only summary.csv, so other tables are tried by their content.
func readFolder(ctx context.Context, root string, opts Options) (r *Report, path string, err error) {
	dir, err := breakdownFolder(root)
	if err != nil {
		return nil, "", err
	}
	opts.Name = ""
	for _, candidate := range tables(dir) {
		if r != nil && (stem(path) == "summary" || stem(path) == stem(candidate)) {
			continue
		}
		next, err := readBreakdown(ctx, candidate, opts)
		switch {
		case errors.Is(err, ErrFormat) && stem(candidate) != "summary":
		case err != nil:
			return nil, "", err
		case r != nil:
			return nil, "", diag.Errorf(perfwarp.Place{File: root}, "this folder holds several breakdowns, such as %s and %s; name the files", path, candidate)
		default:
			r, path = next, candidate
		}
	}
	if r == nil {
		return nil, "", diag.At(perfwarp.Place{File: root}, diag.Formatf("this folder holds no host-device breakdown, such as reports/snprof/summary.csv, and no PyTorch trace; name the folder of one run"))
	}
	return r, path, nil
}

// breakdownFolder returns the snprof folder under root, or else root.
func breakdownFolder(root string) (string, error) {
	if dir := cmp.Or(descend(root, "reports", "snprof"), descend(root, "snprof")); dir != "" {
		return dir, nil
	}
	entries, err := os.ReadDir(root)
	if err != nil {
		return "", input.PathError(root, err)
	}
	var runs []string
	for _, e := range entries {
		if dir := descend(filepath.Join(root, e.Name()), "reports", "snprof"); dir != "" {
			runs = append(runs, dir)
		}
	}
	if len(runs) > 1 {
		return "", diag.Errorf(perfwarp.Place{File: root}, "this folder holds several runs, such as %s and %s; name each", runs[0], runs[1])
	}
	return append(runs, root)[0], nil
}

// descend follows names from dir in any letter case, or returns "".
func descend(dir string, names ...string) string {
	for _, name := range names {
		entries, _ := os.ReadDir(dir) // A path that is not a folder has no entries.
		i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), name) })
		if i < 0 {
			return ""
		}
		dir = filepath.Join(dir, entries[i].Name())
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return ""
	}
	return dir
}

// tables returns the regular files in dir that may hold a table, summary.* first.
func tables(dir string) []string {
	var summaries, others []string
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		suffix := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
		info, err := os.Stat(path)
		switch {
		case err != nil || !info.Mode().IsRegular() || !slices.Contains([]string{".csv", ".tsv", ".json"}, suffix):
		case stem(path) == "summary":
			summaries = append(summaries, path)
		default:
			others = append(others, path)
		}
	}
	return append(summaries, others...)
}

// stem returns a file's name in lower case, without its suffixes.
func stem(path string) string {
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".gz")
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// readNear reads the first table with the given stem in dirs, if there is one,
// and adds its warnings to r.
func readNear[Row any](ctx context.Context, r *Report, dirs []string, name string,
	read func(context.Context, io.Reader, Options) ([]Row, []Warning, error), opts Options,
) ([]Row, error) {
	var paths []string
	for _, dir := range dirs {
		paths = append(paths, tables(dir)...)
	}
	i := slices.IndexFunc(paths, func(path string) bool { return stem(path) == name })
	if i < 0 {
		return nil, nil
	}
	f, err := input.Open(paths[i])
	if err != nil {
		return nil, err
	}
	defer f.Close()
	opts.Name = paths[i]
	rows, warnings, err := read(ctx, f, opts)
	if errors.Is(err, ErrFormat) { // The breakdown is useful without this table.
		r.Warnings = append(r.Warnings, Warning{Message: "skipped " + err.Error(), Count: 1})
		return nil, nil
	}
	r.Warnings = append(r.Warnings, warnings...)
	return rows, err
}
