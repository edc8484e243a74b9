package perfdata

import (
	"errors"
	"slices"

	"github.com/perfwarp/perfwarp/perfdata/internal/symbol"
	"github.com/perfwarp/perfwarp/perfdata/internal/unwind"
	"github.com/perfwarp/perfwarp/perfdata/internal/wire"
)

// unwinding is what a resolver needs for recordings with --call-graph dwarf.
type unwinding struct {
	walker       *unwind.Walker // It is nil until a sample of a known architecture is met.
	signalReturn *unwind.Rule
	path         []*site // scratch, leaf first
}

// unwound returns the stack of a sample that has registers and a copy of the stack. The user
// frames are unwound from that copy, and the kernel's frames come from the call chain. Guessed
// says that some code on the way had no call frame information.
func (z *resolver) unwound(r *wire.Record, user *space) (s *Stack, guessed bool) {
	if !z.startWalk(r.Dump) {
		return z.stack(z.truncatedBy(stuck), r, user, walk{}), false
	}
	guessed, err := z.walkUp(user)
	switch {
	case errors.Is(err, unwind.ErrBeyondCopy):
		s = z.truncatedBy(outgrown)
	case err != nil:
		s = z.truncatedBy(stuck)
	}
	for _, at := range slices.Backward(z.path) {
		s = z.stacks.push(s, at)
	}
	if r.Mode != wire.User {
		s = z.stack(s, r, user, walk{})
	}
	return s, guessed
}

func (z *resolver) startWalk(d *wire.Dump) bool {
	if z.walker == nil {
		if arch := unwind.ForRecording(z.header.Metadata["arch"], d.Mask); arch != nil {
			z.walker, z.signalReturn = unwind.NewWalker(arch), arch.SignalReturn()
		}
	}
	if z.walker == nil || d.Narrow {
		z.warnf("only 64-bit programs on x86-64 and arm64 are unwound; build others with -fno-omit-frame-pointer, and record with --call-graph fp")
		return false
	}
	return z.walker.Start(d.Mask, d.Registers, d.Stack)
}

// walkUp fills z.path with the frames from the leaf to the root. The error tells why it stopped
// before the root.
func (z *resolver) walkUp(user *space) (guessed bool, err error) {
	w := z.walker
	isCode := func(address uint64) bool {
		m := user.find(address)
		return m != nil && m.module.kind != dataModule
	}
	for z.path = z.path[:0]; err == nil; {
		address, returned := w.PC()
		at := z.site(wire.Address{Value: address, Mode: wire.User, Return: returned}, user)
		switch {
		case returned && address == 0: // Some runtimes end their stacks with a return address of 0.
			return guessed, nil
		case returned && at.kind == dataModule:
			return guessed, unwind.ErrLost
		}
		rule := at.rule
		// The vDSO calls nothing outside itself. A function outside it that returns into it must
		// therefore be a signal handler.
		if z.signalReturn != nil && returned && at.Binary == symbol.VDSO && z.path[len(z.path)-1].Binary != symbol.VDSO {
			at, rule = z.site(wire.Address{Value: address, Mode: wire.User}, user), z.signalReturn
		}
		z.path = append(z.path, at)
		switch {
		case rule == nil:
			err = w.Guess(at.kind == fileModule, isCode)
			guessed = guessed || err == nil && at.kind == fileModule
		case rule.Outermost:
			return guessed, nil
		default:
			err = w.Step(rule)
		}
	}
	return guessed, err
}
