package chrome

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// A Trace is one file, or a folder with a file for each rank. It holds nothing open.
type Trace struct {
	path   string
	stream io.Reader // If it is set, it stands for the path.
	opts   Options
}

// FileSource returns the trace at a path, which is a file or a folder. Of a folder it
// takes the files named *.json or *.json.gz, and none from the folders within.
func FileSource(path string, opts Options) *Trace {
	opts.Name = cmp.Or(opts.Name, path)
	return &Trace{path: path, opts: opts}
}

// StreamSource returns the trace in r, which can be read once.
func StreamSource(r io.Reader, opts Options) *Trace { return &Trace{stream: r, opts: opts} }

// Name returns the name of the trace in messages.
func (t *Trace) Name() string { return t.opts.Name }

// A File is one file of a trace.
type File struct {
	Name string
	Once bool // It comes through a pipe, so it can be opened only once.

	trace *Trace
	path  string
}

// Open returns a reader of the file's spans that have one of some classes. The caller closes it.
func (f File) Open(ctx context.Context, classes Class) (*Reader, error) {
	opts := f.trace.opts
	opts.Name, opts.Classes = f.Name, classes
	if f.trace.stream != nil {
		return NewReader(ctx, f.trace.stream, opts)
	}
	return Open(ctx, f.path, opts)
}

// Files returns the files of the trace by name, and warnings about those that it leaves out.
func (t *Trace) Files() ([]File, []perfwarp.Warning, error) {
	if t.stream != nil {
		return []File{{Name: t.opts.Name, Once: true, trace: t}}, nil, nil
	}
	info, err := os.Stat(t.path)
	if err != nil {
		return nil, nil, input.PathError(t.path, err)
	}
	if !info.IsDir() {
		return []File{{Name: t.opts.Name, Once: !info.Mode().IsRegular(), trace: t, path: t.path}}, nil, nil
	}
	entries, err := os.ReadDir(t.path)
	if err != nil {
		return nil, nil, input.PathError(t.path, err)
	}
	var files []File
	var warnings diag.Warnings
	seen := map[string]bool{}
	for _, e := range entries {
		path, unpacked := filepath.Join(t.path, e.Name()), strings.TrimSuffix(e.Name(), ".gz")
		if e.IsDir() || e.Name()[0] == '.' || !strings.HasSuffix(strings.TrimSuffix(strings.ToLower(unpacked), ".gz"), ".json") {
			continue
		}
		switch {
		case seen[unpacked]:
			warnings.Addf(perfwarp.Place{File: path}, "skipped this file, since its unpacked form lies beside it")
		case isOtherFile(path, t.opts.Limits):
			warnings.Addf(perfwarp.Place{File: path}, "skipped this file, which is no recorded trace")
		default:
			files, seen[unpacked] = append(files, File{Name: path, trace: t, path: path}), true
		}
	}
	if len(files) == 0 {
		return nil, nil, diag.At(perfwarp.Place{File: t.path}, diag.Formatf("no *.json or *.json.gz file in this folder is a trace"))
	}
	return files, warnings.List(), nil
}

// isOtherFile reports whether a file is something other than a trace. A damaged file counts as a trace, as it may be a rank's.
func isOtherFile(path string, limits perfwarp.Limits) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return err == nil
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	text, err := input.Text(f, limits)
	if err != nil {
		return false
	}
	const inView = 1 << 20
	start, err := io.ReadAll(io.LimitReader(text, inView))
	isJSON := input.Detect(start) == input.JSON || startsWithValues(start) || json.Valid(start)
	return err == nil && isJSON && (!Recognize(start) || isOurTimeline(start))
}

// startsWithValues recognises an array of anything but objects, such as the losses of a training run.
var startsWithValues = regexp.MustCompile(`^\s*\[\s*[^\s{]`).Match

// isOurTimeline recognises what package perfetto writes, which may have been made from the files beside it.
var isOurTimeline = regexp.MustCompile(`^\{"displayTimeUnit":"ns","otherData":\{[^\n]*"perfwarp\.`).Match

var startsWithEvent = regexp.MustCompile(`^\s*\[\s*\{[^\]]*"ph"\s*:`)

// Recognize reports whether the start of a JSON document is that of a trace. A megabyte is enough.
func Recognize(start []byte) bool {
	has := func(key string) bool { return bytes.Contains(start, []byte(`"`+key+`"`)) }
	return has(eventsKey) || has("schemaVersion") && (has("deviceProperties") || has("distributedInfo")) ||
		startsWithEvent.Match(start[:min(len(start), input.HeadBytes)])
}

var rankInName = regexp.MustCompile(`(?i)rank[-_]?(\d{1,6})(?:\D|$)`)

// workerInName matches the names that tensorboard_trace_handler gives, which are a process's and a time.
var workerInName = regexp.MustCompile(`^(.+)\.\d{10,}\.pt\.trace\.json`)

// Ranks returns the rank of each of a trace's files, given what they say of themselves. A file that
// states none has that in its name, as in rank3.json, or else the lowest that is free.
func Ranks(files []File, infos []Info) ([]int, []perfwarp.Warning, error) {
	var warnings diag.Warnings
	ranks, owners := make([]int, len(files)), map[int]string{}
	for i, f := range files {
		ranks[i] = infos[i].Rank
		if m := rankInName.FindStringSubmatch(filepath.Base(f.Name)); ranks[i] < 0 && m != nil {
			ranks[i], _ = strconv.Atoi(m[1]) // It is a few digits.
		}
		if owner, taken := owners[ranks[i]]; taken && ranks[i] >= 0 {
			return nil, nil, diag.Errorf(perfwarp.Place{File: f.Name},
				"this is rank %d, and so is %s; give each recording a folder of its own, or name one file", ranks[i], owner)
		}
		owners[ranks[i]] = f.Name
	}
	free, workers := 0, map[string]string{}
	for i, f := range files {
		if ranks[i] >= 0 {
			continue
		}
		if m := workerInName.FindStringSubmatch(filepath.Base(f.Name)); m != nil {
			if other, again := workers[m[1]]; again {
				return nil, nil, diag.Errorf(perfwarp.Place{File: f.Name},
					"this is a recording of the same process as %s; give each recording a folder of its own, or name one file", other)
			}
			workers[m[1]] = f.Name
		}
		for owners[free] != "" {
			free++
		}
		ranks[i], owners[free] = free, f.Name
		if len(files) > 1 {
			warnings.Addf(perfwarp.Place{File: f.Name}, "this file names no rank, so it counts as rank %d of one run", free)
		}
	}
	size := slices.MaxFunc(infos, func(a, b Info) int { return cmp.Compare(a.Ranks, b.Ranks) }).Ranks
	if 1 < len(files) && len(files) < size {
		warnings.Addf(perfwarp.Place{File: files[0].trace.opts.Name}, "the folder has %d of the run's %d ranks", len(files), size)
	}
	return ranks, warnings.List(), nil
}
