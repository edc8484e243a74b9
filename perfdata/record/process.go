package record

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

const (
	// flushInterval is how often perf is woken to write what it has. On its own
	// it waits until a buffer is half full.
	flushInterval = 100 * time.Millisecond
	// grace is the time between an interrupt and a kill.
	grace = 2 * time.Second
)

// A Process is a program that is being recorded. Reading it gives the recording,
// up to the program's end.
type Process struct {
	perf   *session
	ranks  rankFinder
	stream io.Reader
	done   chan struct{}
	err    error // set before done is closed
}

// Start starts cmd under perf. Cancelling ctx interrupts the command, and kills
// it two seconds later; the recording then ends in good order.
//
// If perf is missing or forbidden, the command does not run and the error
// matches [ErrUnavailable]. Nor does it run if an event cannot be counted.
func Start(ctx context.Context, cmd *exec.Cmd, opts Options) (*Process, error) {
	program, err := opts.checkedProgram(ctx)
	if err != nil {
		return nil, err
	}
	release, err := hold(cmd)
	if err != nil {
		return nil, err
	}
	perf, err := attach(ctx, program, cmd.Process.Pid, opts)
	if err != nil {
		abort(cmd, release)
		return nil, err
	}
	return follow(perf, opts, func(p *Process) error { return p.supervise(ctx, cmd, release) }), nil
}

// Attach records a process that runs already, with its threads and all that it
// starts from now on. The recording ends when the process does or ctx is done,
// and neither is an error. The process itself is left alone.
func Attach(ctx context.Context, pid int, opts Options) (*Process, error) {
	program, err := opts.checkedProgram(ctx)
	if err != nil {
		return nil, err
	}
	if !running(pid) {
		return nil, fmt.Errorf("no process has the id %d", pid)
	}
	perf, err := attach(ctx, program, pid, opts)
	if err != nil {
		return nil, err
	}
	return follow(perf, opts, func(p *Process) error { return p.watch(ctx, pid) }), nil
}

func running(pid int) bool {
	state := readValue(fmt.Sprintf("/proc/%d/status", pid), "State:")
	return state != "" && (state[0] != 'Z' || readValue(fmt.Sprintf("/proc/%d/status", pid), "Threads:") != "1")
}

// follow returns the process whose recording lasts until run returns.
func follow(perf *session, opts Options, run func(*Process) error) *Process {
	p := &Process{perf: perf, done: make(chan struct{})}
	p.stream = io.MultiReader(perf.output, &ending{process: p})
	if opts.Copy != nil {
		p.stream = io.TeeReader(p.stream, opts.Copy)
	}
	go func() {
		defer close(p.done)
		p.err = run(p)
	}()
	return p
}

// An ending is the records that follow perf's own.
type ending struct{ process *Process }

func (e *ending) Read(b []byte) (int, error) {
	<-e.process.done
	if !e.process.perf.endedWell() { // then its last record may be cut
		return 0, io.EOF
	}
	return e.process.ranks.records.Read(b)
}

// abort ends a command that is still held.
func abort(cmd *exec.Cmd, release func()) {
	_ = cmd.Process.Kill()
	release()
	_ = cmd.Wait() // it was killed
}

func (p *Process) supervise(ctx context.Context, cmd *exec.Cmd, release func()) error {
	if !p.perf.awaitReady(ctx) {
		abort(cmd, release)
		failure := p.perf.failure()
		_ = p.perf.stop() // which ends the second perf
		return cmp.Or(ctx.Err(), failure)
	}
	p.ranks.search(cmd.Process.Pid)
	release()
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	flush := time.NewTicker(flushInterval)
	defer flush.Stop()
	var kill <-chan time.Time
	for cancelled := ctx.Done(); ; {
		select {
		case <-flush.C:
			p.perf.flush()
			p.ranks.search(cmd.Process.Pid)
		case <-cancelled:
			_ = cmd.Process.Signal(os.Interrupt) // it may have ended
			cancelled, kill = nil, time.After(grace)
		case <-kill:
			_ = cmd.Process.Kill()
		case err := <-exited:
			return cmp.Or(p.perf.stop(), ctx.Err(), err)
		}
	}
}

func (p *Process) watch(ctx context.Context, pid int) error {
	flush := time.NewTicker(flushInterval)
	defer flush.Stop()
	for ready := p.perf.awaitReady(ctx); ready && running(pid); {
		p.ranks.search(pid)
		select {
		case <-flush.C:
			p.perf.flush()
		case <-p.perf.exited:
			ready = false
		case <-ctx.Done():
			ready = false
		}
	}
	return p.perf.stop()
}

// Read reads the recording, and writes the same to [Options.Copy].
func (p *Process) Read(b []byte) (int, error) { return p.stream.Read(b) }

// Wait reads what is left of the recording, and waits for the command and for
// perf. If only the command failed, the error is its [*exec.ExitError], and the
// recording is whole.
func (p *Process) Wait() error {
	_, copyErr := io.Copy(io.Discard, p.stream)
	_, _ = io.Copy(io.Discard, p.perf.output) // perf must not block after the copy has failed
	<-p.done
	p.perf.close()
	return cmp.Or(copyErr, p.err)
}
