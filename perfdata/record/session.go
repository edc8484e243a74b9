package record

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp/perfdata/internal/wire"
)

// A session is the one or two perfs that record a process.
//
// Threads that hand work back and forth switch 100,000 times a second. With a copy of the stack
// for each switch, the kernel's buffers overflow, and records of every kind are dropped. So a
// second perf, with buffers of its own, takes those copies. If it drops records, only the stacks
// of some waits are lost.
type session struct {
	*recorder
	switches *recorder // or nil
	output   *spool
	stopped  uint64 // the time at which stop was called
}

func attach(ctx context.Context, program string, members []member, opts Options) (*session, error) {
	allowed, s := readPermissions(), &session{output: newSpool()}
	args := opts.arguments(members, allowed)
	if opts.copiesStacks() && opts.addsSwitches(allowed) {
		// Before version 5.19 this fails, and one perf records it all.
		if r := new(recorder); r.start(ctx, program, opts.switchArguments(members, allowed)) == nil {
			s.switches, args = r, append(slices.DeleteFunc(args, func(arg string) bool { return arg == "--event="+switchEvent }), spliceArguments...)
		}
	}
	var err error
	if s.recorder, err = startWithExtras(ctx, program, args, opts.extras(allowed)); err != nil {
		if s.switches != nil {
			_ = s.switches.cmd.Process.Kill()
			<-s.switches.exited
			s.switches.close()
		}
		return nil, err
	}
	go func() { s.output.end(s.copyOutput()) }()
	return s, nil
}

// startWithExtras starts perf with the optional arguments. Each time that perf fails, it tries
// again without the first one that perf complained of, or else without the last.
func startWithExtras(ctx context.Context, program string, args []string, extras []optionalArgument) (*recorder, error) {
	for {
		all := slices.Clone(args)
		for _, e := range extras {
			if !slices.Contains(args, e.argument) { // perf refuses some twice
				all = append(all, e.argument)
			}
		}
		r := new(recorder)
		err := r.start(ctx, program, all)
		if err == nil || len(extras) == 0 || ctx.Err() != nil {
			return r, err
		}
		complaint := briefMessage(r.messages.String())
		if i := slices.IndexFunc(extras, func(e optionalArgument) bool { return strings.Contains(complaint, e.topic) }); i >= 0 {
			extras = slices.Delete(extras, i, i+1)
		} else {
			extras = extras[:len(extras)-1]
		}
	}
}

func (s *session) copyOutput() error {
	if s.switches == nil {
		_, err := s.recorder.output.WriteTo(s.output)
		return err
	}
	return wire.Splice(s.output, s.recorder.output, &throttledReader{Reader: s.switches.output, spool: s.output}, monotonic)
}

// A throttledReader passes on at most 8,000 stack copies of the usual size in a second, and none
// while the spool has a backlog. Once the buffers behind it are full, the kernel stops copying
// stacks, which also lowers the overhead for the program.
type throttledReader struct {
	io.Reader
	spool *spool
	due   time.Time // At the allowed rate, the bytes read so far would take until this time.
}

func (p *throttledReader) Read(b []byte) (int, error) {
	const perByte, burst = 8 * time.Nanosecond, 200 * time.Millisecond
	time.Sleep(time.Until(p.due.Add(-burst)))
	p.spool.await(spoolBytes / 16)
	n, err := p.Reader.Read(b)
	if now := time.Now(); p.due.Before(now) {
		p.due = now
	}
	p.due = p.due.Add(time.Duration(n) * perByte)
	return n, err
}

// awaitReady reports whether the process is being recorded.
func (s *session) awaitReady(ctx context.Context) bool {
	if s.switches != nil {
		s.switches.awaitReady(ctx)
	}
	return s.recorder.awaitReady(ctx)
}

// takesNotes reports whether perf uses CLOCK_MONOTONIC. Only then do the time stamps of notes fit
// those of the recording.
func (s *session) takesNotes() bool { return slices.Contains(s.cmd.Args, monotonicClock) }

// flush makes perf write what it has.
func (s *session) flush() {
	s.send("ping")
	if s.switches != nil {
		s.switches.send("ping")
	}
}

// stop ends the session, and returns why it failed, if it did.
func (s *session) stop() error {
	s.stopped = monotonic()
	err := s.recorder.stop()
	if s.switches != nil {
		_ = s.switches.stop() // the recording is whole without it
	}
	return err
}

func (s *session) close() {
	s.recorder.close()
	if s.switches != nil {
		s.switches.close()
	}
}
