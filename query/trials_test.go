package query_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query"
)

func loadCase(t *testing.T, name string) *query.Ensemble { return loadOwn(t, "../cases/"+name) }

func TestANewRegionIsAChange(t *testing.T) {
	c := testenv.Must(query.Compare(loadCase(t, "new-region/old"), loadCase(t, "new-region/new"), "Avg time/rank"))
	if extra := c.Nodes[c.Tree.Find("main", "extra")]; !(extra.Difference >= 10 && extra.Ratio > 1.1 && extra.AdjustedP < 0.05) {
		t.Errorf("got %+v", extra)
	}
}

func TestFilesOfRanksMergeIntoRanks(t *testing.T) {
	files := loadCase(t, "file-per-rank")
	for _, p := range []*calltree.Profile{testenv.Must(calltree.Merge(files.Profiles...)), testenv.Must(files.MergeRanks()).Profiles[0]} {
		if got := testenv.Must(query.ImbalanceOf(p, "time")).Nodes[0]; got.Mean != 1.75 || got.Max != 4 || got.Slowest != 2 {
			t.Errorf("got %+v", got)
		}
		checkTable(t, testenv.Must(query.ByRank(p, "time")), "rank,main 0,1 1,1 2,4 3,1")
	}
}

func TestRunsOfRankFilesAreToldApart(t *testing.T) {
	// Each file is its path, its rank, and perhaps its problem size.
	for files, want := range map[string]string{
		"a/r0 0, a/r1 1, b/r0 0, b/r1 1":         "a/r* [0 1]; b/r* [0 1]; ",
		"t1-r0 0, t1-r1 1, t2-r0 0, t2-r1 1":     "t1-r* [0 1]; t2-r* [0 1]; ",
		"t1/0/p 0, t1/1/p 1, t2/0/p 0, t2/1/p 1": "t1/*/p [0 1]; t2/*/p [0 1]; ",
		"w 0 10, x 1 10, y 0 50, z 1 50":         "w [0 1]; y [0 1]; ",
		"x 0, y 0":                               "x [0]; y [0]; ",
		"a/t 1, b/t 1":                           "a/t [1]; b/t [1]; ",
		"w 0, x 1, y 0, z 1":                     "give each run a folder",
	} {
		e := new(query.Ensemble)
		for file := range strings.SplitSeq(files, ", ") {
			var b calltree.Builder
			path, rank, size := "", 0, ""
			_, _ = fmt.Sscan(file, &path, &rank, &size)
			b.AddRank(b.Path("main"), b.Metric(calltree.Metric{Name: "time"}), rank, 1)
			p := b.Profile()
			p.Metadata = map[string]string{query.PathKey: path, "size": size, "cores": fmt.Sprint(rank)}
			e.Profiles = append(e.Profiles, p)
		}
		runs, err := e.MergeRanks()
		got := fmt.Sprint(err)
		for i := 0; err == nil && i < len(runs.Profiles); i++ {
			got += fmt.Sprint(runs.Profiles[i].Metadata[query.PathKey], " ", runs.Profiles[i].Ranks(), "; ")
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", files, got, want)
		}
	}
}

func TestScalingTakesTimePerRank(t *testing.T) {
	s := testenv.Must(loadCase(t, "per-rank-scaling").Scaling("time", "jobsize", query.Weak))
	if got := s.Nodes[s.Tree.Find("main", "work")][1]; got.Time.Mean != 8 || got.Efficiency != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestImbalanceFromStoredStatistics(t *testing.T) {
	p := loadOwn(t, "ragged/base").Profiles[0]
	b := testenv.Must(query.ImbalanceOf(p, "Avg time/rank"))
	node := p.Tree.Find("main", "PostProblem", "write output") // Only one of the two ranks enters it.
	most := p.Metric("Max time/rank").Values[node]
	if diff := cmp.Diff(query.Spread{Mean: most / 2, Max: most, Slowest: -1, LoadBalance: 0.5, Saving: most / 2}, b.Nodes[node], roughly); diff != "" {
		t.Error(diff)
	}
}

func TestParametersAreNotTheAccidentsOfARun(t *testing.T) {
	for metadata, want := range map[[2]string]string{
		{"size=1048576", "size=1048576.000000"}:                               "[]",
		{"launchdate=1 trial=1 hostname=a", "launchdate=2 trial=2 host=b"}:    "[]",
		{"Final-FOM=4.5e+08 elapsed_time=3", "Final-FOM=4e8 elapsed_time=4"}:  "[]",
		{"score=1.234567", "score=1.3"}:                                       "[]",
		{"cmdline=[/a/app,-s,9,--outdir,1]", "cmdline=[app,-s,9,--outdir,2]"}: "[]",
		{"cmdline=[app,-s,9]", "cmdline=[app,-s,10]"}:                         "[cmdline]",
		{"cmdline=[app,-s,9] size=9", "cmdline=[app,-s,10] size=10"}:          "[size]",
		{"version=7.2", "version=7.20"}:                                       "[version]",
		{"dt=0.001", "dt=0.0005"}:                                             "[dt]",
		{"dt=0.001953125", "dt=0.0009765625"}:                                 "[dt]",
		{"num_hosts=1 n_repeat=10", "num_hosts=2 n_repeat=10"}:                "[num_hosts]",
		{"stop_time=1", "stop_time=2"}:                                        "[stop_time]",
		{"update=a", "update=b"}:                                              "[update]",
		{"ProblemSizeRunParam=1", "ProblemSizeRunParam=2"}:                    "[ProblemSizeRunParam]",
		{"a=1 gpu=on", "a=1"}:                                                 "[gpu]",
	} {
		e := &query.Ensemble{Profiles: []*calltree.Profile{run(metadata[0], times{"main": 1}), run(metadata[1], times{"main": 1})}}
		if got := fmt.Sprint(e.Parameters()); got != want {
			t.Errorf("%s: got %s, want %s", metadata, got, want)
		}
	}
}

func TestConditions(t *testing.T) {
	metadata := map[string]string{"size": "1048576.000000", "v": "7.20", "id": "007", "n": "1e+06"}
	for text, want := range map[string]bool{
		"size=1048576": true, "size >= 1e6": true, "size<9": false, "n=1000000": true, "n=1e6": true, "v=7.2": false, "v==7.20": true,
		"id=7": false, "id~07": true, "other!=x": false, "id=1;id=007": true, "id=007;v!=7.20": false,
	} {
		var conditions []query.Condition
		for word := range strings.SplitSeq(text, ";") {
			var c query.Condition
			if err := c.UnmarshalText([]byte(word)); err != nil {
				t.Fatal(err)
			}
			conditions = append(conditions, c)
		}
		if query.Meets(metadata, conditions...) != want {
			t.Errorf("%s is not %v", text, want)
		}
	}
	for _, text := range []string{"size", "size>large", "=1"} {
		if err := new(query.Condition).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
