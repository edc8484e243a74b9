package paraver_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/paraver"
)

// Sort the bursts of a trace into long and short ones, and write that back.
func Example() {
	ctx := context.Background()
	bursts, err := paraver.ReadBurstsFile(ctx, "testdata/phases.prv", paraver.BurstOptions{MinDuration: 20 * time.Microsecond})
	if err != nil {
		log.Fatal(err)
	}
	defer bursts.Release()

	labels := make([]int32, bursts.Len())
	for i := range labels {
		if b := bursts.At(i); time.Duration(b.End-b.Begin)*bursts.Header.Unit < 50*time.Millisecond {
			labels[i] = 1
		}
	}
	clusters, err := bursts.Label(labels)
	if err != nil {
		log.Panic(err)
	}
	for _, id := range []paraver.ClusterID{paraver.FirstCluster, paraver.FirstCluster + 1, paraver.DurationFiltered} {
		fmt.Printf("%v: %d bursts, %.0f%% of the time\n", id, clusters.Count(id), 100*clusters.Share(id))
	}

	var prv bytes.Buffer
	if err := clusters.WriteTrace(ctx, &prv); err != nil {
		log.Panic(err)
	}
	fmt.Println(bytes.Count(prv.Bytes(), []byte(":90000001:")), "cluster events")
	// Output:
	// Cluster 1: 244 bursts, 83% of the time
	// Cluster 2: 738 bursts, 17% of the time
	// Duration Filtered: 10 bursts, 0% of the time
	// 1984 cluster events
}

// Sum the time that one task spends in each state.
func ExampleReader() {
	r, err := paraver.Open(context.Background(), "testdata/phases.prv", paraver.Options{Kinds: paraver.State, Tasks: []int{4}})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	spent := make(map[string]time.Duration)
	for r.Scan() {
		state := r.Record()
		spent[r.PCF().StateName(state.State)] += time.Duration(state.End-state.Time) * r.Header().Unit
	}
	if err := r.Err(); err != nil {
		log.Panic(err)
	}
	fmt.Println(spent["Running"].Round(time.Second))
	// Output: 12s
}

// Count the bursts of a trace in three parts, as three machines could.
func ExampleSplit() {
	const path, size = "testdata/phases.prv", 230840
	var total int64
	for _, part := range paraver.Split(size, 3) {
		r, err := paraver.OpenBursts(context.Background(), path, paraver.BurstOptions{Options: paraver.Options{Bytes: part}})
		if err != nil {
			log.Fatal(err)
		}
		batches := r.Batches(0)
		for batches.Next() {
			total += batches.Record().NumRows()
		}
		if err := batches.Err(); err != nil {
			log.Fatal(err)
		}
		batches.Release()
		r.Close()
	}
	fmt.Println(total, "bursts")
	// Output: 992 bursts
}

// Write a clustered trace without holding its bursts. A model that was fitted to
// a sample would give the labels.
func ExampleLabelFile() {
	labeler := paraver.Labeler{Label: func(bursts arrow.Record) ([]int32, error) {
		return make([]int32, bursts.NumRows()), nil
	}}
	summary, err := paraver.LabelFile(context.Background(), io.Discard, "testdata/phases.prv", labeler, paraver.BurstOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Count(paraver.FirstCluster), "bursts in", summary.NumClusters(), "cluster")
	// Output: 992 bursts in 1 cluster
}
