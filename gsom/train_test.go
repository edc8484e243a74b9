package gsom

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/lattice"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func train(tb interface{ Fatal(...any) }, set points.Set, opts Options) *Mesh {
	rec := set.Record()
	defer rec.Release()
	mesh, err := Train(context.Background(), rec, opts)
	if err != nil {
		tb.Fatal(err)
	}
	return mesh
}

// leastCorner is the obvious twin of the guard's test: the least determinant of
// the edges at any corner of any cell.
func leastCorner(m *Mesh) float64 {
	l, least := lattice.InUnitBox(m.Shape, m.Nodes), math.Inf(1)
	corners, edges := l.Corners(), mat.NewDense(l.Dim, l.Dim, nil)
	for _, first := range l.Cells() {
		for k := range corners {
			for a := range l.Dim {
				from, to := l.Nodes[int(first)+corners[k&^(1<<a)]], l.Nodes[int(first)+corners[k|1<<a]]
				for j := range l.Dim {
					edges.Set(j, a, to[j]-from[j])
				}
			}
			least = min(least, mat.Det(edges))
		}
	}
	return least
}

func TestNoCellFolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := burstset.Awkward(t, 200)
		if set.Len() == 0 {
			t.Skip()
		}
		most := []int{1: 60, 2: 20, 3: 7, 4: 5, 5: 12}[set.Dim()]
		mesh := train(t, set, Options{
			Trainer:      Trainer(rapid.IntRange(0, 1).Draw(t, "trainer")),
			Grid:         rapid.SliceOfN(rapid.IntRange(2, most), 1, axesFor(set.Dim())).Draw(t, "grid"),
			Epochs:       rapid.IntRange(1, 100).Draw(t, "epochs"),
			Alpha:        rapid.SampledFrom([]float64{0, 0.5, 1}).Draw(t, "alpha"),
			Sigma:        rapid.SampledFrom([]float64{0, 0.01, 0.5, 1, 30}).Draw(t, "sigma"),
			Gamma:        rapid.SampledFrom([]float64{0, 5}).Draw(t, "gamma"),
			RadiusCutoff: rapid.Bool().Draw(t, "cutoff"),
		})
		if err := mesh.Check(); err != nil {
			t.Fatal(err)
		}
		if !mesh.Flat() && !(leastCorner(mesh) > 0) {
			t.Fatalf("a corner has determinant %g", leastCorner(mesh))
		}
	})
}

func TestLongTrainingOnTiesDoesNotFold(t *testing.T) {
	set := points.New(400, 2)
	for i := range set.Len() {
		set.Put(i, []float64{1e9 + float64(i%3), float64(i % 2)})
	}
	for _, trainer := range []Trainer{Batch, Online} {
		mesh := train(t, set, Options{Trainer: trainer, Grid: Grid{12}, Epochs: 2000, Alpha: 1, ZCap: 1e12, Gamma: 9})
		if err := mesh.Check(); err != nil {
			t.Errorf("%v: %v", trainer, err)
		}
	}
}

// clump returns 1,000 even points in the unit box and 1,000 in a box of side 0.02 around 0.4.
func clump(dim int) points.Set {
	set := points.New(2000, dim)
	for a, values := range set {
		for i := range values {
			_, values[i] = math.Modf(float64(i) * math.Sqrt([]float64{2, 3, 5, 7, 11, 13}[a]))
			if i >= 1000 {
				values[i] = 0.39 + 0.02*values[i]
			}
		}
	}
	return set
}

// crowd returns the number of nodes within radius of the clump, along every axis.
func crowd(m *Mesh, radius float64) (count int) {
	x := make([]float64, m.Dim())
	for p := range m.Nodes[0] {
		floats.AddConst(-0.4, points.Set(m.Nodes).At(p, x))
		if floats.Norm(x, math.Inf(1)) < radius {
			count++
		}
	}
	return count
}

// unbent returns the regular lattice over the box of m.
func unbent(m *Mesh) *Mesh {
	nodes := points.New(len(m.Nodes[0]), m.Dim())
	for p, u := range lattice.Regular(m.Shape, 0, 1).Nodes {
		for a, values := range m.Nodes {
			nodes[a][p] = values[0] + u[a]*(values[len(values)-1]-values[0])
		}
	}
	return &Mesh{Shape: m.Shape, Nodes: nodes}
}

// travel returns how far each node is from its place in the unbent lattice, in the unit box.
func travel(m *Mesh) []float64 {
	bent, regular := lattice.InUnitBox(m.Shape, m.Nodes), lattice.Regular(m.Shape, 0, 1)
	distances := make([]float64, len(bent.Nodes))
	for p := range distances {
		distances[p] = floats.Distance(bent.Nodes[p][:], regular.Nodes[p][:], 2)
	}
	return distances
}

func TestNodesGatherWherePointsAreDense(t *testing.T) {
	for dim := 1; dim <= MaxDim; dim++ {
		for _, trainer := range []Trainer{Batch, Online} {
			if testing.Short() && dim > 1 {
				continue
			}
			mesh := train(t, clump(dim), Options{Trainer: trainer})
			before, after := crowd(unbent(mesh), 0.09), crowd(mesh, 0.09)
			if after < 2*max(1, before) {
				t.Errorf("%v, %d dimensions: %d nodes near the clump became %d", trainer, dim, before, after)
			}
		}
	}
}

func TestEvenPointsLeaveTheMeshAlone(t *testing.T) {
	even := clump(2)
	even[0], even[1] = even[0][:1000], even[1][:1000]
	if most := slices.Max(travel(train(t, even, Options{}))); most > 1e-12 {
		t.Errorf("a node moved by %g", most)
	}
}

func TestEachOptionHasItsEffect(t *testing.T) {
	if testing.Short() {
		t.Skip("trains some thirty meshes")
	}
	bend := func(m *Mesh) float64 { return floats.Sum(travel(m)) }
	reach := func(m *Mesh) float64 {
		return float64(floats.Count(func(d float64) bool { return d > 1e-4 }, travel(m)))
	}
	nodes := func(m *Mesh) float64 { return float64(len(m.Nodes[0])) }
	online := func(o Options) Options {
		o.Trainer = Online
		if o.Epochs == 0 {
			o.Epochs = 300
		}
		return o
	}
	meshes := map[string]*Mesh{} // Many cases share the default options.
	meshOf := func(o Options) *Mesh {
		key := fmt.Sprint(o)
		if meshes[key] == nil {
			meshes[key] = train(t, clump(2), o)
		}
		return meshes[key]
	}
	for name, c := range map[string]struct {
		less, more Options
		measure    func(*Mesh) float64
	}{
		"grid":                 {Options{Grid: Grid{10, 20}}, Options{Grid: Grid{20}}, nodes},
		"grid scale":           {Options{GridScale: 0.5}, Options{}, nodes},
		"epochs":               {Options{Epochs: 3}, Options{}, bend},
		"alpha":                {Options{Alpha: 0.01}, Options{}, bend},
		"sigma as a share":     {Options{Sigma: 0.04}, Options{}, reach},
		"sigma in cells":       {Options{Sigma: 1}, Options{Sigma: 2}, reach},
		"radius cutoff":        {Options{RadiusCutoff: true}, Options{}, reach},
		"zcap":                 {Options{ZCap: 2}, Options{}, bend},
		"gamma":                {Options{Gamma: 0.3}, Options{}, bend},
		"floor":                {Options{Floor: 500}, Options{}, bend},
		"inertia":              {Options{Inertia: 5}, Options{}, bend},
		"online grid scale":    {online(Options{GridScale: 0.5}), online(Options{}), nodes},
		"online sample size":   {online(Options{SampleSize: 100}), online(Options{}), nodes},
		"online epochs":        {online(Options{Epochs: 30}), online(Options{}), bend},
		"online alpha":         {online(Options{Alpha: 0.0005}), online(Options{}), bend},
		"online sigma":         {online(Options{Sigma: 0.1}), online(Options{}), bend},
		"online radius cutoff": {online(Options{RadiusCutoff: true}), online(Options{}), bend},
		"online zcap":          {online(Options{ZCap: 1}), online(Options{}), bend},
		"warm-up iterations":   {Options{Epochs: 1, WarmupIters: 50}, Options{Epochs: 1, WarmupIters: 500}, bend},
		"warm-up alpha":        {Options{Epochs: 1, WarmupAlpha: 0.001}, Options{Epochs: 1, WarmupAlpha: 0.01}, bend},
		"warm-up sigma":        {Options{Epochs: 1, WarmupSigma: 1}, Options{Epochs: 1, WarmupSigma: 3}, bend},
	} {
		less, more := c.measure(meshOf(c.less)), c.measure(meshOf(c.more))
		if !(1.1*less < more) {
			t.Errorf("%s: measured %g and then %g, want clearly more", name, less, more)
		}
	}
}

func TestWarmupSelectsTheOnlineTrainer(t *testing.T) {
	implied := train(t, clump(2), Options{Epochs: 50, WarmupIters: 10})
	if diff := cmp.Diff(train(t, clump(2), Options{Epochs: 50, WarmupIters: 10, Trainer: Online}), implied); diff != "" {
		t.Error(diff)
	}
}

func TestSeedAloneDecides(t *testing.T) {
	for _, dim := range []int{2, 6} {
		for _, trainer := range []Trainer{Batch, Online} {
			if testing.Short() && dim > 2 {
				continue
			}
			opts := Options{Trainer: trainer, SampleSize: 300, Grid: Grid{15}, Epochs: 30, Seed: 1}
			var one, eight *Mesh
			testenv.WithThreads(1, func() { one = train(t, clump(dim), opts) })
			testenv.WithThreads(8, func() { eight = train(t, clump(dim), opts) })
			if !cmp.Equal(one, eight) {
				t.Errorf("%v, %d dimensions: the mesh depends on the threads", trainer, dim)
			}
			opts.Seed++
			if cmp.Equal(one, train(t, clump(dim), opts)) {
				t.Errorf("%v, %d dimensions: the mesh does not depend on the seed", trainer, dim)
			}
		}
	}
}

func TestSampleSizeLimitsWhatIsSeen(t *testing.T) {
	if testing.Short() {
		t.Skip("trains on all points")
	}
	whole := train(t, clump(2), Options{SampleSize: 2000, Seed: 1})
	if !cmp.Equal(whole, train(t, clump(2), Options{SampleSize: 1 << 30, Seed: 2})) {
		t.Error("a sample of all points depends on the seed")
	}
	if cmp.Equal(whole, train(t, clump(2), Options{SampleSize: 1000, Seed: 1})) {
		t.Error("half of the points give the same mesh")
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	if testing.Short() {
		t.Skip("trains full-sized meshes")
	}
	scaled := clump(2)
	floats.Scale(1<<20, scaled[1])
	want, got := train(t, clump(2), Options{}), train(t, scaled, Options{})
	floats.Scale(1<<20, want.Nodes[1])
	if !cmp.Equal(want, got) {
		t.Error("the mesh depends on the unit of a coordinate")
	}
}

func TestFlatMeshFollowsThePoints(t *testing.T) {
	if testing.Short() {
		t.Skip("trains a full-sized mesh")
	}
	// A curved sheet in six dimensions, which no plane fits.
	set := clump(6)
	for i := range set.Len() {
		x, y := set[0][i], set[1][i]
		set.Put(i, []float64{x, y, x + y, x - y, 2*x + y, (x - 0.5) * (x - 0.5)})
	}
	mesh := train(t, set, Options{})
	if !mesh.Flat() || mesh.Dim() != 6 || !slices.Equal(mesh.Shape, []int{49, 49}) {
		t.Fatalf("got shape %v in %d dimensions", mesh.Shape, mesh.Dim())
	}
	miss, inner := 0.0, 0.0
	for p, x := range mesh.Nodes[0] {
		if y := mesh.Nodes[1][p]; math.Abs(x-0.5) < 0.4 && math.Abs(y-0.5) < 0.4 {
			miss += math.Abs(mesh.Nodes[5][p] - (x-0.5)*(x-0.5))
			inner++
		}
	}
	if inner < 500 || miss/inner > 0.02 {
		t.Errorf("%g nodes lie over the sheet, off by %g on average", inner, miss/inner)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	some := points.Set{{1, 2}, {3, 4}}
	for want, c := range map[string]struct {
		set  points.Set
		opts Options
	}{
		"at least one point":          {points.Set{{}, {}}, Options{}},
		"NaN at index 1":              {points.Set{{0, math.NaN()}}, Options{}},
		"no room for a mesh":          {points.Set{{0, math.MaxFloat64}}, Options{}},
		"alpha must be at most 1":     {some, Options{Alpha: 2}},
		"sigma must be at least":      {some, Options{Sigma: math.NaN()}},
		"epochs must be at least 1":   {some, Options{Epochs: -1}},
		"zcap must be at least 1":     {some, Options{ZCap: 0.5}},
		"at least 2 nodes a side":     {some, Options{Grid: Grid{5, 1}}},
		"more than 1048576 nodes":     {some, Options{Grid: Grid{math.MaxInt}}},
		"more than 100 nodes in a me": {some, Options{MaxNodes: 100}},
	} {
		rec := c.set.Record()
		_, err := Train(t.Context(), rec, c.opts)
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, perfwarp.ErrLimit) != strings.Contains(want, "more than") {
			t.Errorf("got %v, want %s", err, want)
		}
		rec.Release()
	}
}

func TestCancel(t *testing.T) {
	rec := clump(2).Record()
	defer rec.Release()
	for _, trainer := range []Trainer{Batch, Online} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := Train(ctx, rec, Options{Trainer: trainer, Epochs: math.MaxInt32, Progress: func(_, _ int64) { cancel() }})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%v: got %v", trainer, err)
		}
	}
}

func BenchmarkTrain(b *testing.B) {
	for _, trainer := range []Trainer{Batch, Online} {
		for _, dim := range []int{1, 2, 3, 4, 8} {
			b.Run(fmt.Sprintf("%v/%dD", trainer, dim), func(b *testing.B) {
				set, _ := burstset.Generate(1, max(2, dim), 100_000)
				b.ReportAllocs()
				for b.Loop() {
					train(b, set[:dim], Options{Trainer: trainer})
				}
			})
		}
	}
}
