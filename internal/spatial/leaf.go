package spatial

// Squares fills buf with the squared distance from p to each point of a leaf.
func (t *Tree) Squares(p []float64, leaf *Node, buf *[MaxLeaf]float64) []float64 {
	squares := buf[:leaf.Len()]
	clear(squares)
	for a, values := range t.Points {
		x := p[a]
		for i, v := range values[leaf.Lo:][:len(squares)] {
			d := v - x
			squares[i] += float64(d * d)
		}
	}
	return squares
}

// Within returns a bit for each point of a leaf, from the lowest, which is set
// if its squared distance from p is at most limit.
func (t *Tree) Within(p []float64, leaf *Node, limit float64) (set uint64) {
	var buf [MaxLeaf]float64
	for i, square := range t.Squares(p, leaf, &buf) {
		set |= uint64(bit(square <= limit)) << i
	}
	return set
}
