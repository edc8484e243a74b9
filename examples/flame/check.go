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

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/query/load"
)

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

// checkOutputs refuses before a run what would be refused after it.
func (j *job) checkOutputs() error {
	check := j.env.CheckOutput
	return cmp.Or(check(j.Recording, load.Perf), check(j.HTML, load.Page), check(j.SVG, load.SVG),
		check(j.Pprof, load.Pprof), check(j.Folded, load.Folded), check(j.ThreadsCSV, load.Threads))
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
