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

// A gate for continuous integration, which fails if a region got slower. Each side
// is one Caliper file, or a folder of trials. With several trials on each side, a
// test of [query.Change.AdjustedP] keeps noise from failing it. Package query/gate has
// a finished one.
func Example_regressionGate() {
	ctx, wkp := context.Background(), "../caliper/testdata/own/wkp/"
	before, err := load.Ensemble(ctx, []string{wkp + "rocm720-alder"}, load.Options{})
	if err != nil {
		log.Fatal(err)
	}
	after, err := load.Ensemble(ctx, []string{wkp + "rocm642-alder"}, load.Options{})
	if err != nil {
		log.Fatal(err)
	}
	c, err := query.Compare(before, after, "Avg time/rank")
	if err != nil {
		log.Fatal(err)
	}
	passed := true
	for node, change := range c.Nodes {
		if change.Ratio > 1.1 && change.Difference > 0.01 {
			fmt.Printf("%v takes %.2f times as long\n", c.Tree.Path(node), change.Ratio)
			passed = false
		}
	}
	fmt.Println("passed:", passed) // a program would now call os.Exit(1)
	// Output:
	// [main] takes 1.30 times as long
	// [main Problem] takes 1.31 times as long
	// [main Problem Solve] takes 1.26 times as long
	// passed: false
}

// Did a region change between two versions by more than the noise of the trials?
func ExampleCompare() {
	runs, err := load.Ensemble(context.Background(), []string{"../caliper/testdata/own/wkp"}, load.Options{})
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
		if s.LoadBalance < 0.4 {
			fmt.Printf("%v: rank %d takes %.1f times the mean\n", b.Tree.Path(node), s.Slowest, s.Max/s.Mean)
		}
	}
	// Output:
	// [main Problem Setup halo MPI_Sendrecv]: rank 0 takes 3.0 times the mean
	// [main Problem Solve halo MPI_Sendrecv]: rank 0 takes 3.0 times the mean
	// [main PostProblem write output]: rank 0 takes 3.0 times the mean
}
