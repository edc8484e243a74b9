package query_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/table"
)

const own = "../caliper/testdata/own/"

var roughly = cmp.Options{cmpopts.EquateApprox(1e-9, 0), cmpopts.EquateNaNs()}

func loadOwn(t *testing.T, folder string) *query.Ensemble {
	files := testenv.Must(load.Find(t.Context(), []string{own + folder}, load.FindOptions{}))
	return testenv.Must(query.Load(t.Context(), files.Paths, load.Loader(load.Options{}), query.Options{}))
}

func allPaths(t *calltree.Tree) [][]string {
	var paths [][]string
	for node := range t.Len() {
		paths = append(paths, t.Path(node))
	}
	return paths
}

var inAnyOrder = cmpopts.SortSlices(func(a, b []string) bool { return fmt.Sprintf("%q", a) < fmt.Sprintf("%q", b) })

func readAnswers(t *testing.T, into any) {
	if err := json.Unmarshal(testenv.ReadFile(t, own+"expected.json"), into); err != nil {
		t.Fatal(err)
	}
}

func TestEnsemblesEqualThickets(t *testing.T) {
	var expected struct {
		Ensembles map[string]struct {
			Union, Intersection [][]string
			Stats               struct {
				Metric string
				Rows   []struct {
					Path   []string
					Values []*float64
				}
			}
		}
	}
	readAnswers(t, &expected)
	for _, folder := range []string{"ragged", "wkp"} {
		e, want := loadOwn(t, folder), expected.Ensembles[folder]
		e = testenv.Must(e.Map(func(p *calltree.Profile) (*calltree.Profile, error) {
			return p.Keep(calltree.Not(calltree.NameIs(calltree.Outside))) // which Thicket drops
		}))
		s := testenv.Must(e.Statistics(want.Stats.Metric))
		if want.Union != nil {
			common := allPaths(e.Intersection().Profiles[0].Tree)
			if diff := cmp.Diff(want.Union, allPaths(s.Tree), inAnyOrder) + cmp.Diff(want.Intersection, common, inAnyOrder); diff != "" {
				t.Errorf("%s: %s", folder, diff)
			}
		}
		if len(want.Stats.Rows) != len(s.Nodes) {
			t.Fatalf("%s: %d nodes, want %d", folder, len(s.Nodes), len(want.Stats.Rows))
		}
		for _, row := range want.Stats.Rows {
			n := s.Nodes[s.Tree.Find(row.Path...)]
			for i, got := range []float64{n.Mean, n.Median, n.Min, n.Max, n.StdDev, n.Variance, n.Q1, n.Median, n.Q3} {
				if v := row.Values[i]; v == nil && !math.IsNaN(got) || v != nil && !cmp.Equal(*v, got, roughly) {
					t.Errorf("%s %v: statistic %d is %v", folder, row.Path, i, got)
				}
			}
		}
	}
}

func TestPathQueriesEqualHatchets(t *testing.T) {
	var expected struct {
		Paths struct {
			File  string
			Cases []struct {
				Query   json.RawMessage
				Matched [][]string
			}
		} `json:"path_queries"`
	}
	readAnswers(t, &expected)
	p := loadOwn(t, expected.Paths.File).Profiles[0]
	for _, c := range expected.Paths.Cases {
		text := string(c.Query)
		_ = json.Unmarshal(c.Query, &text) // a list stays as it is
		_, kept := query.Query{Metric: "Avg time/rank", Select: testenv.Must(calltree.Parse(text))}.Answer(p)
		var got [][]string
		for node := range kept.Nodes() {
			got = append(got, p.Tree.Path(node))
		}
		if diff := cmp.Diff(c.Matched, got, inAnyOrder); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
}

// run makes a profile from "key=value" metadata and the times at "a/b" paths.
func run(metadata string, times map[string]float64) *calltree.Profile {
	b := calltree.Builder{SortByName: true}
	m := b.Metric(calltree.Metric{Name: "time", Unit: "sec"})
	for path, v := range times {
		b.Add(b.Path(strings.Split(path, "/")...), m, v)
	}
	p := b.Profile()
	p.Metadata = map[string]string{}
	for field := range strings.FieldsSeq(metadata) {
		key, value, _ := strings.Cut(field, "=")
		p.Metadata[key] = value
	}
	return p
}

type times = map[string]float64

func checkTable(t *testing.T, rec arrow.Record, want string) {
	t.Helper()
	defer rec.Release()
	var got strings.Builder
	if err := table.WriteCSV(&got, rec); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Fields(want), strings.Fields(got.String())); diff != "" {
		t.Error(diff)
	}
}

func smallStudy() *query.Ensemble {
	return &query.Ensemble{Profiles: []*calltree.Profile{
		run("ranks=16 v=7.20", times{"main": 2, "main/io": 4}),
		run("ranks=2 v=7.2", times{"main": 7}),
		run("ranks=2", times{"main": 9}),
	}}
}

func TestTables(t *testing.T) {
	e := smallStudy()
	checkTable(t, testenv.Must(e.ByNode()), `node,parent,name,profile,time
		0,,main,0,2  0,,main,1,7  0,,main,2,9  1,0,io,0,4  1,0,io,1,  1,0,io,2,`)
	checkTable(t, e.ByProfile(), "profile,ranks,v  0,16,7.20  1,2,7.2  2,2,")
	checkTable(t, testenv.Must(e.Where("ranks", "16").Statistics("time")).Record(), `node,parent,name,count,mean,variance,std,min,q1,median,q3,max
		0,,main,1,2,,,2,2,2,2,2  1,0,io,1,4,,,4,4,4,4,4`)
	checkTable(t, testenv.Must(query.Compare(e.Where("ranks", "2"), e.Where("v", "7.20"), "time")).Record(),
		"node,parent,name,before,after,difference,ratio,p,adjusted_p  0,,main,8,2,-6,0.25,,  1,0,io,0,4,4,+Inf,,")
	e = e.Without("v")
	checkTable(t, testenv.Must(e.Scaling("time", "ranks", query.Strong)).Record(), `node,parent,name,size,mean,speedup,efficiency
		0,,main,2,8,1,1  0,,main,16,2,4,0.5  1,0,io,2,,,  1,0,io,16,4,1,1`)
	checkTable(t, testenv.Must(e.Scaling("time", "ranks", query.Weak)).Record(), `node,parent,name,size,mean,speedup,efficiency
		0,,main,2,8,1,1  0,,main,16,2,32,4  1,0,io,2,,,  1,0,io,16,4,1,1`)
}

func TestGroupsAscendByNumber(t *testing.T) {
	var got []string
	for _, g := range testenv.Must(smallStudy().GroupBy("ranks")) {
		mean := testenv.Must(g.Mean())
		got = append(got, fmt.Sprint(g.Values, len(g.Profiles), mean.Metrics[0].Values, mean.Metadata))
	}
	if diff := cmp.Diff([]string{"[2] 2 [8] map[ranks:2]", "[16] 1 [2 4] map[ranks:16 v:7.20]"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	e, mixed := smallStudy(), smallStudy()
	unmeasured := &query.Ensemble{Profiles: []*calltree.Profile{{Tree: e.Profiles[0].Tree}}}
	mixed.Profiles[1].Metrics[0].Unit = "ns"
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		`did you mean "time"?`:        failure(e.Statistics("Time")),
		`of one size differ in ["v"]`: failure(e.Scaling("time", "ranks", query.Strong)),
		`did you mean "ranks"?`:       failure(e.Scaling("time", "rank", query.Strong)),
		`its "v" is ""`:               failure(e.Scaling("time", "v", query.Strong)),
		`"sec" in one profile`:        failure(mixed.Statistics("time")),
		"has no values by rank":       failure(query.ImbalanceOf(e.Profiles[0], "time")),
		`no metric "time" in any pr`:  failure(unmeasured.Values(query.Query{Metric: "time"})),
		`no metadata key "Ranks"`:     failure(e.GroupBy("v", "Ranks")),
		`no metadata key "V"`:         failure(e.Where("V", "7.2").Where("ranks", "2").Intersection().Mean()),
		"they have 7.2, 7.20":         failure(e.Where("v", "7.3").Statistics("time")),
		`no profile has ["ranks=3"]`:  failure(e.Where("ranks", "3").Values(query.Query{Metric: "time"})),
		"has no profile":              failure(new(query.Ensemble).Scaling("time", "ranks", query.Weak)),

		`before the change: no profile has ["v=7"]`: failure(query.Compare(e.Where("v", "7"), e, "time")),
		`after the change: no metric "time"`:        failure(query.Compare(e, unmeasured, "time")),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := e.Statistics("nope"); !errors.Is(err, calltree.ErrNoMetric) {
		t.Errorf("got %v", err)
	}
}

func TestWelchEqualsSciPy(t *testing.T) {
	for _, c := range []struct {
		before, after []float64
		p             float64
	}{
		{
			[]float64{19.8, 20.4, 19.6, 17.8, 18.5, 18.9, 18.3, 18.9, 19.5, 22.0},
			[]float64{28.2, 26.6, 20.1, 23.3, 25.2, 22.1, 17.7, 27.6, 20.6, 13.7, 23.2, 17.5, 20.6, 18.0, 23.9, 21.6, 24.3, 20.4, 23.9, 13.3},
			0.035484530830010394,
		},
		{[]float64{1, 2, math.NaN()}, []float64{1.5, 7, 3}, 0.28972121723171923},
		// SciPy leaves these undefined; they are as documented.
		{[]float64{0.1, 0.1, 0.1}, []float64{0.1, 0.1}, 1},
		{[]float64{1, 1}, []float64{2, 2}, 0},
		{[]float64{1}, []float64{2, 3}, math.NaN()},
		{nil, nil, math.NaN()},
		{[]float64{1, math.Inf(1)}, []float64{2, 3}, math.NaN()},
	} {
		if got := query.CompareValues(c.before, c.after).P; !cmp.Equal(c.p, got, roughly) {
			t.Errorf("%v against %v: got %v, want %v", c.before, c.after, got, c.p)
		}
	}
}

func TestCompareTellsAChangeFromNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	trials := func(slowdown float64) *query.Ensemble {
		e := new(query.Ensemble)
		for range 8 {
			simulated := times{"a": slowdown + random.NormFloat64()/100}
			for i := range 40 {
				simulated[fmt.Sprint("quiet", i)] = 1 + random.NormFloat64()/100
			}
			e.Profiles = append(e.Profiles, run("", simulated))
		}
		return e
	}
	const rounds = 100
	found, alarms := 0, 0
	for range rounds {
		for node, c := range testenv.Must(query.Compare(trials(1), trials(1.05), "time")).Nodes {
			if c.AdjustedP < 0.05 && node == 0 {
				found++
			} else if c.AdjustedP < 0.05 {
				alarms++
			}
		}
	}
	if found < rounds*95/100 || alarms > rounds/10 {
		t.Errorf("in %d comparisons the change was found %d times, with %d false alarms", rounds, found, alarms)
	}
}

func TestImbalanceEqualsTheRanksProfiles(t *testing.T) {
	for file, metric := range map[string]string{"per-rank": "time", "trace": "time.duration.ns"} {
		p := testenv.Must(calltree.Merge(loadOwn(t, file).Profiles...))
		b := testenv.Must(query.ImbalanceOf(p, metric))
		for node, got := range b.Nodes {
			var values []float64
			for _, rank := range p.Ranks() {
				values = append(values, p.Rank(rank).Metric(metric).Values[node])
			}
			s := query.Summarize(values)
			want := query.Spread{Min: s.Min, Mean: s.Mean, Max: s.Max, Slowest: slices.Index(values, s.Max), LoadBalance: s.Mean / s.Max, Saving: s.Max - s.Mean}
			if diff := cmp.Diff(want, got, roughly); diff != "" || len(values) < 2 {
				t.Errorf("%s %v: %s", file, p.Tree.Path(node), diff)
			}
		}
	}
	var b calltree.Builder
	m := b.Metric(calltree.Metric{Name: "time"})
	b.AddRank(b.Path("main"), m, 0, 1)
	b.AddRank(b.Path("main", "io"), m, 1, 6)
	checkTable(t, testenv.Must(query.ImbalanceOf(b.Profile(), "time")).Record(),
		"node,parent,name,min,mean,max,load_balance,saving,slowest_rank  0,,main,0,0.5,1,0.5,0.5,0  1,0,io,0,3,6,0.5,3,1")
}
