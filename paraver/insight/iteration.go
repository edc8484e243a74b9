package insight

import (
	"cmp"
	"maps"
	"slices"
)

// A script is what one thread does, as a sequence of steps. Each step has the time at
// which it ends, and a token that is the same wherever the program repeats itself.
type script struct {
	begin int64
	steps []change
	names []string // by token
	off   []span   // Tracing is switched off in these, which no length counts.
}

// at returns the time at which a step begins, or for the number of steps, at which the last ends.
func (s *script) at(step int) int64 {
	if step == 0 {
		return s.begin
	}
	return s.steps[step-1].time
}

func (s *script) length(from, to int) int64 {
	all := span{s.at(from), s.at(to)}
	return all.length() - overlap(s.off, all)
}

func (s *script) times(steps []int) (times []int64) {
	for _, step := range steps {
		times = append(times, s.at(step))
	}
	times[0] = max(times[0], lastOf(s.off, s.at(steps[0]+1)))
	return times
}

func (s *script) namesBetween(from, to int) []string {
	names := make(map[string]bool)
	seen := make([]bool, len(s.names))
	for _, step := range s.steps[from:to] {
		if !seen[step.value] {
			seen[step.value], names[s.names[step.value]] = true, true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

const (
	fewestIterations = 3
	// unlike is the ratio beyond which two lengths of time are not those of the same thing.
	unlike = 3
)

// A candidate is a way to cut a script into iterations.
type candidate struct {
	bounds []int // These are the steps at which they begin, and then the one after the last.
	score  int64 // This is the time that they would take if all were quick ones.
}

// loop returns the bounds of the iterations, or nil. It cuts the script at the occurrences of one
// heavy step after another, and takes the finest cut that scores two thirds as much as the
// best. So it prefers time steps to the runs of them between checkpoints, and to the
// short loops within them.
func (s *script) loop() []int {
	const longestStride, leastShare = 8, 20
	var candidates []candidate
	var best int64
	for _, marks := range s.markers() {
		shapes := s.shapes(marks)
		for stride := 1; stride <= longestStride && stride*(fewestIterations-1) < len(marks); stride++ {
			if c := s.cut(marks, shapes, stride); len(c.bounds) > fewestIterations {
				candidates, best = append(candidates, c), max(best, c.score)
			}
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
		// A few pieces may be alike by chance, so they must hold much of the run.
		return 3*c.score < 2*best || int64(min(len(c.bounds), leastShare))*c.score < s.length(0, len(s.steps))
	})
	if len(candidates) == 0 {
		return nil
	}
	// Cuts of one level differ by an iteration or two, and the one that holds most time is the best of those.
	finest := len(slices.MaxFunc(candidates, func(a, b candidate) int { return len(a.bounds) - len(b.bounds) }).bounds)
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return 3*(len(c.bounds)-1) < 2*(finest-1) })
	return slices.MaxFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.score, b.score) }).bounds
}

// markers returns the occurrences of each of the tokens that take most time. Where
// some are far longer than the others, it also returns those alone.
func (s *script) markers() (markers [][]int) {
	const most = 12
	type tally struct {
		time  int64
		steps []int
	}
	tallies := make([]tally, len(s.names))
	for i, step := range s.steps {
		t := &tallies[step.value]
		t.time, t.steps = t.time+s.length(i, i+1), append(t.steps, i)
	}
	tallies = slices.DeleteFunc(tallies, func(t tally) bool { return len(t.steps) < fewestIterations })
	slices.SortStableFunc(tallies, func(a, b tally) int { return cmp.Compare(b.time, a.time) })
	for _, t := range tallies[:min(len(tallies), most)] {
		markers = append(markers, t.steps)
		// A step is long if it takes twice the mean, and a few very long ones do not raise that much.
		lengths := make([]int64, len(t.steps))
		for k, i := range t.steps {
			lengths[k] = s.length(i, i+1)
		}
		third := slices.Sorted(slices.Values(lengths))[len(lengths)-fewestIterations]
		var sum int64
		for _, length := range lengths {
			sum += min(length, third)
		}
		long := slices.DeleteFunc(slices.Clone(t.steps), func(i int) bool { return s.length(i, i+1) < max(2*sum/int64(len(lengths)), third/unlike) })
		if len(long) >= fewestIterations && len(long) < len(t.steps) {
			markers = append(markers, long)
		}
	}
	return markers
}

// shapes returns the set of tokens between each mark and the next. An inner
// loop that runs more or less often leaves it the same.
func (s *script) shapes(marks []int) []uint64 {
	shapes := make([]uint64, len(marks)-1)
	for k := range shapes {
		for _, step := range s.steps[marks[k]:marks[k+1]] {
			shapes[k] |= 1 << (step.value % 64)
		}
	}
	return shapes
}

// cut cuts the script at every so many marks, and keeps the stretch in which most of the pieces are alike.
func (s *script) cut(marks []int, shapes []uint64, stride int) candidate {
	n := len(shapes) / stride
	kinds, lengths, times := make([]uint64, n), make([]int64, n), make(map[uint64]int64)
	usual := uint64(0)
	for k := range n {
		own := marks[k*stride : (k+1)*stride+1]
		lengths[k] = s.length(own[0], own[stride])
		for i, shape := range shapes[k*stride : (k+1)*stride] { // The order counts, and which parts are the long ones.
			kinds[k] = (kinds[k] ^ shape) * 0x9e3779b97f4a7c15
			if int64(stride)*s.length(own[i], own[i+1]) > lengths[k] {
				kinds[k]++
			}
		}
		times[kinds[k]]++
		if times[kinds[k]] > times[usual] {
			usual = kinds[k]
		}
	}
	var alike []int64
	for k, kind := range kinds {
		if kind == usual {
			alike = append(alike, lengths[k])
		}
	}
	slices.Sort(alike)
	typical := alike[len(alike)/2]
	alike = slices.DeleteFunc(alike, func(length int64) bool { return !isLike(length, typical) })
	quick := alike[len(alike)/4]
	first, end, regular := bestRun(n, func(k int) bool { return kinds[k] == usual && isLike(lengths[k], typical) })
	if regular < fewestIterations-1 || regular <= fewestIterations && 2*slices.Max(alike) > 3*slices.Min(alike) {
		return candidate{}
	}
	// The first and the last may do something more, and are known by their length.
	same := func(k int) bool { return k >= 0 && k < n && isNear(lengths[k], typical) }
	if same(first - 1) {
		first--
	}
	if same(end) {
		end++
	}
	var bounds []int
	for k := first; k <= end; k++ {
		if k == end || unlike*lengths[k] >= typical { // A short piece is part of the iteration before it.
			bounds = append(bounds, marks[k*stride])
		}
	}
	aligned := s.align(bounds, typical)
	return candidate{aligned, min(quick*int64(len(aligned)-1), s.length(aligned[0], aligned[len(aligned)-1]))}
}

func isLike(a, b int64) bool { return a <= unlike*b && b <= unlike*a }
func isNear(a, b int64) bool { return 10*max(a-b, b-a) < b }

// bestRun returns the range of some pieces in which the regular ones outnumber the others by most, and how many it has.
func bestRun(n int, isRegular func(k int) bool) (first, end, regular int) {
	best := 0
	for k, start, sum, count := 0, 0, 0, 0; k < n; k++ {
		if isRegular(k) {
			sum, count = sum+1, count+1
		} else {
			sum--
		}
		if sum < 0 {
			start, sum, count = k+1, 0, 0
		} else if sum > 0 && sum >= best {
			best, first, end, regular = sum, start, k+1, count
		}
	}
	return first, end, regular
}

// align returns the bounds of whole iterations. The mark lies somewhere within one, so
// the loop reaches before the first mark and past the last for as long as the steps repeat.
func (s *script) align(bounds []int, typical int64) []int {
	repeats := func(i, model int) bool {
		a, b := s.length(i, i+1), s.length(model, model+1)
		return s.steps[i].value == s.steps[model].value && (isLike(a, b) || 4*a < 5*typical)
	}
	first, last := bounds[0], bounds[len(bounds)-1]
	head, tail := bounds[1]-first, last-bounds[len(bounds)-2]
	after, before := 0, 0
	for after < tail && last+after < len(s.steps) && repeats(last+after, last+after-tail) {
		after++
	}
	// If both ends match more than one iteration together, the calls before the loop only look like its last ones.
	for before < min(head, tail)-after && before < first && repeats(first-before-1, first-before-1+head) {
		before++
	}
	if 2*(s.length(first-before, first)+s.length(last, last+after)) < typical {
		return s.addLast(bounds, typical)
	}
	aligned := []int{first - before}
	for k := 1; k < len(bounds); k++ {
		aligned = append(aligned, max(bounds[k]-before, bounds[k-1]))
	}
	return append(aligned, max(last+after, aligned[len(aligned)-1]))
}

// addLast adds a last iteration whose steps come in another order, as where threads take tasks
// as they come. It has only steps that the others have, and takes their time.
func (s *script) addLast(bounds []int, typical int64) []int {
	last := bounds[len(bounds)-1]
	known := make([]bool, len(s.names))
	for _, step := range s.steps[bounds[0]:last] {
		known[step.value] = true
	}
	end := last
	for end < len(s.steps) && known[s.steps[end].value] && 10*s.length(last, end+1) < 11*typical {
		end++
	}
	if isNear(s.length(last, end), typical) {
		return append(bounds, end)
	}
	return bounds
}
