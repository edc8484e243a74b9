package phase

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/points"
)

// A place in a program is known by the calls before and after it, and by where the
// latter is made. What is not known is 0.
type place struct{ before, after, caller float64 }

// sharesCall reports whether two places are known to begin or to end in the same call.
func (p place) sharesCall(q place) bool {
	return p.before != 0 && p.before == q.before || p.after != 0 && p.after == q.after
}

// isUnit reports whether a place is one named unit of work, such as a kernel, which no call ends.
func (p place) isUnit() bool { return p.before != 0 && p.after == 0 }

// mayBe reports whether p is q but for a call that is not known, as at the edge of a trace that was cut.
func (p place) mayBe(q place) bool {
	return p.before == 0 && p.after != 0 && p.after == q.after && p.caller == q.caller || p.after == 0 && p.before != 0 && p.before == q.before
}

// A spread is the median of some logarithms, and the range of the middle four fifths of them.
type spread struct{ low, middle, high float64 }

func spreadOf(values []float64) spread {
	slices.Sort(values)
	last := len(values) - 1
	return spread{math.Log(values[last/10]), math.Log(values[last/2]), math.Log(values[last-last/10])}
}

func (s spread) width() float64 { return s.high - s.low }

// gap returns the distance between two ranges, which is negative if they overlap.
func (s spread) gap(t spread) float64 { return max(t.low-s.high, s.low-t.high) }

// apart reports whether two ranges lie further apart than the two sides of one spread would.
func (s spread) apart(t spread) bool { return s.gap(t) > max(s.width()+t.width(), 0.08)/4 }

// A part is some bursts at one place that are, or may be, part of a larger phase.
type part struct {
	place     place
	others    []place // of the parts that it has absorbed
	work, ipc spread
	extent    spread  // It runs from the least work to the greatest.
	seen      float64 // how many of its bursts the draft has
	bursts    float64 // how many those stand for
	weight    float64
	threads   map[int32]float64 // how many of the bursts seen each thread has
}

// sampled reports whether so many of the part's bursts are missing that their order cannot be seen.
func (p *part) sampled() bool { return p.bursts > 1.02*p.seen }

// impossible reports whether the part's IPC is beyond any processor, as after a counter has wrapped.
func (p *part) impossible() bool { return p.ipc.middle > math.Log(32) }

// few reports whether the part has few bursts beside another.
func (p *part) few(other *part) bool { return 5*p.bursts < other.bursts }

func (p *part) places() []place { return append(slices.Clip(p.others), p.place) }

// meets reports whether some place of each of two parts stands in a relation.
func (p *part) meets(q *part, related func(place, place) bool) bool {
	for _, own := range p.places() {
		if slices.ContainsFunc(q.places(), func(other place) bool { return related(own, other) }) {
			return true
		}
	}
	return false
}

// absorb adds a part with fewer bursts. If they are few, they leave its range of work as it
// is, so that stragglers build no bridge to the next phase.
func (p *part) absorb(other *part) {
	if !other.few(p) {
		p.work.low, p.work.high = min(p.work.low, other.work.low), max(p.work.high, other.work.high)
		p.ipc.low, p.ipc.high = min(p.ipc.low, other.ipc.low), max(p.ipc.high, other.ipc.high)
		share := other.bursts / (p.bursts + other.bursts)
		p.work.middle += share * (other.work.middle - p.work.middle)
		p.ipc.middle += share * (other.ipc.middle - p.ipc.middle)
	}
	p.extent = spread{low: min(p.extent.low, other.extent.low), high: max(p.extent.high, other.extent.high)}
	p.seen, p.bursts, p.weight = p.seen+other.seen, p.bursts+other.bursts, p.weight+other.weight
	if other.place != p.place {
		p.others = slices.Concat(p.others, other.others, []place{other.place})
	}
	for thread, n := range other.threads {
		p.threads[thread] += n
	}
}

// A visit is what one thread does at one place.
type visit struct {
	place  place
	thread int32
}

// partsOf returns a part for each cluster of a draft, the clusters of the bursts of each
// visit in the order of time, and the number of threads.
func partsOf(d *pipeline.Draft, m measures) (parts []part, order map[visit][]int32, threads int) {
	parts, order = make([]part, d.Clusters), make(map[visit][]int32)
	for label := range parts {
		parts[label].threads = make(map[int32]float64)
	}
	byThread := rowsByThread(d)
	for thread, rows := range byThread {
		for _, row := range rows {
			label := d.Labels[row]
			p, stands := &parts[label], 1.0
			if len(d.Groups) > 0 {
				p.place = place{d.Groups[0][row], d.Groups[1][row], d.Groups[2][row]}
			}
			if d.Rows != nil {
				stands = d.Rows[row]
			}
			p.seen, p.bursts, p.weight = p.seen+1, p.bursts+stands, p.weight+stands*d.Weights[row]
			p.threads[int32(thread)]++
			if len(d.Kept) > 0 {
				v := visit{p.place, int32(thread)}
				order[v] = append(order[v], label)
			}
		}
	}
	for label, works := range valuesByPart(d, parts, m.work) {
		parts[label].work = spreadOf(works)
		parts[label].extent = spread{low: math.Log(slices.Min(works)), high: math.Log(slices.Max(works))}
	}
	if m.ipc >= 0 {
		for label, ipcs := range valuesByPart(d, parts, m.ipc) {
			parts[label].ipc = spreadOf(ipcs)
		}
	}
	return parts, order, len(byThread)
}

// valuesByPart yields the label of each part that has bursts, with their values of a feature.
func valuesByPart(d *pipeline.Draft, parts []part, feature int) iter.Seq2[int, []float64] {
	const tiny = 1e-9 // It stands in for a count of 0, which has no logarithm.
	values := make([][]float64, len(parts))
	for label := range parts {
		values[label] = make([]float64, 0, int(parts[label].seen))
	}
	for row, label := range d.Labels {
		if label >= 0 {
			values[label] = append(values[label], max(d.Points[feature][row], tiny))
		}
	}
	return func(yield func(int, []float64) bool) {
		for label, own := range values {
			if len(own) > 0 && !yield(label, own) {
				return
			}
		}
	}
}

// rowsByThread returns the rows of a draft that are in a cluster, for each thread in the order of time.
func rowsByThread(d *pipeline.Draft) [][]int32 {
	type thread struct {
		id   []float64
		rows []int32
	}
	var threads []thread
	var ids points.Set
	if len(d.Kept) > 0 {
		ids = points.Set(d.Kept[1:])
	}
	index, id := make(map[uint64]int), make([]float64, len(ids))
	for row, label := range d.Labels {
		if label < 0 {
			continue
		}
		hash := points.Hash(0, ids.At(row, id))
		k, ok := index[hash]
		if !ok {
			k, index[hash], threads = len(threads), len(threads), append(threads, thread{id: slices.Clone(id)})
		}
		threads[k].rows = append(threads[k].rows, int32(row))
	}
	slices.SortFunc(threads, func(a, b thread) int { return slices.Compare(a.id, b.id) })
	byThread := make([][]int32, len(threads))
	for k, t := range threads {
		if len(d.Kept) > 0 {
			begins := d.Kept[0]
			slices.SortFunc(t.rows, func(a, b int32) int {
				return cmp.Or(cmp.Compare(begins[a], begins[b]), cmp.Compare(d.Labels[a], d.Labels[b]))
			})
		}
		byThread[k] = t.rows
	}
	return byThread
}
