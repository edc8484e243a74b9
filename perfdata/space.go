package perfdata

import "math/rand/v2"

// A mapping is a range of addresses at which part of a module is loaded.
type mapping struct {
	start, end uint64
	offset     uint64 // The byte at start has this offset in the module's file.
	module     *module
}

// A space is an address space: the mappings of a process at one moment. It is an immutable treap,
// so a fork copies nothing, and equal pointers mean equal mappings. The nil *space is empty.
type space struct {
	mapping
	priority    uint32 // It is random, and affects the shape of the tree but no result.
	left, right *space
}

func (s *space) find(address uint64) *mapping {
	for s != nil {
		switch {
		case address < s.start:
			s = s.left
		case address >= s.end:
			s = s.right
		default:
			return &s.mapping
		}
	}
	return nil
}

// with returns s with m in place of whatever it overlaps.
func (s *space) with(m mapping) *space {
	return joinSpaces(joinSpaces(s.below(m.start), &space{mapping: m, priority: rand.Uint32()}), s.from(m.end))
}

// below returns the part of s that lies below an address.
func (s *space) below(address uint64) *space {
	if s == nil {
		return nil
	}
	if s.start >= address {
		return s.left.below(address)
	}
	cut := *s
	cut.end, cut.right = min(s.end, address), s.right.below(address)
	return &cut
}

// from returns the part of s that lies at or above an address.
func (s *space) from(address uint64) *space {
	if s == nil {
		return nil
	}
	if s.end <= address {
		return s.right.from(address)
	}
	cut := *s
	cut.left = s.left.from(address)
	if s.start < address {
		// The piece gets a new priority. If it shared that of the piece to its left, cutting one
		// mapping many times would turn the tree into a list.
		piece := mapping{address, s.end, s.offset + address - s.start, s.module}
		return joinSpaces(&space{mapping: piece, priority: rand.Uint32()}, s.right)
	}
	return &cut
}

// joinSpaces returns the mappings of both, where all of low are below high.
func joinSpaces(low, high *space) *space {
	var root space
	switch {
	case low == nil:
		return high
	case high == nil:
		return low
	case low.priority > high.priority:
		root = *low
		root.right = joinSpaces(low.right, high)
	default:
		root = *high
		root.left = joinSpaces(low, high.left)
	}
	return &root
}
