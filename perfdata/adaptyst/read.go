package adaptyst

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
)

// A Result is the content of a result folder. It is plain data.
type Result struct {
	// Recording has the threads and the warnings. Its metadata has the keys "host", "label",
	// "date" and "exit_code", as far as the folder gives them.
	Recording *perfdata.Recording
	// Machines are the ceilings in roofline.csv, the newest last.
	Machines []roofline.Machine
	// Regions are the runs of the program's named code regions.
	Regions []Region
	// Sources holds the text of the archived source files, by their recorded
	// paths. See [Options].SourceLines.
	Sources map[string]string
}

// A Region is one run of a named part of the program.
type Region struct {
	Name       string
	Thread     *perfdata.Thread
	Begin, End uint64 // nanoseconds from the start of the run
}

const folderKind input.Kind = "an Adaptyst result folder"

// ReadFile is [Read] for the folder at path.
func ReadFile(ctx context.Context, path string, opts Options) (*Result, error) {
	opts.Name = cmp.Or(opts.Name, path)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, input.PathError(opts.Name, err)
	case !info.IsDir():
		return nil, diag.At(perfwarp.Place{File: opts.Name}, diag.Formatf("this is a file, not %s", folderKind))
	}
	return Read(ctx, os.DirFS(path), opts)
}

// Read reads the folder of one run, which holds "system", or the "linuxperf"
// folder of one of its nodes.
func Read(ctx context.Context, fsys fs.FS, opts Options) (*Result, error) {
	opts.Limits = opts.Limits.OrDefault()
	root := &folder{fsys: fsys, path: ".", name: cmp.Or(opts.Name, "."), limits: opts.Limits}
	if err := root.list(); err != nil {
		return nil, err
	}
	r := &reader{
		ctx: ctx, opts: opts, stacks: newStackTable(opts.Limits), sourceBytes: opts.Limits.DocumentBytes,
		Result: Result{Recording: &perfdata.Recording{
			Metadata: map[string]string{},
			Events:   []perfdata.Event{{Name: clockEvent, Unit: "ns", Clock: true}},
			OffCPU:   true, BlockedOnly: true,
		}},
	}
	if err := r.readRoot(root); err != nil {
		return nil, err
	}
	if err := r.checkRegion(); err != nil {
		return nil, diag.At(perfwarp.Place{File: root.name}, err)
	}
	r.Recording.Warnings = r.warnings.List()
	return &r.Result, nil
}

// A reader is the state of one call of [Read].
type reader struct {
	Result
	ctx         context.Context
	opts        Options
	warnings    diag.Warnings
	stacks      *stackTable
	modules     int
	sourceBytes int64 // what may still be unpacked
}

// unlessCut returns err, or makes it a warning if the caller accepts a partial result.
func (r *reader) unlessCut(err error) error {
	if e, ok := errors.AsType[*perfwarp.Error](err); ok && r.opts.KeepPartial && errors.Is(err, perfwarp.ErrTruncated) {
		r.warnings.Addf(e.Place, "%v, so the result is partial", e.Err)
		return nil
	}
	return err
}

func (r *reader) readRoot(root *folder) error {
	var what string
	switch {
	case root.has("system"):
		return r.readRun(root)
	case root.has(threadsFile) || root.has(wallMetric):
		return r.readModule(root)
	case root.has("syscalls.data") || root.has("new_proc_callchains.data"):
		what = "this is AdaptivePerf's layout of 2023, which is not read; its syscalls.data is a perf recording that has the threads"
	case root.has("processed") || root.has("metadata.json") && root.has("event_dict.data"):
		what = "this is the layout of AdaptivePerf and of Adaptyst up to May 2025, which is not read; profile again with Adaptyst 2026.02a or later"
	default:
		what = fmt.Sprintf("this is not %s, which holds a folder named system%s", folderKind, hintAtRun(root))
	}
	return diag.At(perfwarp.Place{File: root.name}, diag.Formatf("%s", what))
}

// hintAtRun helps a user who named the folder of all runs.
func hintAtRun(root *folder) string {
	subs, _ := root.folders() // If this fails, there is just no hint.
	if i := slices.IndexFunc(subs, func(f *folder) bool { return f.has("system") }); i >= 0 {
		return fmt.Sprintf(", as %q does", subs[i].name)
	}
	return ""
}

// eachFolder calls f for the folders in parent.
func (r *reader) eachFolder(parent *folder, f func(*folder) error) error {
	subs, err := parent.folders()
	for i := 0; i < len(subs) && err == nil; i++ {
		err = r.ctx.Err()
		if err == nil {
			err = f(subs[i])
		}
	}
	return err
}

func (r *reader) readRun(root *folder) error {
	var meta struct {
		Year, Month, Day, Hour, Minute, Second int
		Executor, Label                        string
	}
	if err := r.unlessCut(root.readJSON(metaFile, &meta)); err != nil {
		return err
	}
	r.note("host", meta.Executor)
	r.note("label", meta.Label)
	if meta.Year != 0 {
		r.note("date", fmt.Sprintf("%d-%02d-%02d %02d:%02d:%02d", meta.Year, meta.Month, meta.Day, meta.Hour, meta.Minute, meta.Second))
	}
	err := r.eachFolder(root, func(system *folder) error {
		if system.base() != root.find("system") {
			return nil
		}
		return r.eachFolder(system, r.readEntity)
	})
	if err == nil && r.modules == 0 {
		return diag.At(root.place("system"), diag.Formatf("no node has results of the linuxperf module"))
	}
	return err
}

// note sets metadata, unless the value is empty or the key has one.
func (r *reader) note(key, value string) {
	if value != "" && r.Recording.Metadata[key] == "" {
		r.Recording.Metadata[key] = value
	}
}

func (r *reader) readEntity(entity *folder) error {
	var meta struct {
		ExitCode *int `json:"exit_code"`
	}
	if entity.has(metaFile) {
		if err := r.unlessCut(entity.readJSON(metaFile, &meta)); err != nil {
			return err
		}
	}
	if meta.ExitCode != nil {
		r.note("exit_code", strconv.Itoa(*meta.ExitCode))
	}
	if r.opts.SourceLines && entity.has(archiveFile) {
		if err := r.unlessCut(r.readSources(entity)); err != nil {
			return err
		}
	}
	return r.eachFolder(entity, func(node *folder) error {
		return r.eachFolder(node, func(module *folder) error {
			if strings.EqualFold(module.base(), "linuxperf") {
				return r.readModule(module)
			}
			r.warnings.Addf(perfwarp.Place{File: module.name}, "skipped the results of the module %q", module.base())
			return nil
		})
	})
}

func (r *reader) checkRegion() error {
	var names []string
	for _, region := range r.Regions {
		names = append(names, region.Name)
	}
	if r.opts.Region == "" || slices.Contains(names, r.opts.Region) {
		return nil
	}
	slices.Sort(names)
	return fmt.Errorf("the run has no code region %q; it has %q", r.opts.Region, slices.Compact(names))
}
