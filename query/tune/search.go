package tune

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Search tries settings, and then measures the leading ones again. The best of
// many noisy runs is in part the luckiest, so only those repeats decide.
type Search struct {
	Space Space
	Options
	// Runs is the number of runs that explore the space. Those that lie outside
	// it, as after its bounds were narrowed, play no part.
	Runs int
	// Repeats is how often each finalist is measured again. The finalists are the
	// three leading settings and a typical one.
	Repeats int
}

const leaders = 3

// Next returns the run to make next, without its outcome. Its Setting is nil once
// the search is over. Like [Suggest], it depends on its arguments alone.
func (s Search) Next(runs []Run) (Run, error) {
	explored, repeats := s.sort(runs)
	if len(explored) < s.Runs {
		setting, err := Suggest(s.Space, explored, s.Options)
		return Run{Setting: setting}, err
	}
	finalists := s.finalists(explored, repeats)
	if len(finalists) == 0 {
		return Run{}, nil
	}
	// Each round takes every finalist once and in a new order, so that a drift of
	// the machine favours none.
	fewest := func(a, b Sample) int { return cmp.Compare(a.runs(), b.runs()) }
	round := slices.MinFunc(finalists, fewest).runs()
	if round >= s.Repeats {
		return Run{}, nil
	}
	rand.New(rand.NewPCG(s.Seed, uint64(round))).Shuffle(len(finalists), func(i, j int) { finalists[i], finalists[j] = finalists[j], finalists[i] })
	return Run{Setting: slices.MinFunc(finalists, fewest).Setting, Repeat: true}, nil
}

// Explored returns how many of the runs count towards [Search.Runs].
func (s Search) Explored(runs []Run) int {
	explored, _ := s.sort(runs)
	return len(explored)
}

// sort returns the runs that explored the space, and the repeats since the last of them.
func (s Search) sort(runs []Run) (explored, repeats []Run) {
	for _, r := range runs {
		switch {
		case !s.Space.contains(r.Setting):
		case r.Repeat:
			repeats = append(repeats, r)
		default:
			explored, repeats = append(explored, r), nil
		}
	}
	return explored, repeats
}

// finalists returns the settings to measure again, each with its repeats so far. The
// typical one is the median of the opening runs, which know nothing of the objective.
func (s Search) finalists(explored, repeats []Run) []Sample {
	ranked := rank(explored, s.Options)
	var finalists []Sample
	for _, leader := range ranked[:min(leaders, len(ranked))] {
		finalists = append(finalists, Sample{Setting: leader.Setting})
	}
	opening := rank(explored[:min(s.Space.openingRuns(), len(explored))], s.Options)
	opening = slices.DeleteFunc(opening, func(o Sample) bool { return slices.ContainsFunc(finalists, o.sameSetting) })
	if len(opening) > 0 {
		finalists = append(finalists, Sample{Setting: opening[len(opening)/2].Setting, Typical: true})
	}
	for _, r := range repeats {
		if i := slices.IndexFunc(finalists, Sample{Setting: r.Setting}.sameSetting); i >= 0 {
			finalists[i].add(r)
		}
	}
	return finalists
}

// A Verdict is the outcome of a [Search].
type Verdict struct {
	Runs int // This many runs explored the space.
	// Finalists hold the repeats, or with none the leader's runs. The best comes first:
	// of those that failed least often, it has the best mean.
	Finalists []Sample
	// Tied are the other finalists that the best cannot be told from.
	Tied []Sample
	// Noise is set if the best cannot be told from the typical setting, or from any
	// other. Where the parameters have no effect, at least 19 searches in 20 say so.
	Noise bool
}

// Verdict judges the runs so far. It reports false if no setting succeeded.
func (s Search) Verdict(runs []Run) (Verdict, bool) {
	explored, repeats := s.sort(runs)
	v := Verdict{Runs: len(explored), Finalists: s.finalists(explored, repeats)}
	v.Finalists = slices.DeleteFunc(v.Finalists, func(f Sample) bool { return f.runs() == 0 })
	if len(v.Finalists) == 0 {
		ranked := rank(explored, s.Options)
		v.Finalists = ranked[:min(1, len(ranked))]
		return v, len(ranked) > 0
	}
	slices.SortStableFunc(v.Finalists, func(a, b Sample) int {
		return cmp.Or(cmp.Compare(a.Failures, b.Failures), cmp.Compare(s.loss(a.Mean()), s.loss(b.Mean())))
	})
	// Any finalist might have come first, so all pairs share the risk of a false alarm.
	const risk = 0.05
	best, others := v.Finalists[0], v.Finalists[1:]
	pairs := float64(len(v.Finalists)*len(others)) / 2
	for _, other := range others {
		if !s.beats(best, other, risk/pairs) {
			v.Tied, v.Noise = append(v.Tied, other), v.Noise || other.Typical
		}
	}
	v.Noise = v.Noise || len(others) > 0 && len(v.Tied) == len(others)
	return v, len(best.Values) > 0
}

// beats reports whether a is better than b by Welch's t-test, at a two-sided risk.
func (s Search) beats(a, b Sample, risk float64) bool {
	na, nb := float64(len(a.Values)), float64(len(b.Values))
	if na < 2 || nb < 2 {
		return na >= 2 && nb == 0
	}
	lead := s.loss(b.Mean()) - s.loss(a.Mean())
	va, vb := stat.Variance(a.Values, nil)/na, stat.Variance(b.Values, nil)/nb
	if va+vb == 0 {
		return lead > 0
	}
	share := va / (va + vb)
	freedom := 1 / (share*share/(na-1) + (1-share)*(1-share)/(nb-1))
	return distuv.StudentsT{Sigma: 1, Nu: freedom}.Survival(lead/math.Sqrt(va+vb)) < risk/2
}
