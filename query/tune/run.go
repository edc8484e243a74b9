package tune

import (
	"maps"
	"math"
	"slices"
)

// A Run is one trial of a setting.
type Run struct {
	Setting   Setting
	Objective float64
	Failure   string // why the run gave no objective, or ""
}

// Failed reports whether the run has a failure, or no finite objective. The
// search takes it for worse than any other.
func (r Run) Failed() bool {
	return r.Failure != "" || math.IsNaN(r.Objective) || math.IsInf(r.Objective, 0)
}

// loss is what the search lowers.
func (r Run) loss(opts Options) float64 {
	switch {
	case r.Failed():
		return math.Inf(1)
	case opts.Maximize:
		return -r.Objective
	}
	return r.Objective
}

// Best returns the setting with the best mean objective over its runs that
// succeeded, and that mean. It reports false if none did.
func Best(runs []Run, opts Options) (best Run, ok bool) {
	runs = slices.DeleteFunc(slices.Clone(runs), Run.Failed)
	for _, r := range runs {
		mean, n := Run{Setting: r.Setting}, 0.0
		for _, again := range runs {
			if maps.Equal(r.Setting, again.Setting) {
				n++
				mean.Objective += (again.Objective - mean.Objective) / n
			}
		}
		if !ok || mean.loss(opts) < best.loss(opts) {
			best, ok = mean, true
		}
	}
	return best, ok
}
