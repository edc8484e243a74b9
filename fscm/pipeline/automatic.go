package pipeline

import (
	"context"
	"slices"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/density"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/points"
)

// cluster finds the clusters of the sample in X and in X', and gives the model one of the two.
func (f *fit) cluster(ctx context.Context) error {
	r, err := f.model.place(ctx, rows{values: f.cloud.values})
	if err != nil {
		return err
	}
	var weights []float64
	if f.model.Weight != "" {
		weights = f.cloud.weights
	}
	axes := f.measuredAxes()
	survey, err := density.NewSurvey(ctx, along(points.Set(r.Normalized), axes), weights, f.opts.MinPoints)
	if err != nil {
		return err
	}

	spaces := []Points{r.Normalized}
	if r.Warped != nil {
		spaces = append(spaces, r.Warped)
	}
	var trials [2]*Trial
	var atlases [2]*atlas
	err = parallel.Each(ctx, len(spaces), func(i int) (err error) {
		atlases[i] = &atlas{Warped: i == 1, Axes: axes, landmarks: points.Set(spaces[i])}
		trials[i], err = f.trial(ctx, survey, atlases[i])
		return err
	})
	if err != nil {
		return err
	}
	f.x, f.xPrime = trials[0], trials[1]
	choice := 0
	if f.prefersWarp(survey) {
		choice = 1
	}
	trials[choice].Chosen, f.model.atlas = true, atlases[choice]
	f.explain(survey)
	f.opts.Progress(clustered, stages)
	return f.model.atlas.index(ctx)
}

// measuredAxes returns the features that can set rows apart.
func (f *fit) measuredAxes() []int {
	all := indices(len(f.grains))
	measured := slices.DeleteFunc(slices.Clone(all), func(a int) bool { return f.grains[a].identifier || f.grains[a].constant })
	if len(measured) == 0 {
		return all
	}
	for a, g := range f.grains {
		switch name := f.model.source.Features[a].Name; {
		case g.constant:
			f.notef("%s is constant.", name)
		case g.identifier:
			f.notef("%s numbers things and measures nothing, so it is drawn but parts no clusters: those that behave alike share one.", name)
		case g.rounded:
			f.notef("%s is rounded, and its steps do not count as gaps.", name)
		}
	}
	return measured
}

// trial clusters the landmarks of an atlas, and fills in the rest of that.
func (f *fit) trial(ctx context.Context, survey *density.Survey, a *atlas) (*Trial, error) {
	var warped points.Set
	if a.Warped {
		warped = along(a.landmarks, a.Axes)
	}
	found, err := survey.Cluster(ctx, warped)
	if err != nil {
		return nil, err
	}
	a.Clusters, a.labels, a.reach = len(found.Eps), found.Labels, reaches(found.Core, survey.Background() > 0)
	t := &Trial{Points: Points(a.landmarks), Labels: slices.Clone(found.Labels), MinPoints: found.MinPoints}
	if eps := slices.Sorted(slices.Values(found.Eps)); len(eps) > 0 {
		t.MinEps, t.Eps, t.MaxEps = eps[0], eps[len(eps)/2], eps[len(eps)-1]
	}
	a.IDs, err = t.sumUp(ctx, a.Clusters, a.Axes, f.cloud.rows, f.cloud.weights, f.opts.Seed)
	return t, err
}

// reaches returns how far from each landmark a row still takes its label. That is
// far enough for the rows that the sample missed. Unless there is a background to
// keep out, it also allows for the drift from one run of a program to the next.
func reaches(core []float64, background bool) []float64 {
	const drift = 0.05 // of a feature's range
	reach := make([]float64, len(core))
	for i, eps := range core {
		if reach[i] = 2 * eps; !background {
			reach[i] += drift
		}
	}
	return reach
}

// prefersWarp tells whether the clusters of X' are the better, and notes why. The
// warp opens the gaps between thin bands, which is how bursts lie. But it can also
// dent an even shape, so with no bands to open it must agree with X.
func (f *fit) prefersWarp(survey *density.Survey) bool {
	const banded, agreed = 2, 0.95
	switch {
	case f.model.mode == None:
		f.notef("The clusters are those of X, as mode none asks.")
		return false
	case f.xPrime == nil:
		f.notef("The clusters are those of X, as a mesh in more than %d dimensions is flat and warps nothing.", gsom.MaxDim)
		return false
	}
	scores, _ := dbscan.Score(f.x.Labels, f.xPrime.Labels, nil) // it fails only if the lengths differ
	if scores.ARI >= agreed {
		f.notef("The clusters are those of X', which X confirms (ARI %.2f).", scores.ARI)
		return true
	}
	if f.skipsIdentifier() {
		f.notef("The clusters are those of X, as the warp would shift each task or thread by another amount.")
		return false
	}
	if f.model.Weight != "" && len(f.x.Points) > 1 {
		f.notef("The clusters are those of X', as weighted rows are taken for bursts, whose thin bands the warp sets apart (ARI %.2f with X).", scores.ARI)
		return true
	}
	if thinness := survey.Thinness(); thinness >= banded {
		f.notef("The clusters are those of X', as the points lie in bands, %.1f times thinner than long, which the warp sets apart.", thinness)
		return true
	}
	f.notef("The clusters are those of X, as the warp changes them (ARI %.2f) though there are no thin bands for it to open.", scores.ARI)
	return false
}

func (f *fit) skipsIdentifier() bool {
	return slices.ContainsFunc(f.grains, func(g grain) bool { return g.identifier && !g.constant })
}

func (f *fit) explain(survey *density.Survey) {
	f.notef("Each cluster has its own eps, at min-points %d: two are kept apart if the valley between them is too empty to be chance.", f.chosen().MinPoints)
	if level := survey.Background(); level > 0 {
		f.notef("About %.2g%% of the rows lie evenly over the whole space, and are noise.", 100*min(1, level/float64(len(f.cloud.rows))))
	}
	if f.model.Weight != "" {
		f.notef("Rows that lie apart and hold %g%% of the total %s are a cluster, however few.", 100*density.Apart, f.model.Weight)
	}
}
