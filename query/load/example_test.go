package load_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/load"
)

func Example() {
	ctx := context.Background()
	files, err := load.Find(ctx, []string{"../../caliper/testdata/own/ragged"}, load.FindOptions{})
	if err != nil {
		log.Fatal(err)
	}
	runs, err := query.Load(ctx, files.Paths, load.Loader(load.Options{}), query.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range runs.Profiles {
		fmt.Println("trial", p.Metadata["trial"], "has", p.Tree.Len(), "regions")
	}
	// Output:
	// trial 1 has 35 regions
	// trial 2 has 36 regions
	// trial 3 has 20 regions
}
