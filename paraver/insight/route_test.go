package insight

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEachThreadSeesItsMessagesInOrder(t *testing.T) {
	const threads = 7
	random := rand.New(rand.NewPCG(1, 2))
	for _, messages := range []int{0, 1, 56, 57, 1000} {
		r := &recorder{logs: make([]*log, threads)}
		var got, want [threads][]int
		for i := range messages {
			m := message{from: random.Int32N(threads), to: random.Int32N(threads)}
			r.messages, want[m.from] = append(r.messages, m), append(want[m.from], i)
			if m.to != m.from {
				want[m.to] = append(want[m.to], i)
			}
		}
		turns, last := 0, int32(-1)
		for thread, i := range r.inTurns {
			got[thread] = append(got[thread], i)
			if thread != last {
				turns, last = turns+1, thread
			}
		}
		if !slices.EqualFunc(got[:], want[:], slices.Equal) {
			t.Errorf("of %d messages, the threads see %v, want %v", messages, got, want)
		}
		if most := threads * (1 + messages/r.batchSize()); turns > most {
			t.Errorf("%d messages take %d turns, want at most %d", messages, turns, most)
		}
	}
}
