// Package clitest runs an example program inside its test.
package clitest

import (
	"context"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/examples/cli"
)

// A Result is what a run printed, and its exit status.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Run runs a program, named "example", with the given arguments.
func Run[Flags any](tb testing.TB, run func(context.Context, *cli.Env, *Flags) error, args ...string) Result {
	var stdout, stderr strings.Builder
	env := &cli.Env{Name: "example", Args: args, Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr}
	status := cli.Run(tb.Context(), env, run)
	return Result{stdout.String(), stderr.String(), status}
}

// OK is [Run] for a run that must succeed.
func OK[Flags any](tb testing.TB, run func(context.Context, *cli.Env, *Flags) error, args ...string) Result {
	tb.Helper()
	r := Run(tb, run, args...)
	if r.Status != 0 {
		tb.Fatalf("%q: exit status %d\n%s", args, r.Status, r.Stderr)
	}
	return r
}
