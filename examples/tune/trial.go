package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/tune"
)

// A trial says how to run the command and what to measure.
type trial struct {
	Timeout time.Duration      `arg:"--timeout" placeholder:"TIME" help:"stop a run after this long, such as 90s, and count it as failed"`
	Match   *regexp.Regexp     `arg:"--match" placeholder:"REGEXP" help:"take the objective from the group of the last match in the command's output"`
	Profile string             `arg:"--profile" placeholder:"FILE" help:"take the objective from the profile that the command writes here"`
	Metric  string             `arg:"--metric" help:"metric or metadata key of that profile"`
	Select  calltree.Selection `arg:"--select" placeholder:"EXPR" help:"regions of that profile to count; all if not given"`
	Command []string           `arg:"positional,required" help:"the command, after --, with {NAME} where a parameter's value goes"`
}

func (t *trial) check(space tune.Space) error {
	switch {
	case t.Match != nil && t.Profile != "":
		return cli.Usagef("give one of --match and --profile")
	case t.Match != nil && t.Match.NumSubexp() != 1:
		return cli.Usagef(`--match needs one group around the number, as in 'seconds (\S+)'`)
	case (t.Profile == "") != (t.Metric == ""):
		return cli.Usagef("--profile and --metric go together")
	}
	for _, p := range space {
		if slot := "{" + p.Name() + "}"; !strings.Contains(strings.Join(t.Command, " "), slot) {
			return cli.Usagef("the command has no %s, so that parameter would change nothing", slot)
		}
	}
	return nil
}

func fill(text string, setting tune.Setting) string {
	var pairs []string
	for name, value := range setting {
		pairs = append(pairs, "{"+name+"}", value)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// run runs the command once. A failure of the command is a result like any
// other; an error ends the search.
func (t *trial) run(ctx context.Context, setting tune.Setting) (tune.Run, error) {
	objective, err := t.measure(ctx, setting)
	if ctx.Err() != nil {
		return tune.Run{}, ctx.Err()
	}
	if _, unstarted := errors.AsType[startError](err); unstarted && fill(t.Command[0], setting) == t.Command[0] {
		return tune.Run{}, err // no setting would start it
	}
	if err == nil && (math.IsNaN(objective) || math.IsInf(objective, 0)) {
		err = fmt.Errorf("the objective is %v", objective)
	}
	if err != nil {
		return tune.Run{Setting: setting, Failure: err.Error()}, nil
	}
	return tune.Run{Setting: setting, Objective: objective}, nil
}

type startError struct{ error }

func (t *trial) measure(ctx context.Context, setting tune.Setting) (float64, error) {
	profile := fill(t.Profile, setting)
	old, _ := os.Stat(profile)
	start := time.Now()
	stdout, err := t.execute(ctx, setting)
	switch {
	case err != nil:
		return 0, err
	case t.Match != nil:
		matches := t.Match.FindAllSubmatch(stdout, -1)
		if matches == nil {
			return 0, errors.New("the output has nothing that --match matches")
		}
		return strconv.ParseFloat(string(matches[len(matches)-1][1]), 64)
	case profile != "":
		if now, err := os.Stat(profile); err == nil && old != nil && now.ModTime().Equal(old.ModTime()) {
			return 0, fmt.Errorf("the command did not write %s", profile)
		}
		p, err := load.ReadFile(ctx, profile, load.Options{})
		if err != nil {
			return 0, err
		}
		runs, err := tune.FromProfiles(nil, []*calltree.Profile{p}, query.Query{Metric: t.Metric, Select: t.Select})
		if err == nil && runs[0].Failed() {
			err = errors.New(runs[0].Failure)
		}
		return runs[0].Objective, err
	}
	return time.Since(start).Seconds(), nil
}

// execute returns the end of the command's output.
func (t *trial) execute(ctx context.Context, setting tune.Setting) ([]byte, error) {
	if t.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.Timeout)
		defer cancel()
	}
	args := make([]string, len(t.Command))
	for i, arg := range t.Command {
		args[i] = fill(arg, setting)
	}
	var stdout, stderr tail
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// An interrupt lets mpirun or srun stop their ranks; the kill follows.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 5*time.Second
	if err := cmd.Start(); err != nil {
		return nil, startError{err}
	}
	err := cmd.Wait()
	if ctx.Err() != nil {
		return nil, fmt.Errorf("stopped after %v", t.Timeout)
	}
	if said := bytes.TrimSpace(stderr); err != nil && len(said) > 0 {
		return nil, fmt.Errorf("%w: %.200s", err, said[bytes.LastIndexByte(said, '\n')+1:])
	}
	return stdout, err
}

// A tail keeps at least the last 8 MiB written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keep = 8 << 20
	if *t = append(*t, p...); len(*t) > 2*keep {
		*t = append((*t)[:0], (*t)[len(*t)-keep:]...)
	}
	return len(p), nil
}
