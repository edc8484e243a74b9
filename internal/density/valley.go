package density

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// A valleyTest tells whether two groups of points are two peaks, or parts of one.
//
// It takes the m points of each that are nearest to the pass between them, projects
// those on the line that separates them best, and counts: is there a stretch with
// fewer points than on either side? A small m sees a narrow gap between winding
// shapes, and a large one a shallow valley between broad ones, so m doubles until
// it covers the groups. Counting on a line works alike in any dimension.
type valleyTest struct {
	set points.Set

	pass    []float64      // where it lies
	nearest [2][]candidate // of each side
	centres [2][]float64   // of the points in view
	scatter *mat.SymDense
	normal  *mat.VecDense
	p, q    []float64
	squares []float64
}

// firstView is the number of points from each side in the closest view of a pass. A view
// is the set of points nearest to the pass that one round of the test looks at.
const firstView = 16

// A candidate is a point, and its squared distance from the pass.
type candidate struct {
	square float64
	index  int32
}

func newValleyTest(set points.Set) *valleyTest {
	d := set.Dim()
	vector := func() []float64 { return make([]float64, d) }
	return &valleyTest{
		set: set, pass: vector(), centres: [2][]float64{vector(), vector()}, p: vector(), q: vector(),
		scatter: mat.NewSymDense(d, nil), normal: mat.NewVecDense(d, nil),
	}
}

// parts reports whether a valley separates groups a and b. The evidence for it must
// exceed need, which is the square of a normal deviate.
func (t *valleyTest) parts(a, b []int32, pass spatial.Edge, need float64) bool {
	const imbalance = 4 // More points of the larger side only blur a view.
	smaller := min(len(a), len(b))
	if contrast(float64(smaller), 0, sideWidth) <= need {
		return false
	}
	t.look(a, b, pass, imbalance*smaller)
	for m := firstView; ; m *= 2 {
		view := [2][]candidate{t.nearest[0][:min(m, len(t.nearest[0]))], t.nearest[1][:min(m, len(t.nearest[1]))]}
		// The groups have room for many small views, and the pass is the emptiest of
		// them. The greatest of so many squared deviates is about twice their log.
		views := float64(len(a)+len(b)) / float64(len(view[0])+len(view[1]))
		if t.separate(view) && t.profile(view).evidence() > need+2*math.Log(views) && t.straight(view) {
			return true
		}
		if m >= max(len(t.nearest[0]), len(t.nearest[1])) {
			return false
		}
	}
}

// look finds, in each group, up to limit points that are nearest to the pass.
func (t *valleyTest) look(a, b []int32, pass spatial.Edge, limit int) {
	for axis, x := range t.set {
		t.pass[axis] = (x[pass.A] + x[pass.B]) / 2
	}
	t.nearest[0], t.nearest[1] = t.closest(t.nearest[0], a, limit), t.closest(t.nearest[1], b, limit)
}

// closest returns up to limit points of a group, nearest to the pass first.
func (t *valleyTest) closest(buf []candidate, group []int32, limit int) []candidate {
	buf, bound := buf[:0], math.Inf(1)
	trim := func() {
		slices.SortFunc(buf, func(a, b candidate) int { return cmp.Compare(a.square, b.square) })
		buf = buf[:min(len(buf), limit)]
		bound = buf[len(buf)-1].square
	}
	for _, i := range slices.Backward(group) { // the latest to join tend to lie near
		if square := t.square(i, t.pass); square < bound {
			buf = append(buf, candidate{square, i})
			if len(buf) == 2*limit {
				trim()
			}
		}
	}
	trim()
	return buf
}

func (t *valleyTest) square(i int32, p []float64) (sum float64) {
	for axis, x := range t.set {
		d := x[i] - p[axis]
		sum += d * d
	}
	return sum
}

// separate finds the centres of a view, and Fisher's discriminant between them,
// scaled so that they project 1 apart. It fails if they coincide.
func (t *valleyTest) separate(view [2][]candidate) bool {
	t.scatter.Zero()
	for side, candidates := range view {
		t.gather(t.centres[side], candidates)
	}
	apart := mat.NewVecDense(len(t.p), floats.SubTo(t.p, t.centres[1], t.centres[0]))
	// Few points in many dimensions can always be separated, so the
	// correlations count only as far as there are points to show them.
	doubt := 0.02 + 3*float64(len(t.p))/float64(len(view[0])+len(view[1]))
	floor := 1e-9 * mat.Dot(apart, apart)
	for axis := range t.p {
		t.scatter.SetSym(axis, axis, (1+doubt)*t.scatter.At(axis, axis)+floor)
	}
	var factors mat.Cholesky
	if floor == 0 || !factors.Factorize(t.scatter) {
		return false
	}
	_ = factors.SolveVecTo(t.normal, apart) // it only warns of a poor condition, and any direction is valid
	distance := mat.Dot(t.normal, apart)
	t.normal.ScaleVec(1/distance, t.normal)
	return distance > 0
}

// gather sets centre to the mean of the candidates, and adds their scatter around it to
// t.scatter.
func (t *valleyTest) gather(centre []float64, candidates []candidate) {
	for axis, x := range t.set {
		sum := 0.0
		for _, c := range candidates {
			sum += x[c.index]
		}
		centre[axis] = sum / float64(len(candidates))
	}
	for a, x := range t.set {
		for b := a; b < len(t.set); b++ {
			y, sum := t.set[b], t.scatter.At(a, b)
			for _, c := range candidates {
				sum += (x[c.index] - centre[a]) * (y[c.index] - centre[b])
			}
			t.scatter.SetSym(a, b, sum)
		}
	}
}

// along returns the projection of p: 0 at the first centre, and 1 at the second.
func (t *valleyTest) along(p []float64) (sum float64) {
	for axis, n := range t.normal.RawVector().Data {
		sum += n * (p[axis] - t.centres[0][axis])
	}
	return sum
}

func (t *valleyTest) profile(view [2][]candidate) *profile {
	var p profile
	for _, candidates := range view {
		for _, c := range candidates {
			p.add(t.along(t.set.At(int(c.index), t.p)))
		}
	}
	return &p
}

// straight reports whether the line between the centres runs among points, about
// as the pass does. If not, the shape bends, and an arc that is seen from its chord
// looks thin in the middle.
func (t *valleyTest) straight(view [2][]candidate) bool {
	const neighbour, slack = 24, 1.15
	share := min(max(t.along(t.pass), 0.25), 0.75)
	floats.AddScaledTo(t.q, t.centres[0], share, floats.SubTo(t.p, t.centres[1], t.centres[0]))
	room := func(p []float64) float64 {
		t.squares = t.squares[:0]
		for _, candidates := range view {
			for _, c := range candidates {
				t.squares = append(t.squares, t.square(c.index, p))
			}
		}
		slices.Sort(t.squares)
		return math.Sqrt(t.squares[min(neighbour, len(t.squares)-1)])
	}
	return room(t.q) <= slack*room(t.pass)
}
