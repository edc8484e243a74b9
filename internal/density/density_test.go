package density

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// A part is some points of one shape in the plane.
type part struct {
	n     int
	point func(*rand.Rand) (x, y float64)
}

func blob(n int, x, y, deviation float64) part {
	return part{n, func(r *rand.Rand) (float64, float64) {
		return x + deviation*r.NormFloat64(), y + deviation*r.NormFloat64()
	}}
}

func ring(n int, radius float64) part {
	return part{n, func(r *rand.Rand) (float64, float64) {
		sin, cos := math.Sincos(2 * math.Pi * r.Float64())
		return (radius + r.NormFloat64()/20) * cos, (radius + r.NormFloat64()/20) * sin
	}}
}

func square(n int, side float64) part {
	return part{n, func(r *rand.Rand) (float64, float64) { return side * (r.Float64() - 0.5), side * (r.Float64() - 0.5) }}
}

func wave(n int, height float64) part {
	return part{n, func(r *rand.Rand) (float64, float64) {
		x := 10 * r.Float64()
		return x + 0.03*r.NormFloat64(), height + math.Sin(x) + 0.03*r.NormFloat64()
	}}
}

// An hourglass leans, so that no gap along an axis parts it from the next.
func hourglass(n int, offset float64) part {
	return part{n, func(r *rand.Rand) (float64, float64) {
		for {
			if x, y := 2*r.Float64()-1, 2*r.Float64()-1; math.Abs(x) < 0.8*math.Abs(y)+0.12 {
				return offset + x + y/2, y
			}
		}
	}}
}

func simulate(seed uint64, parts ...part) points.Set {
	r, set := rand.New(rand.NewPCG(seed, 1)), make(points.Set, 2)
	for _, p := range parts {
		for range p.n {
			x, y := p.point(r)
			set[0], set[1] = append(set[0], x), append(set[1], y)
		}
	}
	return set
}

func cluster(t *testing.T, set points.Set, weights []float64) (*Outcome, *Clustering) {
	t.Helper()
	o, err := Find(t.Context(), Input{Points: set, Weights: weights})
	if err != nil {
		t.Fatal(err)
	}
	return o, o.Plain
}

func TestEachPartIsOneCluster(t *testing.T) {
	for name, parts := range map[string][]part{
		"a shallow valley":        {blob(1500, 0, 0, 1), blob(1500, 3.6, 0, 1)},
		"densities 1:10000":       {blob(300, 0, 0, 0.01), blob(300, 0.06, 0, 0.01), blob(300, 5, 0, 1)},
		"rings":                   {ring(600, 1), ring(900, 2), blob(100, 0, 0, 0.1)},
		"small groups that touch": {blob(60, 0, 0, 1), blob(60, 5, 0, 1), blob(60, 0, 5, 1), blob(60, 5, 5, 1)},
		"thin curves":             {wave(400, 0), wave(400, 2), wave(400, 4)},
		"necks":                   {hourglass(1200, 0), hourglass(1200, 2.6)},
		"a handful, far apart":    {blob(6, 0, 0, 0.01), blob(6, 1, 1, 0.01)},
	} {
		_, c := cluster(t, simulate(1, parts...), nil)
		if len(c.Eps) != len(parts) {
			t.Errorf("%s: %d clusters", name, len(c.Eps))
		}
		rest := c.Labels
		for _, p := range parts {
			own := slices.Sorted(slices.Values(rest[:p.n]))
			rest = rest[p.n:]
			if own[p.n/10] != own[p.n*9/10] || own[0] == Noise {
				t.Errorf("%s: a part has the labels %v", name, slices.Compact(own))
			}
		}
	}
}

func TestChanceSeldomCuts(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters a thousand sets")
	}
	const sets = 500
	for name, p := range map[string]part{"blob": blob(150, 0, 0, 1), "square": square(150, 1)} {
		cut := 0
		for seed := range uint64(sets) {
			if _, c := cluster(t, simulate(seed, p), nil); len(c.Eps) != 1 {
				cut++
			}
		}
		if cut > sets*3/100 {
			t.Errorf("%s: %d of %d were cut", name, cut, sets)
		}
	}
}

func TestBackgroundIsNoiseAndTailsAreNot(t *testing.T) {
	blobs := []part{blob(2000, -2, 0, 0.3), blob(1000, 2, 1, 0.1)}
	if s, c := cluster(t, simulate(2, blobs...), nil); s.Background > 0 || slices.Contains(c.Labels, Noise) {
		t.Errorf("tails alone gave a background of %g, or noise", s.Background)
	}
	s, c := cluster(t, simulate(2, append(blobs, square(300, 10))...), nil)
	noise := func(labels []int32) int {
		return len(slices.DeleteFunc(slices.Clone(labels), func(l int32) bool { return l != Noise }))
	}
	if lost, found := noise(c.Labels[:3000]), noise(c.Labels[3000:]); math.Abs(3300*s.Background-300) > 60 || lost > 5 || found < 240 {
		t.Errorf("a background of %g; %d of 300 noise points found, and %d others", s.Background, found, lost)
	}
}

func TestOutlierIsNoiseUnlessHeavy(t *testing.T) {
	set := simulate(3, blob(1000, 0, 0, 1), blob(1, 100, 100, 0))
	weights := slices.Repeat([]float64{1}, 1001)
	if _, c := cluster(t, set, weights); c.Labels[1000] != Noise || len(c.Eps) != 1 {
		t.Errorf("a light outlier has the label %d among %d clusters", c.Labels[1000], len(c.Eps))
	}
	weights[1000] = 50
	if _, c := cluster(t, set, weights); c.Labels[1000] == Noise || c.Labels[1000] == c.Labels[0] {
		t.Errorf("a heavy outlier has the label %d", c.Labels[1000])
	}
}

// The likelihood ratio of two Poisson counts is the binomial one of their split.
func TestContrastIsTheGTest(t *testing.T) {
	const side, valley, width = 40.0, 6.0, 10.0
	seen := []float64{side / (side + valley), valley / (side + valley)}
	even := []float64{sideWidth / (sideWidth + width), width / (sideWidth + width)}
	if got, want := contrast(side, valley, width), 2*(side+valley)*stat.KullbackLeibler(seen, even); math.Abs(got-want) > 1e-9 {
		t.Errorf("got %g, want %g", got, want)
	}
	if got := contrast(1e6, 0.9e6, sideWidth); got != 0 {
		t.Errorf("a ripple has the contrast %g", got)
	}
}

func TestBallsStopAtTheWalls(t *testing.T) {
	r, whole := newRoom(spatial.Box{{Lo: 0, Hi: 2}, {Lo: 0, Hi: 4}}), math.Pi*0.1*0.1/8
	for share, centre := range map[float64][]float64{1: {1, 2}, 0.5: {0, 2}, 0.25: {2, 4}} {
		if got := r.ball(centre, 0.1); math.Abs(got/whole-share) > 1e-9 {
			t.Errorf("at %v: %g of a whole ball, want %g", centre, got/whole, share)
		}
	}
}
