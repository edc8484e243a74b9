package points

import (
	"cmp"
	"slices"
)

// Bulk returns the range of the values without the extreme ones, such as a counter that
// wrapped or a typing error. A value is extreme if it is among the outermost few, and a
// gap three times as wide as the range of the others separates it from them.
//
// Weights may be nil. With them, values that hold a tenth of the weight are never
// extreme, however few they are.
func Bulk(values, weights []float64) (lo, hi float64) {
	if len(values) == 0 {
		return 0, 0
	}
	order := make([]int32, len(values))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(i, j int32) int { return cmp.Or(cmp.Compare(values[i], values[j]), cmp.Compare(i, j)) })
	first := outermost(order, weights)
	slices.Reverse(order)
	last := len(order) - 1 - outermost(order, weights)
	slices.Reverse(order)

	// Differences of halves cannot overflow.
	half := func(k int) float64 { return values[order[k]] / 2 }
	if half(first) == half(last) { // With no spread, no value can be called extreme.
		return values[order[0]], values[order[len(order)-1]]
	}
	for grown := true; grown; {
		grown = false
		if first > 0 && (half(first)-half(first-1))/3 <= half(last)-half(first) {
			first, grown = first-1, true
		}
		if last < len(order)-1 && (half(last+1)-half(last))/3 <= half(last)-half(first) {
			last, grown = last+1, true
		}
	}
	return values[order[first]], values[order[last]]
}

// outermost returns how many values at the start of order may be treated as extreme.
func outermost(order []int32, weights []float64) int {
	n := len(order)
	few := max(n/50, min(n/8, 5))
	if weights == nil {
		return few
	}
	total := 0.0
	for _, i := range order {
		total += weights[i]
	}
	weight := 0.0
	for k, i := range order[:few] {
		weight += weights[i]
		if weight > total/10 {
			return k
		}
	}
	return few
}
