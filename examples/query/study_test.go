package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/internal/clitest"
)

const cases = "../../caliper/testdata/cases/"

// Each line has | between its arguments, of which the first is a case.
func TestValuesOfTheCases(t *testing.T) {
	for line, want := range map[string]string{
		`min-max-summed|--metric|Msg size (max)|--select|"MPI_Send"`:                                   "1000.0",
		`min-max-summed|--metric|Msg size (min)|--select|"MPI_Send"`:                                   "8.0",
		`min-max-summed|--metric|Msg size (max)|--filter-regions-byname|MPI_|--compat|benchpark`:       "4000.0",
		`samples-outside-regions|--metric|time|--select|all`:                                           "10.0",
		`plain-json/run.json|--metric|time|--select|all`:                                               "5.0",
		`bare-quantifier|--metric|Total time|--select|[(".", {"name": "main"}), ("*")]`:                "5.0",
		`per-rank-scaling|--metric|time|--select|all|--ranks|sum`:                                      "10.0 40.0",
		`per-rank-scaling|--metric|time|--select|all|--ranks|mean`:                                     "10.0 10.0",
		`per-rank-scaling|--metric|time|--select|all|--ranks|max|--where|jobsize>1`:                    "10.0",
		`region-on-one-rank|--metric|Avg time/rank (exc)|--select|all`:                                 "10.0",
		`region-on-one-rank|--metric|Avg time/rank (exc)|--query-regions-byname|main|--ranks|mean`:     "10.0",
		`mixed-trials|--derive|s/zone = Avg time/rank / problem_size|--select|all|--where|jobsize=4.0`: "0.1 1.98",
	} {
		table, _ := runTable(t, strings.Split(cases+line, "|")...)
		var got []string
		for _, row := range table.Rows {
			got = append(got, row.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", line, got, want)
		}
	}
}

func TestViews(t *testing.T) {
	t.Chdir(cases)
	for line, want := range map[string]string{
		`per-rank-scaling|--show|tree`:                                                  "time in sec, without callees, as the mean over ranks n1 n4 name 1 1 main 8 8 ├─ work 1 1 └─ MPI_Wait",
		`per-rank-scaling|--show|flat|--ranks|sum|--select|leaf`:                        "time in sec, without callees, as the sum over ranks n1 n4 name 8 32 work 1 4 MPI_Wait",
		`bare-quantifier|--show|tree|--select|"main"`:                                   "Avg time/rank in sec, with callees a name 5 main",
		`mixed-trials|--relative-to|mixed-trials/s10.cali`:                              "Avg time/rank divided by that of the base, with callees s10 s50 name 1 99 main",
		`mixed-trials|--show|table|--metadata-columns|problem_size`:                     "path,problem_size,region,Avg time/rank mixed-trials/s10.cali,10,main,1 mixed-trials/s50.cali,50,main,99",
		`file-per-rank|--show|ranks`:                                                    "rank,main 0,1 1,1 2,4 3,1",
		`file-per-rank|--show|imbalance`:                                                "region,min,mean,max,load_balance,saving,slowest_rank,metric,unit main,1,1.75,4,0.4375,2.25,2,time,sec",
		`per-rank-scaling|--show|pooled|--ranks|sum|--select|"work"`:                    "region,count,mean,variance,std,min,q1,median,q3,max,metric,unit work,2,20,288,16.97056274847714,8,14,20,26,32,time,sec",
		`per-rank-scaling/n4.cali|--relative-to|per-rank-scaling/n1.cali`:               "time divided by that of the base, without callees n4 name 1 main 1 ├─ work 1 └─ MPI_Wait",
		`mixed-trials|--show|statistics`:                                                "problem_size,region,count,mean,variance,std,min,q1,median,q3,max,metric,unit 10,main,1,1,,,1,1,1,1,1,Avg time/rank,sec 50,main,1,99,,,99,99,99,99,99,Avg time/rank,sec",
		`../own/timeseries|--snapshots|--metric|Iter/s|--select|all|--plain|--output|-`: "cluster,application_name,snapshot,Iter/s alder,minisolve,0,82.2445 alder,minisolve,2,95.6283 alder,minisolve,4,75.3391",
	} {
		got := clitest.OK(t, run, strings.Split(line, "|")...).Stdout
		if diff := cmp.Diff(strings.Fields(want), strings.Fields(got)); diff != "" {
			t.Errorf("%s: %s", line, diff)
		}
	}
}

func TestAnOldShardThatSummedAMaximumIsRefused(t *testing.T) {
	for _, file := range []string{"testdata/summed-v1.arrow", "testdata/slowest-v1.arrow"} {
		if r := clitest.Run(t, run, "--merge", file, "--output", "-"); r.Status != 1 || !strings.Contains(r.Stderr, "run the query again") {
			t.Errorf("%s: got %+v", file, r)
		}
	}
}

func TestAConditionThatNothingMeetsShowsTheValues(t *testing.T) {
	r := clitest.Run(t, run, cases+"mixed-trials", "--metric", "jobsize", "--where", "problem_size=7", "--output", "-")
	if r.Status != 1 || !strings.Contains(r.Stderr, "they have 10, 50") {
		t.Errorf("got %+v", r)
	}
}
