package dbscan

import (
	"bytes"
	"encoding/csv"
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// A divisive HDBSCAN follows the definition: from the top, on the whole graph.
type divisive struct {
	reach   [][]float64 // mutual reachability
	minSize int
}

func newDivisive(set points.Set, minPoints, minSize int) divisive {
	n := set.Len()
	reach, core := make([][]float64, n), make([]float64, n)
	for i := range n {
		for j := range n {
			reach[i] = append(reach[i], spatial.Root(burstset.Square(set, i, j)))
		}
		core[i] = math.Inf(1)
		if minPoints <= n {
			core[i] = slices.Sorted(slices.Values(reach[i]))[minPoints-1]
		}
	}
	for i := range n {
		for j := range n {
			reach[i][j] = max(reach[i][j], core[i], core[j])
		}
	}
	return divisive{reach, minSize}
}

// split returns the least eps that connects group, and its parts just below that.
func (d divisive) split(group []int) (eps float64, parts [][]int) {
	bottleneck := slices.Repeat([]float64{math.Inf(1)}, len(d.reach)) // from the first point
	bottleneck[group[0]] = 0
	for changed := true; changed; {
		changed = false
		for _, i := range group {
			for _, j := range group {
				if via := max(bottleneck[i], d.reach[i][j]); via < bottleneck[j] {
					bottleneck[j], changed = via, true
				}
			}
		}
	}
	for _, i := range group {
		eps = max(eps, bottleneck[i])
	}
	for rest := slices.Clone(group); len(rest) > 0; {
		part := []int{rest[0]}
		rest = rest[1:]
		for k := 0; k < len(part); k++ {
			rest = slices.DeleteFunc(rest, func(j int) bool {
				if d.reach[part[k]][j] < eps {
					part = append(part, j)
				}
				return d.reach[part[k]][j] < eps
			})
		}
		parts = append(parts, part)
	}
	return eps, parts
}

// best returns the clusters to pick in a group that appears at some density.
func (d divisive) best(group []int, birth float64, root bool) (picked [][]int, stability float64) {
	own, density, large := 0.0, birth, [][]int{group}
	for len(large) == 1 {
		eps, parts := d.split(large[0])
		own += float64(len(large[0])) * (1/eps - density)
		density, large = 1/eps, slices.DeleteFunc(parts, func(p []int) bool { return len(p) < d.minSize })
	}
	for _, child := range large {
		p, s := d.best(child, density, false)
		picked, stability = append(picked, p...), stability+s
	}
	if !root && own >= stability {
		return [][]int{group}, own
	}
	return picked, stability
}

func TestHDBSCANEqualsDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := burstset.Awkward(t, 120)
		opts := HDBSCANOptions{MinPoints: rapid.IntRange(1, 6).Draw(t, "minPoints"), MinClusterSize: rapid.IntRange(2, 12).Draw(t, "minSize")}
		want, all := slices.Repeat([]int32{Noise}, set.Len()), make([]int, set.Len())
		for i := range all {
			all[i] = i
		}
		if len(all) > 0 {
			picked, _ := newDivisive(set, opts.MinPoints, opts.MinClusterSize).best(all, 0, true)
			slices.SortFunc(picked, func(a, b []int) int { return slices.Min(a) - slices.Min(b) })
			for label, cluster := range picked {
				for _, i := range cluster {
					want[i] = int32(label)
				}
			}
		}
		if got := testenv.Must(HDBSCAN(t.Context(), set.Record(), opts)); !slices.Equal(got.Labels, want) {
			t.Fatalf("got %v, want %v", got.Labels, want)
		}
	})
}

// readScores returns the rows of a table of reference scores, by column name.
func readScores(t *testing.T, path ...string) (rows []map[string]string) {
	t.Helper()
	table := testenv.Must(csv.NewReader(bytes.NewReader(testenv.ReadFile(t, testenv.Data(t, path...)))).ReadAll())
	for _, cells := range table[1:] {
		row := map[string]string{}
		for c, name := range table[0] {
			row[name] = cells[c]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestHDBSCANScoresAsScikitLearn(t *testing.T) {
	if testing.Short() {
		t.Skip("many sets")
	}
	scores, gaps := map[string]Scores{}, map[string][]float64{}
	for _, row := range readScores(t, "clusters", "scores.csv") {
		s, ok := scores[row["set"]]
		if !ok {
			f := testenv.Must(burstset.ReadFile(testenv.Data(t, "clusters", row["set"]+".csv")))
			s = testenv.Must(Score(f.Labels, testenv.Must(HDBSCAN(t.Context(), f.Points.Unit().Record(), HDBSCANOptions{})).Labels, nil))
			scores[row["set"]] = s
		}
		got, key := s.F, row["group"]+" "+row["metric"]
		if row["metric"] == "ari" {
			got = s.ARI
		}
		gaps[key] = append(gaps[key], got-testenv.Must(strconv.ParseFloat(row["hdbscan_auto"], 64)))
	}
	for key, g := range gaps {
		mean := stat.Mean(g, nil)
		t.Logf("%s: %+.4f", key, mean)
		if math.Abs(mean) > 0.01 {
			t.Errorf("%s is off by %.4f", key, g)
		}
	}
}
