package query_test

import (
	"context"
	"fmt"
	"log"
	"path/filepath"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/load"
)

func Example() {
	paths, _ := filepath.Glob("../caliper/testdata/own/wkp/*-alder/*/*/*.cali")
	solve := query.Query{
		Metric:  "Avg time/rank",
		Select:  calltree.Subtree(calltree.NameIs("Solve")),
		Exclude: []calltree.Selection{calltree.NameHasPrefix("MPI_")},
		Columns: []string{"packages.dependencies.hip.version"},
	}
	result, err := query.Run(context.Background(), paths, load.Loader(load.Options{}), solve, query.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range result.Rows {
		fmt.Printf("%s: %.3f %s\n", row.Metadata[solve.Columns[0]], row.Value, row.Unit)
	}
	// Output:
	// 6.4.2: 0.069 sec
	// 6.4.2: 0.077 sec
	// 7.20: 0.059 sec
	// 7.20: 0.063 sec
}

// Did a region change between two versions by more than the noise of the trials?
func ExampleCompare() {
	paths, _ := filepath.Glob("../caliper/testdata/own/wkp/*/*/*/*.cali")
	runs, err := query.Load(context.Background(), paths, load.Loader(load.Options{}), query.Options{})
	if err != nil {
		log.Fatal(err)
	}
	const version = "packages.dependencies.hip.version"
	c, err := query.Compare(runs.Where(version, "6.4.2"), runs.Where(version, "7.20"), "Avg time/rank")
	if err != nil {
		log.Fatal(err)
	}
	solve := c.Nodes[c.Tree.Find("main", "Problem", "Solve")]
	fmt.Printf("Solve takes %.2f times as long; p = %.2f\n", solve.Ratio, solve.P)
	// Output:
	// Solve takes 0.80 times as long; p = 0.17
}

func ExampleImbalanceOf() {
	p, err := load.ReadFile(context.Background(), "../caliper/testdata/own/per-rank/profile.cali", load.Options{})
	if err != nil {
		log.Fatal(err)
	}
	b, err := query.ImbalanceOf(p, "time")
	if err != nil {
		log.Fatal(err)
	}
	for node, s := range b.Nodes {
		if s.Ratio > 2.5 {
			fmt.Printf("%v: rank %d takes %.1f times the mean\n", b.Tree.Path(node), s.Slowest, s.Ratio)
		}
	}
	// Output:
	// [main Problem Setup halo MPI_Sendrecv]: rank 0 takes 3.0 times the mean
	// [main Problem Solve halo MPI_Sendrecv]: rank 0 takes 3.0 times the mean
	// [main PostProblem write output]: rank 0 takes 3.0 times the mean
}
