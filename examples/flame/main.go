// Flame shows where a program spends its time, on and off the CPU.
package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/perfdata/report"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
)

type flags struct {
	Files []string `arg:"positional" placeholder:"FILE" help:"perf recordings (- is standard input), Adaptyst folders, or Caliper, pprof or folded profiles"`

	HTML       string `arg:"--html" placeholder:"FILE" help:"write the report here; with no output named, to flame.html"`
	SVG        string `arg:"--svg" placeholder:"FILE" help:"write a flame graph"`
	Pprof      string `arg:"--pprof" placeholder:"FILE" help:"write a profile for go tool pprof"`
	Folded     string `arg:"--folded" placeholder:"FILE" help:"write folded stacks, each led by its thread's name"`
	ThreadsCSV string `arg:"--threads-csv" placeholder:"FILE" help:"write each thread's time on the CPU, blocked and preempted"`

	Event   string `arg:"--event" placeholder:"NAME" help:"the event as recorded, a metric, or wall, on_cpu, blocked or preempted"`
	Select  string `arg:"--select" placeholder:"EXPR" help:"keep only these frames, such as 'subtree(name ~ \"solve\")'"`
	Diff    string `arg:"--diff" placeholder:"BASE" help:"compare with this file: colours in the report and the SVG, differences in --folded and --pprof"`
	Ordered bool   `arg:"--ordered" help:"keep the stacks of a recording in time order, in --svg and --folded"`

	SymFS      string   `arg:"--symfs" placeholder:"DIR" help:"look for the recorded binaries under this folder"`
	Kallsyms   string   `arg:"--kallsyms" placeholder:"FILE" help:"a copy of /proc/kallsyms from the recording's boot"`
	JITDir     string   `arg:"--jit-dir" placeholder:"DIR" help:"the folder of the perf-PID.map files"`
	NoDemangle bool     `arg:"--no-demangle" help:"keep C++ and Rust names as the linker has them"`
	SourceDirs []string `arg:"--source-dir,separate" placeholder:"DIR" help:"put the sampled functions into the report, from the source in this folder; may be repeated"`
	Ceilings   string   `arg:"--ceilings" placeholder:"CSV" help:"the roofline's ceilings: the CARM Tool's file, or GB/s and Gflop/s as L1=288,DRAM=12,FP=24"`
	cli.Reading

	Frequency int    `arg:"--frequency" placeholder:"HZ" help:"for a command, the samples in a second [default: 999]"`
	Recording string `arg:"--recording" placeholder:"FILE" help:"for a command, keep the recording in this file"`
}

func (flags) Description() string {
	return "Shows where a program spends its time, on and off the CPU, from recordings of Linux perf or by running it under perf."
}

func (flags) Epilogue() string {
	return `Naming an output writes only that one, and - is standard output.

Examples:
  flame perf.data                       write flame.html
  flame -- ./solver --steps 100         record a command, refreshing flame.html as it runs
  flame rank*.data --event wall --svg wall.svg
  flame new.data --diff old.data --select 'subtree(name ~ "solve")'`
}

func main() {
	cli.DelayGC(80) // a recording is nearly all live pointers, so early collections free little
	cli.Main(run)
}

func run(ctx context.Context, env *cli.Env, f *flags) error {
	var command []string
	if i := slices.Index(env.Args, "--"); i >= 0 {
		command = env.Args[i+1:]
		f.Files = f.Files[:max(len(f.Files)-len(command), 0)]
	}
	if err := f.check(command); err != nil {
		return err
	}
	if cmp.Or(f.HTML, f.SVG, f.Pprof, f.Folded, f.ThreadsCSV) == "" {
		f.HTML = "flame.html"
	}
	env.Protect(f.Kallsyms, f.Ceilings)
	for _, file := range append([]string{f.Diff}, f.Files...) {
		env.Protect(paraver.Files(file)...) // a trace brings its names along
	}

	j := &job{flags: f, env: env}
	if err := j.prepare(ctx, title(command, f.Files)); err != nil {
		return err
	}
	if len(command) > 0 {
		return j.record(ctx, command)
	}
	r, err := j.read(ctx, f.Files)
	if err != nil {
		return err
	}
	return j.write(ctx, r)
}

func (f *flags) check(command []string) error {
	outputs := slices.DeleteFunc([]string{f.HTML, f.SVG, f.Pprof, f.Folded, f.ThreadsCSV, f.Recording}, func(s string) bool { return s == "" })
	slices.Sort(outputs)
	switch {
	case (len(command) == 0) == (len(f.Files) == 0):
		return cli.Usagef("name either files, or a command after --")
	case len(command) == 0 && (f.Frequency != 0 || f.Recording != ""):
		return cli.Usagef("--frequency and --recording need a command after --")
	case f.Frequency < 0:
		return cli.Usagef("--frequency must be positive")
	case f.Ordered && f.SVG == "" && f.Folded == "":
		return cli.Usagef("--ordered needs --svg or --folded")
	case f.Ordered && f.Diff != "":
		return cli.Usagef("--ordered and --diff do not go together")
	case len(f.Files) > 1 && slices.Contains(f.Files, "-"):
		return cli.Usagef("standard input must be the only input")
	case len(slices.Compact(outputs)) < len(outputs):
		return cli.Usagef("two outputs have the same name")
	}
	return nil
}

// title names a run without its folders and arguments, which may be private.
func title(command, files []string) string {
	if len(command) > 0 {
		return filepath.Base(command[0])
	}
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = filepath.Base(file)
	}
	return strings.Join(names, " ")
}

// A job is the flags, with what they name read and parsed.
type job struct {
	*flags
	env     *cli.Env
	view    report.Options
	machine *roofline.Machine
}

func (j *job) prepare(ctx context.Context, title string) (err error) {
	j.view = report.Options{Title: title, Event: j.Event, Ordered: j.Ordered, SourceDirs: j.SourceDirs}
	if j.view.Select, err = calltree.Parse(cmp.Or(j.Select, "all")); err != nil {
		return cli.Usagef("--select: %v", err)
	}
	for _, dir := range j.SourceDirs {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return cli.Usagef("--source-dir: %s is not a folder", dir)
		}
	}
	if j.Ceilings != "" {
		if j.machine, err = j.readCeilings(ctx); err != nil {
			return err
		}
	}
	if j.Diff != "" {
		if j.view.Base, err = j.read(ctx, []string{j.Diff}); err == nil {
			cli.Warn(j.env, j.view.Base.Warnings())
		}
	}
	return err
}
