package perfdata

// traits are what the frames of a stack say about its soundness.
type traits uint8

const (
	hasUser       traits = 1 << iota // a frame of the program
	hasUserCaller                    // and another
	hasStray                         // a frame of the program that is not in code
)

// A site is a frame with what interning needs to know of it.
type site struct {
	Frame
	traits traits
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

func (t *stackTable) push(caller *Stack, at *site) *Stack {
	const listed = 4
	if caller != nil {
		link := &caller.callee
		for range listed {
			if *link == nil {
				*link = t.make(caller, at)
			}
			if (*link).frame == &at.Frame {
				return *link
			}
			link = &(*link).sibling
		}
	}
	key := call{caller, &at.Frame}
	s := t.crowded[key]
	if s == nil {
		if t.crowded == nil {
			t.crowded = make(map[call]*Stack)
		}
		s = t.make(caller, at)
		t.crowded[key] = s
	}
	return s
}

func (t *stackTable) make(caller *Stack, at *site) *Stack {
	if len(t.spare) == 0 {
		t.spare = make([]Stack, 512)
	}
	s := &t.spare[0]
	t.spare = t.spare[1:]
	*s = Stack{frame: &at.Frame, caller: caller, depth: int32(caller.Depth()) + 1, traits: at.traits}
	t.made, t.deepest = t.made+1, max(t.deepest, s.Depth())
	if caller != nil {
		if s.traits |= caller.traits; caller.traits&at.traits&hasUser != 0 {
			s.traits |= hasUserCaller
		}
	}
	return s
}

// looksBroken reports whether the program's part of s is a lone frame, or has
// an address that is not in code.
func (s *Stack) looksBroken() bool {
	return s != nil && (s.traits&hasStray != 0 || s.traits&(hasUser|hasUserCaller) == hasUser)
}
