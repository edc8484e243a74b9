package tune

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
)

// A Command is a program to tune, and how to measure a run of it. The objective
// is its wall time in seconds, unless Match or Profile gives another.
type Command struct {
	// Args are the program and its arguments, with {NAME} where the value of a
	// parameter goes. No shell is involved.
	Args []string
	// Timeout, if positive, stops a run and counts it as failed.
	Timeout time.Duration
	// Match takes the objective from its first group, in the last match in the
	// program's standard output.
	Match *regexp.Regexp
	// Profile is a file that the program writes, with {NAME} as in Args. Load
	// reads it, and the objective is its answer to Query.
	Profile string
	Load    query.Loader
	Query   query.Query
}

func (c Command) check() error {
	switch {
	case len(c.Args) == 0:
		return errors.New("the command is empty")
	case c.Match != nil && c.Match.NumSubexp() == 0:
		return fmt.Errorf("the pattern %q needs a group around the number", c.Match)
	case c.Profile != "" && c.Load == nil:
		return errors.New("the command has a Profile but no Load")
	}
	return nil
}

func fill(text string, setting Setting) string {
	var pairs []string
	for name, value := range setting {
		pairs = append(pairs, "{"+name+"}", value)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Run runs the command once. A failure of the command is a result like any
// other; an error ends the search, as when the query has a misspelt name.
func (c Command) Run(ctx context.Context, setting Setting) (Run, error) {
	if err := c.check(); err != nil {
		return Run{}, err
	}
	run := Run{Setting: setting}
	objective, err := c.measure(ctx, &run)
	if ctx.Err() != nil {
		return Run{}, ctx.Err()
	}
	if _, unstarted := errors.AsType[startError](err); unstarted && fill(c.Args[0], setting) == c.Args[0] {
		return Run{}, err // no setting would start it
	}
	if errors.Is(err, calltree.ErrMisspelt) {
		return Run{}, err
	}
	if err == nil && (math.IsNaN(objective) || math.IsInf(objective, 0)) {
		err = fmt.Errorf("the objective is %v", objective)
	}
	if err != nil {
		run.Failure = err.Error()
	}
	run.Objective = objective
	return run, nil
}

// A startError means that the program did not even start.
type startError struct{ error }

// measure returns the objective of a run, and gives the run its warnings.
func (c Command) measure(ctx context.Context, run *Run) (float64, error) {
	profile := fill(c.Profile, run.Setting)
	old, _ := os.Stat(profile)
	start := time.Now()
	stdout, err := c.execute(ctx, run.Setting)
	switch {
	case err != nil:
		return 0, err
	case c.Match != nil:
		matches := c.Match.FindAllSubmatch(stdout, -1)
		if matches == nil {
			return 0, fmt.Errorf("nothing in the output matches %#q", c.Match)
		}
		return strconv.ParseFloat(string(matches[len(matches)-1][1]), 64)
	case profile != "":
		if now, err := os.Stat(profile); err == nil && old != nil && now.ModTime().Equal(old.ModTime()) {
			return 0, fmt.Errorf("the command did not write %s", profile)
		}
		p, err := c.Load(ctx, profile, nil)
		if err != nil {
			return 0, err
		}
		unmatched, err := checkNames(c.Query, p)
		run.Warnings = slices.Concat(p.Warnings, unmatched)
		if err != nil {
			return 0, err
		}
		outcome := measured(p, c.Query)
		if outcome.Failure != "" {
			return 0, errors.New(outcome.Failure)
		}
		return outcome.Objective, nil
	}
	return time.Since(start).Seconds(), nil
}

// execute returns the end of the command's output.
func (c Command) execute(ctx context.Context, setting Setting) ([]byte, error) {
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		args[i] = fill(arg, setting)
	}
	var stdout, stderr tail
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = 5 * time.Second
	kill := isolate(cmd)
	if err := cmd.Start(); err != nil {
		return nil, startError{err}
	}
	err := cmd.Wait()
	if ctx.Err() != nil {
		kill() // What went on running would slow the runs that follow.
		return nil, fmt.Errorf("stopped after %v", c.Timeout)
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
	*t = append(*t, p...)
	if len(*t) > 2*keep {
		*t = append((*t)[:0], (*t)[len(*t)-keep:]...)
	}
	return len(p), nil
}
