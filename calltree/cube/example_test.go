package cube_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/cube"
)

// Scalasca's report tells how long each rank waited for a late sender.
func Example() {
	p, err := cube.ReadFile(context.Background(), "testdata/halo/scout.cubex", cube.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, rank := range p.Ranks() {
		wait, err := p.Rank(rank).Total("mpi_latesender", calltree.All())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("rank %d waited %.2f s\n", rank, wait)
	}
	// Output:
	// rank 0 waited 0.12 s
	// rank 1 waited 0.27 s
	// rank 2 waited 0.00 s
	// rank 3 waited 0.27 s
}
