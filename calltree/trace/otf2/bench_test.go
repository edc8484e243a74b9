package otf2

import (
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// ring simulates a halo exchange as Score-P records it, with mapping tables and clock offsets. A step has 25 events on each rank.
func ring(ranks, steps int) *draft {
	d := newDraft(ranks)
	d.chunk = 1 << 20
	for rank, l := range d.locations {
		next, before := (rank+1)%ranks, (rank+ranks-1)%ranks
		l.enter(0, "main")
		for step := range steps {
			at := 10_000*step + rank
			l.enter(at+10, "solve").visit(at+20, at+3000, "smooth").visit(at+3010, at+8000+step%97, "residual").leave(at+8100, "solve")
			l.enter(at+8110, "exchange").call(at+8120, at+8150, "MPI_Irecv", receivePost, 2*step).
				call(at+8200, at+8300, "MPI_Isend", sendStart, next, 0, 1, 4096, 2*step+1).
				enter(at+8310, "MPI_Waitall").event(at+8900, receiveComplete, before, 0, 1, 4096, 2*step).event(at+8910, sendComplete, 2*step+1).
				leave(at+8920, "MPI_Waitall").leave(at+8930, "exchange")
			l.enter(at+8940, "norm").enter(at+9200, "MPI_Allreduce").event(at+9200, 22).
				event(at+9900, collectiveEnd, byte(11), 0, -1, 8, 8).leave(at+9910, "MPI_Allreduce").leave(at+9920, "norm")
		}
		l.leave(10_000*steps+rank, "main")
		var same []int
		for id := range d.counts["region"] {
			same = append(same, id)
		}
		l.locals = [][]byte{
			d.record(defineMapping, byte(mapRegions), len(same), byte(0), same),
			d.record(defineClockOffset, full(0), 0, full(0)), d.record(defineClockOffset, full(10_000*steps), rank, full(0)),
		}
	}
	return d
}

func BenchmarkJobOTF2Profile(b *testing.B) {
	s := ring(8, 10_000*bench.Scale()).write(b)
	ours := func() bench.Usage {
		return bench.Measure(func() { testenv.Must(insight.ProfileOf(b.Context(), s)) })
	}
	bench.Compare(b, ours, bench.Tool(b, "otf2-print", "--silent", s.Path))
}
