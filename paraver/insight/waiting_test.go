package insight_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

func neighbours(rank, ranks int) []int {
	return slices.DeleteFunc([]int{rank - 1, rank + 1}, func(r int) bool { return r < 0 || r >= ranks })
}

// In each pattern a step starts with its one long burst.
var patterns = map[string]func(ranks, steps int) script{
	"non-blocking halo": func(ranks, steps int) script {
		return spmd(ranks, steps, func(rank, _ int) []act {
			acts := []act{{work: 10 * ms, call: irecv}}
			for _, n := range neighbours(rank, ranks) {
				acts = append(acts, act{work: 2, call: isend, to: []int{n}})
			}
			return append(acts, act{work: ms, call: waitall, from: neighbours(rank, ranks)})
		})
	},
	"blocking halo": func(ranks, steps int) script {
		return spmd(ranks, steps, func(rank, _ int) (acts []act) {
			for _, n := range neighbours(rank, ranks) {
				acts = append(acts, act{work: 2, call: send, to: []int{n}})
			}
			for _, n := range neighbours(rank, ranks) {
				acts = append(acts, act{work: 2, call: recv, from: []int{n}})
			}
			acts[0].work = 10 * ms
			return acts
		})
	},
	"even and odd": func(ranks, steps int) script {
		return spmd(ranks, steps, func(rank, _ int) []act {
			acts := []act{{work: 2, call: send, to: []int{(rank + 1) % ranks}, rendezvous: true}, {work: 2, call: recv, from: []int{(rank + ranks - 1) % ranks}}}
			if rank%2 == 1 {
				slices.Reverse(acts)
			}
			acts[0].work = 10 * ms
			return acts
		})
	},
	"master and workers": func(ranks, steps int) script {
		all := make([]int, ranks)
		for i := range all {
			all[i] = i
		}
		return spmd(ranks, steps, func(_, _ int) []act {
			return []act{{work: 10 * ms, call: reduce, members: all}, {work: 5, call: bcast, members: all}}
		})
	},
}

// checkOrigin tests that blame, lateness and the first finding all name the
// burst that a rank began at a time, and that it lies on the critical path.
func checkOrigin(t *testing.T, r *insight.Report, rank int, begin, delay float64) {
	t.Helper()
	b, d, f := r.Blame[0], r.Delays[0], r.Findings[0]
	if b.Rank != rank || !near(b.Begin, begin) || b.Stalled {
		t.Errorf("blame goes to %+v, not to rank %d at %g s", b, rank, begin)
	}
	if d.Rank != rank || !near(d.Begin, begin) || d.Step != b.Step || d.Seconds < 0.9*delay || d.Seconds > 1.1*delay {
		t.Errorf("lateness begins at %+v, not with %g s on rank %d at %g s", d, delay, rank, begin)
	}
	if f.Kind != insight.Straggler || f.Rank != rank || f.Step != b.Step {
		t.Errorf("the first finding is: %s", f)
	}
	if !slices.ContainsFunc(r.CriticalPath, func(s insight.Span) bool { return s.Lane == rank && s.Begin <= begin && begin+delay <= s.End }) {
		t.Errorf("the critical path misses rank %d at %g s", rank, begin)
	}
	checkCosts(t, r)
}

func TestAPlantedDelayIsFoundInEachPattern(t *testing.T) {
	const ranks, steps, delay = 8, 14, 25 * ms
	for name, pattern := range patterns {
		t.Run(name, func(t *testing.T) {
			for rank := range ranks {
				s, random := pattern(ranks, steps), rand.New(rand.NewPCG(1, uint64(rank)))
				for _, acts := range s {
					for i := range acts {
						acts[i].work += random.IntN(acts[i].work/50 + 1)
					}
				}
				slow := &s[rank][len(s[rank])/steps*random.IntN(5)]
				slow.work += delay
				text, waiting := s.play()
				r := analyze(t, text)
				checkOrigin(t, r, rank, float64(slow.begin-slow.work)/1e6, delay/1e6)
				// An eager send seems to wait if its receive is posted in its one microsecond.
				if r.Waiting < waiting-1e-9 || r.Waiting > waiting+3e-6 || r.Blame[0].Seconds < 0.85*waiting {
					t.Errorf("%g s of waiting, of which %g s are blamed on rank %d; the script has %g s", r.Waiting, r.Blame[0].Seconds, rank, waiting)
				}
			}
		})
	}
}

func TestAPlantedDelayIsFoundInSimulatedTraces(t *testing.T) {
	ring := []simulate.Phase{{Name: "a", Instructions: 20e6, IPC: 2, Spread: 0.02}, {Name: "b", Instructions: 5e6, IPC: 1, Spread: 0.02}}
	mixed := append(slices.Clone(ring), simulate.Phase{Name: "c", Instructions: 9e6, IPC: 1, Spread: 0.02, Collective: true})
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(2, seed))
		opts := simulate.Options{Seed: seed, Tasks: 2 + random.IntN(15), Steps: 20, Phases: [][]simulate.Phase{ring, mixed}[seed%2]}
		opts.Delay = simulate.Delay{Task: 1 + random.IntN(opts.Tasks), Step: random.IntN(12), Duration: 40 * time.Millisecond}
		var text bytes.Buffer
		if err := simulate.WriteTrace(t.Context(), &text, opts); err != nil {
			t.Fatal(err)
		}
		r := analyze(t, text.String())
		var begins []float64
		for s := range r.Bursts() {
			if s.Lane == opts.Delay.Task-1 {
				begins = append(begins, s.Begin)
			}
		}
		round := opts.Delay.Step * len(opts.Phases)
		checkOrigin(t, r, opts.Delay.Task-1, begins[round], opts.Delay.Duration.Seconds())
		if r.Delays[0].Step != round+1 {
			t.Errorf("seed %d: the delay is in step %d, not in %d", seed, r.Delays[0].Step, round+1)
		}
	}
}

var collectives = script{
	{{work: 10, call: bcast, members: []int{0, 1, 2, 3}}, {work: 9, call: barrier, members: []int{0, 1}}, {work: 5, call: reduce, members: []int{3, 0, 1, 2}}},
	{{work: 4, call: bcast, members: []int{0, 1, 2, 3}}, {work: 2, call: barrier, members: []int{0, 1}}, {work: 50, call: reduce, members: []int{3, 0, 1, 2}}},
	{{work: 30, call: bcast, members: []int{0, 1, 2, 3}}, {work: 1, call: barrier, members: []int{2, 3}}, {work: 1, call: reduce, members: []int{3, 0, 1, 2}}},
	{{work: 7, call: bcast, members: []int{0, 1, 2, 3}}, {work: 1, call: barrier, members: []int{2, 3}}, {work: 1, call: reduce, members: []int{3, 0, 1, 2}}},
}

// waits lists each wait as waiter<cause:microseconds.
func waits(r *insight.Report) string {
	var list []string
	for s, cause := range r.Waits() {
		list = append(list, fmt.Sprintf("%d<%d:%.0f", s.Lane, cause, 1e6*(s.End-s.Begin)))
	}
	return strings.Join(list, " ")
}

func TestCollectivesWaitByKindAndCommunicator(t *testing.T) {
	text, _ := collectives.play()
	if got, want := waits(analyze(t, text)), "1<0:6 1<0:7 3<0:3 3<2:20 3<1:37"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestACutTraceMatchesItsCollectives(t *testing.T) {
	s := spmd(3, 6, func(rank, _ int) []act {
		return []act{{work: 100 + 50*(rank/2), call: barrier, members: []int{0, 1, 2}}}
	})
	text, _ := s.play()
	// Only the slow rank enters the first barrier inside the cut, and only the others enter the last.
	var kept []string
	for line := range strings.Lines(text) {
		var kind, task, time int
		if _, err := fmt.Sscanf(line, "%d:0:1:%d:1:%d", &kind, &task, &time); err != nil || 120 <= time && time <= 880 {
			kept = append(kept, line)
		}
	}
	r := analyze(t, strings.Join(kept, ""))
	if want := strings.Repeat("0<2:50 ", 4) + strings.Repeat("1<2:50 ", 4); waits(r)+" " != want || !strings.Contains(fmt.Sprint(r.Gaps), "1 collective call") {
		t.Errorf("got %s, %v", waits(r), r.Gaps)
	}
}

func TestSkippedRoundsAreNoDelay(t *testing.T) {
	s := spmd(4, 3, func(rank, _ int) []act {
		swap := act{work: 2, call: sendrecv, to: []int{rank ^ 1}, from: []int{rank ^ 1}}
		var acts []act
		if rank < 2 {
			acts = []act{swap, swap, swap}
		}
		swap.work = 10 * ms
		return append(acts, swap, act{work: 2, call: barrier, members: []int{0, 1, 2, 3}})
	})
	text, _ := s.play()
	if r := analyze(t, text); len(r.Delays) > 0 && r.Delays[0].Seconds > 20e-6 {
		t.Errorf("%s", r.Delays[0])
	}
}

// The master computes for 40, and then has half the work of its worker.
var openMP = header(200, "1(2:1)") + `1:0:1:1:1:0:40:1
1:0:1:1:2:0:40:2
2:0:1:1:1:40:60000001:3:60000018:1
2:0:1:1:2:40:60000018:1
1:0:1:1:1:40:70:1
1:0:1:1:2:40:100:1
2:0:1:1:1:70:60000005:1
2:0:1:1:2:100:60000005:1
2:0:1:1:1:101:60000005:0
2:0:1:1:2:101:60000005:0
1:0:1:1:1:101:120:1
1:0:1:1:2:101:140:1
2:0:1:1:1:120:60000018:0
2:0:1:1:2:140:60000018:0
2:0:1:1:1:141:60000001:0
1:0:1:1:1:141:200:1
`

func TestOpenMP(t *testing.T) {
	r := analyze(t, openMP)
	if got, want := waits(r), "0<1:30 0<1:20 1<0:40 1<0:59"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if f := r.Findings[0]; f.Kind != insight.Serial || f.ID != "1.1.1" {
		t.Errorf("the first finding is: %s", f)
	}
	checkCosts(t, r)
}

var statesOnly = header(100, "2(1:1,1:1)") + `1:0:1:1:1:0:80:1
1:0:1:2:1:0:20:1
1:0:1:2:1:20:85:3
3:0:1:1:1:80:80:0:1:2:1:20:85:8:0
1:0:1:1:1:80:100:1
1:0:1:2:1:85:100:1
`

func TestTracesWithoutCalls(t *testing.T) {
	for name, text := range map[string]string{"states": statesOnly, "gaps": strings.Replace(statesOnly, "1:0:1:2:1:20:85:3\n", "", 1)} {
		r := analyze(t, text)
		if waits(r) != "1<0:60" || r.Blame[0].Rank != 0 || !near(float64(r.Transfer), 1) {
			t.Errorf("%s: got %s, %+v, %v", name, waits(r), r.Blame, r.Transfer)
		}
		checkCosts(t, r)
	}
}

func TestClocksThatDisagree(t *testing.T) {
	// Each message arrives before it is sent.
	r := analyze(t, header(50, "2(1:1,1:1)")+`1:0:1:1:1:0:10:3
1:0:1:2:1:0:10:3
1:0:1:1:1:10:50:1
1:0:1:2:1:10:50:1
3:0:1:1:1:30:30:0:1:2:1:0:10:8:0
3:0:1:2:1:30:30:0:1:1:1:0:10:8:0
`)
	if waits(r) != "0<1:10 1<0:10" || !strings.Contains(fmt.Sprint(r.Gaps), "clocks disagree") {
		t.Errorf("got %s, %v", waits(r), r.Gaps)
	}
}

func TestATraceWithNoMessagesSaysSo(t *testing.T) {
	r := analyze(t, header(100, "2(1:1,1:1)")+"1:0:1:1:1:0:100:1\n1:0:1:2:1:0:40:1\n")
	if !says(r, "no messages.* cannot be computed") || r.CriticalPath != nil || r.Cells != nil || r.Transfer.Known() {
		t.Errorf("got %+v", r)
	}
	if f := r.Findings[0]; len(r.Findings) != 1 || f.Kind != insight.Imbalance || f.Rank != 0 || !near(f.Seconds, 30e-6) {
		t.Errorf("got %+v", r.Findings)
	}
}
