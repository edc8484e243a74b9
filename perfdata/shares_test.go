package perfdata

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestALargeProfileDoesNotDependOnTheCores(t *testing.T) {
	random, stacks := rand.New(rand.NewPCG(1, 2)), []*Stack{nil}
	for line := range 3000 {
		stacks = append(stacks, stacks[random.IntN(len(stacks))].Push(&Frame{Name: fmt.Sprint("f", random.IntN(9)), Line: line}))
	}
	r := &Recording{Events: []Event{{Name: "cycles", Samples: 1, Weight: 1}}}
	for i, samples := range []int{150_000, 0, 10, 60_000} {
		thread := &Thread{Names: []string{fmt.Sprint("worker", i%3)}}
		for k := range samples {
			thread.Costs = append(thread.Costs, Cost{Weight: 1 + random.Uint64N(9), Stack: stacks[random.IntN(1+k/60)]})
		}
		r.Threads = append(r.Threads, thread)
	}
	for _, opts := range []ProfileOptions{{}, {ByThread: true}} {
		var one, three *calltree.Profile
		testenv.WithThreads(1, func() { one = testenv.Must(r.Profile(View{}, opts)) })
		testenv.WithThreads(3, func() { three = testenv.Must(r.Profile(View{}, opts)) })
		if one.Tree.Len() < 1000 || !array.RecordEqual(one.Record(), three.Record()) {
			t.Errorf("%+v: the profiles differ, with %d and %d nodes", opts, one.Tree.Len(), three.Tree.Len())
		}
	}
}
