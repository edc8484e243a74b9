package phase_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
)

// Calls of MPI, as Extrae numbers them.
const (
	noCall    = 0
	bcast     = 7
	barrier   = 8
	reduce    = 9
	allreduce = 10
)

// A kernel is a burst and the call after it. One with no instructions is left out.
type kernel struct {
	phase             int32 // the truth
	instructions, ipc float64
	call              int
}

// A program is a simulated run in which each thread goes round some kernels.
type program struct {
	threads, rounds int
	kernels         []kernel
	noise           float64 // a share of each count
	noCounters      bool
	callers         bool // whether each kernel's call names its own caller
	seed            uint64
	// change, unless it is nil, alters one burst.
	change func(k *kernel, thread, round int, r *rand.Rand)
}

// trace returns the text of the run's trace, and the true phase by each burst's thread and beginning.
func (p program) trace() ([]byte, map[[2]int64]int32) {
	type line struct {
		time int64
		text string
	}
	var lines []line
	truth, r := map[[2]int64]int32{}, rand.New(rand.NewPCG(p.seed, 1))
	for thread := range p.threads {
		now, who := int64(0), fmt.Sprintf("0:1:%d:1", thread+1)
		for n := range p.rounds * len(p.kernels) {
			k := p.kernels[n%len(p.kernels)]
			if p.change != nil {
				p.change(&k, thread, n/len(p.kernels), r)
			}
			if k.instructions == 0 {
				continue
			}
			instructions := k.instructions * (1 + p.noise*r.NormFloat64())
			cycles := instructions / k.ipc * (1 + p.noise*r.NormFloat64())
			end, events := now+int64(cycles/2)+1, ":40000003:0"
			if !p.noCounters {
				events = fmt.Sprintf(":42000050:%.0f:42000059:%.0f", instructions, cycles)
			}
			if k.call != noCall {
				events += fmt.Sprint(":50000002:", k.call)
			}
			if p.callers {
				events += fmt.Sprint(":70000001:", k.phase+1)
			}
			lines = append(lines, line{now, fmt.Sprintf("1:%s:%d:%d:1\n", who, now, end)}, line{end, fmt.Sprintf("2:%s:%d%s\n", who, end, events)})
			truth[[2]int64{int64(thread), now}], now = k.phase, end+1000
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.time, b.time) })
	text := fmt.Appendf(nil, "#Paraver (01/01/2026 at 00:00):%d_ns:1(1):1:%d(1:1%s)\n", lines[len(lines)-1].time, p.threads, bytes.Repeat([]byte(",1:1"), p.threads-1))
	for _, l := range lines {
		text = append(text, l.text...)
	}
	return text, truth
}

// bursts returns those of the run, and the true phase of each.
func (p program) bursts(t *testing.T) (*paraver.Bursts, []int32) {
	text, byBegin := p.trace()
	var opts paraver.BurstOptions
	opts.PCF = testenv.Must(paraver.ReadPCF(t.Context(), strings.NewReader("EVENT_TYPE\n0 70000001 caller\nVALUES\n1 a\n2 b\n3 c\n"), paraver.Options{}))
	bursts := testenv.Must(paraver.ReadBursts(t.Context(), bytes.NewReader(text), opts))
	t.Cleanup(bursts.Release)
	truth := make([]int32, bursts.Len())
	for row := range truth {
		truth[row] = byBegin[[2]int64{int64(bursts.At(row).Thread), bursts.At(row).Begin}]
	}
	return bursts, truth
}

// quick trains a coarse mesh, which the phases do not depend on.
var quick = func() (o phase.Options) {
	o.Mesh.Grid, o.Mesh.Epochs, o.Mesh.SampleSize = []int{5}, 2, 100
	return o
}()

// check fails the test unless the phases that are found are the true ones.
func (p program) check(t *testing.T, name string) *phase.Phases {
	t.Helper()
	bursts, truth := p.bursts(t)
	found := testenv.Must(phase.Find(t.Context(), bursts, quick))
	want := len(slices.Compact(slices.Sorted(slices.Values(truth))))
	if ari := testenv.Must(dbscan.Score(truth, found.Result.Labels, nil)).ARI; len(found.Result.Clusters) != want || ari < 0.999 {
		t.Errorf("%s, %d bursts, noise %g, seed %d: %d phases of %d, ARI %.3f", name, len(truth), p.noise, p.seed, len(found.Result.Clusters), want, ari)
	}
	return found
}
