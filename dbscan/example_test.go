package dbscan_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/csv"

	"github.com/perfwarp/perfwarp/dbscan"
)

func Example() {
	const table = "0,0\n0,1\n1,0\n5,5\n9,9\n9,8\n8,9\n"
	number := arrow.PrimitiveTypes.Float64
	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: number}, {Name: "y", Type: number}}, nil)
	rows := csv.NewReader(strings.NewReader(table), schema, csv.WithChunk(-1))
	rows.Next()

	ctx := context.Background()
	found, err := dbscan.Cluster(ctx, rows.Record(), 1.5, 3, dbscan.Options{})
	if err != nil {
		log.Fatal(err)
	}
	silhouette, err := dbscan.Silhouette(ctx, rows.Record(), found.Labels, dbscan.SilhouetteOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d clusters %v, silhouette %.1f\n", found.NumClusters, found.Labels, silhouette.Mean)
	rows.Release()
	// Output: 2 clusters [0 0 0 -1 1 1 1], silhouette 0.9
}
