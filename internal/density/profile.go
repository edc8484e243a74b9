package density

import "math"

// Positions on a profile are in bins. The centres of the two sides lie one span
// apart, and the profile goes on for a span beyond each.
const (
	span      = 32
	sideWidth = span / 2
)

// A profile counts the points that project into each bin of a line.
type profile [3 * span]int32

// add counts a point whose projection is 0 at one centre and 1 at the other.
func (p *profile) add(along float64) {
	if bin := (along + 1) * span; bin >= 0 && bin < float64(len(p)) {
		p[int(bin)]++
	}
}

// evidence returns the greatest contrast between a stretch in the middle and the
// emptier of the two sides, each side being taken where it is fullest.
func (p *profile) evidence() (best float64) {
	var before [len(p) + 1]int32
	for bin, n := range p {
		before[bin+1] = before[bin] + n
	}
	count := func(from, width int) int32 { return before[from+width] - before[from] }
	for _, width := range [...]int{span / 2, span * 5 / 16, span * 3 / 16} {
		for middle := span + span/4; middle <= 2*span-span/4; middle += span / 16 {
			from := middle - width/2
			var left, right int32
			for away := 0; away < sideWidth; away += span / 8 {
				left = max(left, count(from-away-sideWidth, sideWidth))
				right = max(right, count(from+width+away, sideWidth))
			}
			best = max(best, contrast(float64(min(left, right)), float64(count(from, width)), float64(width)))
		}
	}
	return best
}

// contrast returns the G statistic, twice the log-likelihood ratio, against the
// hypothesis that a side and a valley of the given width are equally dense. It is 0
// unless the valley is at least a fifth less dense, since enough points make any ripple
// significant.
func contrast(side, valley, width float64) float64 {
	if valley/width >= 0.8*side/sideWidth {
		return 0
	}
	even := (side + valley) / (sideWidth + width)
	ratio := side * math.Log(side/sideWidth/even)
	if valley > 0 {
		ratio += valley * math.Log(valley/width/even)
	}
	return 2 * ratio
}
