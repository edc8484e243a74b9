package density

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"

	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

const probeCount = 500

// A room measures volumes as fractions of a box. It ignores axes along which the box has
// no width.
type room struct {
	box  spatial.Box
	axes []int
	unit float64 // the radius of a ball as large as the box
}

func newRoom(box spatial.Box) room {
	r := room{box: box}
	logVolume := 0.0
	for a, s := range box {
		if s.Hi > s.Lo {
			r.axes = append(r.axes, a)
			logVolume += math.Log(s.Hi - s.Lo)
		}
	}
	d := float64(len(r.axes))
	logGamma, _ := math.Lgamma(d/2 + 1)
	r.unit = math.Exp((logVolume+logGamma)/d) / math.SqrtPi
	return r
}

// radius returns the radius of a ball with the given volume.
func (r room) radius(volume float64) float64 {
	return r.unit * math.Pow(volume, 1/float64(len(r.axes)))
}

// ball estimates the volume of the part of a ball that lies inside the box. To find how
// much the walls cut off, it treats the ball as a Gaussian of the same variance.
func (r room) ball(centre []float64, radius float64) float64 {
	volume, steep := 1.0, math.Sqrt(float64(len(r.axes)+2)/2)/radius
	for _, a := range r.axes {
		inside := (math.Erf(steep*(centre[a]-r.box[a].Lo)) + math.Erf(steep*(r.box[a].Hi-centre[a]))) / 2
		volume *= inside * radius / r.unit
	}
	return volume
}

// probes returns random places all over the box. They are the same in every run.
func (r room) probes() points.Set {
	random, probes := rand.New(rand.NewPCG(1, 1)), points.New(probeCount, len(r.box))
	for a, s := range r.box {
		for i := range probes[a] {
			probes[a][i] = s.Lo + random.Float64()*(s.Hi-s.Lo)
		}
	}
	return probes
}

// emptyDensity returns the density of the emptiest fifth of the box, as a first
// guess that errs high. Around a place in even noise, the volume that holds k
// points follows a gamma distribution.
func (r room) emptyDensity(tree *spatial.Tree, probes points.Set) float64 {
	const k, q = 3, 0.8
	volumes, p := distances(tree, probes, k), make([]float64, probes.Dim())
	for i, radius := range volumes {
		volumes[i] = r.ball(probes.At(i, p), radius)
	}
	return mathext.GammaIncRegInv(k, q) / quantile(volumes, q)
}

// distances returns how far each point of set is from its k-th nearest in the tree.
func distances(tree *spatial.Tree, set points.Set, k int) []float64 {
	result := make([]float64, set.Len())
	p, found := make([]float64, set.Dim()), make([]spatial.Neighbour, 0, k+1)
	for i := range result {
		result[i] = tree.Nearest(set.At(i, p), k, found)[k-1].Distance
	}
	return result
}
