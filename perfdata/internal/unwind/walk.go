package unwind

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

// The reasons why a step fails.
var (
	// ErrBeyondCopy means that the caller lies past the recorded part of the stack.
	ErrBeyondCopy = errors.New("the copy of the stack ends")
	// ErrLost means that the rule does not lead to a caller.
	ErrLost = errors.New("the caller cannot be found")
)

// A Walker goes from frame to frame of one sample.
type Walker struct {
	arch  *Arch
	stack []byte
	base  uint64 // the address of stack[0]
	frame

	frameless, framed *Rule
}

// A frame is the registers as one function sees them.
type frame struct {
	values   [registers]uint64
	known    uint64 // a bit for each value
	returned bool
}

// NewWalker returns a walker, which serves for many samples in turn.
func NewWalker(arch *Arch) *Walker {
	return &Walker{arch: arch, frameless: arch.frameless(0), framed: arch.framed()}
}

// Start moves to the innermost frame of a sample, which has a value for each bit
// of perf's mask of registers, and the bytes from the stack pointer up. It
// reports whether the registers suffice.
func (w *Walker) Start(mask uint64, values []uint64, stack []byte) bool {
	w.known, w.returned, w.stack = 0, false, stack
	for _, v := range values {
		if bit := bits.TrailingZeros64(mask); bit < len(w.arch.recorded) && w.arch.recorded[bit] != unused {
			w.set(w.arch.recorded[bit], v)
		}
		mask &= mask - 1
	}
	w.base = w.values[w.arch.sp]
	return w.has(pc) && w.has(w.arch.sp)
}

// PC returns the address of the current frame, and whether that follows a call.
// If so, the rule to use is that of the address before it.
func (w *Walker) PC() (address uint64, returned bool) { return w.values[pc], w.returned }

func (f *frame) has(register uint8) bool { return f.known>>register&1 != 0 }

func (f *frame) set(register uint8, v uint64) { f.values[register], f.known = v, f.known|1<<register }

// Step moves to the caller. After an error, only Start may follow.
func (w *Walker) Step(r *Rule) error {
	sp := w.values[w.arch.sp]
	if sp-w.base > uint64(len(w.stack)) {
		return ErrBeyondCopy
	}
	cfa, err := w.value(&r.cfa, 0)
	if err != nil {
		return err
	}
	// All places are in terms of the callee's registers, so read before writing.
	var found [registers]uint64
	known, failure := w.known|1<<w.arch.sp, ErrLost
	if w.returned || r.returnTo == pc { // The caller's pc and link register are known only if the rule restores them.
		known &^= 1<<pc | 1<<w.arch.link
	}
	for i := range r.saved {
		at := &r.saved[i]
		known |= 1 << at.register
		if found[i], err = w.value(at, cfa); err != nil {
			known &^= 1 << at.register
			if at.register == r.returnTo {
				failure = err
			}
		}
	}
	w.values[w.arch.sp], w.known = cfa, known
	for i := range r.saved {
		w.values[r.saved[i].register] = found[i]
	}
	// The stack pointer rises with each step but a leaf's, so that every walk ends.
	switch next := w.values[w.arch.sp]; {
	case !w.has(r.returnTo):
		return failure
	case next < sp, next == sp && (w.returned || r.Signal), !w.has(w.arch.sp):
		return ErrLost
	}
	w.set(pc, w.values[r.returnTo]&w.arch.addressMask)
	w.returned = !r.Signal
	return nil
}

func (w *Walker) value(at *place, cfa uint64) (uint64, error) {
	switch at.kind {
	case atOffset:
		address := cfa + uint64(at.offset)
		if address < w.base && at.register != pc && w.has(at.register) {
			// The epilogue has popped the register already, which compilers do not describe.
			return w.values[at.register], nil
		}
		return w.load(address)
	case isOffset:
		return cfa + uint64(at.offset), nil
	case inRegister:
		return w.register(at.base, at.offset)
	case isExpression:
		return w.evaluate(at.code, cfa)
	case atExpression:
		address, err := w.evaluate(at.code, cfa)
		if err != nil {
			return 0, err
		}
		return w.load(address)
	}
	return 0, ErrLost
}

func (w *Walker) register(number uint8, offset int64) (uint64, error) {
	if !w.has(number) {
		return 0, ErrLost
	}
	return w.values[number] + uint64(offset), nil
}

func (w *Walker) load(address uint64) (uint64, error) {
	switch offset := address - w.base; {
	case address < w.base:
		return 0, ErrLost
	case offset > uint64(len(w.stack)) || uint64(len(w.stack))-offset < wordSize:
		return 0, ErrBeyondCopy
	default:
		return binary.LittleEndian.Uint64(w.stack[offset:]), nil
	}
}

// Guess is Step for code that has no rule. It follows the frame pointer, and succeeds only if that
// leads to code. If mayBeStub is set and the function was interrupted, it first tries treating the
// function as one without a frame, as most stubs are.
func (w *Walker) Guess(mayBeStub bool, isCode func(address uint64) bool) error {
	callee := w.frame
	if mayBeStub && !w.returned && w.Step(w.frameless) == nil && isCode(w.values[pc]) {
		return nil
	}
	const nearby = 1 << 20 // A register that points further from the stack than this is no frame pointer.
	w.frame = callee
	switch err := w.Step(w.framed); {
	case err == nil && isCode(w.values[pc]):
		return nil
	case errors.Is(err, ErrBeyondCopy) && callee.values[w.arch.fp]-w.base < nearby:
		return err
	}
	return ErrLost
}
