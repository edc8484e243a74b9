package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
)

// ErrNoCounter means that this machine cannot count an event.
var ErrNoCounter = errors.New("this machine cannot count")

// count has perf count events over a short run of perf itself, and returns its
// report, of lines "COUNT;UNIT;EVENT;...".
func count(ctx context.Context, program string, events ...string) (string, error) {
	args := []string{"stat", "--field-separator=;"}
	for _, e := range events {
		args = append(args, "--event="+e)
	}
	cmd := exec.CommandContext(ctx, program, append(args, "--", program, "--version")...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

var (
	unsupported = regexp.MustCompile(`(?m)^<not supported>;[^;]*;([^;]*)`)
	// precision matches the modifiers that only sampling accepts.
	precision = regexp.MustCompile(`([:/][ukh]*)[pP]+([ukh]*(,|}|$))`)
)

// checkedProgram returns the path of perf, after checking that this machine can count the events.
// Given an event that it cannot count, perf record may silently sample the clock instead. perf
// reports all other mistakes by itself.
func (o Options) checkedProgram(ctx context.Context) (string, error) {
	program, err := o.program()
	if err != nil || len(o.Events) == 0 {
		return program, cmp.Or(err, ctx.Err())
	}
	report, _ := count(ctx, program, precision.ReplaceAllString(strings.Join(o.Events, ","), "${1}u$2"))
	if match := unsupported.FindStringSubmatch(report); match != nil {
		return "", fmt.Errorf("%w the event %s; perf list shows those that it can", ErrNoCounter, match[1])
	}
	return program, ctx.Err()
}

// FirstCountable returns the first set of events that the processor can count all
// at once. If it had to count them in turns, their totals would be too low. In a set
// with pinned events, which end in ":D", the others may take turns. The error is
// [ErrNoCounter] if no set will do.
func FirstCountable(ctx context.Context, sets [][]string, opts Options) ([]string, error) {
	program, err := opts.program()
	if err != nil {
		return nil, err
	}
	for _, set := range sets {
		var together []string
		for _, event := range set {
			if name, pinned := strings.CutSuffix(event, ":D"); pinned {
				together = append(together, name)
			}
		}
		if together == nil {
			together = set
		}
		if report, err := count(ctx, program, set...); err != nil || unsupported.MatchString(report) {
			continue
		}
		// A group is counted together or not at all.
		if report, err := count(ctx, program, "{"+strings.Join(together, ",")+"}"); err == nil && !strings.Contains(report, "<not ") {
			return set, nil
		}
	}
	return nil, cmp.Or(ctx.Err(), ErrNoCounter)
}
