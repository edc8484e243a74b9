package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/report"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
	"github.com/perfwarp/perfwarp/query/load"
)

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

// readCeilings takes the chosen machine of a file, or the numbers themselves.
func (j *job) readCeilings(ctx context.Context) (*roofline.Machine, error) {
	if _, err := os.Stat(j.Ceilings); err != nil && strings.Contains(j.Ceilings, "=") {
		machine, err := roofline.ParseMachine(j.Ceilings)
		if err != nil {
			return nil, cli.Usagef("--ceilings: %v", err)
		}
		return &machine, nil
	}
	file, err := roofline.ReadCARMFile(ctx, j.Ceilings, roofline.ReadOptions{KeepPartial: j.KeepPartial, Limits: j.Limits()})
	if err != nil {
		return nil, err
	}
	cli.Warn(j.env, file.Warnings)
	machine, err := file.Machine(j.CeilingsRow)
	if err != nil {
		return nil, fmt.Errorf("%w; pass --ceilings-row N", err)
	}
	return &machine, nil
}
