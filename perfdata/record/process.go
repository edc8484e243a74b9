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
	flushInterval = 200 * time.Millisecond
	// grace is the time between an interrupt and a kill.
	grace = 2 * time.Second
)

// A Process is a command that is being recorded. Reading it gives the
// recording, up to the command's end.
type Process struct {
	command *exec.Cmd
	perf    *recorder
	stream  io.Reader
	done    chan struct{}
	err     error // set before done is closed
}

// Start starts cmd under perf. Cancelling ctx interrupts the command, and kills
// it two seconds later; the recording then ends in good order.
//
// If perf is missing or forbidden, the command does not run and the error
// matches [ErrUnavailable].
func Start(ctx context.Context, cmd *exec.Cmd, opts Options) (*Process, error) {
	if !supported {
		return nil, unavailablef("perf runs only on Linux; record there, and read the file here")
	}
	if opts.Frequency < 0 {
		return nil, fmt.Errorf("the frequency must be positive, not %d", opts.Frequency)
	}
	program, err := exec.LookPath(cmp.Or(opts.Perf, "perf"))
	if err != nil {
		return nil, unavailablef("perf was not found; %s", installRemedy)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	release, err := hold(cmd)
	if err != nil {
		return nil, err
	}
	allowed := readPermit()
	perf, err := startRecorder(ctx, program, opts.arguments(cmd.Process.Pid, allowed))
	if err != nil && allowed.forkID != "" { // the stacks that start threads are not worth a failure
		allowed.forkID = ""
		perf, err = startRecorder(ctx, program, opts.arguments(cmd.Process.Pid, allowed))
	}
	if err != nil {
		abort(cmd, release)
		return nil, err
	}
	p := &Process{command: cmd, perf: perf, stream: perf.output, done: make(chan struct{})}
	if opts.Copy != nil {
		p.stream = io.TeeReader(perf.output, opts.Copy)
	}
	go func() {
		defer close(p.done)
		p.err = p.supervise(ctx, release)
	}()
	return p, nil
}

// abort ends a command that is still held.
func abort(cmd *exec.Cmd, release func()) {
	_ = cmd.Process.Kill()
	release()
	_ = cmd.Wait() // it was killed
}

func (p *Process) supervise(ctx context.Context, release func()) error {
	if !p.perf.awaitReady(ctx) {
		abort(p.command, release)
		failure := p.perf.failure()
		return cmp.Or(ctx.Err(), failure)
	}
	release()
	exited := make(chan error, 1)
	go func() { exited <- p.command.Wait() }()
	flush := time.NewTicker(flushInterval)
	defer flush.Stop()
	var kill <-chan time.Time
	for cancelled := ctx.Done(); ; {
		select {
		case <-flush.C:
			p.perf.send("ping")
		case <-cancelled:
			_ = p.command.Process.Signal(os.Interrupt) // it may have ended
			cancelled, kill = nil, time.After(grace)
		case <-kill:
			_ = p.command.Process.Kill()
		case err := <-exited:
			return cmp.Or(p.perf.stop(), ctx.Err(), err)
		}
	}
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
