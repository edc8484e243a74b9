package unwind

// A Rule tells how to get from one instruction to the registers of its caller.
type Rule struct {
	// Outermost says that there is no caller, as in the first function of a thread.
	Outermost bool
	// Signal says that a signal handler returns here, and the next frame is the
	// one that was interrupted.
	Signal bool
	// HidesCaller says that the function has no frame pointer here, so that a walk
	// by frame pointers misses its caller.
	HidesCaller bool

	returnTo uint8 // This register of the caller holds the return address.
	// cfa gives the canonical frame address, which is the caller's stack pointer.
	cfa   place
	saved []place
}

// A place says where a register of the caller is.
type place struct {
	kind     placeKind
	register uint8
	base     uint8
	offset   int64
	code     []byte // a DWARF expression
}

type placeKind uint8

const (
	unchanged    placeKind = iota
	lost                   // The value cannot be recovered.
	atOffset               // The value is in memory, at the CFA plus offset.
	isOffset               // The value is the CFA plus offset.
	inRegister             // The value is that of the register base, plus offset.
	atExpression           // The value is in memory, at the address that code computes.
	isExpression           // The value is what code computes.
)

// Entry is the rule for the first function of a thread.
var Entry = &Rule{Outermost: true}

// frameless returns the rule for a function that has only moved the stack
// pointer, by a number of bytes.
func (a *Arch) frameless(size int64) *Rule {
	r := &Rule{returnTo: a.link, cfa: place{kind: inRegister, base: a.sp, offset: size}, HidesCaller: true}
	if a.link == pc {
		r.cfa.offset += wordSize
		r.saved = []place{{kind: atOffset, register: pc, offset: -wordSize}}
	}
	return r
}

// framed returns the rule for a function whose frame pointer leads to a record of
// the caller's frame pointer and the return address.
func (a *Arch) framed() *Rule {
	return &Rule{
		returnTo: pc,
		cfa:      place{kind: inRegister, base: a.fp, offset: 2 * wordSize},
		saved:    []place{{kind: atOffset, register: a.fp, offset: -2 * wordSize}, {kind: atOffset, register: pc, offset: -wordSize}},
	}
}

// SignalReturn returns the rule for the code in the vDSO that a signal handler
// returns to, or nil if the architecture has none. Linux gives it no call frame
// information on arm64, where the stack has a siginfo and then a ucontext.
func (a *Arch) SignalReturn() *Rule {
	const firstRegister = 128 + 184
	if a != ARM64 {
		return nil
	}
	r := &Rule{Signal: true, returnTo: pc, cfa: place{kind: inRegister, base: a.sp}}
	for register := range uint8(registers) {
		r.saved = append(r.saved, place{kind: atOffset, register: register, offset: firstRegister + wordSize*int64(register)})
	}
	return r
}
