package paraver

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func places(t *testing.T, trace string, opts BurstOptions) (all []string) {
	const labels = "EVENT_TYPE\n9 1000 step\nVALUES\n1 solve\nEVENT_TYPE\n0 70000001 caller\nVALUES\n4 __grid_MOD_halo\n" +
		"EVENT_TYPE\n0 80000001 line\nVALUES\n5 71 (grid.F90, app)\nEVENT_TYPE\n0 60000018 function\nVALUES\n3 loop\n"
	opts.PCF = testenv.Must(ReadPCF(t.Context(), strings.NewReader(labels), Options{}))
	b := testenv.Must(ReadBursts(t.Context(), strings.NewReader(trace), opts))
	defer b.Release()
	for row := range b.Len() {
		text := func(name string) string { return column.Named(b.Record, name).ValueStr(row) }
		all = append(all, text("Call_Before")+" > "+text("Call_After")+": "+text("Site"))
	}
	return all
}

func TestBurstsKnowTheirPlaces(t *testing.T) {
	const trace = `#Paraver (d):90_ns:1:1:1(1:1)
1:1:1:1:1:0:10:1
2:1:1:1:1:2:1000:1:2000:77
2:1:1:1:1:9:1000:0
2:1:1:1:1:10:50000002:10
2:1:1:1:1:10:70000001:4:80000001:5
1:1:1:1:1:20:30:1
2:1:1:1:1:20:50000002:0
2:1:1:1:1:29:1000:1
2:1:1:1:1:30:1000:0:50000001:41
1:1:1:1:1:40:50:1
2:1:1:1:1:40:50000001:0:60000018:3
2:1:1:1:1:50:60000005:1
2:1:1:1:1:60:60000005:0
1:1:1:1:1:60:90:1
2:1:1:1:1:90:60000018:0
`
	want := []string{
		" > MPI_Allreduce: solve, before MPI_Allreduce in halo (grid.F90:71)",
		"MPI_Allreduce > MPI_Sendrecv: before MPI_Sendrecv",
		"loop > OpenMP barrier: loop, before OpenMP barrier",
		"OpenMP barrier > : loop",
	}
	if diff := cmp.Diff(want, places(t, trace, BurstOptions{})); diff != "" {
		t.Error(diff)
	}
}

// One call lies just within the horizon of the last bursts, and the other just beyond it.
func TestARangeKnowsTheCallsThatAWholePassDoes(t *testing.T) {
	filler := func(bytes int) string { return strings.Repeat("#"+strings.Repeat("-", 1022)+"\n", bytes>>10) }
	head := "#Paraver (d):9_ns:1:1:2(1:1,1:1)\n2:1:1:1:1:1:50000002:8\n" + filler(4<<10) + "2:1:1:2:1:2:50000002:7\n" + filler(horizon-2<<10)
	trace := head + "1:1:1:1:1:5:9:1\n1:1:1:2:1:5:9:1\n"
	for _, from := range []int{0, len(head) / 2, len(head)} {
		var opts BurstOptions
		opts.Bytes.From = int64(from)
		if got := fmt.Sprintf("%q", places(t, trace, opts)); got != `[" > : " "MPI_Bcast > : after MPI_Bcast"]` {
			t.Errorf("from %d: got %s", from, got)
		}
	}
}
