package caliper_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/caliper"
	"github.com/perfwarp/perfwarp/calltree"
)

func Example() {
	p, err := caliper.ReadFile(context.Background(), "testdata/own/wkp/rocm720-alder/minisolve/trial1/profile.cali", caliper.Options{})
	if err != nil {
		log.Fatal(err)
	}
	mpi, err := p.Total("Avg time/rank", calltree.NameHasPrefix("MPI_"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("ROCm %s on %s: %.3f s in MPI\n", p.Metadata["packages.dependencies.hip.version"], p.Metadata["cluster"], mpi)
	// Output: ROCm 7.20 on alder: 0.025 s in MPI
}

func ExampleReader() {
	r, err := caliper.Open(context.Background(), "testdata/own/timeseries/profile.cali", caliper.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	for r.Scan() {
		if rate, ok := r.Record().Get("Iter/s"); ok {
			block, _ := r.Record().Get("block")
			fmt.Printf("%v block %s: %.0f %s\n", r.Record().Path(), block.Text, rate.Float(), rate.Attribute.Unit)
		}
	}
	if err := r.Err(); err != nil {
		log.Print(err)
	}
	// Output:
	// [cycle] block 0: 82 iter/s
	// [cycle] block 2: 96 iter/s
	// [cycle] block 4: 75 iter/s
}
