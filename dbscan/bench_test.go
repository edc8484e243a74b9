package dbscan

import (
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/pointbench"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const benchMinPoints = 10

// A clusterCase is n points, times [bench.Scale]. Its peers are Python modules.
type clusterCase struct {
	name   string
	shape  pointbench.Shape
	n, dim int
	eps    float64
	peers  []string
}

func BenchmarkJobDBSCAN(b *testing.B) {
	benchCluster(b, []clusterCase{
		{"2d-1e4", pointbench.Bursts, 1e4, 2, 0.005, []string{"dbscan", "sklearn"}}, // scikit-learn takes 11 GB for the next
		{"2d-1e5", pointbench.Bursts, 1e5, 2, 0.005, []string{"dbscan"}},
		{"2d-1e6", pointbench.Bursts, 1e6, 2, 0.001, []string{"dbscan"}},
		{"3d-1e6", pointbench.Bursts, 1e6, 3, 0.005, []string{"dbscan"}},
	})
}

func BenchmarkHardDBSCAN(b *testing.B) {
	benchCluster(b, []clusterCase{
		{"equal", points.New, 1e6, 2, 0.001, []string{"dbscan"}},
		{"dense", pointbench.Dense, 1e6, 2, 0.001, []string{"dbscan"}},
		{"8d", pointbench.Bursts, 1e6, 8, 0.02, nil},
	})
}

func BenchmarkCluster(b *testing.B) {
	benchCluster(b, []clusterCase{
		{"2d-1e6-shuffled", pointbench.Shuffled, 1e6, 2, 0.001, []string{"dbscan"}},
		{"3d-1e4", pointbench.Bursts, 1e4, 3, 0.005, []string{"dbscan", "sklearn"}},
		{"3d-1e6-sparse", pointbench.Bursts, 1e6, 3, 0.001, []string{"dbscan"}},
		{"8d-1e4", pointbench.Bursts, 1e4, 8, 0.02, []string{"dbscan", "sklearn"}},
		{"8d-1e5", pointbench.Bursts, 1e5, 8, 0.02, []string{"dbscan"}},
	})
}

// benchCluster fails unless the peers find the same core points and clusters, but see arbitrate.
func benchCluster(b *testing.B, cases []clusterCase) {
	for _, c := range cases {
		b.Run(c.name, func(b *testing.B) {
			set := c.shape(c.n*bench.Scale(), c.dim)
			cluster := func() *Result {
				return testenv.Must(Cluster(b.Context(), set.Record(), c.eps, benchMinPoints, Options{}))
			}
			var peers []bench.Peer
			for _, module := range c.peers {
				if module == "sklearn" && bench.Scale() > 1 {
					continue
				}
				peers = append(peers, pointbench.Python(b, module, set, func(answer []int64) {
					switch theirs, ours := renumber(answer), coreLabels(cluster()); {
					case slices.Equal(theirs, ours):
					case module == "dbscan" && set.Dim() > 2:
						arbitrate(b, set, c.eps, theirs, ours)
					default:
						b.Errorf("%s found other core points or clusters", module)
					}
				}, c.eps, benchMinPoints))
			}
			pointbench.Compare(b, set.Len(), func() { cluster() }, peers...)
		})
	}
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
	names, renumbered := map[int64]int32{int64(Noise): Noise}, make([]int32, len(labels))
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
	ctx, rec := b.Context(), pointbench.Shuffled(n, 2).Record()
	sample := rec.NewSlice(0, 20000)
	cores := coreLabels(testenv.Must(Cluster(ctx, sample, 0.003, 12, Options{})))
	labeler := testenv.Must(NewLabeler(ctx, sample, cores, 0.003, NearestCore))
	labels := testenv.Must(labeler.Label(ctx, rec))
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"minPoints-600", func() { testenv.Must(Cluster(ctx, rec, 0.003, 600*bench.Scale(), Options{Border: NearestCore})) }},
		{"label", func() { testenv.Must(labeler.Label(ctx, rec)) }},
		{"silhouette", func() { testenv.Must(Silhouette(ctx, rec, labels, SilhouetteOptions{})) }},
		{"hdbscan-tenth", func() { testenv.Must(HDBSCAN(ctx, rec.NewSlice(0, int64(n/10)), HDBSCANOptions{})) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			bench.Compare(b, func() bench.Usage { return bench.Measure(c.run) })
		})
	}
}
