package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/examples/cli"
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

func (flags) CommonFlags() []string {
	return []string{"--html", "--svg", "--pprof", "--event", "--select", "--diff", "--source-dir", "--pid"}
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

func (f *flags) outputs() []string {
	return slices.DeleteFunc([]string{f.HTML, f.SVG, f.Pprof, f.Folded, f.ThreadsCSV, f.Recording}, func(s string) bool { return s == "" })
}

// check finds what is wrong with the command line, before anything is run or read.
func (f *flags) check(command []string) error {
	var outputs []string
	for _, path := range f.outputs() {
		whole, _ := filepath.Abs(path) // Without a working folder, writing will fail.
		outputs = append(outputs, whole)
	}
	slices.Sort(outputs)
	switch sources := min(len(command), 1) + min(len(f.Files), 1) + min(f.PID, 1); {
	case slices.Contains(slices.Concat(f.outputs(), f.Events, []string{f.Diff}), "--"):
		return cli.Usagef("the flag before -- lacks its value")
	case len(command) > 0 && strings.HasPrefix(command[0], "-"):
		return cli.Usagef("what follows -- is the command to record, so put %s before it", command[0])
	case f.PID < 0:
		return cli.Usagef("--pid must be positive")
	case sources == 0 && len(outputs) > 0:
		return cli.Usagef("%s is the name of an output; also name either files, a command after --, or a --pid", f.outputs()[0])
	case sources != 1:
		return cli.Usagef("name either files, a command after --, or a --pid")
	case len(f.Files) > 0 && (f.Frequency != 0 || f.Recording != "" || f.CallGraph != "" || len(f.Events) > 1):
		return cli.Usagef("--frequency, --call-graph, --recording and a second --event need a command after --, or a --pid")
	case f.Duration < 0:
		return cli.Usagef("--duration must be positive")
	case f.Duration > 0 && f.PID == 0:
		return cli.Usagef("--duration needs --pid; to stop a command early, put timeout before it")
	case f.Frequency < 0:
		return cli.Usagef("--frequency must be positive")
	case f.CeilingsRow != 0 && f.Ceilings == "":
		return cli.Usagef("--ceilings-row needs --ceilings")
	case f.Ordered && f.SVG == "" && f.Folded == "":
		return cli.Usagef("--ordered needs --svg or --folded")
	case f.Ordered && f.Diff != "":
		return cli.Usagef("--ordered and --diff do not go together")
	case len(f.Files) > 1 && slices.Contains(f.Files, "-"):
		return cli.Usagef("standard input must be the only input")
	case len(slices.Compact(outputs)) < len(outputs):
		return cli.Usagef("two outputs have the same name")
	}
	if _, err := os.Stat(f.Kallsyms); f.Kallsyms != "" && err != nil {
		return cli.Usagef("--kallsyms: there is no file %s", f.Kallsyms)
	}
	return cmp.Or(checkFolders("--source-dir", f.SourceDirs...), checkFolders("--symfs", f.SymFS), checkFolders("--jit-dir", f.JITDir))
}

func checkFolders(flag string, dirs ...string) error {
	for _, dir := range dirs {
		if info, err := os.Stat(dir); dir != "" && (err != nil || !info.IsDir()) {
			return cli.Usagef("%s: %s is not a folder", flag, dir)
		}
	}
	return nil
}

// outputFlagIn returns an argument of a command that may have been meant for flame, or "".
func outputFlagIn(command []string) string {
	for _, arg := range command {
		flag, _, _ := strings.Cut(arg, "=")
		if slices.Contains([]string{"--html", "--svg", "--pprof", "--folded", "--threads-csv", "--recording"}, flag) {
			return flag
		}
	}
	return ""
}

// advise adds the likely remedy to an error from reading the files.
func (f *flags) advise(err error) error {
	bad, ok := errors.AsType[*perfwarp.Error](err)
	if !ok || !errors.Is(err, perfwarp.ErrFormat) && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	_, notProgram := exec.LookPath(bad.File)
	switch info, missing := os.Stat(bad.File); {
	case bad.File == f.Files[0] && notProgram == nil && (missing != nil || info.Size() > 0):
		return fmt.Errorf("%w; to record a command, put -- before it", err)
	case missing != nil:
	case info.IsDir():
		return fmt.Errorf("%w; name the files in it", err)
	case bad.File != f.Files[0]:
		return fmt.Errorf("%w; the files of one run must be of one kind", err)
	}
	return err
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
