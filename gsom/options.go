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
	// Online is the published method: each draw of a point pulls the node that
	// attracts it most, and adds to that node's mass.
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
	for *t = range Online + 1 {
		if strings.EqualFold(string(text), t.String()) {
			return nil
		}
	}
	return fmt.Errorf("the trainer is batch or online, not %q", text)
}

// Options tune [Train]. A zero field takes its default; where two are given, they
// are those of [Batch] and of [Online].
type Options struct {
	// Trainer is Batch unless it is set, or any Warmup field is.
	Trainer Trainer
	// Grid is by default 97, 49, 25 and 17 nodes a side in 1 to 4 dimensions; and
	// √(5√n) for a sample of n, but at most 13 in 3 dimensions and 8 in 4.
	Grid Grid
	// GridScale multiplies each side of the grid.
	GridScale float64
	// Epochs counts passes over the sample, 40; and draws of one point, 3,500.
	Epochs int
	// Alpha, at most 1, is the share of the way to its target that a node goes in
	// a pass, 0.15; and in the first draw, 0.003, which falls to a third by the last.
	Alpha float64
	// Sigma is the radius of the Gaussian neighbourhood that moves together: in
	// cells if it is 1 or more, and otherwise as a share of the points' range.
	// It is 0.14; and 0.25, which falls as Alpha does.
	Sigma float64
	// RadiusCutoff ends the neighbourhood at 2 Sigma, not at 4.
	RadiusCutoff bool
	// ZCap, at least 1, bounds the linear magnification that a point asks for,
	// 1000; and a node's mass over the mean, which scales its pull and its rate, 3.
	ZCap float64

	// WarmupIters is the number of draws of a plain self-organising map, with no
	// masses, that precede the online trainer. It is 500 if only WarmupAlpha or
	// WarmupSigma is set, and otherwise none.
	WarmupIters int
	// WarmupAlpha and WarmupSigma are the warm-up's Alpha, 0.01, and Sigma, 0.35.
	WarmupAlpha, WarmupSigma float64

	// Gamma is the power of a point's excess density, per dimension, by which the
	// batch trainer magnifies it: 1 aims at an even density. It is 1.2.
	Gamma float64
	// Floor is the density, in multiples of the mean over the points' box, below
	// which the batch trainer magnifies nothing. It is 3.
	Floor float64
	// Inertia is the pull, as a share of the sample, at which a node of the batch
	// trainer takes half its step. It is 0.02.
	Inertia float64

	// SampleSize is the most points that are trained on, 4,000.
	SampleSize int
	// Seed chooses the sample and the draws.
	Seed uint64
	// MaxNodes limits the size of the mesh, to 2^20. Training takes 250 bytes a node.
	MaxNodes int
	// Progress, unless it is nil, is told of the epochs.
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
