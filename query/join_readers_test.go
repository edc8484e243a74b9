package query_test

import (
	"math"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/caliper"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/query"
)

// The two recordings are of different runs, so this shows only that the readers' columns fit.
func TestPerfSamplesJoinOntoBursts(t *testing.T) {
	bursts := testenv.Must(paraver.ReadBurstsFile(t.Context(), "../paraver/testdata/phases.prv", paraver.BurstOptions{}))
	defer bursts.Release()
	const path = "../perfdata/testdata/callgraph.data"
	whole := testenv.Must(perfdata.ReadFile(t.Context(), path, perfdata.Options{}))
	r := testenv.Must(perfdata.Open(t.Context(), path, perfdata.Options{}))
	defer r.Close()
	batches := r.Batches(0)
	defer batches.Release()
	if !batches.Next() {
		t.Fatal(batches.Err())
	}
	samples := query.Samples{Record: batches.Record(), Time: "time", Offset: -time.Duration(whole.Begin), Thread: "tid", ThreadMap: map[int64][]int64{}}
	for _, thread := range whole.Threads {
		samples.ThreadMap[int64(thread.TID)] = []int64{0}
	}
	joined := testenv.Must(query.Join(t.Context(), samples, query.Intervals{Record: bursts.Record, Begin: "Begin_Time", End: "End_Time", Thread: []string{"TaskId"}}, "Instance"))
	defer joined.Release()

	p := testenv.Must(query.Fold(t.Context(), joined, []string{"Instance", "stack"}, "weight"))
	got, want := testenv.Must(p.Total("weight", calltree.All())), testenv.Must(testenv.Must(whole.Profile(perfdata.View{}, perfdata.ProfileOptions{})).Total(whole.Events[0].Name, calltree.All()))
	inside := testenv.Must(p.Total("weight", calltree.Not(calltree.Subtree(calltree.NameIs(query.Outside)))))
	if got != want || !(inside > 0) {
		t.Errorf("got %v in all and %v in bursts, want %v in all", got, inside, want)
	}
}

// At a steady 100 W, a region's energy is 100 times what Caliper says it took.
func TestEnergyOfACaliperTrace(t *testing.T) {
	const path = "../caliper/testdata/own/trace/rank-0.cali"
	r := testenv.Must(caliper.Open(t.Context(), path, caliper.Options{}))
	defer r.Close()
	batches := r.Batches(0)
	defer batches.Release()
	if !batches.Next() {
		t.Fatal(batches.Err())
	}
	steady := query.Meter{Record: integers([][]int64{{-10, 100}, {10, 100}}, "t:s", "w"), Time: "t", Power: "w"}
	got := testenv.Must(query.Energy(t.Context(), steady, query.Intervals{Record: batches.Record(), End: "time.offset.ns", Duration: "time.duration.ns"}, "path"))

	want := testenv.Must(caliper.ReadFile(t.Context(), path, caliper.Options{}))
	want = testenv.Must(want.Keep(calltree.Not(calltree.NameIs(calltree.Outside)))) // The meter runs for longer than the trace.
	for node, ns := range want.Metric("time.duration.ns").Values {
		if joules := got.Metric("energy (exc)").Values[got.Tree.Find(want.Tree.Path(node)...)]; math.Abs(joules-100*ns/1e9) > 1e-9 {
			t.Errorf("%v: %v J in %v ns", want.Tree.Path(node), joules, ns)
		}
	}
}
