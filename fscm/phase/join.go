package phase

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// mostImbalance is the ratio of work up to which two threads at one place may run the same phase.
const mostImbalance = 2.2

// A joiner makes phases of the clusters that density finds at each place of a program.
// Density cannot tell a slow thread from another phase, but the order of the trace can.
type joiner struct {
	measures
	parts   []part // Only that of a phase's name in sets is up to date.
	sets    spatial.Sets
	order   map[visit][]int32
	threads int
}

// join returns the phase of each cluster of a draft of the bursts of so many threads.
func join(ctx context.Context, d *pipeline.Draft, m measures, threads int) ([]int32, error) {
	j := &joiner{measures: m, sets: spatial.NewSets(d.Clusters)}
	j.parts, j.order, j.threads = partsOf(d, m)
	j.threads = max(j.threads, threads)

	// Parts at one place are joined first, so that whole phases are compared across places.
	for _, atOnePlace := range []bool{true, false} {
		for joined := true; joined; {
			joined = false
			for _, pair := range j.neighbours(atOnePlace) {
				if err := ctx.Err(); err != nil {
					return nil, err
				}
				joined = j.try(j.sets.Find(pair[0]), j.sets.Find(pair[1]), atOnePlace) || joined
			}
		}
	}
	ids := make([]int32, d.Clusters)
	for label := range ids {
		ids[label] = j.sets.Find(int32(label))
		if j.parts[label].impossible() {
			ids[label] = pipeline.Noise
		}
	}
	return ids, nil
}

// neighbours returns pairs of phases that are near in their work, the nearest first.
func (j *joiner) neighbours(atOnePlace bool) (pairs [][2]int32) {
	const reach = 12 // How many phases to each side are looked at.
	var phases []int32
	for label := range int32(len(j.parts)) {
		if j.sets.Find(label) == label && j.parts[label].seen > 0 && !j.parts[label].impossible() {
			phases = append(phases, label)
		}
	}
	slices.SortStableFunc(phases, func(a, b int32) int {
		p, q := &j.parts[a], &j.parts[b]
		byWork := cmp.Compare(p.work.middle, q.work.middle)
		if !atOnePlace {
			return byWork
		}
		return cmp.Or(cmp.Compare(p.place.before, q.place.before), cmp.Compare(p.place.after, q.place.after), cmp.Compare(p.place.caller, q.place.caller), byWork)
	})
	for k, a := range phases {
		for _, b := range phases[k+1 : min(k+1+reach, len(phases))] {
			if (j.parts[a].place == j.parts[b].place) == atOnePlace {
				pairs = append(pairs, [2]int32{a, b})
			}
		}
	}
	distance := func(pair [2]int32) float64 {
		p, q := &j.parts[pair[0]], &j.parts[pair[1]]
		return math.Abs(p.work.middle-q.work.middle) + math.Abs(p.ipc.middle-q.ipc.middle)/10
	}
	slices.SortStableFunc(pairs, func(a, b [2]int32) int { return cmp.Compare(distance(a), distance(b)) })
	return pairs
}

// try joins two phases if they are one, and reports whether it did.
func (j *joiner) try(large, small int32, atOnePlace bool) bool {
	if j.parts[large].bursts < j.parts[small].bursts {
		large, small = small, large
	}
	switch {
	case large == small:
		return false
	case atOnePlace && !j.sameStep(large, small):
		return false
	case !atOnePlace && !j.sameCode(&j.parts[large], &j.parts[small]):
		return false
	}
	j.parts[large].absorb(&j.parts[small])
	j.sets.Join(large, small)
	j.parts[j.sets.Find(large)] = j.parts[large]
	return true
}

// sameStep reports whether two phases between the same calls are one step of the program.
func (j *joiner) sameStep(large, small int32) bool {
	p, q := &j.parts[large], &j.parts[small]
	sameWork := math.Abs(p.work.middle-q.work.middle) <= math.Log(j.same()) || !p.work.apart(q.work)
	sameWork = sameWork || q.few(p) && p.work.gap(q.work) < p.work.width() // It is the tail of a wide spread.
	if !j.sameThreads(p, q) {                                              // Some threads are slow, or the same code has more to do on some.
		return sameWork || p.extent.gap(q.extent) < math.Log(mostImbalance) && p.ipc.gap(q.ipc) < math.Log(1.25)
	}
	// With no counters, a burst that was held up looks like one that does more.
	heldUp := !j.counted && p.place != (place{}) && q.few(p) && q.work.middle > p.work.middle
	return (sameWork || heldUp) && !j.twoSteps(large, small, sameWork)
}

// sameCode reports whether two phases at different places run the same code, as a kernel
// does whose last run ends in another call, or which has fewer neighbours on some ranks.
func (j *joiner) sameCode(p, q *part) bool {
	const work, ipc = 0.03, 0.1 // These are the logarithms of ratios that are too small to matter.
	agree := func(s, t spread, tolerance float64) bool {
		const sigmasInWidth = 2.56
		standardError := 1.25 * max(s.width(), t.width()) / sigmasInWidth * math.Sqrt(1/p.seen+1/q.seen)
		return math.Abs(s.middle-t.middle) <= tolerance+min(3*standardError, max(s.width(), t.width()))
	}
	if p.place.isUnit() && q.place.isUnit() { // Two kernels are other code, however alike their times are.
		return false
	}
	if q.few(p) && q.meets(p, place.mayBe) && agree(p.work, q.work, work) {
		return true
	}
	if !agree(p.ipc, q.ipc, ipc) {
		return false
	}
	if j.sameThreads(p, q) {
		return p.meets(q, place.sharesCall) && agree(p.work, q.work, work)
	}
	return agree(p.work, q.work, work) || p.meets(q, place.sharesCall) && p.work.gap(q.work) < math.Log(1.15)
}

// sameThreads reports whether a burst of each phase is on the same thread at least half as
// often as if both were spread over all threads. That holds even in a sparse sample.
func (j *joiner) sameThreads(p, q *part) bool {
	if len(p.threads) > len(q.threads) {
		p, q = q, p
	}
	meetings := 0.0 // These are whole numbers, so the order of the sum does not matter.
	for thread, n := range p.threads {
		meetings += n * q.threads[thread]
	}
	return 2*meetings*float64(j.threads) >= p.seen*q.seen
}
