package gsom

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Trainer is a way to bend a mesh.
type Trainer int

const (
	// Batch moves all nodes in each pass over the sample, until each point is
	// magnified as much as its excess density calls for.
	Batch Trainer = iota
	// Online is the published method. Each iteration picks a random point, which pulls
	// the node that it attracts most and adds to that node's mass.
	Online
)

func (t Trainer) String() string {
	if t == Online {
		return "online"
	}
	return "batch"
}

// MarshalText returns "batch" or "online".
func (t Trainer) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads "batch" or "online".
func (t *Trainer) UnmarshalText(text []byte) error {
	for _, known := range []Trainer{Batch, Online} {
		if strings.EqualFold(string(text), known.String()) {
			*t = known
			return nil
		}
	}
	return fmt.Errorf("the trainer is batch or online, not %q", text)
}

// Options tune [Train]. A field that is zero takes its default, which may depend on the
// trainer.
type Options struct {
	// Trainer is [Batch] by default. Setting any of the Warmup fields selects [Online].
	Trainer Trainer
	// Grid is the number of nodes along each axis. For Batch, the default is 97, 49, 25
	// or 17 in 1, 2, 3 or 4 dimensions. For Online, it is √(5√n) for a sample of n
	// points, but at most 13 in 3 dimensions and 8 in 4.
	Grid Grid
	// GridScale multiplies each side of the grid.
	GridScale float64
	// Epochs is the length of the training. For Batch, it counts passes over the sample,
	// and the default is 40. For Online, it counts iterations of one point each, and the
	// default is 3,500.
	Epochs int
	// Alpha is the learning rate: the fraction of the way to its target that a node
	// moves in one step. It is at most 1. The default is 0.15 for Batch. For Online it
	// is 0.003 in the first iteration, and falls to a third of that by the last.
	Alpha float64
	// Sigma is the radius of the Gaussian neighbourhood of nodes that move together. A
	// value of 1 or more is in cells, and a smaller one is a fraction of the points'
	// range. The default is 0.14 for Batch. For Online it is 0.25, and falls as Alpha
	// does.
	Sigma float64
	// RadiusCutoff ends the neighbourhood at 2 Sigma, not at 4.
	RadiusCutoff bool
	// ZCap is at least 1. For Batch, it limits the linear magnification that a point may
	// ask for, and the default is 1000. For Online, it limits the ratio of a node's mass
	// to the mean mass, which scales the node's pull and its learning rate, and the
	// default is 3.
	ZCap float64

	// WarmupIters is the number of iterations of a plain self-organising map, with no
	// masses, that run before the online trainer. The default is no warm-up, or 500
	// iterations if WarmupAlpha or WarmupSigma is set.
	WarmupIters int
	// WarmupAlpha and WarmupSigma take the place of Alpha and Sigma during the warm-up.
	// Their defaults are 0.01 and 0.35.
	WarmupAlpha, WarmupSigma float64

	// Gamma sets how strongly the batch trainer magnifies dense places. Along each of d
	// axes, a point is magnified by its excess density to the power Gamma/d, so 1 aims
	// at an even density. The default is 1.2.
	Gamma float64
	// Floor is the density below which the batch trainer magnifies nothing, as a
	// multiple of the mean density in the points' box. The default is 3.
	Floor float64
	// Inertia damps the batch trainer: a node takes half its step when this fraction of
	// the sample pulls at it. The default is 0.02.
	Inertia float64

	// SampleSize is the largest number of points that the mesh is trained on. The
	// default is 4,000.
	SampleSize int
	// Seed chooses the sample, and the points that the online trainer picks from it.
	Seed uint64
	// MaxNodes limits the size of the mesh. The default is 2^20 nodes. Training takes
	// 250 bytes for each node.
	MaxNodes int
	// Progress, unless it is nil, is called as the epochs pass.
	Progress func(done, total int64)
}

// Check returns an error that names the first field that is out of range.
func (o Options) Check() error {
	const many = math.MaxInt32
	for _, f := range []struct {
		name               string
		value, least, most float64
	}{
		{"trainer", float64(o.Trainer), 0, float64(Online)},
		{"grid scale", o.GridScale, 0, many},
		{"epochs", float64(o.Epochs), 1, many},
		{"alpha", o.Alpha, 0, 1},
		{"sigma", o.Sigma, 1e-6, many},
		{"zcap", o.ZCap, 1, math.Inf(1)},
		{"warm-up iterations", float64(o.WarmupIters), 1, many},
		{"warm-up alpha", o.WarmupAlpha, 0, 1},
		{"warm-up sigma", o.WarmupSigma, 1e-6, many},
		{"gamma", o.Gamma, 0, many},
		{"floor", o.Floor, 0, many},
		{"inertia", o.Inertia, 0, many},
		{"sample size", float64(o.SampleSize), 1, math.Inf(1)},
		{"most nodes", float64(o.MaxNodes), 2, many},
	} {
		switch {
		case f.value == 0 || f.least <= f.value && f.value <= f.most:
		case f.value > f.most:
			return fmt.Errorf("%s must be at most %.10g, not %g", f.name, f.most, f.value)
		default:
			return fmt.Errorf("%s must be at least %g, not %g", f.name, f.least, f.value)
		}
	}
	if len(o.Grid) > 0 && slices.Min(o.Grid) < 2 {
		return errors.New("a grid needs at least 2 nodes a side")
	}
	return nil
}

func (o Options) withDefaults() Options {
	if o.WarmupIters != 0 || o.WarmupAlpha != 0 || o.WarmupSigma != 0 {
		o.Trainer, o.WarmupIters = Online, cmp.Or(o.WarmupIters, 500)
		o.WarmupAlpha, o.WarmupSigma = cmp.Or(o.WarmupAlpha, 0.01), cmp.Or(o.WarmupSigma, 0.35)
	}
	usual := Options{Epochs: 40, Alpha: 0.15, Sigma: 0.14, ZCap: 1000}
	if o.Trainer == Online {
		usual = Options{Epochs: 3500, Alpha: 0.003, Sigma: 0.25, ZCap: 3}
	}
	o.Epochs, o.Alpha = cmp.Or(o.Epochs, usual.Epochs), cmp.Or(o.Alpha, usual.Alpha)
	o.Sigma, o.ZCap = cmp.Or(o.Sigma, usual.Sigma), cmp.Or(o.ZCap, usual.ZCap)
	o.Gamma, o.Floor, o.Inertia = cmp.Or(o.Gamma, 1.2), cmp.Or(o.Floor, 3), cmp.Or(o.Inertia, 0.02)
	o.GridScale, o.SampleSize, o.MaxNodes = cmp.Or(o.GridScale, 1), cmp.Or(o.SampleSize, 4000), cmp.Or(o.MaxNodes, 1<<20)
	if o.Progress == nil {
		o.Progress = func(_, _ int64) {}
	}
	return o
}
