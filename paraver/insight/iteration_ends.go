package insight

// complete adds the iteration that the pieces lack. A mark lies anywhere within its iteration, so some
// steps before the first mark and some from the last one on belong to the loop, and together make one more.
func (s *script) complete(c *candidate, first, last piece) {
	head, tail := c.marks[0], c.marks[len(c.marks)-1]
	body := s.body(c.marks)
	begin, end := head, tail
	for end < len(s.steps) && (end == tail || body.follows(s, end)) && body.take(s, end, false) {
		end++
	}
	for begin > 0 && body.follows(s, begin) && body.take(s, begin-1, true) {
		begin--
		if body.isTooLong(s, begin) {
			break
		}
	}
	for tail < end && end < len(s.steps) && c.tokens&setOf(s.steps[end].value) != 0 && body.follows(s, end) && body.take(s, end, true) {
		end++
	}
	share := float64(s.length(begin, head))/float64(first.length+1) + float64(s.length(tail, end))/float64(last.length+1)
	hasAll := c.tokens.size() > 1 && c.tokens&^(s.piece(begin, head).tokens|s.piece(tail, end).tokens) == 0
	if end == tail || share < 0.1 || share < 0.5 && !hasAll {
		return
	}
	before, after := head-begin, end-tail
	c.bounds = []int{begin}
	for k, mark := range c.marks[1:] { // An inner loop lies on the side of the mark that has more steps.
		if before <= after {
			c.bounds = append(c.bounds, max(mark-before, c.marks[k]+1))
		} else {
			c.bounds = append(c.bounds, min(c.marks[k]+after, mark))
		}
	}
	c.bounds, c.regular, c.evidence = append(c.bounds, end), c.regular+1, c.evidence+1
}

// A body is what the iterations of a loop are made of.
type body struct {
	kinds map[int32]*stepKind // It has one for each token.
	pairs map[[2]int32]bool   // The second token of each follows the first somewhere.
	noise int64               // A step that is shorter than this is never too long.
}

// A stepKind describes the steps of a loop that have one token.
type stepKind struct {
	fewest, most      int // These are the numbers of them in one iteration.
	shortest, longest int64
	taken             int
}

// body describes the iterations between some marks. The first and the last few are enough for that.
func (s *script) body(marks []int) body {
	const few = 8
	b := body{kinds: map[int32]*stepKind{}, pairs: map[[2]int32]bool{}, noise: s.length(marks[0], marks[len(marks)-1]) / int64(10*len(marks))}
	counts := make(map[int32]int)
	for k, from := range marks[:len(marks)-1] {
		if k >= few && k < len(marks)-few {
			continue
		}
		clear(counts)
		for i := from; i < marks[k+1]; i++ {
			token := s.steps[i].value
			if b.kinds[token] == nil {
				b.kinds[token] = &stepKind{fewest: len(s.steps), shortest: s.length(i, i+1)}
			}
			counts[token]++
			kind, length := b.kinds[token], s.length(i, i+1)
			kind.shortest, kind.longest = min(kind.shortest, length), max(kind.longest, length)
			b.pairs[[2]int32{token, s.steps[i+1].value}] = true
		}
		for token, n := range counts {
			kind := b.kinds[token]
			kind.fewest, kind.most = min(kind.fewest, n), max(kind.most, n)
		}
	}
	return b
}

// follows reports whether a step comes after the one before it as it does in the loop.
func (b body) follows(s *script, step int) bool {
	return b.pairs[[2]int32{s.steps[step-1].value, s.steps[step].value}]
}

func (b body) isTooLong(s *script, step int) bool {
	return s.length(step, step+1) > unlike*b.kinds[s.steps[step].value].longest+b.noise
}

// take adds a step to the missing iteration, unless that has enough of its kind. A step that
// is too long is taken only if that is allowed, and if the iteration has none of its kind yet.
func (b body) take(s *script, step int, long bool) bool {
	kind := b.kinds[s.steps[step].value]
	switch {
	case kind == nil, kind.taken >= kind.most+2*(kind.most-kind.fewest):
		return false
	case kind.shortest > b.noise && kind.shortest > 3*unlike*s.length(step, step+1):
		return false
	case b.isTooLong(s, step) && (!long || kind.taken > 0):
		return false
	}
	kind.taken++
	return true
}
