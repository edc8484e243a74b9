package gsom_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/query/table"
)

func Example() {
	ctx := context.Background()
	text := "x,y\n"
	for i := range 100 { // a sparse group, and a dense one near (3, 4)
		text += fmt.Sprintf("%d,%d\n3.0%[1]d,4.0%[2]d\n", i/10, i%10)
	}
	data, err := table.Read(ctx, strings.NewReader(text), table.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer data.Release()

	mesh, err := gsom.Train(ctx, data.Record, gsom.Options{Grid: gsom.Grid{9}})
	if err != nil {
		log.Panic(err)
	}
	const middle = 4*9 + 4 // this node starts at (4.5, 4.5)
	fmt.Printf("%v nodes, the middle one at (%.0f, %.0f)\n", mesh.Shape, mesh.Nodes[0][middle], mesh.Nodes[1][middle])
	// Output: [9 9] nodes, the middle one at (3, 4)
}
