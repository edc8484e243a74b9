package perfdata

import "github.com/perfwarp/perfwarp/perfdata/internal/unwind"

// traits are what the frames of a stack say about it.
type traits uint8

const (
	hasUser       traits = 1 << iota // a frame of the program
	hasUserCaller                    // and another
	hasStray                         // a frame of the program that is not in code
	hasGap                           // a frame whose caller a walk by frame pointers misses
	hasGenerated                     // a frame of generated code

	// These are the reasons why a stack is truncated; see [Quality].
	tooDeep
	outgrown
	stuck
)

// A site is what is known of one address.
type site struct {
	Frame
	traits traits
	kind   moduleKind
	inner  *site        // the frame of a call that is inlined here
	rule   *unwind.Rule // or nil
}

// A stackTable makes each stack once.
type stackTable struct {
	// Most stacks have few callees, which are in a list. This holds the others.
	crowded map[call]*Stack
	spare   []Stack
	made    int64
	deepest int
}

type call struct {
	caller *Stack
	frame  *Frame
}

// push returns the stack in which caller has reached a site.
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
	s := t.crowded[key]
	if s == nil {
		if t.crowded == nil {
			t.crowded = make(map[call]*Stack)
		}
		s = t.make(caller, f, own)
		t.crowded[key] = s
	}
	return s
}

func (t *stackTable) make(caller *Stack, f *Frame, own traits) *Stack {
	if len(t.spare) == 0 {
		t.spare = make([]Stack, 512)
	}
	s := &t.spare[0]
	t.spare = t.spare[1:]
	*s = Stack{frame: f, caller: caller, depth: int32(caller.Depth()) + 1, traits: caller.allTraits() | own&^hasGap}
	t.made, t.deepest = t.made+1, max(t.deepest, s.Depth())
	if caller.allTraits()&own&hasUser != 0 { // a root has no caller to hide
		s.traits |= hasUserCaller | own&hasGap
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
	return t&(hasStray|hasGap) != 0 || t&(hasUser|hasUserCaller) == hasUser
}
