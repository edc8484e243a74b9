package pprof_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/pprof"
)

func Example() {
	var b calltree.Builder
	b.Add(b.Path("main", "solve"), b.Counter(calltree.Metric{Name: "time", Unit: "sec"}), 0.25)

	var file bytes.Buffer
	if err := pprof.Write(&file, b.Profile()); err != nil {
		log.Fatal(err)
	}
	p, err := pprof.Read(context.Background(), &file, pprof.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(p)
	// Output:
	//      time  name
	//         0  main
	// 250000000  └─ solve
}
