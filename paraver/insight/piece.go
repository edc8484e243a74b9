package insight

import (
	"math/bits"
	"slices"
)

// A piece is the steps of a script from one mark up to the next.
type piece struct {
	steps           int
	length, longest int64 // These are the times of all its steps, and of the longest one.
	tokens          tokenSet
	order           uint64    // This is a hash of the order in which the tokens first occur.
	pairs           [4]uint64 // This set has a bit for each pair of successive tokens.
}

func (s *script) piece(from, to int) piece {
	const mix = 0x9e3779b97f4a7c15
	p := piece{steps: to - from, length: s.length(from, to)}
	var before uint64
	for i, step := range s.steps[from:to] {
		token := uint64(step.value) + 1
		if p.tokens&setOf(step.value) == 0 {
			p.tokens, p.order = p.tokens|setOf(step.value), (p.order+token)*mix
		}
		pair := (before*mix + token) * mix >> 56
		p.pairs[pair/64] |= 1 << (pair % 64)
		p.longest, before = max(p.longest, s.length(from+i, from+i+1)), token
	}
	return p
}

// runsAs reports whether two pieces make the same calls in the same order, however often an
// inner loop repeats. One that runs only once lacks the pair of its last step and its first.
func (p piece) runsAs(q piece) bool {
	differ := 0
	for i := range p.pairs {
		differ += bits.OnesCount64(p.pairs[i] ^ q.pairs[i])
	}
	return p.order == q.order && (differ == 0 || differ == 1 && p.tokens.size() > 2)
}

// isJumbled reports whether a piece has its tokens in most of their possible pairs, which no nest of loops does.
func (p piece) isJumbled() bool {
	pairs, n := 0, p.tokens.size()
	for _, word := range p.pairs {
		pairs += bits.OnesCount64(word)
	}
	return n > 2 && 2*pairs > n*n+2
}

// unlike is the ratio beyond which two lengths of time are not those of the same thing.
const unlike = 3

// apart returns the ratio of the greater of two lengths to the lesser.
func apart(a, b int64) float64 { return float64(max(a, b)+1) / float64(min(a, b)+1) }

// apart returns by what ratio two pieces differ in time. If an inner loop runs more often in one, the longest steps may decide.
func (p piece) apart(q piece) float64 {
	if p.steps != q.steps && p.runsAs(q) {
		return min(apart(p.length, q.length), apart(p.longest, q.longest))
	}
	return apart(p.length, q.length)
}

// odd is the evidence of a piece that does not resemble the one before it.
const odd = -3

// evidence says how strongly two pieces suggest that they are iterations of one loop. Their
// times and the order of their calls can each add 2, since neither often agrees by chance.
func (p piece) evidence(q piece) int {
	ratio, calls := p.apart(q), p.tokens.size()
	time := -2
	for _, limit := range []float64{unlike, unlike, 1.5, 1.1} {
		if ratio < limit {
			time++
		}
	}
	switch {
	case ratio > 10*unlike, p.steps != q.steps && (p.isJumbled() || q.isJumbled()):
		return odd
	case p.runsAs(q) && calls > 1:
		return max(time+min(calls-1, 2), 0)
	case p.runsAs(q):
		return time
	case p.order == q.order:
		return time + min(calls/4, 2) - 1
	case time == 2 && p.tokens == q.tokens: // An iteration may take its tasks in another order.
		return 0
	case time == 2:
		return -1
	}
	return odd
}

// isForeign reports whether two pieces cannot belong to one loop, as they share too few calls or their times are worlds apart.
func (p piece) isForeign(q piece) bool {
	return 2*(p.tokens&q.tokens).size() <= (p.tokens|q.tokens).size() || p.apart(q) > 10*unlike
}

// links returns for each piece but the first the evidence that it goes on with the loop of those before it.
func links(pieces []piece) []int {
	const trend = 5 // So many pieces that all grow, or all shrink, do not do so by chance.
	links := make([]int, len(pieces))
	streak := 0
	for k := 1; k < len(pieces); k++ {
		p, before := pieces[k], pieces[k-1]
		links[k] = p.evidence(before)
		doesMore := p.tokens&^before.tokens == 0 && (before.length > p.length || before.tokens != p.tokens)
		if k > 1 && links[k] <= 0 && doesMore && p.evidence(pieces[k-2]) > 0 {
			links[k-1], links[k] = max(links[k-1], 0), p.evidence(pieces[k-2]) // The piece between has only done more, such as a checkpoint.
		}
		switch {
		case !p.runsAs(before) || p.apart(before) > 1.5*unlike:
			streak = 0
		case k > 1 && (p.length > before.length) == (before.length > pieces[k-2].length):
			streak++
		default:
			streak = 1
		}
		for i := k; streak >= trend && i > k-trend; i-- {
			links[i] = max(links[i], 1)
		}
	}
	return links
}

// A candidate is a way to cut a part of a script into iterations.
type candidate struct {
	marks    []int    // One of these steps lies in each iteration.
	bounds   []int    // These are the steps at which the iterations begin, and then the one after the last.
	tokens   tokenSet // These occur in nearly all iterations.
	evidence int
	regular  int   // This is by how many the iterations that resemble the one before outnumber the others.
	steady   int64 // This is the time of the iterations, without what makes one longer than its neighbour.
}

func (c candidate) count() int { return len(c.bounds) - 1 }

// candidates returns the loops in which each iteration has one of some marks.
func (s *script) candidates(marks []int) (found []candidate) {
	pieces := make([]piece, max(len(marks)-1, 0))
	for k := range pieces {
		pieces[k] = s.piece(marks[k], marks[k+1])
	}
	links := links(pieces)
	// Each candidate is the stretch with the most evidence between two lasting changes of the pieces.
	first, sum, best, stretch := 0, 0, 0, [2]int{}
	for k := 1; k <= len(pieces); k++ {
		if k == len(pieces) || links[k] < 0 && changesAt(pieces, k) {
			if best >= 2 && 2*best >= stretch[1]-stretch[0]-1 {
				from, to := widen(pieces, stretch[0], stretch[1])
				found = append(found, s.candidate(marks[from:to+1], pieces[from:to], links[from+1:to]))
			}
			first, sum, best = k, 0, 0
			continue
		}
		sum += links[k]
		bare := links[k] == 0 && pieces[k].tokens.size() == 1 // Nothing speaks for such a piece at an end of the loop.
		if sum < 0 || sum == 0 && bare {
			first, sum = k, 0
		} else if sum >= best && !bare {
			best, stretch = sum, [2]int{first, k + 1}
		}
	}
	return slices.DeleteFunc(found, func(c candidate) bool { return c.count() < fewestIterations || c.steady == 0 })
}

// widen adds the piece at either end of a range if it does all that its neighbour does,
// and besides only what takes little time or what others in the range do too, such as a checkpoint.
func widen(pieces []piece, from, to int) (int, int) {
	var known tokenSet
	for _, p := range pieces[from:to] {
		known |= p.tokens
	}
	belongs := func(p, neighbour piece) bool {
		doesMore := p.tokens != neighbour.tokens && neighbour.tokens&^p.tokens == 0
		return doesMore && (p.tokens&^known == 0 && unlike*p.length > neighbour.length || p.apart(neighbour) < 1.1)
	}
	if from > 0 && belongs(pieces[from-1], pieces[from]) {
		from--
	}
	if to < len(pieces) && belongs(pieces[to], pieces[to-1]) {
		to++
	}
	return from, to
}

// changesAt reports whether the few pieces from one on are all foreign to the few before it.
func changesAt(pieces []piece, k int) bool {
	const few = 3
	for _, p := range pieces[k:min(k+few, len(pieces))] {
		if slices.ContainsFunc(pieces[max(k-few, 0):k], func(q piece) bool { return !p.isForeign(q) }) {
			return false
		}
	}
	return true
}

func (s *script) candidate(marks []int, pieces []piece, links []int) candidate {
	c := candidate{marks: marks, bounds: marks}
	for k, link := range links {
		c.evidence, c.steady = c.evidence+max(link, -1), c.steady+min(pieces[k].length, pieces[k+1].length)
		if link >= 0 {
			c.regular++
		} else {
			c.regular--
		}
	}
	for bit := range int32(64) {
		n := 0
		for _, p := range pieces {
			n += int(p.tokens >> bit & 1)
		}
		if 5*n >= 4*len(pieces) {
			c.tokens |= setOf(bit)
		}
	}
	s.complete(&c, pieces[0], pieces[len(pieces)-1])
	c.steady = c.steady / int64(len(links)) * int64(c.count())
	return c
}
