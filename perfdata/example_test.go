package perfdata_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/perfdata"
)

// The ten stacks that block longest, without their frames in the kernel.
func Example() {
	opts := perfdata.Options{SymFS: "testdata/symfs"}
	rec, err := perfdata.ReadFile(context.Background(), "testdata/switch-stacks.data", opts)
	if err != nil {
		log.Fatal(err)
	}
	stacks, err := rec.Stacks(perfdata.View{Event: perfdata.BlockedTime})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range stacks[:min(10, len(stacks))] {
		fmt.Printf("%v, %dx: %v\n", time.Duration(s.Weight).Round(time.Millisecond), s.Count, s.Stack.User())
	}
	// Output:
	// 422ms, 3x: [libc.so.6]
	// 125ms, 3x: [libc.so.6];(anonymous namespace)::sleeper(void*);[libc.so.6]
	// 87ms, 1x: [libc.so.6];(anonymous namespace)::waiter(void*);[libc.so.6]
	// 85ms, 1x: [libc.so.6];(anonymous namespace)::holder(void*);[libc.so.6]
	// 30ms, 1x: [libc.so.6];main;[libc.so.6]
	// 26ms, 1x: [libc.so.6];[libc.so.6]
}

func ExampleRecording_Profile() {
	opts := perfdata.Options{SymFS: "testdata/symfs"}
	rec, err := perfdata.ReadFile(context.Background(), "testdata/switch-stacks.data", opts)
	if err != nil {
		log.Fatal(err)
	}
	p, err := rec.Profile(perfdata.View{Event: perfdata.WallTime}, perfdata.ProfileOptions{ByThread: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, metric := range p.Metrics {
		ns, err := p.Total(metric.Name, calltree.Subtree(calltree.NameIs("sleeper")))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(metric.Name, time.Duration(ns).Round(time.Millisecond))
	}
	// Output:
	// wall 210ms
	// on_cpu 17ms
	// blocked 125ms
	// preempted 68ms
}

func ExampleReader() {
	opts := perfdata.Options{SymFS: "testdata/symfs"}
	r, err := perfdata.Open(context.Background(), "testdata/callgraph.data", opts)
	if err != nil {
		log.Fatal(err)
	}
	var solving time.Duration
	for r.Scan() {
		if s := r.Record(); s.Thread == "solver" {
			solving += time.Duration(s.Weight)
		}
	}
	if err := errors.Join(r.Err(), r.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(solving.Round(time.Millisecond))
	// Output:
	// 141ms
}
