package density

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/internal/points"
)

// islands cuts each group of observations at empty gaps along the axes, and each piece again,
// until none is left. The test looks at one axis at a time and only at ratios of
// lengths, so it does not matter how the axes are scaled. It works with a handful of
// points, which is too few for any test of density.
func (obs *observations) islands() (islands []*island) {
	total := floats.Sum(obs.weights)
	for pending := slices.Clone(obs.groups); len(pending) > 0; {
		members := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if pieces := obs.cut(members); pieces != nil {
			pending = append(pending, pieces...)
			continue
		}
		slices.Sort(members)
		heavy := total > 0 && floats.Sum(take(obs.weights, members)) >= Heavy*total
		islands = append(islands, &island{members: members, stray: !heavy && len(members) < max(2, neighbours(obs.points.Len()))})
	}
	slices.MaxFunc(islands, func(a, b *island) int { return cmp.Compare(len(a.members), len(b.members)) }).stray = false
	return islands
}

// cut sorts the given observations along the first axis that has gaps, and returns the
// pieces between the gaps. It returns nil if no axis has any.
func (obs *observations) cut(members []int) (pieces [][]int) {
	for _, a := range obs.axes {
		values := obs.points[a]
		slices.SortFunc(members, func(i, j int) int { return cmp.Or(cmp.Compare(values[i], values[j]), cmp.Compare(i, j)) })
		from := 0
		for _, to := range obs.gaps(take(values, members), obs.axis[a]) {
			pieces, from = append(pieces, members[from:to]), to
		}
		if pieces != nil {
			return append(pieces, members[from:])
		}
	}
	return nil
}

// gaps returns each index i at which the sorted values x have a significant gap between
// x[i-1] and x[i]. A gap is compared with the span of the values on both sides of it, as
// far as the next wider gap.
func (obs *observations) gaps(x []float64, axis points.Axis) (at []int) {
	width := func(i int) float64 { return x[i] - x[i-1] }
	first, end := make([]int, len(x)), make([]int, len(x))
	var waiting []int    // These are the gaps whose next wider one is yet to come.
	least := math.Inf(1) // Values that are equal may have differed by so much before they were rounded.
	for i := 1; i < len(x); i++ {
		if width(i) > 0 {
			least = min(least, width(i))
		}
		for len(waiting) > 0 && width(waiting[len(waiting)-1]) < width(i) {
			end[waiting[len(waiting)-1]], waiting = i, waiting[:len(waiting)-1]
		}
		if len(waiting) > 0 {
			first[i] = waiting[len(waiting)-1]
		}
		end[i], waiting = len(x), append(waiting, i)
	}
	// Unless ties have been spread out, a close look at real data always finds some odd spacing.
	narrowest := cmp.Or(axis.Resolution, (x[len(x)-1]-x[0])/16)
	// Three rows can show no spread, and if they have weights then each of them matters.
	lonely := obs.weights != nil && obs.points.Len() <= 3
	for i := 1; i < len(x); i++ {
		if width(i) <= narrowest {
			continue
		}
		sides := max(x[i-1]-x[first[i]], least) + max(x[end[i]-1]-x[i], least)
		if lonely || axis.Wide > 0 && width(i) > axis.Wide || unlikely(width(i)/(width(i)+sides), end[i]-first[i], obs.points.Len()) {
			at = append(at, i)
		}
	}
	return at
}

// unlikely reports whether chance would seldom leave a gap with the given share of the
// span of some values. It allows for the fact that the values are one of many runs that
// are tested among a larger number. Among n uniformly random values, the widest gap has
// a share above s >= 1/2 with a probability of (n-1)(1-s)^(n-2).
func unlikely(share float64, values, among int) bool {
	const chance = 1e-3
	n := float64(values)
	return share >= 0.5 && (n-1)*math.Pow(1-share, n-2) < chance*math.Pow(n/float64(among), 2)
}
