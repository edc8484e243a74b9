package hpctoolkit_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/hpctoolkit"
)

// The time of one function, with all that it calls, shows which rank is slow.
func Example() {
	p, err := hpctoolkit.ReadFile(context.Background(), "testdata/constructed", hpctoolkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, rank := range p.Ranks() {
		time, err := p.Rank(rank).Total("CPUTIME (sec)", calltree.NameIs("relax"))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("rank %d: %g s\n", rank, time)
	}
	// Output:
	// rank 0: 3 s
	// rank 1: 3 s
	// rank 2: 5 s
	// rank 3: 3 s
}
