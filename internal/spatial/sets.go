package spatial

// Sets is a union-find structure: disjoint sets of indices. Each set is represented by
// its lowest member.
type Sets []int32

// NewSets returns n sets of one index each.
func NewSets(n int) Sets {
	s := make(Sets, n)
	for i := range s {
		s[i] = int32(i)
	}
	return s
}

// Find returns the representative of the set that holds i.
func (s Sets) Find(i int32) int32 {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

// Join merges the sets of i and j, and reports whether they were separate.
func (s Sets) Join(i, j int32) bool {
	i, j = s.Find(i), s.Find(j)
	s[max(i, j)] = min(i, j)
	return i != j
}
