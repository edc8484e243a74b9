package spatial

import "math/bits"

// A pair is two slots on the wrong sides of a cut.
type pair struct{ left, right int32 }

// partition moves the points of n that are at or below its cut to the front, and
// returns the slot where the others start. As in BlockQuicksort (Edelkamp and
// Weiss, 2016), no branch depends on a single comparison: it marks the points,
// pairs off the misplaced ones, and swaps those a column at a time.
func (s *splitter) partition(n *Node) int32 {
	above, mid := s.above[:(n.Len()+63)/64], n.Len()
	s.markAbove(n, above)
	for _, word := range above {
		mid -= bits.OnesCount64(word)
	}
	pairs, last := s.pairs[:0], mid/64
	front := uint64(1)<<(mid%64) - 1 // of the word that both sides share
	j, low := last, ^above[last]&^front
	above[last] &= front
	for i, high := range above[:last+1] {
		for ; high != 0; high, low = high&(high-1), low&(low-1) {
			for low == 0 {
				j++
				low = ^above[j]
			}
			pairs = append(pairs, pair{n.Lo + int32(64*i+bits.TrailingZeros64(high)), n.Lo + int32(64*j+bits.TrailingZeros64(low))})
		}
		if i == last || len(pairs)+64 > cap(pairs) {
			for _, values := range s.Points {
				swap(values, pairs)
			}
			swap(s.Index, pairs)
			pairs = pairs[:0]
		}
	}
	return n.Lo + int32(mid)
}

// markAbove sets a bit for each point of n that lies above its cut, and clears all others.
func (t *Tree) markAbove(n *Node, marks []uint64) {
	keys := t.Points[n.axis][n.Lo:n.Hi]
	if !vectors {
		plainAbove(keys, n.cut, marks)
		return
	}
	vectorAbove(&keys[0], n.cut, marks)
	marks[len(marks)-1] &= ^uint64(0) >> (64*len(marks) - len(keys))
}

func plainAbove(keys []float64, cut float64, marks []uint64) {
	for i := range marks {
		var word uint64
		for k, v := range keys[64*i : min(64*i+64, len(keys))] {
			word |= uint64(bit(v > cut)) << (k & 63)
		}
		marks[i] = word
	}
}

// swap is kept apart so that its loop has the registers to itself.
//
//go:noinline
func swap[T int32 | float64](values []T, pairs []pair) {
	for _, p := range pairs {
		values[p.left], values[p.right] = values[p.right], values[p.left]
	}
}

// bit returns 1 for true and 0 for false. It compiles without a branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
