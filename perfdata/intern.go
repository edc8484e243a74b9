package perfdata

import "github.com/perfwarp/perfwarp/perfdata/internal/unwind"

// traits are facts about the frames of a stack, from which its [Quality] is judged.
type traits uint8

const (
	hasUser          traits = 1 << iota // It has a frame in user space.
	hasUserCaller                       // It has at least two such frames.
	hasNonCode                          // A frame in user space has an address that is not in code.
	hasSkippedCaller                    // A function has no frame pointer, so a walk by them skips its caller.
	hasGenerated                        // A frame is in generated code.

	// These are the reasons why a stack is truncated; see [Quality].
	tooDeep
	// The stack goes on past the bytes that perf copied.
	outgrown
	// The stack reaches code from which the caller cannot be found.
	stuck
)

// A site holds what is known about one code address: its frame, and how to find its caller.
type site struct {
	Frame
	traits traits
	kind   moduleKind
	inner  *site        // This is the function that is inlined here, or nil.
	rule   *unwind.Rule // It is nil without call frame information.
}

// A stackTable interns stacks, so that equal call paths share one *Stack.
type stackTable struct {
	// The first few callees of a stack are linked from the stack itself. This map holds the roots,
	// and any further callees.
	overflow map[call]*Stack
	spare    []Stack
	made     int64
	deepest  int
}

type call struct {
	caller *Stack
	frame  *Frame
}

// push returns caller with the frame of a site added, and those of the calls inlined there.
func (t *stackTable) push(caller *Stack, at *site) *Stack {
	for ; at != nil; at = at.inner {
		caller = t.pushFrame(caller, &at.Frame, at.traits)
	}
	return caller
}

func (t *stackTable) pushFrame(caller *Stack, f *Frame, own traits) *Stack {
	const listed = 4
	if caller != nil {
		link := &caller.callee
		for range listed {
			if *link == nil {
				*link = t.make(caller, f, own)
			}
			if (*link).frame == f {
				return *link
			}
			link = &(*link).sibling
		}
	}
	key := call{caller, f}
	s := t.overflow[key]
	if s == nil {
		if t.overflow == nil {
			t.overflow = make(map[call]*Stack)
		}
		s = t.make(caller, f, own)
		t.overflow[key] = s
	}
	return s
}

func (t *stackTable) make(caller *Stack, f *Frame, own traits) *Stack {
	if len(t.spare) == 0 {
		t.spare = make([]Stack, 512)
	}
	s := &t.spare[0]
	t.spare = t.spare[1:]
	*s = Stack{frame: f, caller: caller, depth: int32(caller.Depth()) + 1, traits: caller.allTraits() | own&^hasSkippedCaller}
	t.made, t.deepest = t.made+1, max(t.deepest, s.Depth())
	if caller.allTraits()&own&hasUser != 0 { // The first frame in user space has no caller that could be skipped.
		s.traits |= hasUserCaller | own&hasSkippedCaller
	}
	return s
}

func (s *Stack) allTraits() traits {
	if s == nil {
		return 0
	}
	return s.traits
}

// looksBroken reports whether a walk by frame pointers has gone wrong.
func (t traits) looksBroken() bool {
	return t&(hasNonCode|hasSkippedCaller) != 0 || t&(hasUser|hasUserCaller) == hasUser
}
