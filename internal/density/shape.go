package density

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/perfwarp/perfwarp/internal/spatial"
)

// A branch is a set of clusters that DBSCAN joins at some eps.
type branch struct {
	points []int32
	parts  [2]*branch   // nil for one cluster
	pass   spatial.Edge // between the parts
	// stability is HDBSCAN's measure of a branch: the sum, over its points, of the range
	// of 1/eps for which they are in it. If the branches within it are chosen instead,
	// it is the sum of theirs.
	stability float64
	whole     bool // whether the branch is chosen whole
}

// joinNecks joins clusters that are parts of one shape, such as the halves of an
// hourglass. The valley between them is real, but slight compared with the emptiness
// around them. This is HDBSCAN's choice by excess of mass (Campello, Moulavi and Sander,
// 2013). The whole must be several times as stable as its parts, since measurements
// often form distinct clusters that lie close together.
func joinNecks(g *graph, clusters *groups, passes []spatial.Edge) {
	const handicap = 3
	sets, branches := slices.Clone(clusters.sets), map[int32]*branch{}
	at := func(i int32) *branch {
		if branches[sets.Find(i)] == nil {
			branches[sets.Find(i)] = &branch{points: clusters.of(i)}
		}
		return branches[sets.Find(i)]
	}
	var all []*branch
	for _, pass := range passes {
		a, b := at(pass.A), at(pass.B)
		if a == b {
			continue
		}
		both := &branch{points: slices.Concat(a.points, b.points), parts: [2]*branch{a, b}, pass: pass}
		for _, part := range both.parts {
			for _, i := range part.points {
				part.stability += max(0, 1/max(g.core[i], part.pass.Length)-1/pass.Length)
			}
			if part.parts[0] == nil {
				continue
			}
			// Next to a few distant points, all other points together would seem stable,
			// so a part that holds most points is never kept whole.
			apart := part.parts[0].stability + part.parts[1].stability
			part.whole = part.stability > handicap*apart && 5*len(part.points) < 4*len(both.points)
			if !part.whole {
				part.stability = apart
			}
		}
		sets.Join(pass.A, pass.B)
		branches[sets.Find(pass.A)], all = both, append(all, both)
	}
	for _, b := range slices.Backward(all) {
		if b.whole {
			clusters.join(b.pass.A, b.pass.B)
			b.parts[0].whole, b.parts[1].whole = true, true
		}
	}
}

// joinCurves joins clusters that are stretches of one thin curve.
func joinCurves(g *graph, clusters *groups, passes []spatial.Edge) {
	valleys := newValleyTest(g.set)
	for _, pass := range passes {
		if !clusters.together(pass.A, pass.B) && valleys.continues(clusters.of(pass.A), clusters.of(pass.B), pass) {
			clusters.join(pass.A, pass.B)
		}
	}
}

// continues reports whether two groups are stretches of one thin curve. They are if, at
// some scale around the pass, both run along the line between their centres, with no
// larger break than chance would leave.
func (t *valleyTest) continues(a, b []int32, pass spatial.Edge) bool {
	const (
		thin = 3 // It is the least ratio of length to width.
		// The halves of an unbroken line lie 3.5 of their standard deviations apart.
		mostDeviations = 5
	)
	smaller := min(len(a), len(b))
	t.look(a, b, pass, smaller)
	for m := firstView; m < 2*smaller && smaller >= firstView; m *= 2 {
		view := min(m, smaller)
		t.scatter.Zero()
		for side := range t.nearest {
			t.gather(t.centres[side], t.nearest[side][:view])
		}
		t.scatter.ScaleSym(1/float64(2*view), t.scatter)
		way := mat.NewVecDense(len(t.p), floats.SubTo(t.p, t.centres[1], t.centres[0]))
		along := mat.Inner(way, t.scatter, way) / mat.Dot(way, way)
		var factors mat.Cholesky
		if along >= thin*thin*(mat.Trace(t.scatter)-along) && factors.Factorize(t.scatter) {
			_ = factors.SolveVecTo(t.normal, way) // It only warns of a poor condition.
			if math.Sqrt(mat.Dot(t.normal, way)) < mostDeviations {
				return true
			}
		}
	}
	return false
}
