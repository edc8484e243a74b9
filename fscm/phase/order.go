package phase

import (
	"maps"
	"slices"
)

// twoSteps reports whether the program, and not chance, decides when a thread runs the
// one phase and when the other. Then they are two steps, though the calls are the same.
func (j *joiner) twoSteps(large, small int32, sameWork bool) bool {
	const (
		threadsInView = 16
		turnsInView   = 200
	)
	p, q := &j.parts[large], &j.parts[small]
	distinct := p.work.apart(q.work) || p.ipc.apart(q.ipc)
	if len(j.order) == 0 || p.sampled() || q.sampled() { // With no order to go by, density has the last word.
		return !q.few(p) && distinct
	}
	both := slices.DeleteFunc(slices.Sorted(maps.Keys(q.threads)), func(thread int32) bool { return p.threads[thread] == 0 })
	var turns [][]int
	for k := 0; k < len(both); k += 1 + len(both)/threadsInView {
		turns = append(turns, j.turns(j.order[visit{p.place, both[k]}], large, small, turnsInView))
	}
	if periodic(turns) {
		return true
	}
	if !distinct {
		return false
	}
	// If no call is known, nothing says that the two are at one place.
	if p.place == (place{}) && !q.few(p) {
		return true
	}
	// Every thread has its slow first iteration at the same point too, so that proves less.
	return (!sameWork || !q.few(p)) && len(both) > 1 && 5*len(both) >= 4*len(p.threads) && alike(turns)
}

// turns looks at the bursts of two phases among those of a visit, and returns the
// positions, up to a limit, at which the small one takes its turn.
func (j *joiner) turns(labels []int32, large, small int32, limit int) (at []int) {
	position, inTurn := 0, false
	for _, label := range labels {
		phase := j.sets.Find(label)
		if phase != large && phase != small {
			continue
		}
		if phase == small && !inTurn {
			at = append(at, position)
		}
		if len(at) == limit {
			break
		}
		position, inTurn = position+1, phase == small
	}
	return at
}

// periodic reports whether the turns of some threads come at a fixed interval, or in a pattern of a few.
func periodic(turns [][]int) bool {
	const longestPattern = 8
	for pattern := 1; pattern <= longestPattern; pattern++ {
		intervals, total := make(map[int]int), 0
		commonest := 0
		for _, at := range turns {
			for k := pattern; k < len(at); k++ {
				interval := at[k] - at[k-pattern]
				intervals[interval]++
				total, commonest = total+1, max(commonest, intervals[interval])
			}
		}
		if total >= 3*pattern && 5*commonest >= 4*total {
			return true
		}
	}
	return false
}

// alike reports whether nearly all of some threads take their turns at the same positions.
func alike(turns [][]int) bool {
	sorted := slices.SortedFunc(slices.Values(turns), slices.Compare)
	usual := sorted[len(sorted)/2]
	others := slices.DeleteFunc(sorted, func(at []int) bool { return slices.Equal(at, usual) })
	return 4*len(others) <= len(turns)
}
