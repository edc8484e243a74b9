package query_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/table"
)

// simulated reads a small table of simulated measurements.
func simulated(csv string) *table.Table {
	t, err := table.Read(context.Background(), strings.NewReader(csv), table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return t
}

// Each cluster of bursts gets its own profile of perf samples. The simulated
// tables have the columns of paraver's clustered bursts and of perfdata's batches.
func ExampleJoin() {
	bursts := simulated(`TaskId,ThreadId,Begin_Time,End_Time,ClusterID
0,0,0,400,6
0,0,500,600,7
1,0,0,450,6
`)
	defer bursts.Release()
	samples := simulated(`tid,time,weight,stack
4711,9100,100,"main;solve"
4711,9300,100,"main;solve"
4711,9450,100,"main;MPI_Wait"
4711,9550,100,"main;pack"
4712,9200,100,"main;solve"
`)
	defer samples.Release()

	joined, err := query.Join(context.Background(),
		query.Samples{
			Record: samples, Time: "time", Offset: -9000, // the trace began at 9000 on perf's clock
			Thread: "tid", ThreadMap: map[int64][]int64{4711: {0, 0}, 4712: {1, 0}},
		},
		query.Intervals{Record: bursts, Begin: "Begin_Time", End: "End_Time", Thread: []string{"TaskId", "ThreadId"}},
		"ClusterID")
	if err != nil {
		panic(err)
	}
	defer joined.Release()
	profile, err := query.Fold(context.Background(), joined, []string{"ClusterID", "stack"}, "weight")
	if err != nil {
		panic(err)
	}
	for node, weight := range profile.Metric("weight").Values {
		if weight > 0 {
			fmt.Println(profile.Tree.Path(node), weight)
		}
	}
	// Output:
	// [6 main solve] 300
	// [[outside] main MPI_Wait] 100
	// [7 main pack] 100
}

// A simulated counter of microjoules, which wraps once, is charged to nested regions.
func ExampleEnergy() {
	regions := simulated("name,begin,end\nmain,0,4e9\nsolve,1e9,3e9\n")
	defer regions.Release()
	readings := simulated("seconds,energy_uj\n0,100e6\n1,150e6\n2,20e6\n3,150e6\n4,200e6\n")
	defer readings.Release()

	meter := query.Meter{Record: readings, Time: "seconds", Unit: time.Second, Counter: "energy_uj", Wrap: 260e6, Scale: 1e-6}
	profile, err := query.Energy(context.Background(), meter, query.Intervals{Record: regions, Begin: "begin", End: "end"}, "name")
	if err != nil {
		panic(err)
	}
	for node := range profile.Tree.Len() {
		fmt.Printf("%s: %.0f J, %.0f J·s\n", profile.Tree.Name(node), profile.Metric("energy").Values[node], profile.Metric("energy-delay").Values[node])
	}
	// Output:
	// main: 360 J, 1440 J·s
	// solve: 260 J, 520 J·s
}
