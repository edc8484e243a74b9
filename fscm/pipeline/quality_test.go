package pipeline_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// record returns the points as the columns x1, x2 and so on, and any weights as "weight".
func record(set points.Set, weights []float64) arrow.Record {
	if weights == nil {
		return set.Record()
	}
	names := make([]string, len(set), len(set)+1)
	for a := range names {
		names[a] = fmt.Sprint("x", a+1)
	}
	return append(slices.Clone(set), weights).Record(append(names, "weight")...)
}

func run(tb testing.TB, set points.Set, weights []float64, opts pipeline.Options) *pipeline.Result {
	tb.Helper()
	rec := record(set, weights)
	defer rec.Release()
	if weights != nil {
		opts.Weight = "weight"
	}
	r, err := pipeline.Run(tb.Context(), rec, opts)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

// A group gives labelled sets by name, or skips if they are absent.
type group struct {
	name string
	sets func(testing.TB) map[string]burstset.File
}

var groups = []group{
	listed("public-2d"), listed("burst-2d"), listed("public-nd"), listed("burst-nd"),
	{"traces", func(tb testing.TB) map[string]burstset.File { return folder(testenv.Data(tb, "clusters", "traces")) }},
	simulated("new-burst-2d", 2, 2, 2, 2, 2, 2, 2, 2), simulated("new-burst-nd", 3, 4, 3, 4, 3, 4),
	{"own", func(tb testing.TB) map[string]burstset.File {
		dir := os.Getenv("PERFWARP_QUALITY_SETS")
		if dir == "" {
			tb.Skip("PERFWARP_QUALITY_SETS names no folder of x1,...,xd[,weight],label files")
		}
		return folder(dir)
	}},
}

// listed is a group of the reference data's score table.
func listed(name string) group {
	return group{name, func(tb testing.TB) map[string]burstset.File {
		table := testenv.ReadFile(tb, testenv.Data(tb, "clusters", "scores.csv"))
		sets := map[string]burstset.File{}
		for _, row := range testenv.Must(csv.NewReader(strings.NewReader(string(table))).ReadAll()) {
			if row[1] == name && row[4] == "ari" {
				sets[row[0]] = testenv.Must(burstset.ReadFile(testenv.Data(tb, "clusters", row[0]+".csv")))
			}
		}
		return sets
	}}
}

func simulated(name string, dims ...int) group {
	return group{name, func(testing.TB) map[string]burstset.File {
		sets := map[string]burstset.File{}
		for i, dim := range dims {
			set, labels := burstset.Generate(uint64(1000*dim+i), dim, 0)
			sets[fmt.Sprintf("%dd-%d", dim, i)] = burstset.File{Points: set, Labels: labels}
		}
		return sets
	}}
}

func folder(dir string) map[string]burstset.File {
	sets := map[string]burstset.File{}
	for _, path := range testenv.Must(filepath.Glob(filepath.Join(dir, "*.csv"))) {
		if name := filepath.Base(path); name != "scores.csv" {
			sets[name] = testenv.Must(burstset.ReadFile(path))
		}
	}
	return sets
}

type method func(testing.TB, burstset.File) []int32

func automatic(opts pipeline.Options) method {
	return func(tb testing.TB, f burstset.File) []int32 { return run(tb, f.Points, f.Weights, opts).Labels }
}

func hdbscan(tb testing.TB, f burstset.File) []int32 {
	rec := f.Points.Unit().Record()
	defer rec.Release()
	return testenv.Must(dbscan.HDBSCAN(tb.Context(), rec, dbscan.HDBSCANOptions{})).Labels
}

func meanScores(tb testing.TB, sets map[string]burstset.File, cluster method) (mean dbscan.Scores) {
	n := float64(len(sets))
	for _, f := range sets {
		s := testenv.Must(dbscan.Score(f.Labels, cluster(tb, f), f.Weights))
		mean.ARI += s.ARI / n
		mean.F += s.F / n
		mean.BCubed += s.BCubed / n
		mean.WeightedBCubed += s.WeightedBCubed / n
		mean.NoiseShare += s.NoiseShare / n
	}
	return mean
}

// BenchmarkQuality reports the mean scores of each group: of the untuned pipeline,
// of the same without the warp, and of HDBSCAN.
func BenchmarkQuality(b *testing.B) {
	methods := []struct {
		name string
		method
	}{{"pipeline", automatic(pipeline.Options{})}, {"no-warp", automatic(pipeline.Options{Mode: pipeline.None})}, {"hdbscan", hdbscan}}
	for _, g := range groups {
		for _, m := range methods {
			b.Run(g.name+"/"+m.name, func(b *testing.B) {
				sets := g.sets(b)
				var s dbscan.Scores
				for b.Loop() {
					s = meanScores(b, sets, m.method)
				}
				b.ReportMetric(s.ARI, "ARI")
				b.ReportMetric(s.F, "F")
				b.ReportMetric(s.BCubed, "B3")
				b.ReportMetric(s.WeightedBCubed, "B3-time")
				b.ReportMetric(100*s.NoiseShare, "%time-in-noise")
			})
		}
	}
}

// BenchmarkSeeds reports the least and the greatest mean ARI of each group over five seeds.
func BenchmarkSeeds(b *testing.B) {
	for _, g := range groups {
		b.Run(g.name, func(b *testing.B) {
			sets, scores := g.sets(b), make([]float64, 5)
			for b.Loop() {
				for seed := range scores {
					scores[seed] = meanScores(b, sets, automatic(pipeline.Options{Seed: uint64(seed)})).ARI
				}
			}
			b.ReportMetric(slices.Min(scores), "least-ARI")
			b.ReportMetric(slices.Max(scores), "most-ARI")
		})
	}
}

// BenchmarkOneEps reports what the warp does for textbook DBSCAN: the mean, over a group,
// of each set's best ARI in a sweep of eps and min-points, in X and in X'.
func BenchmarkOneEps(b *testing.B) {
	best := func(f burstset.File, space pipeline.Points) (most float64) {
		rec := points.Set(space).Record()
		defer rec.Release()
		for rung := -104.0; rung <= -8; rung++ {
			for minPoints := 4; minPoints <= 32; minPoints *= 2 {
				found := testenv.Must(dbscan.Cluster(b.Context(), rec, math.Exp2(rung/8), minPoints, dbscan.Options{}))
				most = max(most, ari(f.Labels, found.Labels))
			}
		}
		return most
	}
	for _, g := range groups[:4] {
		b.Run(g.name, func(b *testing.B) {
			sets := g.sets(b)
			var plain, warped float64
			for b.Loop() {
				plain, warped = 0, 0
				for _, f := range sets {
					r := run(b, f.Points, nil, pipeline.Options{NoDBSCAN: true})
					plain += best(f, r.Normalized)
					if r.Warped == nil { // A mesh in many dimensions warps nothing.
						r.Warped = r.Normalized
					}
					warped += best(f, r.Warped)
				}
			}
			b.ReportMetric(plain/float64(len(sets)), "ARI-X")
			b.ReportMetric(warped/float64(len(sets)), "ARI-X'")
		})
	}
}
