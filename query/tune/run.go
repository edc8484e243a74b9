package tune

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfwarp/perfwarp"
)

// A Run is one trial of a setting.
type Run struct {
	Setting   Setting
	Objective float64
	Failure   string // why the run gave no objective, or ""
	// Repeat marks a run that measures a finalist of a [Search] again.
	Repeat bool
	// Warnings are those of [Command.Run] about the run's profile. A table does not keep them.
	Warnings []perfwarp.Warning
}

// Failed reports whether the run has a failure, or no finite objective. The
// search takes it for worse than any other.
func (r Run) Failed() bool {
	return r.Failure != "" || math.IsNaN(r.Objective) || math.IsInf(r.Objective, 0)
}

// loss turns an objective into what the search lowers.
func (o Options) loss(objective float64) float64 {
	if o.Maximize {
		return -objective
	}
	return objective
}

// A Sample is the runs of one setting.
type Sample struct {
	Setting  Setting
	Values   []float64 // the objectives of those that succeeded
	Failures int
	Typical  bool // The setting is not a leader, but is measured again for comparison.
}

// Mean returns the mean of the values, or NaN if there are none.
func (s Sample) Mean() float64 {
	if len(s.Values) == 0 {
		return math.NaN()
	}
	var mean float64
	for i, v := range s.Values { // In this form, equal values have exactly that mean.
		mean += (v - mean) / float64(i+1)
	}
	return mean
}

// Deviation returns the standard deviation of the values, or NaN for fewer than two.
func (s Sample) Deviation() float64 {
	if len(s.Values) < 2 {
		return math.NaN()
	}
	return stat.StdDev(s.Values, nil)
}

func (s Sample) runs() int { return len(s.Values) + s.Failures }

func (s Sample) sameSetting(other Sample) bool { return maps.Equal(s.Setting, other.Setting) }

func (s *Sample) add(r Run) {
	if r.Failed() {
		s.Failures++
	} else {
		s.Values = append(s.Values, r.Objective)
	}
}

// rank returns the settings that have succeeded, from the best mean to the worst.
func rank(runs []Run, opts Options) []Sample {
	var samples []Sample
	index := map[string]int{}
	for _, r := range runs {
		key := fmt.Sprintf("%q", r.Setting)
		if _, seen := index[key]; !seen {
			index[key], samples = len(samples), append(samples, Sample{Setting: r.Setting})
		}
		samples[index[key]].add(r)
	}
	samples = slices.DeleteFunc(samples, func(s Sample) bool { return len(s.Values) == 0 })
	slices.SortStableFunc(samples, func(a, b Sample) int { return cmp.Compare(opts.loss(a.Mean()), opts.loss(b.Mean())) })
	return samples
}

// Best returns the setting with the best mean objective over its runs that
// succeeded, and that mean. It reports false if none did. Where runs are noisy that
// mean flatters, and the setting may only have been lucky: a [Search] tells.
func Best(runs []Run, opts Options) (best Run, ok bool) {
	ranked := rank(runs, opts)
	if len(ranked) == 0 {
		return Run{}, false
	}
	return Run{Setting: ranked[0].Setting, Objective: ranked[0].Mean()}, true
}
