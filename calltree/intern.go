package calltree

import (
	"math/bits"
	"slices"
)

// A frameTable gives each distinct frame a small number.
type frameTable struct {
	list    []Frame
	name    []FrameID // For each frame, this is the frame that has only its name.
	byName  map[string]FrameID
	byFacts map[Frame]FrameID
	local   []int32 // This is scratch space for extract, and all zero between calls.
}

func (t *frameTable) named(name string) FrameID {
	id, ok := t.byName[name]
	if !ok {
		if t.byName == nil {
			t.byName, t.byFacts = map[string]FrameID{}, map[Frame]FrameID{}
		}
		id = FrameID(len(t.list))
		t.list, t.name, t.byName[name] = append(t.list, Frame{Name: name}), append(t.name, id), id
	}
	return id
}

func (t *frameTable) intern(f Frame) FrameID {
	if f == (Frame{Name: f.Name}) {
		return t.named(f.Name)
	}
	id, ok := t.byFacts[f]
	if !ok {
		name := t.named(f.Name)
		id = FrameID(len(t.list))
		t.list, t.name, t.byFacts[f] = append(t.list, f), append(t.name, name), id
	}
	return id
}

// extract returns the distinct frames among ids, and rewrites ids as indices
// into them. Its time does not depend on the size of the table.
func (t *frameTable) extract(ids []int32) []Frame {
	t.local = slices.Grow(t.local[:0], len(t.list))[:len(t.list)]
	used := make([]int32, 0, min(len(ids), len(t.list)))
	for i, id := range ids {
		if t.local[id] == 0 {
			used = append(used, id)
			t.local[id] = int32(len(used))
		}
		ids[i] = t.local[id] - 1
	}
	frames := make([]Frame, len(used))
	for i, id := range used {
		frames[i], t.local[id] = t.list[id], 0
	}
	return frames
}

// A childIndex finds a child by parent and name. It is an open-addressed table
// because readers look up every frame of every stack; see BenchmarkBuilder.
type childIndex struct {
	slots []childSlot // Their number is a power of two, and at most half are in use.
	used  int
}

type childSlot struct {
	parent Ref
	name   FrameID
	child  Ref // Top in a free slot
}

// slot returns the slot of a child. The caller fills it in if it is free.
func (x *childIndex) slot(parent Ref, name FrameID) *childSlot {
	if 2*x.used >= len(x.slots) {
		x.grow()
	}
	const golden = 0x9e3779b97f4a7c15
	hi, lo := bits.Mul64(uint64(parent)<<32|uint64(name), golden)
	for i := hi ^ lo>>32; ; i++ {
		s := &x.slots[i&uint64(len(x.slots)-1)]
		if s.child == Top {
			s.parent, s.name = parent, name
			x.used++
			return s
		}
		if s.parent == parent && s.name == name {
			return s
		}
	}
}

func (x *childIndex) grow() {
	old := x.slots
	*x = childIndex{slots: make([]childSlot, max(2*len(old), 64))}
	for _, s := range old {
		if s.child != Top {
			x.slot(s.parent, s.name).child = s.child
		}
	}
}

func (x *childIndex) reset() {
	if len(x.slots) > 16*max(x.used, 64) {
		x.slots = nil // so that one large tree does not slow all later ones
	}
	clear(x.slots)
	x.used = 0
}
