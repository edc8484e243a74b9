package benchpark_test

import (
	"context"
	"log"
	"os"

	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/benchpark"
	"github.com/perfwarp/perfwarp/query/load"
)

func Example() {
	ctx := context.Background()
	files, err := load.Find(ctx, []string{"../../caliper/testdata/own/wkp/rocm720-alder"}, load.FindOptions{})
	if err != nil {
		log.Fatal(err)
	}
	q := benchpark.Query{Metric: "Avg time/rank", Regions: []string{"coarsen"}, Columns: []string{"trial"}}
	result, err := query.Run(ctx, files.Paths, load.Loader(load.Options{}), q, query.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := q.Table(result).WriteCSV(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// cluster,application_name,trial,Avg time/rank
	// alder,minisolve,1,0.00931834
	// alder,minisolve,2,0.00985992
	//
	// # coarsen
	// # └─ coarsen
	// #    └─ coarsen
}
