package phase_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
)

func TestPhasesAreSoundAtAnySizeAndNoise(t *testing.T) {
	sizes := [][2]int{{1, 8}, {4, 2}, {2, 10}, {8, 25}, {16, 400}} // threads and rounds
	if testing.Short() {
		sizes = sizes[:4]
	}
	for name, kernels := range map[string][]kernel{
		"one":                    {{0, 5e8, 2, allreduce}},
		"one with no calls":      {{0, 5e8, 2, noCall}},
		"two between like calls": {{0, 1e8, 2, allreduce}, {1, 2e8, 2, allreduce}},
		"three with no calls":    {{0, 1e7, 1, noCall}, {1, 1e8, 2, noCall}, {2, 5e8, 0.5, noCall}},
		"two at other places":    {{0, 1e8, 2, barrier}, {1, 1.1e8, 2, allreduce}},
	} {
		for _, size := range sizes {
			for k, noise := range []float64{1e-4, 1e-3, 1e-2, 0.05} {
				for _, noCounters := range []bool{false, true} {
					program{threads: size[0], rounds: size[1], kernels: kernels, noise: noise, noCounters: noCounters, seed: uint64(k)}.check(t, name)
				}
			}
		}
	}
}

func TestAMillionBurstsKeepTheirPhases(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	program{threads: 50, rounds: 10_000, noise: 0.02, kernels: []kernel{{0, 1e6, 2, allreduce}, {1, 1e6, 0.8, allreduce}}}.check(t, "alternating")
}

func TestOrderDecides(t *testing.T) {
	one := []kernel{{0, 1e8, 2, allreduce}}
	for name, p := range map[string]program{
		"two steps that differ only in IPC":     {kernels: []kernel{{0, 1e8, 2, allreduce}, {1, 1e8, 1, allreduce}}},
		"two steps a tenth apart":               {kernels: []kernel{{0, 1e8, 2, allreduce}, {0, 1e8, 2, allreduce}, {1, 1.1e8, 2, allreduce}}},
		"other places that share a call":        {kernels: []kernel{{0, 1e8, 2, barrier}, {1, 1e8, 1.5, barrier}, {2, 1e7, 1, bcast}}},
		"like counters between unlike calls":    {kernels: []kernel{{0, 1e8, 2, barrier}, {1, 1e8, 2, allreduce}}},
		"a third of the bursts slow, at random": {kernels: one, change: func(k *kernel, _, _ int, r *rand.Rand) { k.ipc /= float64(1 + r.IntN(3)/2) }},
		"a slow thread":                         {kernels: one, change: func(k *kernel, thread, _ int, _ *rand.Rand) { k.ipc /= float64(1 + thread/7) }},
		"a slow first round":                    {kernels: one, change: func(k *kernel, _, round int, _ *rand.Rand) { k.ipc /= float64(2 - min(round, 1)) }},
		"work that is shared out unevenly": {kernels: one, change: func(k *kernel, thread, _ int, _ *rand.Rand) {
			k.instructions *= []float64{0.5, 0.8, 1, 1, 1, 1.05, 1.2, 2.3}[thread]
		}},
		"another call on the last thread":   {kernels: one, change: func(k *kernel, thread, _ int, _ *rand.Rand) { k.call -= thread / 7 }},
		"another call after the last round": {kernels: one, change: func(k *kernel, _, round int, _ *rand.Rand) { k.call -= round / 39 }},
		"work that varies widely":           {kernels: one, change: func(k *kernel, _, _ int, r *rand.Rand) { k.instructions *= math.Exp(r.NormFloat64() / 2) }},
		"threads that differ in both work and IPC": {kernels: one, change: func(k *kernel, thread, _ int, _ *rand.Rand) {
			k.phase = int32(thread % 2)
			k.instructions, k.ipc = k.instructions*(1+0.4*float64(k.phase)), k.ipc*(1+0.5*float64(k.phase))
		}},
		"a thread that does other work": {kernels: one, change: func(k *kernel, thread, _ int, _ *rand.Rand) {
			if thread == 0 {
				k.phase, k.instructions = 1, 1e9
			}
		}},
		"a later stage that does more": {kernels: one, change: func(k *kernel, _, round int, _ *rand.Rand) {
			if round >= 25 {
				k.phase, k.instructions = 1, 1.4e8
			}
		}},
		"a rare step with no counters": {noCounters: true, kernels: one, change: func(k *kernel, _, round int, _ *rand.Rand) {
			if round%10 == 9 {
				k.phase, k.instructions = 1, 2e9
			}
		}},
		"a delay with no counters": {noCounters: true, kernels: one, change: func(k *kernel, thread, round int, _ *rand.Rand) {
			if thread == 3 && round == 17 {
				k.ipc /= 30
			}
		}},
	} {
		for p.seed = range 3 {
			p.threads, p.rounds, p.noise = 8, 40, []float64{1e-4, 3e-3, 1e-2}[p.seed]
			p.check(t, name)
		}
	}
}

func TestSlowBurstsAreReportedAsOutliers(t *testing.T) {
	slow := map[[2]int]float64{{1, 5}: 2, {6, 20}: 4, {6, 21}: 1.5} // by thread and round
	p := program{threads: 8, rounds: 40, noise: 0.005, kernels: []kernel{{0, 1e8, 2, allreduce}, {1, 1e4, 1, barrier}}}
	p.change = func(k *kernel, thread, round int, _ *rand.Rand) {
		if k.phase == 0 {
			k.ipc /= max(1, slow[[2]int{thread, round}])
		}
	}
	bursts, _ := p.bursts(t)
	s := testenv.Must(testenv.Must(phase.Find(t.Context(), bursts, quick)).Write(t.Context(), phase.Outputs{}))
	if len(s.Phases) != 1 || s.Count(paraver.ThresholdFiltered) != 320 || s.Phases[0].Site != "before MPI_Allreduce" {
		t.Fatalf("got %+v", s.Phases)
	}
	const usual = 0.025 // seconds
	o := s.Phases[0].Outliers
	if o.Bursts != 3 || math.Abs(o.Seconds/usual-4.5) > 0.1 || math.Abs(o.Slowdown-4) > 0.1 || o.Task != 7 || math.Abs(o.Begin.Seconds()/usual-20) > 0.1 {
		t.Errorf("got %+v", o)
	}
	var text strings.Builder
	if err := s.WriteText(&text); err != nil || !strings.Contains(text.String(), "in 3 of its 320 bursts") || !strings.Contains(text.String(), "Threshold Filtered     320") {
		t.Errorf("got %v and\n%s", err, &text)
	}
}

func TestMinShareSetsWhatIsAPhase(t *testing.T) {
	bursts, _ := program{threads: 2, rounds: 10, noise: 0.01, kernels: []kernel{{0, 1e8, 1, barrier}, {1, 1e6, 1, bcast}, {2, 1e4, 1, reduce}}}.bursts(t)
	for share, want := range map[float64]int{0: 2, -1: 3, 0.05: 1} {
		opts := quick
		opts.MinShare = share
		if r := testenv.Must(phase.Find(t.Context(), bursts, opts)).Result; len(r.Clusters) != want || r.Minor.Rows != 20*(3-want) {
			t.Errorf("at %g: %d phases and %d minor bursts", share, len(r.Clusters), r.Minor.Rows)
		}
	}
}

func findIn(t *testing.T, path string, opts paraver.BurstOptions) *pipeline.Result {
	bursts := testenv.Must(paraver.ReadBurstsFile(t.Context(), path, opts))
	t.Cleanup(bursts.Release)
	return testenv.Must(phase.Find(t.Context(), bursts, phase.Options{})).Result
}

func TestNoiseOfATenthPercentIsOnePhase(t *testing.T) {
	if r := findIn(t, "testdata/one-phase.prv", paraver.BurstOptions{}); slices.Min(r.Labels) != 0 || len(r.Clusters) != 1 {
		t.Errorf("got %v", r.Labels)
	}
}

// The program of this recording sleeps for 600 ms on one rank and 200 ms on the other.
func TestLongBurstsAreApartFromShortOnes(t *testing.T) {
	r := findIn(t, "testdata/far-bursts.prv", paraver.BurstOptions{})
	for label, c := range r.Clusters {
		if c.Max[0] > 2*c.Min[0] {
			t.Errorf("cluster %d lasts from %g to %g ns", label, c.Min[0], c.Max[0])
		}
	}
	if r.Clusters[0].Rows != 5 || r.Clusters[0].Min[0] < 6e8 {
		t.Errorf("got %+v", r.Clusters[0])
	}
}

func TestModelLabelsARerunButNoOtherScale(t *testing.T) {
	p := program{threads: 4, rounds: 20, noise: 0.01, kernels: []kernel{{0, 2e8, 2, allreduce}, {1, 1e8, 2, barrier}}}
	opts := phase.Options{Model: p.check(t, "the first run").Result.Model}
	p.seed, p.change = 1, func(k *kernel, _, _ int, _ *rand.Rand) { k.instructions, k.ipc = 1.05*k.instructions, 0.6*k.ipc }
	bursts, truth := p.bursts(t)
	if got := testenv.Must(phase.Find(t.Context(), bursts, opts)).Result.Labels; !slices.Equal(got, truth) {
		t.Errorf("a slower run has the labels %v", got)
	}
	p.change = func(k *kernel, _, _ int, _ *rand.Rand) { k.instructions /= 2 }
	bursts, _ = p.bursts(t)
	if _, err := phase.Find(t.Context(), bursts, opts); !errors.Is(err, phase.ErrUnlike) {
		t.Errorf("at half the work: %v", err)
	}
}

// An eps of half the range reaches from one of the model's clusters to other work.
func TestAModelThatReachesTooFarIsRefused(t *testing.T) {
	p := program{threads: 4, rounds: 20, noise: 0.001, kernels: []kernel{{0, 1e9, 2, allreduce}, {1, 1e7, 1, barrier}}}
	bursts, _ := p.bursts(t)
	model := testenv.Must(phase.Find(t.Context(), bursts, phase.Options{Options: pipeline.Options{Eps: 0.5, Mode: pipeline.None}})).Result.Model
	if _, err := phase.Find(t.Context(), bursts, phase.Options{Model: model}); err != nil {
		t.Error(err)
	}
	p.kernels[0].instructions /= 2
	bursts, _ = p.bursts(t)
	if _, err := phase.Find(t.Context(), bursts, phase.Options{Model: model}); !errors.Is(err, phase.ErrUnlike) {
		t.Errorf("got %v", err)
	}
}

// All three kernels have the same instructions and calls. One thread is so slow that each of its kernels has the IPC of the next.
func TestCallersTellPlacesApart(t *testing.T) {
	p := program{threads: 8, rounds: 20, noise: 0.01, callers: true, kernels: []kernel{{0, 2e7, 2.4, barrier}, {1, 2e7, 1.5, barrier}, {2, 2e7, 0.94, barrier}}}
	p.change = func(k *kernel, thread, _ int, _ *rand.Rand) { k.ipc /= 1 + 0.6*float64(thread/7) }
	model := p.check(t, "a slow thread").Result.Model

	// A model serves a trace whose callers it has not seen.
	p.callers, p.change = false, nil
	bursts, _ := p.bursts(t)
	if r := testenv.Must(phase.Find(t.Context(), bursts, phase.Options{Model: model})).Result; r.Noise.Rows > 0 {
		t.Errorf("%d bursts are noise", r.Noise.Rows)
	}
}

func TestAWrappedCounterIsNoise(t *testing.T) {
	p := program{threads: 4, rounds: 10, noise: 0.01, kernels: []kernel{{0, 1e8, 2, barrier}}, change: func(k *kernel, thread, round int, _ *rand.Rand) {
		if thread == round {
			k.phase, k.instructions, k.ipc = pipeline.Noise, 1<<48, k.ipc*(1<<48)/k.instructions
		}
	}}
	bursts, truth := p.bursts(t)
	if got := testenv.Must(phase.Find(t.Context(), bursts, quick)).Result.Labels; !slices.Equal(got, truth) {
		t.Errorf("got %v", got)
	}
}
