// Beam queries many profiles, clusters the bursts of a trace, or measures its efficiencies and
// its profile, on any runner of Apache Beam. All workers must see the inputs and outputs under the same paths.
//
//	beam [BEAM FLAGS] query -metric "Avg time/rank" -regions Solve -output query.csv wkp
//	beam [BEAM FLAGS] cluster -shards 64 -outdir results trace.prv
//	beam [BEAM FLAGS] insight -shards 8 -outdir results trace.prv
//
// With no -runner it takes the direct one, which Beam has deprecated but which opens no
// socket. Beam's other local runner, prism, listens on every interface of the machine.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness/init" // It lets the program be a worker.
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // It is the one runner with no socket.
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"  // Import any other runner beside it.
)

func main() {
	flag.Parse()
	beam.Init()
	log.SetLogger(&log.Standard{Level: log.SevWarn})
	if *runners.Runner == "" {
		fmt.Fprintln(os.Stderr, "beam: using the direct runner, which Beam has deprecated; -runner prism is its successor, but listens on every interface")
	}
	if err := run(context.Background(), cmp.Or(*runners.Runner, "direct"), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "beam:", err)
		os.Exit(1)
	}
}

var jobs = map[string]func(s beam.Scope, flags *flag.FlagSet, args []string) error{"query": buildQuery, "cluster": buildCluster, "insight": buildInsight}

func run(ctx context.Context, runner string, args []string) error {
	if len(args) == 0 || jobs[args[0]] == nil {
		return errors.New("name a job, query, cluster or insight, and add -help for its flags")
	}
	p, s := beam.NewPipelineWithRoot()
	if err := jobs[args[0]](s, flag.NewFlagSet(args[0], flag.ExitOnError), args[1:]); err != nil {
		return err
	}
	_, err := beam.Run(ctx, runner, p)
	return err
}

// indices returns 0 to n-1, spread over the workers.
func indices(s beam.Scope, n int) beam.PCollection {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return beam.Reshuffle(s, beam.CreateList(s, list))
}

// addTo returns the function of a flag that may be repeated.
func addTo(list *[]string) func(string) error {
	return func(value string) error {
		*list = append(*list, value)
		return nil
	}
}
