package tune

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Options adjust a search. The zero value seeks the least objective.
type Options struct {
	Maximize bool
	Seed     uint64
}

// The cost of a model is cubic in its runs, and fitting its lengths takes dozens of
// models. These bound the runs for each.
const (
	modelRuns = 96
	fitRuns   = 40
)

// Suggest returns the setting to try next. It depends on its arguments alone, so
// a search that resumes from its runs goes on as if it had never stopped.
//
// It repeats a setting only when it finds no new one, and then a promising one.
// Runs that lack a parameter, or made a choice that the space lacks, are left out.
func Suggest(space Space, runs []Run, opts Options) (Setting, error) {
	if err := space.check(); err != nil {
		return nil, err
	}
	s := suggester{space: space, random: rand.New(rand.NewPCG(opts.Seed, uint64(len(runs))))}
	for _, r := range runs {
		if x, ok := space.point(r.Setting); ok {
			t := trial{x, opts.loss(r.Objective)}
			if r.Failed() {
				t.loss = math.Inf(1)
			}
			s.trials = append(s.trials, t)
		}
	}
	if design := s.hypercube(opts.Seed); len(s.trials) < len(design) {
		return space.setting(s.untried(design[len(s.trials)])), nil
	}
	slices.SortStableFunc(s.trials, func(a, b trial) int { return cmp.Compare(a.loss, b.loss) })
	if s.trials[0].loss == s.trials[len(s.trials)-1].loss { // nothing to learn from, as when all failed
		return space.setting(s.untried(s.anywhere())), nil
	}
	return space.setting(s.mostPromising()), nil
}

type trial struct {
	point
	loss float64 // +Inf if the run failed
}

// A suggester holds the state of one call of Suggest.
type suggester struct {
	space  Space
	trials []trial
	random *rand.Rand
}

func (s Space) openingRuns() int { return len(s) + 5 }

// hypercube returns the opening points, which cover each axis evenly.
func (s *suggester) hypercube(seed uint64) []point {
	random := rand.New(rand.NewPCG(seed, math.MaxUint64))
	design := make([]point, s.space.openingRuns())
	for range s.space {
		for i, stratum := range random.Perm(len(design)) {
			design[i] = append(design[i], (float64(stratum)+random.Float64())/float64(len(design)))
		}
	}
	return design
}

func (s *suggester) anywhere() point {
	x := make(point, len(s.space))
	for i := range x {
		x[i] = s.random.Float64()
	}
	return s.space.snap(x)
}

// near returns a point around x, at a scale between a third and 1/300 of an axis.
func (s *suggester) near(x point) point {
	y, scale := slices.Clone(x), math.Pow(100, -s.random.Float64())/3
	for i := range y {
		if s.random.IntN(3*len(y)) == 0 { // a leap, the only way to change a choice
			y[i] = s.random.Float64()
		} else {
			y[i] += scale * s.random.NormFloat64()
		}
		y[i] = min(max(y[i], 0), 1)
	}
	return s.space.snap(y)
}

// history reports whether x was run, and whether such a run failed.
func (s *suggester) history(x point) (tried, failed bool) {
	for _, t := range s.trials {
		if s.space.same(x, t.point) {
			tried, failed = true, failed || math.IsInf(t.loss, 1)
		}
	}
	return tried, failed
}

// untried returns x, or some other point if x was run.
func (s *suggester) untried(x point) point {
	x = s.space.snap(x)
	for range 1000 {
		if tried, _ := s.history(x); !tried {
			break
		}
		x = s.anywhere()
	}
	return x
}

// mostPromising searches for the greatest expected improvement: everywhere, then
// around the best trials, then around the best candidate so far.
func (s *suggester) mostPromising() point {
	model := s.model()
	target := model.least()
	// A model of only some trials takes the places of the others for unexplored. An
	// easier target makes up for that, as it favours the places known to be good,
	// and there few candidates are enough.
	tries := 50 + 25*len(s.space)
	if len(s.trials) > modelRuns {
		target, tries = target+1.5, tries/2
	}
	var best point
	bestGain := math.Inf(-1)
	consider := func(x point) {
		gain := model.improvement(x, target, bestGain)
		if gain <= bestGain {
			return
		}
		switch tried, failed := s.history(x); { // any new point goes before a repeat
		case failed:
			gain = -2
		case tried:
			gain = -1 / (1 + gain)
		}
		if gain > bestGain {
			best, bestGain = x, gain
		}
	}
	for range tries {
		consider(s.anywhere())
	}
	for i := range tries {
		consider(s.near(s.trials[i%3].point))
	}
	for range tries {
		consider(s.near(best))
	}
	return best
}

// model fits the normal scores of the trials' ranks. Of very many trials it takes
// the best, and an even spread of the rest.
func (s *suggester) model() *gaussianProcess {
	kept, fitted := s.trials, fitRuns
	if n := len(kept); n > modelRuns {
		const best, rest = modelRuns / 4, modelRuns * 3 / 4
		kept, fitted = slices.Clone(kept[:best]), best
		for i := range rest {
			kept = append(kept, s.trials[best+(i+1)*(n-best)/rest-1])
		}
	}
	points, scores := make([]point, len(kept)), make([]float64, len(kept))
	for lo, hi := 0, 0; lo < len(kept); lo = hi {
		for hi < len(kept) && kept[hi].loss == kept[lo].loss {
			hi++
		}
		for i := lo; i < hi; i++ { // ties share their middle rank
			points[i], scores[i] = kept[i].point, distuv.UnitNormal.Quantile(float64(lo+hi)/float64(2*len(kept)))
		}
	}
	mean, deviation := stat.MeanStdDev(scores, nil)
	for i := range scores {
		scores[i] = (scores[i] - mean) / deviation
	}
	return fit(s.space, points, scores, fitted)
}
