package insight

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"sort"
)

// A script is what one thread does, as a sequence of steps. Each step has the time at
// which it ends, and a token that is the same wherever the program repeats itself.
//
// Its loops are found in three stages. The script is cut at the occurrences of one kind of step after
// another. Each stretch of pieces that resemble their neighbours is a candidate. Of the candidates
// that cover the same time, the one at the level of the time steps is chosen.
type script struct {
	begin    int64
	steps    []change
	names    []string // There is one for each token.
	output   tokenSet // These are the calls that only collect or write results.
	barriers tokenSet // These calls pass no data.
	off      []span   // Tracing is switched off in these spans, which no length counts.
}

// A tokenSet has a bit for each token. Tokens that are 64 apart share one.
type tokenSet uint64

func setOf(token int32) tokenSet { return 1 << (token % 64) }

func (t tokenSet) size() int { return bits.OnesCount64(uint64(t)) }

// at returns the time at which a step begins, or for the number of steps, at which the last ends.
func (s *script) at(step int) int64 {
	if step == 0 {
		return s.begin
	}
	return s.steps[step-1].time
}

// length returns the time that the steps [from, to) take.
func (s *script) length(from, to int) int64 {
	all := span{s.at(from), s.at(to)}
	if s.off == nil {
		return all.length()
	}
	return all.length() - overlap(s.off, all)
}

// times returns the times of a loop's bounds. An early step of the first iteration may hold
// the end of the start-up, such as the creation of threads, and the loop then begins after that.
// A function tells whether such a step is only delayed, given the same step of the second iteration.
func (s *script) times(bounds []int, isDelayed func(step, twin span, opens bool) bool) (times []int64) {
	for _, step := range bounds {
		times = append(times, s.at(step))
	}
	times[0] = max(times[0], lastOf(s.off, s.at(bounds[0]+1)))
	usual := min(s.length(bounds[1], bounds[2]), s.length(bounds[2], bounds[3]))
	later := bounds[1:min(len(bounds)-1, 12)]
	for k := range min(bounds[1]-bounds[0], bounds[2]-bounds[1]) {
		step, twin := bounds[0]+k, bounds[1]+k
		if s.steps[step].value != s.steps[twin].value || 2*s.length(bounds[1], twin) > usual {
			break
		}
		var longest int64 // No later iteration takes longer for this step.
		for _, first := range later {
			longest = max(longest, s.length(min(first+k, len(s.steps)-1), min(first+k+1, len(s.steps))))
		}
		excess := s.length(step, step+1) - longest
		if 2*excess > longest && 50*excess > usual && 2*(s.length(bounds[0], bounds[1])-usual) > excess &&
			!isDelayed(span{s.at(step), s.at(step + 1)}, span{s.at(twin), s.at(twin + 1)}, k == 0) {
			times[0] = max(times[0], s.at(step+1)-s.length(twin, twin+1))
		}
	}
	return times
}

// reuses reports whether the steps within a span have at most half as many tokens as there are of them.
func (s *script) reuses(within span) bool {
	steps, tokens := 0, make(map[int32]bool)
	for _, step := range s.steps {
		if within.begin < step.time && step.time <= within.end {
			steps, tokens[step.value] = steps+1, true
		}
	}
	return 2*len(tokens) <= steps
}

const fewestIterations = 3

// loops returns the loops that follow each other in the script, with the one that holds most time first.
func (s *script) loops() (loops []candidate) {
	var all []candidate
	for _, marks := range s.markers() {
		all = append(all, s.candidates(marks)...)
	}
	// A few pieces may be alike by chance, so the less evidence a loop has, the more of the run it must hold.
	whole := float64(s.length(0, len(s.steps)))
	all = slices.DeleteFunc(all, func(c candidate) bool { return float64(min(c.evidence, 100))*float64(c.steady) < 2*whole })
	if s.piece(0, len(s.steps)).isJumbled() {
		all = slices.DeleteFunc(all, s.mayBeChance)
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.steady, a.steady) })
	for len(all) > 0 {
		heaviest := all[0]
		rivals := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool {
			return 3*s.shared(c, heaviest) < 2*s.shared(heaviest, heaviest) || 10*c.steady < heaviest.steady
		})
		loop := s.timeSteps(rivals)
		loops = append(loops, loop)
		all = slices.DeleteFunc(all, func(c candidate) bool { return s.shared(c, heaviest)+s.shared(c, loop) > s.shared(c, c)/4 })
	}
	return loops
}

// mayBeChance reports whether a script whose calls come in any order could hold a candidate by chance.
// Far less evidence will do if all its pieces have the very same pairs of calls.
func (s *script) mayBeChance(c candidate) bool {
	const plenty, some = 14, 5
	if c.evidence >= plenty {
		return false
	}
	first := s.piece(c.marks[0], c.marks[1])
	for k := 2; k < len(c.marks); k++ {
		if s.piece(c.marks[k-1], c.marks[k]).pairs != first.pairs {
			return true
		}
	}
	return c.evidence < some
}

// shared returns the time that two candidates have in common.
func (s *script) shared(a, b candidate) int64 {
	from, to := max(a.bounds[0], b.bounds[0]), min(a.bounds[a.count()], b.bounds[b.count()])
	return s.length(from, max(from, to))
}

// timeSteps chooses among candidates for one stretch of time. It starts with the innermost
// loop, and goes outwards for as long as that loop is only a part of a step.
func (s *script) timeSteps(rivals []candidate) (loop candidate) {
	slices.SortStableFunc(rivals, func(a, b candidate) int { return b.count() - a.count() })
	for len(rivals) > 0 {
		// The cuts of one level differ by a few iterations, and the most regular of them stands for all.
		level := sort.Search(len(rivals), func(i int) bool { return 4*rivals[i].count() < 3*rivals[0].count() })
		same := rivals[:level]
		if loop.bounds != nil {
			same = slices.DeleteFunc(same, func(c candidate) bool { return !s.encloses(c, loop) })
		}
		if len(same) > 0 {
			loop = slices.MaxFunc(same, func(a, b candidate) int {
				return cmp.Or(a.regular-b.regular, cmp.Compare(s.shared(a, a), s.shared(b, b)))
			})
		}
		rivals = rivals[level:]
	}
	return loop
}

// encloses reports whether an outer loop is one of time steps, with a solver or the stages of an integrator
// inside. The other reading is that the inner loop has the time steps, and the outer one only their checkpoints.
func (s *script) encloses(outer, inner candidate) bool {
	const mostStages, round = 6, 5 // Output at every fifth step is more common than five stages.
	within := func(from, to int) int { return sort.SearchInts(inner.marks, to) - sort.SearchInts(inner.marks, from) }
	var counts []int // These are the inner iterations from each outer mark to the next.
	for k, mark := range outer.marks[1:] {
		counts = append(counts, within(outer.marks[k], mark))
	}
	slices.Sort(counts)
	few, many := counts[len(counts)/5], counts[len(counts)-1-len(counts)/5]
	own := outer.tokens &^ inner.tokens
	only := func(kind tokenSet) bool { return own != 0 && own&^kind == 0 }

	// The inner loop of a time step lies all before its mark or all after it, whereas a checkpoint falls anywhere.
	first, last, token := outer.marks[0], outer.marks[len(outer.marks)-1], setOf(s.steps[inner.marks[0]].value)
	step := inner.steady / int64(inner.count())
	isClear := func(from, to int) bool {
		return from >= to || s.piece(from, to).tokens&token == 0 || 3*s.length(from, to) < step
	}
	whole := isClear(min(outer.bounds[0], inner.bounds[0]), first) || isClear(last+1, max(outer.bounds[outer.count()], inner.bounds[inner.count()]))
	opens := own&setOf(s.steps[outer.bounds[0]].value) != 0 || s.length(outer.bounds[1], outer.bounds[1]+1) > unlike*step
	heavy := 10*inner.steady < 9*outer.steady
	switch {
	case unlike*inner.steady < outer.steady && !only(s.output|s.barriers):
		return true
	case many < 2 || 10*s.shared(outer, inner) < 9*s.shared(inner, inner):
		return false
	case own == 0 && 20*inner.steady > 19*s.shared(inner, inner): // Nothing of weight sets the outer marks apart.
		return false
	case few != many && (len(counts) > 3 || !only(s.output)): // A solver takes now more and now fewer iterations.
		return whole && (own != 0 || opens)
	case only(s.output):
		return false
	case many == round:
		return whole && opens && !heavy
	case many <= mostStages:
		return true
	}
	// A solver with a fixed count follows the work that sets its system up.
	return whole && opens && heavy && counts[0] == many && !only(s.output|s.barriers)
}

// markers returns some lists of steps that may each occur once in an iteration: those with one token,
// those with one token after another, and the long ones among those with one token.
func (s *script) markers() (markers [][]int) {
	const most, anyToken = 16, -1
	type marker struct {
		time  int64
		steps []int
	}
	byPair := make(map[[2]int32]*marker)
	add := func(before int32, step int) {
		key := [2]int32{before, s.steps[step].value}
		m := byPair[key]
		if m == nil {
			m = new(marker)
			byPair[key] = m
		}
		m.time, m.steps = m.time+s.length(step, step+1), append(m.steps, step)
	}
	for i := range s.steps {
		add(anyToken, i)
		if i > 0 && s.steps[i-1].value != s.steps[i].value {
			add(s.steps[i-1].value, i)
		}
	}
	heaviest := slices.SortedFunc(maps.Values(byPair), func(a, b *marker) int {
		return cmp.Or(cmp.Compare(b.time, a.time), slices.Compare(a.steps, b.steps))
	})
	// Markers that occur equally often mostly belong to one loop, so a few of them are enough.
	taken := make(map[int]int)
	for _, m := range heaviest {
		if n := len(m.steps); n >= fewestIterations && taken[n] < 3 && (len(markers) < most || taken[n] == 0 && len(markers) < 2*most) {
			taken[n]++
			markers = append(markers, m.steps)
		}
	}
	for _, steps := range markers[:min(len(markers), 4)] {
		markers = append(markers, s.longOnes(steps)...)
	}
	return markers
}

// longOnes divides some steps into short and long ones at each of the widest gaps between their
// lengths. For each gap it returns the long steps that do not follow another long one.
func (s *script) longOnes(steps []int) (markers [][]int) {
	const most, leastGap = 3, 1.25
	lengths := make([]int64, len(steps))
	for k, step := range steps {
		lengths[k] = s.length(step, step+1)
	}
	sorted := slices.Sorted(slices.Values(lengths))
	width := func(gap int) float64 { return float64(sorted[gap]) / float64(sorted[gap-1]+1) }
	var gaps []int
	for gap := fewestIterations; gap <= len(sorted)-fewestIterations; gap++ {
		if width(gap) >= leastGap {
			gaps = append(gaps, gap)
		}
	}
	slices.SortStableFunc(gaps, func(a, b int) int { return cmp.Compare(width(b), width(a)) })
	for _, gap := range gaps[:min(len(gaps), most)] {
		var long []int
		for k, step := range steps {
			if lengths[k] >= sorted[gap] && (k == 0 || lengths[k-1] < sorted[gap]) {
				long = append(long, step)
			}
		}
		markers = append(markers, long)
	}
	return markers
}
