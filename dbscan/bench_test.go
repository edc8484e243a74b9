package dbscan

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const benchMinPoints = 10

func bursts(n, dim int) points.Set {
	set, _ := burstset.Generate(1, dim, n)
	return set
}

// dense returns bursts, nine tenths of which are moved into one tiny cluster.
func dense(n, dim int) points.Set {
	set, r := bursts(n, dim), rand.New(rand.NewPCG(1, 0))
	for _, values := range set {
		for i := range values {
			if i%10 != 0 {
				values[i] = 0.5 + r.NormFloat64()*0.0005
			}
		}
	}
	return set
}

// shuffled returns bursts in no order, as a trace has them.
func shuffled(n, dim int) points.Set {
	return bursts(n, dim).Take(rand.New(rand.NewPCG(1, 0)).Perm(n))
}

// BenchmarkCluster runs its peers if PERFWARP_PYTHON names a Python that has
// them, and fails unless they find the same core points and clusters, but see arbitrate.
func BenchmarkCluster(b *testing.B) {
	for _, c := range []struct {
		name   string
		shape  func(n, dim int) points.Set
		n, dim int
		eps    float64
		peers  []string
	}{
		{"2d-1e4", bursts, 1e4, 2, 0.005, []string{"dbscan", "sklearn"}}, // scikit-learn takes 11 GB for the next
		{"2d-1e5", bursts, 1e5, 2, 0.005, []string{"dbscan"}},
		{"2d-1e6", bursts, 1e6, 2, 0.001, []string{"dbscan"}},
		{"3d-1e4", bursts, 1e4, 3, 0.005, []string{"dbscan", "sklearn"}},
		{"3d-1e6", bursts, 1e6, 3, 0.005, []string{"dbscan"}},
		{"3d-1e6-sparse", bursts, 1e6, 3, 0.001, []string{"dbscan"}},
		{"2d-1e6-shuffled", shuffled, 1e6, 2, 0.001, []string{"dbscan"}},
		{"2d-1e6-equal", points.New, 1e6, 2, 0.001, []string{"dbscan"}},
		{"2d-1e6-dense", dense, 1e6, 2, 0.001, []string{"dbscan"}},
		{"8d-1e4", bursts, 1e4, 8, 0.02, []string{"dbscan", "sklearn"}},
		{"8d-1e5", bursts, 1e5, 8, 0.02, []string{"dbscan"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			n := c.n * bench.Scale()
			set := c.shape(n, c.dim)
			rec := set.Record()
			var (
				result *Result
				peers  []bench.Peer
			)
			for _, module := range c.peers {
				peers = append(peers, pythonPeer(b, module, set, c.eps, func() *Result { return result }))
			}
			least := time.Duration(math.MaxInt64)
			bench.Compare(b, func() bench.Usage {
				result = nil
				u := bench.Measure(func() { result = must(Cluster(b.Context(), rec, c.eps, benchMinPoints, Options{})) })
				least = min(least, u.CPU)
				return u
			}, peers...)
			b.ReportMetric(float64(n)/least.Seconds(), "points/cpu-s")
		})
	}
}

func pythonPeer(b *testing.B, module string, set points.Set, eps float64, ours func() *Result) bench.Peer {
	python := os.Getenv("PERFWARP_PYTHON")
	if python == "" {
		return bench.Peer{Name: module}
	}
	var columns []byte
	for _, values := range set {
		columns = must(binary.Append(columns, binary.LittleEndian, values))
	}
	in, out := testenv.WriteFile(b, "points", columns), filepath.Join(b.TempDir(), "labels")
	return bench.Peer{Name: module, Run: func() bench.Usage {
		bench.Command(b, python, "testdata/peer.py", module, in, fmt.Sprint(set.Dim()), fmt.Sprint(eps), fmt.Sprint(benchMinPoints), out)
		answer := make([]int64, 1+set.Len())
		if err := binary.Read(bytes.NewReader(testenv.ReadFile(b, out)), binary.LittleEndian, answer); err != nil {
			b.Fatal(err)
		}
		switch theirs, mine := renumber(answer[1:]), coreLabels(ours()); {
		case slices.Equal(theirs, mine):
		case module == "dbscan" && set.Dim() > 2:
			arbitrate(b, set, eps, theirs, mine)
		default:
			b.Errorf("%s found other core points or clusters", module)
		}
		return bench.Usage{CPU: time.Duration(answer[0])}
	}}
}

// arbitrate allows for the neighbours that dbscan-python overlooks above two
// dimensions, where it searches too few cells. It may lack core points if a plain
// count shows them to be core, and none of its clusters may span two of ours.
func arbitrate(b *testing.B, set points.Set, eps float64, theirs, ours []int32) {
	within, missed := map[int32]int32{}, 0
	for i, label := range theirs {
		switch first, seen := within[label]; {
		case label == Noise && ours[i] != Noise:
			missed++
			if neighbours(set, i, eps) < benchMinPoints {
				b.Fatalf("point %d is wrongly core", i)
			}
		case label != Noise && ours[i] == Noise, seen && first != ours[i]:
			b.Fatalf("point %d is not in the peer's cluster", i)
		default:
			within[label] = ours[i]
		}
	}
	b.Logf("the peer overlooked %d core points; it has %d clusters, and we %d", missed, slices.Max(theirs)+1, slices.Max(ours)+1)
}

func neighbours(set points.Set, i int, eps float64) (n int) {
	for j := 0; j < set.Len() && n < benchMinPoints; j++ {
		if burstset.Square(set, i, j) <= eps*eps {
			n++
		}
	}
	return n
}

// renumber numbers clusters in the order of their first points.
func renumber(labels []int64) []int32 {
	names, renumbered := map[int64]int32{Noise: Noise}, make([]int32, len(labels))
	for i, label := range labels {
		if _, ok := names[label]; !ok {
			names[label] = int32(len(names) - 1)
		}
		renumbered[i] = names[label]
	}
	return renumbered
}

// BenchmarkStages times what is not plain DBSCAN.
func BenchmarkStages(b *testing.B) {
	n := 1e6 * bench.Scale()
	ctx, rec := b.Context(), shuffled(n, 2).Record()
	sample := rec.NewSlice(0, 20000)
	cores := coreLabels(must(Cluster(ctx, sample, 0.003, 12, Options{})))
	labeller := must(NewLabeller(ctx, sample, cores, 0.003, NearestCore))
	labels := must(labeller.Label(ctx, rec))
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"minPoints-600", func() { must(Cluster(ctx, rec, 0.003, 600*bench.Scale(), Options{Border: NearestCore})) }},
		{"label", func() { must(labeller.Label(ctx, rec)) }},
		{"silhouette", func() { must(Silhouette(ctx, rec, labels, SilhouetteOptions{})) }},
		{"hdbscan-tenth", func() { must(HDBSCAN(ctx, rec.NewSlice(0, int64(n/10)), HDBSCANOptions{})) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			bench.Compare(b, func() bench.Usage { return bench.Measure(c.run) })
		})
	}
}
