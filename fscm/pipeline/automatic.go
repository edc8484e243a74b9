package pipeline

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/density"
	"github.com/perfwarp/perfwarp/internal/points"
)

// cluster clusters the sample in the normalised space X and in the warped space X', and
// gives the model the better of the two results.
func (f *fit) cluster(ctx context.Context) error {
	m, picked := f.model, f.picked
	placed, err := m.place(ctx, picked.rows)
	if err != nil {
		return err
	}
	in := density.Input{
		Points: points.Set(placed.Normalized), Counts: picked.counts, Groups: numbered(picked.groups),
		Draft: f.opts.Join != nil, MinPoints: f.opts.MinPoints,
	}
	if m.Weight != "" {
		in.Weights = picked.weights
	}
	for a, feature := range m.source.Features {
		least, wide := feature.Differences(m.scales[a], picked.values[a], picked.counts)
		axis := points.Axis{Resolution: least, Wide: wide}
		// A draft should have too many clusters rather than too few. Join is likely to
		// merge them by the features that have a finite tolerance, so the other features
		// are given less emphasis: a stray point then goes with the points that match it
		// in the features that count.
		if in.Draft {
			axis.Wide /= 2
		}
		if in.Draft && f.opts.Tolerance != nil && math.IsInf(f.opts.Tolerance[a], 1) {
			axis.Emphasis = 0.25
		}
		in.Axes = append(in.Axes, axis)
	}
	if m.warp != nil {
		in.Warp = func(ctx context.Context, x points.Set) (points.Set, error) {
			warped, _, err := m.project(ctx, x)
			return warped, err
		}
	}
	found, err := density.Find(ctx, in)
	if err != nil {
		return err
	}
	f.x = newTrial(placed.Normalized, found.Plain, found)
	if found.Warped != nil {
		f.xPrime = newTrial(placed.Warped, found.Warped, found)
	}
	m.labeler = f.newLabeler(in, found)
	f.explain(in, found)
	f.opts.Progress(clustered, stages)
	return m.labeler.index(ctx)
}

func newTrial(p Points, c *density.Clustering, found *density.Outcome) *Trial {
	t := &Trial{Points: p, Labels: slices.Clone(c.Labels), MinPoints: c.MinPoints, Chosen: c == found.Best()}
	if eps := slices.Sorted(slices.Values(c.Eps)); len(eps) > 0 {
		t.MinEps, t.Eps, t.MaxEps = eps[0], eps[len(eps)/2], eps[len(eps)-1]
	}
	return t
}

// newLabeler returns a labeler whose landmarks are the points of the sample.
func (f *fit) newLabeler(in density.Input, found *density.Outcome) *labeler {
	best := found.Best()
	l := &labeler{Clusters: len(best.Eps), Axes: found.Axes, IDs: unchanged(len(best.Eps))}
	// The largest islands come first, so that the search for a point's island usually
	// ends early.
	slices.SortStableFunc(found.Islands, func(a, b density.Island) int { return cmp.Compare(len(b.Points), len(a.Points)) })
	var order []int
	for _, land := range found.Islands {
		own := island{Size: len(land.Points)}
		if f.picked.groups != nil {
			own.Group = f.picked.groups[land.Points[0]]
		}
		for _, side := range land.Sides {
			own.Sides = append(own.Sides, max(side, 1/farthest))
		}
		l.Islands, order = append(l.Islands, own), append(order, land.Points...)
	}
	l.landmarks = in.Points.Take(order)
	for _, i := range order {
		l.labels, l.reach = append(l.labels, best.Labels[i]), append(l.reach, found.Reach[i])
	}
	for _, a := range l.Axes {
		l.Slack = append(l.Slack, min(max(f.slack(a, found.Background > 0), 2*in.Axes[a].Resolution), farthest))
	}
	return l
}

// slack returns how far a new point may lie from a landmark along an axis at no cost. It
// allows for the drift of a feature from one run of a program to the next. By default
// there is no slack if the data has a background of noise, which must stay out of the
// clusters.
func (f *fit) slack(axis int, background bool) float64 {
	const drift = 0.05 // as a fraction of the feature's range
	scale := f.model.scales[axis]
	width := cmp.Or(scale.High-scale.Low, 1)
	switch {
	case f.opts.Tolerance == nil && background:
		return 0
	case f.opts.Tolerance == nil:
		return drift
	case f.model.source.Features[axis].Log:
		return math.Log1p(f.opts.Tolerance[axis]) / width
	}
	return f.opts.Tolerance[axis] * max(-scale.Low, scale.High, 1/farthest) / width
}

// explain notes what was chosen, and why.
func (f *fit) explain(in density.Input, found *density.Outcome) {
	for a, feature := range f.model.source.Features {
		switch {
		case slices.Min(in.Points[a]) == slices.Max(in.Points[a]):
			f.notef("%s is constant.", feature.Name)
		case !slices.Contains(found.Axes, a):
			f.notef("%s numbers things and measures nothing, so it is drawn but parts no clusters: those that behave alike share one.", feature.Name)
		case found.Rounded[a] && in.Axes[a].Resolution == 0:
			f.notef("%s is rounded, and its steps do not count as gaps.", feature.Name)
		}
	}
	switch {
	case f.model.mode == None:
		f.notef("The clusters are those of X, as mode none asks.")
	case found.Warped == nil:
		f.notef("The clusters are those of X, as a mesh in more than %d dimensions is flat and warps nothing.", gsom.MaxDim)
	case found.Best() == found.Warped && found.Uneven:
		f.notef("The clusters of the light rows are those of X', while distance in X decides among the few that hold most of the weight.")
	case found.Best() == found.Warped:
		f.notef("The clusters are those of X', as the points lie in bands, %.1f times thinner than long, which the warp sets apart.", found.Thinness)
	default:
		f.notef("The clusters are those of X, as there are no thin bands for the warp to set apart.")
	}
	f.notef("Each cluster has its own eps, at min-points up to %d: two are kept apart if the gap or the valley between them is too empty to be chance.", found.Best().MinPoints)
	if found.Background > 0 {
		f.notef("About %.2g%% of the rows lie evenly over the space, and are noise.", 100*found.Background)
	}
	if found.Uneven {
		f.notef("Rows that lie apart and hold %g%% of the total %s are a cluster, however few.", 100*density.Heavy, f.model.Weight)
	}
}
