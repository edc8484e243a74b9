package fscm_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/fscm"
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

	mesh, err := gsom.Train(ctx, data.Record, gsom.Options{})
	if err != nil {
		log.Panic(err)
	}
	warp, err := fscm.New(mesh)
	if err != nil {
		log.Panic(err)
	}
	warped, report, err := warp.Project(ctx, data.Record, fscm.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer warped.Release()
	fmt.Println(report.Found, "of", warped.NumRows(), "points found their cell")
	fmt.Println("some cell is magnified a hundredfold:", slices.Max(warp.Jacobians()) > 100)
	// Output:
	// 200 of 200 points found their cell
	// some cell is magnified a hundredfold: true
}
