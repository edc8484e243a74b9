package points

import "math"

// Hash returns a number that depends on a seed and a point alone. Ordering points by it
// shuffles them in a way that does not depend on the order in which they came.
func Hash(seed uint64, p []float64) uint64 {
	h := Mix(seed)
	for _, v := range p {
		h = Mix(h ^ math.Float64bits(v))
	}
	return h
}

// Mix is a step of SplitMix64. Stored samples and models depend on it.
func Mix(z uint64) uint64 {
	z += 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
