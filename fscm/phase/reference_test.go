package phase_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
)

// public returns the path of a real trace.
func public(tb testing.TB, name string) string {
	if testing.Short() {
		tb.Skip("takes seconds")
	}
	path := testenv.Data(tb, "paraver", "public", name+".prv")
	if _, err := os.Stat(path); err != nil {
		return path + ".gz"
	}
	return path
}

func textOf(tb testing.TB, name string) []byte {
	return testenv.Must(io.ReadAll(testenv.Must(input.Decompress(bytes.NewReader(testenv.ReadFile(tb, public(tb, name))), perfwarp.Limits{}))))
}

func burstsOf(tb testing.TB, text []byte) *paraver.Bursts {
	bursts := testenv.Must(paraver.ReadBursts(tb.Context(), bytes.NewReader(text), paraver.BurstOptions{}))
	tb.Cleanup(bursts.Release)
	return bursts
}

// bCubedBySites clusters a trace without its caller events. It returns B³ by time against the
// calls before and after each burst with all their callers' lines, over the bursts that have both.
func bCubedBySites(tb testing.TB, name string) float64 {
	type call struct {
		time int64
		site string
	}
	text, calls := textOf(tb, name), map[int][]call{}
	r := testenv.Must(paraver.NewReader(tb.Context(), bytes.NewReader(text), paraver.Options{Kinds: paraver.Events}))
	defer r.Close()
	for r.Scan() {
		events := slices.DeleteFunc(slices.Clone(r.Record().Events), func(e paraver.Event) bool { return e.Type/100 != 500000 && e.Type/100 != 800000 })
		if slices.ContainsFunc(events, func(e paraver.Event) bool { return e.Type/100 == 500000 && e.Value != 0 }) {
			calls[r.Record().Thread] = append(calls[r.Record().Thread], call{r.Record().Time, fmt.Sprint(events)})
		}
	}
	bursts := burstsOf(tb, regexp.MustCompile(`(?m)(:[78]00000\d\d:\d+)+$`).ReplaceAll(text, []byte(":1:0")))
	labels := testenv.Must(phase.Find(tb.Context(), bursts, phase.Options{})).Result.Labels

	var truth, found []int32
	var durations []float64
	ids := map[string]int32{}
	for row, label := range labels {
		b := bursts.At(row)
		own := calls[b.Thread]
		next, _ := slices.BinarySearchFunc(own, b.End, func(c call, time int64) int { return int(c.time - time) })
		if next == 0 || next == len(own) {
			continue
		}
		sites := own[next-1].site + own[next].site
		if _, ok := ids[sites]; !ok {
			ids[sites] = int32(len(ids))
		}
		truth, found, durations = append(truth, ids[sites]), append(found, label), append(durations, float64(b.End-b.Begin))
	}
	return testenv.Must(dbscan.Score(truth, found, durations)).WeightedBCubed
}

func TestPhasesFollowCallSitesThatTheyDoNotSee(t *testing.T) {
	names, mean := []string{"cgpop", "prime_v0", "epoch_2proc", "epoch_4proc", "epoch_8proc", "epoch_16proc"}, 0.0
	for _, name := range names {
		score := bCubedBySites(t, name)
		t.Logf("%s: %.4f", name, score)
		mean += score / float64(len(names))
	}
	if t.Logf("mean: %.4f", mean); mean < 0.975 {
		t.Error("the mean B³ by time is below 0.975")
	}
}

func TestUnevenRanksAreOnePhase(t *testing.T) {
	if r := findIn(t, public(t, "cgpop"), paraver.BurstOptions{MinDuration: time.Millisecond}); len(r.Clusters) != 1 || r.Clusters[0].Rows != 120 {
		t.Errorf("got %+v", r.Clusters)
	}
}

func TestOneOddBurstChangesNoOther(t *testing.T) {
	text := textOf(t, "lulesh_4p4")
	bursts := burstsOf(t, text)
	end := bursts.Header.End
	more := burstsOf(t, fmt.Appendf(slices.Clone(text), "1:1:1:1:1:%d:%d:1\n2:1:1:1:1:%[2]d:42000050:100000:42000059:2000\n", end+1e6, end+1e6+1000))
	want, got := map[int64]int32{}, testenv.Must(phase.Find(t.Context(), more, phase.Options{})).Result
	for row, label := range testenv.Must(phase.Find(t.Context(), bursts, phase.Options{})).Result.Labels {
		want[bursts.At(row).Offset] = label
	}
	for row, label := range got.Labels {
		if before, ok := want[more.At(row).Offset]; ok && before != label || len(got.Clusters) != 5 {
			t.Fatalf("row %d has the label %d of %d, and had %d", row, label, len(got.Clusters), before)
		}
	}
}

func TestEpochsKernelHoldsItsSlowBursts(t *testing.T) {
	bursts := testenv.Must(paraver.ReadBurstsFile(t.Context(), public(t, "epoch_8proc"), paraver.BurstOptions{}))
	defer bursts.Release()
	s := testenv.Must(testenv.Must(phase.Find(t.Context(), bursts, phase.Options{})).Write(t.Context(), phase.Outputs{}))
	if kernel := s.Phases[0]; kernel.Bursts != 80 || kernel.Outliers.Bursts != 3 || kernel.Site != "before MPI_Sendrecv in partlist_sendrecv (partlist.F90:829)" {
		t.Errorf("got %+v", kernel)
	}
	// Two bands, of 2.8 and 3.7 million instructions, each trail off towards a low IPC.
	for label, c := range s.Totals.Clusters {
		if c.Min[0] < 2.9e6 && c.Max[0] > 3.6e6 || c.Share < phase.DefaultMinShare {
			t.Errorf("cluster %d: %+v", label+1, c)
		}
	}
}

func TestSerialAndParallelBurstsStayApart(t *testing.T) {
	r := findIn(t, public(t, "imagemagick_omp4"), paraver.BurstOptions{})
	for label, want := range []float64{20.6e6, 2.1e6, 5.2e6} {
		if c := r.Clusters[label]; c.Min[0] < want/1.7 || c.Max[0] > 1.2*want || c.Rows < 4480 {
			t.Errorf("cluster %d: %+v", label+1, c)
		}
	}
}

func TestEpochsPhasesKeepTheirIDsFrom1To16Ranks(t *testing.T) {
	var runs []*paraver.Bursts
	for ranks := 1; ranks <= 16; ranks *= 2 {
		bursts := testenv.Must(paraver.ReadBurstsFile(t.Context(), public(t, fmt.Sprintf("epoch_%dproc", ranks)), paraver.BurstOptions{}))
		defer bursts.Release()
		runs = append(runs, bursts)
	}
	series := testenv.Must(phase.Track(t.Context(), runs, phase.Options{}))
	for run, s := range series.Summaries {
		if kernel := s.Phases[0]; kernel.Bursts != 10<<run || kernel.Seconds < 16 {
			t.Errorf("on %d ranks, the first phase is %+v", 1<<run, kernel)
		}
		for label, p := range s.Phases[:8] {
			if first := series.Summaries[0].Phases[label]; p.Site != first.Site {
				t.Errorf("on %d ranks, %v lies %q, and not %q", 1<<run, p.ID, p.Site, first.Site)
			}
		}
	}

	// One run's model takes the kernel of another for none of its own phases.
	model := testenv.Must(phase.Find(t.Context(), runs[3], phase.Options{})).Result.Model
	for _, run := range []int{2, 4} {
		if _, err := phase.Find(t.Context(), runs[run], phase.Options{Model: model}); !errors.Is(err, phase.ErrUnlike) {
			t.Errorf("on %d ranks: %v", 1<<run, err)
		}
	}
}
