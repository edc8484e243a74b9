// Package cli is what the example programs share: flags, Ctrl-C, notes, a
// progress bar, and outputs that appear whole or not at all.
//
// An example is a struct of flags, tagged for [arg], and one function:
//
//	func main() { cli.Main(run) }
//
//	func run(ctx context.Context, env *cli.Env, f *flags) error
//
// If the struct is a [Primer], --help lists its common flags first.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alexflint/go-arg"
)

// The exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitPartial     = 3
	exitInterrupted = 130
)

// An Env is the surroundings of one run of a program.
type Env struct {
	Name   string   // of the program
	Args   []string // as typed, without the name
	Stdin  io.Reader
	Stdout io.Writer // for results
	Stderr io.Writer // for notes and progress

	outputs
	console
}

// Main runs a program on the process's arguments and exits. The first Ctrl-C
// cancels the context, and so do SIGTERM and the loss of the terminal. A second
// Ctrl-C or SIGTERM ends the process at once.
func Main[Flags any](run func(context.Context, *Env, *Flags) error) {
	name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	env := &Env{Name: name, Args: os.Args[1:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // Under nohup the program must go on.
		signal.Notify(signals, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed pipe is an error, so that we clean up
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		cancel()
		for s := range signals {
			if s != syscall.SIGHUP { // A closing terminal and its shell each send one.
				env.discard()
				os.Exit(exitInterrupted)
			}
		}
	}()
	os.Exit(Run(ctx, env, run))
}

// Run parses env.Args, calls run and, if that succeeds, commits its outputs. It
// returns the exit status: 1 for a failure, 2 for wrong usage, 3 for the error of
// [Skipped], that of [Exit], and 130 if cancelled.
func Run[Flags any](ctx context.Context, env *Env, run func(context.Context, *Env, *Flags) error) int {
	var flags Flags
	parser, err := arg.NewParser(arg.Config{Program: env.Name}, &flags, &version{env.Name})
	if err != nil {
		env.Notef("%v", err)
		return exitFailed
	}
	switch err = parser.Parse(env.Args); {
	case errors.Is(err, arg.ErrHelp):
		writeHelp(env, parser, &flags)
		return exitOK
	case errors.Is(err, arg.ErrVersion):
		env.Printf("%s\n", version{env.Name}.Version())
		return exitOK
	case err != nil:
		return env.fail(ctx, Usagef("%v", err), &flags)
	}

	env.ctx = ctx
	defer env.discard()
	err = run(ctx, env, &flags)
	if _, chosen := errors.AsType[exitError](err); err == nil || chosen || errors.Is(err, errPartial) {
		err = cmp.Or(env.Commit(), err)
	}
	if err != nil {
		return env.fail(ctx, err, &flags)
	}
	env.clearBar()
	return exitOK
}

func (e *Env) fail(ctx context.Context, err error, flags any) int {
	if ctx.Err() != nil {
		e.Notef("interrupted")
		return exitInterrupted
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		if exit.reason != "" {
			e.Notef("%s", exit.reason)
		}
		return exit.status
	}
	e.Notef("%v", err)
	if errors.Is(err, errPartial) {
		return exitPartial
	}
	if _, ok := errors.AsType[usageError](err); ok {
		e.Notef("run %s --help for the options", e.Name)
		return exitUsage
	}
	if r, ok := flags.(interface{ remedy(error) string }); ok {
		if remedy := r.remedy(err); remedy != "" {
			e.Notef("%s", remedy)
		}
	}
	return exitFailed
}

type exitError struct {
	status int
	reason string
}

func (e exitError) Error() string { return e.reason }

// Exit returns an error with which the program keeps its outputs, prints a reason unless
// that is empty, and exits with a status of its own.
func Exit(status int, reason string) error { return exitError{status, reason} }

type usageError string

func (e usageError) Error() string { return string(e) }

// Usagef returns an error about the command line, which exits with status 2.
func Usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }

// version gives every program its --version.
type version struct{ name string }

func (v version) Version() string {
	const module = "github.com/perfwarp/perfwarp"
	release := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path == module && m.Version != "" {
				release = m.Version
			}
		}
	}
	return fmt.Sprintf("%s, perfwarp %s", v.name, release)
}
