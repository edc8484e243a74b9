package phase

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A script is what the threads of one run do, in order, as far as it matters.
type script struct {
	phases  []outline
	steps   []step
	threads [][]int32       // the steps of each
	sites   map[string]bool // those that tell more than a call does
}

// An outline is what is compared of a phase.
type outline struct {
	share   float64 // of the time
	pull    float64 // of each of its bursts on an alignment, so that one long burst outweighs many short ones
	logWork float64 // in instructions or nanoseconds, whichever all runs have
	logIPC  float64
}

// A step is a kind of burst.
type step struct {
	phase               int32
	before, after, site string
}

// newScript leaves out the phases with less than a share of the time.
func newScript(b burstTable, labels []int32, phases []Phase, counted bool, least float64) *script {
	s, total := &script{sites: map[string]bool{}, phases: make([]outline, len(phases))}, 0.0
	for _, p := range phases {
		total += p.Seconds
	}
	for label, p := range phases {
		own := &s.phases[label]
		own.share, own.logWork = p.Seconds/max(total, 1e-9), math.Log(max(1e9*p.Seconds/float64(p.Bursts), 1))
		own.pull = math.Pow(own.share/float64(p.Bursts), 0.25)
		if counted {
			own.logWork, own.logIPC = math.Log(max(p.Instructions, 1)), math.Log(max(p.IPC, 1e-3))
		}
	}
	rows := make(map[[3]int32][]int)
	for row, label := range labels {
		if label >= 0 && s.phases[label].share >= least {
			thread := [3]int32{b.applications[row], b.tasks[row], b.threads[row]}
			rows[thread] = append(rows[thread], row)
		}
	}
	index := make(map[step]int32)
	for _, thread := range slices.SortedFunc(maps.Keys(rows), func(a, b [3]int32) int { return slices.Compare(a[:], b[:]) }) {
		slices.SortStableFunc(rows[thread], func(i, j int) int { return cmp.Compare(b.begins[i], b.begins[j]) })
		var own []int32
		for _, row := range abridge(rows[thread], labels) {
			next := step{labels[row], b.befores.at(row), b.afters.at(row), b.sites.at(row)}
			if _, ok := index[next]; !ok {
				index[next], s.steps = int32(len(s.steps)), append(s.steps, next)
				for _, site := range []string{next.site, withoutLine(next.site)} {
					s.sites[site] = site != "" && site != "before "+next.after && site != "after "+next.before
				}
			}
			own = append(own, index[next])
		}
		s.threads = append(s.threads, own)
	}
	return s
}

func withoutLine(site string) string {
	site, _, _ = strings.Cut(site, " (")
	return site
}

// abridge bounds the cost of an alignment. It keeps the start and the end of a thread's
// rows, and between those the first few of each phase.
func abridge(rows []int, labels []int32) (kept []int) {
	const head, tail, each, most = 1000, 400, 8, 2500
	seen := make(map[int32]int)
	for k, row := range rows {
		seen[labels[row]]++
		if k < head || k >= len(rows)-tail || seen[labels[row]] <= each && len(kept) < most {
			kept = append(kept, row)
		}
	}
	return kept
}

// typicalWork returns the logarithm of the work of a burst, at the median by time.
func (s *script) typicalWork() float64 {
	var works, shares []float64
	for _, p := range s.phases {
		if p.share > 0 {
			works, shares = append(works, p.logWork), append(shares, p.share)
		}
	}
	if works == nil {
		return 0
	}
	stat.SortWeighted(works, shares)
	return stat.Quantile(0.5, stat.Empirical, works, shares)
}

// An alignment counts how often the bursts of two phases, one of each run, fall at the same
// point of their runs' scripts.
type alignment struct {
	a, b     *script
	inA, inB []float64 // how many bursts of each phase were aligned or passed over
	meetings map[[2]int32]meeting
	scores   [][]float64 // by step of each run
}

type meeting struct {
	bursts     float64
	chances    float64 // how many could have met, on the threads where any did
	likeliness float64 // the sum of their scores
}

// align compares some threads of one run with those that lie as far through the other.
func align(ctx context.Context, a, b *script) (*alignment, error) {
	al := &alignment{a: a, b: b, inA: make([]float64, len(a.phases)), inB: make([]float64, len(b.phases)), meetings: map[[2]int32]meeting{}}
	if len(a.threads) == 0 || len(b.threads) == 0 {
		return al, nil
	}
	// From one run to the next, a phase's work may stay, be shared out, or change as most does.
	ratios := []float64{0, math.Log(float64(len(a.threads)) / float64(len(b.threads))), b.typicalWork() - a.typicalWork()}
	for _, s := range a.steps {
		row := make([]float64, len(b.steps))
		for k, t := range b.steps {
			row[k] = al.likely(s, t, ratios) * al.pull(s, t)
		}
		al.scores = append(al.scores, row)
	}
	var pairs [][2]int
	for _, at := range slices.Concat([]float64{0, 0.2, 0.4, 0.6, 0.8, 0.9999}, a.cover(), b.cover()) {
		pair := [2]int{int(at * float64(len(a.threads))), int(at * float64(len(b.threads)))}
		if slices.Contains(pairs, pair) {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		pairs = append(pairs, pair)
		al.add(a.threads[pair[0]], b.threads[pair[1]])
	}
	return al, nil
}

// cover returns how far through the threads some lie that have all the phases between them.
func (s *script) cover() (at []float64) {
	const most = 16
	seen := make([]bool, len(s.phases))
	for k, steps := range s.threads {
		fresh := false
		for _, step := range steps {
			phase := s.steps[step].phase
			fresh, seen[phase] = fresh || !seen[phase], true
		}
		if fresh && len(at) < most {
			at = append(at, (float64(k)+0.5)/float64(len(s.threads)))
		}
	}
	return at
}

func (al *alignment) pull(s, t step) float64 {
	return al.a.phases[s.phase].pull * al.b.phases[t.phase].pull
}

// likely scores two steps for being the same code. It is above 0 unless about two of
// these disagree: the calls, the work and the IPC.
func (al *alignment) likely(s, t step, ratios []float64) float64 {
	const doubt, mostDoubt = 0.5, 1.5 // A logarithm of doubt costs a point, up to the most.
	p, q := al.a.phases[s.phase], al.b.phases[t.phase]
	change, off := q.logWork-p.logWork, math.Inf(1)
	for _, ratio := range ratios {
		off = min(off, math.Abs(change-ratio))
	}
	if slices.Min(ratios) < change && change < slices.Max(ratios) { // Work along a surface lies between.
		off /= 3
	}
	score := 2.2 - min(off/doubt, mostDoubt) - min(math.Abs(q.logIPC-p.logIPC)/doubt, mostDoubt)
	if s.before != t.before {
		score -= 0.7
	}
	if s.after != t.after {
		score--
	}
	// A site counts only if both runs have it, so lines that moved in an edit cost nothing.
	for _, sites := range [][2]string{{s.site, t.site}, {withoutLine(s.site), withoutLine(t.site)}} {
		switch {
		case !al.b.sites[sites[0]] && !al.a.sites[sites[1]]:
		case sites[0] == sites[1]:
			score += 0.25
		default:
			score -= 0.6
		}
	}
	return score
}

// add aligns two threads, by the pairs of steps in order that have the greatest sum of
// scores (Needleman and Wunsch, 1970, with gaps that cost nothing).
func (al *alignment) add(a, b []int32) {
	width := len(b) + 1
	best := make([]float64, (len(a)+1)*width) // for what is left of each from a position on
	for i := len(a) - 1; i >= 0; i-- {
		row, below, scores := best[i*width:], best[(i+1)*width:], al.scores[a[i]]
		for j := len(b) - 1; j >= 0; j-- {
			row[j] = max(below[j+1]+scores[b[j]], below[j], row[j+1])
		}
	}
	inA, inB := al.a.count(a), al.b.count(b)
	met := make(map[[2]int32]bool)
	for i, j := 0, 0; i < len(a) && j < len(b); {
		here, score := best[i*width+j], al.scores[a[i]][b[j]]
		switch {
		case score > 0 && here == best[(i+1)*width+j+1]+score:
			s, t := al.a.steps[a[i]], al.b.steps[b[j]]
			pair := [2]int32{s.phase, t.phase}
			m := al.meetings[pair]
			if !met[pair] {
				m.chances += min(inA[s.phase], inB[t.phase])
			}
			m.bursts, m.likeliness = m.bursts+1, m.likeliness+score/al.pull(s, t)
			al.meetings[pair], met[pair] = m, true
			i, j = i+1, j+1
		case here == best[(i+1)*width+j]:
			i++
		default:
			j++
		}
	}
	floats.Add(al.inA, inA)
	floats.Add(al.inB, inB)
}

// count returns how many of some steps each phase has.
func (s *script) count(steps []int32) []float64 {
	counts := make([]float64, len(s.phases))
	for _, step := range steps {
		counts[s.steps[step].phase]++
	}
	return counts
}

// matches returns the pairs of phases that meet often enough to be the same code, those with the most time in common first.
func (al *alignment) matches() [][2]int32 {
	pairs := slices.DeleteFunc(slices.Collect(maps.Keys(al.meetings)), func(pair [2]int32) bool {
		return 3*al.meetings[pair].bursts < al.meetings[pair].chances
	})
	common := func(pair [2]int32) float64 {
		a, b := al.a.phases[pair[0]].share/al.inA[pair[0]], al.b.phases[pair[1]].share/al.inB[pair[1]]
		return al.meetings[pair].likeliness * math.Sqrt(a*b)
	}
	slices.SortFunc(pairs, func(x, y [2]int32) int { return cmp.Or(cmp.Compare(common(y), common(x)), slices.Compare(x[:], y[:])) })
	return pairs
}

// close reports whether two phases that meet are alike enough for one to be a part of the other.
func (al *alignment) close(pair [2]int32) bool {
	return al.meetings[pair].likeliness >= al.meetings[pair].bursts/2
}
