package record

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/perfwarp/perfwarp/perfdata/internal/wire"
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
	release, err := startStopped(cmd)
	if err != nil {
		return nil, err
	}
	perf, err := attach(ctx, program, []member{{pid: cmd.Process.Pid}}, opts)
	if err != nil {
		abort(cmd, release)
		return nil, err
	}
	return follow(perf, nil, opts, func(p *Process) error { return p.supervise(ctx, cmd, release) }), nil
}

// Attach records a process that runs already, with its threads, the processes that
// descend from it, and all that they start from now on. A wait that has begun counts
// from now. The recording ends when the process does or ctx is done, and neither is an
// error. The process itself is left alone.
func Attach(ctx context.Context, pid int, opts Options) (*Process, error) {
	program, err := opts.checkedProgram(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkProcess(pid); err != nil {
		return nil, err
	}
	perf, members, err := attachTree(ctx, program, pid, opts)
	if err != nil {
		return nil, err
	}
	var notes []byte
	ready := perf.awaitReady(ctx)
	if ready && perf.takesNotes() {
		notes = threadNotes(members, opts.stackBytes())
	}
	return follow(perf, notes, opts, func(p *Process) error {
		if ready {
			p.watch(ctx, pid)
		}
		return p.perf.stop()
	}), nil
}

// checkProcess returns the reason why a process cannot be recorded. perf itself would wrongly
// blame the kernel's settings.
func checkProcess(pid int) error {
	_, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)) // This needs the same permission as recording does.
	switch {
	case !running(pid):
		return fmt.Errorf("no process has the id %d", pid)
	case errors.Is(err, fs.ErrPermission) && !readPermissions().privileged:
		return fmt.Errorf("process %d is another user's, or is protected; record it as its owner or as root", pid)
	}
	return nil
}

// attachTree attaches perf to a process and its descendants. perf refuses them all if one has
// ended meanwhile, so it then tries again. After a few tries it stops looking for new descendants,
// and only drops those that have ended.
func attachTree(ctx context.Context, program string, pid int, opts Options) (*session, []member, error) {
	const searches = 3
	members, ended := processTree(member{pid: pid}), func(m member) bool { return !running(m.pid) }
	for try := 1; ; try++ {
		perf, err := attach(ctx, program, members, opts)
		switch {
		case err == nil || ctx.Err() != nil || !slices.ContainsFunc(members, ended):
			return perf, members, err
		case !running(pid):
			return nil, nil, fmt.Errorf("process %d ended before it could be recorded", pid)
		case try < searches:
			members = processTree(member{pid: pid})
		default:
			members = slices.DeleteFunc(members, ended)
		}
	}
}

func running(pid int) bool {
	state := readValue(fmt.Sprintf("/proc/%d/status", pid), "State:")
	return state != "" && (state[0] != 'Z' || readValue(fmt.Sprintf("/proc/%d/status", pid), "Threads:") != "1")
}

// follow returns a Process whose recording lasts until run returns. The notes are inserted before
// perf's first record.
func follow(perf *session, notes []byte, opts Options, run func(*Process) error) *Process {
	p := &Process{perf: perf, done: make(chan struct{})}
	p.stream = io.MultiReader(io.LimitReader(perf.output, wire.PipeHeaderSize), bytes.NewReader(notes), perf.output, &trailer{process: p})
	if opts.Copy != nil {
		p.stream = io.TeeReader(p.stream, opts.Copy)
	}
	go func() {
		defer close(p.done)
		p.err = run(p)
	}()
	return p
}

// A trailer reads the notes that follow perf's own records: the MPI ranks and the time of the
// stop.
type trailer struct {
	process *Process
	records io.Reader // It is nil until the first read.
}

func (e *trailer) Read(b []byte) (int, error) {
	p := e.process
	<-p.done
	if !p.perf.endedWell() { // perf's last record may be cut, so nothing can follow it.
		return 0, io.EOF
	}
	if e.records == nil {
		e.records = &p.ranks.records
		if p.perf.takesNotes() {
			e.records = io.MultiReader(e.records, bytes.NewReader(wire.StopRecord(p.perf.stopped)))
		}
	}
	return e.records.Read(b)
}

// abort kills a command that was started stopped and has not been released yet.
func abort(cmd *exec.Cmd, release func()) {
	_ = cmd.Process.Kill()
	release()
	_ = cmd.Wait() // it was killed
}

func (p *Process) supervise(ctx context.Context, cmd *exec.Cmd, release func()) error {
	if !p.perf.awaitReady(ctx) {
		abort(cmd, release)
		failure := p.perf.failure()
		_ = p.perf.stop() // This ends the second perf.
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

// watch returns when the process, perf or ctx has ended.
func (p *Process) watch(ctx context.Context, pid int) {
	flush := time.NewTicker(flushInterval)
	defer flush.Stop()
	for running(pid) {
		p.ranks.search(pid)
		select {
		case <-flush.C:
			p.perf.flush()
		case <-p.perf.exited:
			return
		case <-ctx.Done():
			return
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
