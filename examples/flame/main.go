// Flame shows where a program spends its time, on and off the CPU.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/report"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
	"github.com/perfwarp/perfwarp/query/load"
)

func main() {
	cli.DelayGC(80) // Nearly all that is read stays in use, so early collections would free little.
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

// A job holds the flags, and the selection, ceilings and base run that they name.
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
	j.view.Select, err = calltree.Parse(cmp.Or(j.Select, "all"))
	if err != nil {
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

func (j *job) readOptions(name string) perfdata.Options {
	return perfdata.Options{
		Name: name, KeepPartial: j.KeepPartial, Limits: j.Limits(), SourceLines: j.HTML != "" || j.Pprof != "",
		SymFS: j.SymFS, Kallsyms: j.Kallsyms, JITDir: j.JITDir, NoDemangle: j.NoDemangle, NoInline: j.NoInline,
	}
}

// read reads files of one kind as one run.
func (j *job) read(ctx context.Context, paths ...string) (*report.Run, error) {
	if paths[0] == "-" {
		return report.Follow(ctx, j.env.Stdin, j.liveReport(ctx), j.readOptions("standard input"))
	}
	format, err := load.Identify(ctx, paths[0])
	if err != nil {
		return nil, err
	}
	if format == load.Perf || format == load.Adaptyst || format == load.Pipe { // These have threads and times too.
		opts := j.readOptions("")
		opts.Progress = j.env.Progress("reading")
		return report.ReadFiles(ctx, paths, opts)
	}
	return report.ReadProfiles(paths, func(path string) (*calltree.Profile, error) {
		return load.ReadFile(ctx, path, load.Options{KeepPartial: j.KeepPartial, Limits: j.Limits()})
	})
}

// readCeilings returns the machine that --ceilings and --ceilings-row name.
func (j *job) readCeilings(ctx context.Context) (*roofline.Machine, error) {
	ceilings, err := roofline.LoadCeilings(ctx, j.Ceilings, roofline.ReadOptions{KeepPartial: j.KeepPartial, Limits: j.Limits()})
	if _, inFile := errors.AsType[*perfwarp.Error](err); inFile {
		return nil, err
	} else if err != nil {
		return nil, cli.Usagef("--ceilings: %v", err)
	}
	cli.Warn(j.env, ceilings.Warnings)
	machine, err := ceilings.Machine(j.CeilingsRow)
	if err != nil {
		return nil, fmt.Errorf("%w; pass --ceilings-row N", err)
	}
	return &machine, nil
}
