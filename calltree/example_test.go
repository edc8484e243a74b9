package calltree_test

import (
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/calltree"
)

func Example() {
	var b calltree.Builder
	time := b.Counter(calltree.Metric{Name: "time", Unit: "sec"})
	b.Add(b.Path("main", "Setup"), time, 1)
	b.Add(b.Path("main", "Solve", "spmv"), time, 6)
	b.Add(b.Path("main", "Solve", "halo", "MPI_Wait"), time, 2)
	b.Add(b.Path("main", "Solve", "halo", "pack"), time, 0.5)
	b.Add(b.Path("main", "Solve", "dot"), time, 1)
	p := b.Profile()

	mpi := calltree.NameHasPrefix("MPI_")
	compute := calltree.Subtree(calltree.NameContains("Solve")).Minus(calltree.Subtree(mpi))
	kept, err := p.Filter(compute)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(compute)
	fmt.Print(kept)
	// Output:
	// subtree(name ~ "Solve") - subtree(name ^= "MPI_")
	// time  name
	//    0  Solve
	//    6  ├─ spmv
	//    0  ├─ halo
	//  0.5  │  └─ pack
	//    1  └─ dot
}

func ExampleParse() {
	fmt.Println(calltree.Parse(`MATCH (".", p)->("*") WHERE p."name" = "Setup"`))
	_, err := calltree.Parse(`subtree(name ~ Solve)`)
	fmt.Println(err)
	// Output:
	// path(name == "Setup", .*) <nil>
	// column 16: want a quoted string, not "Solve"
}
