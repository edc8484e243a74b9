// Flame shows where a program spends its time, on and off the CPU.
package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/perfdata/report"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
	"github.com/perfwarp/perfwarp/query/load"
)

type flags struct {
	Files []string `arg:"positional" placeholder:"FILE" help:"perf recordings (- is standard input), Adaptyst folders, or profiles of any format"`

	HTML       string `arg:"--html" placeholder:"FILE" help:"write the report here; with no output named, to flame.html"`
	SVG        string `arg:"--svg" placeholder:"FILE" help:"write a flame graph"`
	Pprof      string `arg:"--pprof" placeholder:"FILE" help:"write a profile for go tool pprof"`
	Folded     string `arg:"--folded" placeholder:"FILE" help:"write folded stacks, each led by its thread's name"`
	ThreadsCSV string `arg:"--threads-csv" placeholder:"FILE" help:"write each thread's time on the CPU, blocked and preempted"`

	Events  []string `arg:"--event,separate" placeholder:"NAME" help:"the event as recorded, a metric, or wall, on_cpu, blocked or preempted; to record several, repeat it, and the first is shown"`
	Select  string   `arg:"--select" placeholder:"EXPR" help:"keep only these frames, such as 'subtree(name ~ \"solve\")'"`
	Diff    string   `arg:"--diff" placeholder:"BASE" help:"compare with this file: colours in the report and the SVG, differences in --folded and --pprof"`
	Ordered bool     `arg:"--ordered" help:"keep the stacks of a recording in time order, in --svg and --folded"`

	SymFS       string   `arg:"--symfs" placeholder:"DIR" help:"look for the recorded binaries in this folder, by their paths or their names"`
	Kallsyms    string   `arg:"--kallsyms" placeholder:"FILE" help:"a copy of /proc/kallsyms from the recording's boot"`
	JITDir      string   `arg:"--jit-dir" placeholder:"DIR" help:"the folder of the files perf-PID.map and jit-PID.dump"`
	NoDemangle  bool     `arg:"--no-demangle" help:"keep C++, Rust and Fortran names as the linker has them"`
	NoInline    bool     `arg:"--no-inline" help:"give inlined calls no frames of their own"`
	SourceDirs  []string `arg:"--source-dir,separate" placeholder:"DIR" help:"put the sampled functions into the report, from the source in this folder; may be repeated"`
	Ceilings    string   `arg:"--ceilings" placeholder:"CSV" help:"the roofline's ceilings: the CARM Tool's file, or GB/s and Gflop/s as L1=288,DRAM=12,FP=24; a command is recorded with the counters for it"`
	CeilingsRow int      `arg:"--ceilings-row" placeholder:"N" help:"the row of that file that fits the run, from 1; needed if it has several"`
	cli.Reading

	PID       int           `arg:"--pid" placeholder:"PID" help:"record this running process, until it ends or you press Ctrl-C"`
	Duration  time.Duration `arg:"--duration" placeholder:"TIME" help:"with --pid, stop after this time, such as 30s"`
	Frequency int           `arg:"--frequency" placeholder:"HZ" help:"the samples to record in a second [default: 999, or less on over 16 CPUs]"`
	CallGraph string        `arg:"--call-graph" placeholder:"HOW" help:"how to record stacks: dwarf, dwarf,BYTES for deep ones, or fp for frame pointers and less overhead [default: dwarf]"`
	Recording string        `arg:"--recording" placeholder:"FILE" help:"keep the recording in this file, and its binaries in ~/.debug"`
}

func (flags) Description() string {
	return "Shows where a program spends its time, on and off the CPU, from recordings of Linux perf or by running it under perf."
}

func (flags) Epilogue() string {
	return `Naming an output writes only that one, and - is standard output.

Examples:
  flame perf.data                       write flame.html
  flame -- ./solver --steps 100         record a command, refreshing flame.html as it runs
  flame -- mpirun -n 4 ./solver         record the ranks on this node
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
	if flag := outputFlagIn(command); flag != "" && len(f.outputs()) == 0 {
		env.Notef("%s follows --, so it goes to the command; flame's own flags go before --", flag)
	}
	if cmp.Or(f.HTML, f.SVG, f.Pprof, f.Folded, f.ThreadsCSV) == "" {
		f.HTML = "flame.html"
	}
	env.Protect(f.Kallsyms, f.Ceilings)
	for _, file := range append([]string{f.Diff}, f.Files...) {
		env.Protect(load.Parts(ctx, file)...)
	}

	j := &job{flags: f, env: env}
	if err := j.prepare(ctx, f.title(command)); err != nil {
		return err
	}
	if len(f.Files) == 0 {
		return j.record(ctx, command)
	}
	r, err := j.read(ctx, f.Files...)
	if err != nil {
		return f.advise(err)
	}
	return j.write(ctx, r)
}

// title names a run without its folders and arguments, which may be private.
func (f *flags) title(command []string) string {
	switch {
	case len(command) > 0:
		return filepath.Base(command[0])
	case f.PID != 0:
		return fmt.Sprint("process ", f.PID)
	}
	names := make([]string, len(f.Files))
	for i, file := range f.Files {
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
	sources sync.Map // the files whose text is in the report
}

// protectSource keeps the report as private as a file whose text it holds. A live report
// names that file each time that it is written.
func (j *job) protectSource(path string) {
	if _, known := j.sources.LoadOrStore(path, true); !known {
		j.env.Protect(path)
	}
}

func (j *job) prepare(ctx context.Context, title string) (err error) {
	j.view = report.Options{Title: title, Event: cmp.Or(j.Events...), Ordered: j.Ordered, SourceDirs: j.SourceDirs, OnSource: j.protectSource}
	if j.view.Select, err = calltree.Parse(cmp.Or(j.Select, "all")); err != nil {
		return cli.Usagef("--select: %v", err)
	}
	if j.Ceilings != "" {
		if j.machine, err = j.readCeilings(ctx); err != nil {
			return err
		}
	}
	if j.Diff != "" {
		j.view.Base, err = j.read(ctx, j.Diff)
	}
	return err
}
