package perfdata

import "slices"

// Truncated is the name of the root of a stack whose outer frames are not known.
const Truncated = "[truncated]"

// A Frame is one place in a program's code.
type Frame struct {
	// Name is the function. Without a symbol it is the base name of the mapping
	// in brackets, such as "[libc.so.6]", and outside all mappings "[unknown]".
	// A stack that ends early has [Truncated] in place of its missing callers.
	Name string
	// Binary is the recorded path of the executable or library, if any.
	Binary string
	// Offset is the position in Binary's file. For kernel and generated code it
	// is the address.
	Offset uint64
	// File and Line are the place in the source; see [Options.SourceLines]. For a
	// caller they are those of the call.
	File string
	Line int
	// FirstLine and LastLine are the lines of File that the function spans, or 0.
	FirstLine, LastLine int
	// Inlined says that the function's code is part of its caller's.
	Inlined bool
	// HasDebugInfo says that DWARF covers the code, so that calls inlined there can be seen.
	HasDebugInfo bool
	// Kernel tells the kernel's code from the program's.
	Kernel bool
}

// A Stack is an immutable call path: a frame, and the stack that called it. The
// nil *Stack is the empty path.
//
// One reader gives the same pointer for the same code addresses, so a *Stack
// serves as a map key. Stacks that differ may still have the same names.
type Stack struct {
	frame  *Frame
	caller *Stack
	// callee and sibling link the stacks that a stackTable has made. Only it touches them.
	callee, sibling *Stack
	depth           int32
	traits          traits
}

// Push returns the stack in which s calls f, which must not change afterwards.
func (s *Stack) Push(f *Frame) *Stack {
	return &Stack{frame: f, caller: s, depth: int32(s.Depth()) + 1}
}

// User returns s without the kernel's frames at its leaf: the place at which the
// program entered the kernel.
func (s *Stack) User() *Stack {
	for s.Leaf().Kernel {
		s = s.Caller()
	}
	return s
}

// Depth returns the number of frames.
func (s *Stack) Depth() int {
	if s == nil {
		return 0
	}
	return int(s.depth)
}

// Leaf returns the innermost frame, or the zero Frame if there is none.
func (s *Stack) Leaf() Frame {
	if s == nil {
		return Frame{}
	}
	return *s.frame
}

// Caller returns s without its innermost frame.
func (s *Stack) Caller() *Stack {
	if s == nil {
		return nil
	}
	return s.caller
}

// Names returns the names of the frames, from the root to the leaf.
func (s *Stack) Names() []string {
	names := make([]string, s.Depth())
	for ; s != nil; s = s.caller {
		names[s.depth-1] = s.frame.Name
	}
	return names
}

// String returns the stack in folded form: the names from the root, joined by
// semicolons. A semicolon inside a name becomes a colon. The nil stack is
// "[no stack]", as in a profile.
func (s *Stack) String() string {
	if s == nil {
		return noStackName
	}
	var room [1024]byte
	return string(s.appendFolded(room[:0]))
}

func (s *Stack) appendFolded(dst []byte) []byte {
	var room [128]*Frame
	frames := room[:0]
	for ; s != nil; s = s.caller {
		frames = append(frames, s.frame)
	}
	for i, f := range slices.Backward(frames) {
		for _, c := range []byte(f.Name) {
			if c == ';' {
				c = ':'
			}
			dst = append(dst, c)
		}
		if i > 0 {
			dst = append(dst, ';')
		}
	}
	return dst
}
