package fscm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/lattice"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func trainedMesh(set points.Set, opts gsom.Options) *gsom.Mesh {
	return testenv.Must(gsom.Train(context.Background(), set.Record(), opts))
}

func project(m *Map, set points.Set, opts Options) (points.Set, Report) {
	rec, report, err := m.Project(context.Background(), set.Record(), opts)
	return testenv.Must(points.FromRecord(testenv.Must(rec, err))), report
}

func unproject(m *Map, set points.Set) points.Set {
	return testenv.Must(points.FromRecord(testenv.Must(m.Unproject(context.Background(), set.Record()))))
}

func farthest(a, b points.Set) (most float64) {
	for axis := range a {
		most = max(most, floats.Distance(a[axis], b[axis], math.Inf(1)))
	}
	return most
}

// drawMap returns awkward points in the unit box, and a map that is bent hard around them.
func drawMap(t *rapid.T, fewest, most int) (points.Set, *Map) {
	set := burstset.Awkward(t, 300).Unit()
	set = set[:min(set.Dim(), most)]
	if set.Len() == 0 || set.Dim() < fewest {
		t.Skip()
	}
	side := rapid.IntRange(2, []int{1: 60, 2: 30, 3: 10, 4: 6}[set.Dim()])
	return set, testenv.Must(New(trainedMesh(set, gsom.Options{
		Trainer: gsom.Trainer(rapid.IntRange(0, 1).Draw(t, "trainer")),
		Grid:    rapid.SliceOfN(side, set.Dim(), set.Dim()).Draw(t, "grid"),
		Epochs:  rapid.IntRange(1, 60).Draw(t, "epochs"),
		Alpha:   rapid.SampledFrom([]float64{0, 0.15, 0.5}).Draw(t, "alpha"),
	})))
}

func TestMappingBackReturnsThePoint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set, m := drawMap(t, 1, gsom.MaxDim)
		warped, report := project(m, set, Options{Robust: rapid.Bool().Draw(t, "robust")})
		if report.Found != set.Len() {
			t.Fatalf("got %+v, want all points found", report)
		}
		if miss := farthest(set, unproject(m, warped)); !(miss <= 1e-9) {
			t.Fatalf("a point came back off by %g", miss)
		}
	})
}

func TestClosedFormAndIterationAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set, m := drawMap(t, 2, 2)
		closed, _ := project(m, set, Options{})
		iterated, report := project(m, set, Options{Robust: true})
		if miss := farthest(closed, iterated); !(miss <= 1e-9) || report.Iterated != set.Len() {
			t.Fatalf("they differ by %g, with %+v", miss, report)
		}
	})
}

func TestDefaultMeshes(t *testing.T) {
	for dim := 2; dim <= gsom.MaxDim; dim++ {
		if testing.Short() && dim > 2 {
			break
		}
		set, _ := burstset.Generate(uint64(dim), dim, 20_000)
		m := testenv.Must(New(trainedMesh(set, gsom.Options{})))
		var one, eight points.Set
		var report Report
		testenv.WithThreads(1, func() { one, _ = project(m, set, Options{}) })
		testenv.WithThreads(8, func() { eight, report = project(m, set, Options{}) })
		if !cmp.Equal(one, eight) {
			t.Errorf("%d dimensions: the result depends on the threads", dim)
		}
		if miss := farthest(set, unproject(m, one)); !(miss <= 1e-9) || report.Found != set.Len() {
			t.Errorf("%d dimensions: off by %g, with %+v", dim, miss, report)
		}
		if dim == 2 && report.Iterated > 0 {
			t.Errorf("the closed form failed for %d points", report.Iterated)
		}
		some := []int{19_999, 7, 4100}
		if alone, _ := project(m, set.Take(some), Options{}); !cmp.Equal(alone, one.Take(some)) {
			t.Errorf("%d dimensions: a point's place depends on the others", dim)
		}
	}
}

// pulled is a mesh over [0, 4]² whose middle node is pulled from (2, 2) to (1, 2).
func pulled() *Map {
	return testenv.Must(New(&gsom.Mesh{Shape: []int{3, 3}, Nodes: [][]float64{{0, 0, 0, 2, 1, 2, 4, 4, 4}, {0, 3, 4, 0, 2, 4, 0, 2, 4}}}))
}

func TestKnownPoints(t *testing.T) {
	// The middle node, the mean of the first cell's corners, and two points outside.
	from := points.Set{{1, 0.75, -5, 1e6}, {2, 1.25, 3, -1e6}}
	want := points.Set{{2, 1, -5, 1e6}, {2, 1, 2, -1e6}}
	for _, opts := range []Options{{}, {Robust: true}} {
		got, report := project(pulled(), from, opts)
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-12)); diff != "" {
			t.Error(diff)
		}
		if diff := cmp.Diff("found_cell=50.0%\nu@border=75.0\nv@border=75.0\noutside=50.0%", report.String()); diff != "" {
			t.Error(diff)
		}
	}
	if miss := farthest(from, unproject(pulled(), want)); miss > 1e-9 {
		t.Errorf("mapped back off by %g", miss)
	}
}

func TestJacobiansAreRatiosOfAreas(t *testing.T) {
	// Each regular cell has area 4; the bent ones' are by the shoelace formula.
	want := []float64{4 / 3.5, 4 / 2.5, 4 / 5.0, 4 / 5.0}
	if diff := cmp.Diff(want, pulled().Jacobians(), cmpopts.EquateApprox(0, 1e-12)); diff != "" {
		t.Error(diff)
	}
}

func TestSearchFindsWhatTheHintsWould(t *testing.T) {
	set, _ := burstset.Generate(3, 3, 200)
	m := testenv.Must(New(trainedMesh(set, gsom.Options{Grid: gsom.Grid{9}})))
	for i := range set.Len() {
		var x, u lattice.Vec
		for a := range set {
			x[a] = (set[a][i] - m.lo[a]) / m.span[a]
		}
		if !m.search(&x, &u) || m.miss(&x, &u) > 1e-20 {
			t.Fatalf("point %d: got %v", i, u)
		}
	}
}

func TestMisuseIsAnError(t *testing.T) {
	set, _ := burstset.Generate(1, 5, 100)
	_, flat := New(trainedMesh(set, gsom.Options{Grid: gsom.Grid{4}}))
	_, absent := New(nil)
	_, _, wide := pulled().Project(t.Context(), set.Record(), Options{})
	_, zero := new(Map).Unproject(t.Context(), set.Record())
	for want, err := range map[string]error{"flat mesh": flat, "no nodes": absent, "have 5 coordinates": wide, "not made by New": zero} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := pulled().Project(ctx, set[:2].Record(), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
	if none, report := project(pulled(), points.New(0, 2), Options{}); none.Len() != 0 || report.Points != 0 {
		t.Errorf("no points gave %v and %+v", none, report)
	}
}

func BenchmarkProject(b *testing.B) {
	for _, c := range []struct {
		dim    int
		robust bool
	}{{2, false}, {2, true}, {3, false}, {4, false}} {
		b.Run(fmt.Sprintf("%dD/robust=%t", c.dim, c.robust), func(b *testing.B) {
			set, _ := burstset.Generate(1, c.dim, 200_000*bench.Scale())
			m := testenv.Must(New(trainedMesh(set, gsom.Options{})))
			for b.Loop() {
				project(m, set, Options{Robust: c.robust})
			}
			b.ReportMetric(float64(b.N*set.Len())/b.Elapsed().Seconds(), "points/s")
		})
	}
}

func BenchmarkNew(b *testing.B) {
	for dim := 2; dim <= gsom.MaxDim; dim++ {
		b.Run(fmt.Sprintf("%dD", dim), func(b *testing.B) {
			set, _ := burstset.Generate(1, dim, 0)
			mesh := trainedMesh(set, gsom.Options{})
			for b.Loop() {
				testenv.Must(New(mesh))
			}
		})
	}
}
