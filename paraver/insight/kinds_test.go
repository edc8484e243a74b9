package insight_test

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// read reads a trace of ../testdata, whose README says how each was made.
func read(t *testing.T, name string) *insight.Trace {
	t.Helper()
	trace, err := insight.ReadFile(t.Context(), "../testdata/"+name+".prv", insight.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

// reportOf has all bursts in one cluster.
func reportOf(t *testing.T, name string) *insight.Report {
	t.Helper()
	r := report(t, read(t, name), func(int) int32 { return 0 })
	checkCosts(t, r)
	return r
}

func says(r *insight.Report, pattern string) bool {
	return slices.ContainsFunc(r.Gaps, regexp.MustCompile(pattern).MatchString)
}

func within[F ~float64](t *testing.T, what string, got F, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Errorf("%s is %.4g, not %.4g", what, float64(got), want)
	}
}

// In each of five steps, one thread sleeps 80 ms longer than the others, which wait for it.
func TestPlantedWaits(t *testing.T) {
	for _, c := range []struct {
		name, slow string
		waiters    float64
	}{
		{"probe", "1.2.1", 1}, {"poll", "1.2.1", 1}, {"issend", "1.2.1", 1}, {"iallreduce", "1.2.1", 1}, {"detail", "1.2.1", 1},
		{"fence", "1.2.1", 1}, {"epochs", "1.2.1", 1}, {"winlock", "1.2.1", 1}, {"off", "1.2.1", 1}, {"marked", "1.2.1", 1},
		{"neighbours", "1.1.1", 3}, {"reduce", "1.4.1", 3}, {"intercomm", "1.4.1", 3},
		{"tasks", "1.1.2", 1}, {"tasks-new", "1.1.2", 1}, {"critical", "1.1.2", 1}, {"critical-new", "1.1.2", 1}, {"pthreads", "1.1.2", 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := reportOf(t, "recorded/"+c.name)
			i := slices.IndexFunc(r.Findings, func(f insight.Finding) bool { return f.Kind == insight.Imbalance })
			if i < 0 || i > 0 && c.name != "pthreads" || r.Findings[i].ID != c.slow || r.Focus == nil || r.Focus.Iterations != 5 {
				t.Fatalf("the findings are %v, and the focus is %+v", r.Findings, r.Focus)
			}
			tolerance := 0.02
			if c.name == "poll" || c.name == "pthreads" { // The one spends a tenth between its tests, and the other waits once more.
				tolerance = 0.045
			}
			within(t, "the waiting", r.Findings[i].Waiting, 0.4*c.waiters, tolerance)
			within(t, "the transfer efficiency of the iterations", r.Focus.Transfer, 1, 0.025)
		})
	}
}

func TestBurstMode(t *testing.T) {
	detail, bursts := reportOf(t, "recorded/detail"), reportOf(t, "recorded/burst")
	within(t, "the parallel efficiency", bursts.Focus.Parallel, float64(detail.Focus.Parallel), 0.01)
	within(t, "the load balance", bursts.Focus.LoadBalance, float64(detail.Focus.LoadBalance), 0.01)
	if f := bursts.Findings[0]; f.Kind != insight.Imbalance || f.Rank != 1 || bursts.Focus.Iterations != 5 || bursts.Transfer.Known() || !says(bursts, "burst mode") {
		t.Errorf("got %v and %v", bursts.Findings, bursts.Gaps)
	}
	if r := reportOf(t, "cases/burst-mode"); r.Parallel < 0.9 || r.Focus.Iterations != 5 || len(r.Warnings) > 0 {
		t.Errorf("the parallel efficiency is %v in %d iterations, with %v", r.Parallel, r.Focus.Iterations, r.Warnings)
	}
}

func TestTracingSwitchedOff(t *testing.T) {
	r := reportOf(t, "cases/tracing-off")
	within(t, "the parallel efficiency", r.Parallel, 1, 0.01)
	within(t, "the untraced time", r.Untraced, 4, 0.01)
	within(t, "the beginning of the iterations", r.Focus.Begin, 3.595, 0.001)
	within(t, "the recording's untraced time", reportOf(t, "recorded/off").Untraced, 1.5, 0.01)
}

func TestAProbeWaitsForTheSender(t *testing.T) {
	r := reportOf(t, "cases/probe-wait")
	within(t, "the waiting", r.Findings[0].Waiting, 2, 0.01)
	var text strings.Builder // The path changes thread at each of five probes, and in MPI_Init.
	if err := r.WriteText(&text, "", 1); err != nil || !regexp.MustCompile(`changes\s+thread\s+6\s+times`).MatchString(text.String()) || r.Findings[0].Site.Call != "MPI_Send" {
		t.Errorf("got %v, %s", err, &text)
	}
}

// The receiver posts early and computes for 9 ms. A send that ends only after that has waited for it.
func TestASendWaitsForItsReceiverToMakeProgress(t *testing.T) {
	for _, c := range []struct {
		bytes, sendEnds int
		waiting         float64
	}{{1 << 20, 9100, 0.008}, {8, 9100, 0}, {1 << 20, 7000, 0}} {
		lines := []string{
			"1:0:1:1:1:0:1000:1", "2:0:1:2:1:0:50000001:4", "2:0:1:2:1:10:50000001:0", "1:0:1:2:1:10:9000:1",
			"2:0:1:1:1:1000:50000001:1", fmt.Sprintf("3:0:1:1:1:1000:1000:0:1:2:1:0:9200:%d:0", c.bytes), fmt.Sprintf("2:0:1:1:1:%d:50000001:0", c.sendEnds),
			"2:0:1:2:1:9000:50000001:5", "2:0:1:2:1:9200:50000001:0\n",
		}
		within(t, fmt.Sprint("the waiting of ", c), analyze(t, header(9200, "2(1:1,1:1)")+strings.Join(lines, "\n")).Waiting, c.waiting, 1e-9)
	}
}

func TestInnerRanksOfAReductionWait(t *testing.T) {
	r := reportOf(t, "cases/reduce-tree")
	if got := fmt.Sprintln(r.Findings[0].Kind, r.Findings[0].Share, r.Findings[1].Site.Call, r.Findings[1].Share); got != "imbalance 48.5% MPI_Reduce 1.0%\n" {
		t.Errorf("got %s", got)
	}
	if r.Findings[0].Alike != 3 {
		t.Errorf("four ranks are equally slow, but: %s", r.Findings[0])
	}
}

func TestReceivesWithoutAMessage(t *testing.T) {
	for name, gap := range map[string]string{"cases/unmatched-messages": "8 of 10 receives", "recorded/unmatched": "5 of 5 receives"} {
		if r := reportOf(t, name); r.Serialisation.Known() || r.Transfer.Known() || !says(r, gap) || !r.Findings[0].Unexplained {
			t.Errorf("%s: %v, %v, %v", name, r.Transfer, r.Gaps, r.Findings)
		}
	}
}

func TestAnIntercommunicatorInTheHeader(t *testing.T) {
	r := reportOf(t, "cases/intercommunicator")
	if !near(float64(r.Parallel), 0.75) || r.Findings[0].Kind != insight.Imbalance {
		t.Errorf("got %v, %v", r.Parallel, r.Findings)
	}
}

func TestTasksInABarrierAreNoWaiting(t *testing.T) {
	r := reportOf(t, "cases/openmp-tasks")
	within(t, "the parallel efficiency", r.Focus.Parallel, 1, 0.005)
	if len(r.Findings) != 1 || r.Findings[0].Site.Call != "MPI_Init" || r.Focus.Iterations != 5 {
		t.Errorf("got %v in %d iterations", r.Findings, r.Focus.Iterations)
	}
}

func TestTheNewerEventsOfOpenMP(t *testing.T) {
	older, newer := reportOf(t, "cases/new-openmp-old"), reportOf(t, "cases/new-openmp-new")
	if fmt.Sprint(older.Findings, older.Blame, older.CriticalPath) != fmt.Sprint(newer.Findings, newer.Blame, newer.CriticalPath) || newer.Findings[0].Kind != insight.Variation {
		t.Errorf("got %v, not %v", newer.Findings, older.Findings)
	}
}

// A step has 20 ms of serial code, and a region of 40 and 80 ms on one rank, and 80 and 160 ms on the other.
func TestHybridFactors(t *testing.T) {
	for _, name := range []string{"hybrid", "hybrid-new", "hybrid-burst"} {
		t.Run(name, func(t *testing.T) {
			r := reportOf(t, "recorded/"+name)
			within(t, "the parallel efficiency", r.Focus.Parallel, 400.0/720, 0.015)
			within(t, "MPI's", r.Focus.MPIParallel, 280.0/360, 0.015)
			within(t, "OpenMP's", r.Focus.OpenMPParallel, 400.0/560, 0.02)
			if name == "hybrid-burst" {
				return
			}
			within(t, "the serial region efficiency", r.Focus.SerialRegion, 1-40.0/720, 0.01)
			within(t, "the OpenMP region efficiency", r.Focus.OpenMPRegion, 1-120.0/720, 0.02)
			if len(r.Regions) != 1 || r.Regions[0].Name != "hybrid._omp_fn.0" || !strings.HasPrefix(r.Regions[0].Line, "openmp.c:") || r.Regions[0].Count != 10 {
				t.Fatalf("the regions are %+v", r.Regions)
			}
			within(t, "the region's load balance", r.Regions[0].LoadBalance, 0.75, 0.01)
		})
	}
	r := reportOf(t, "cases/hybrid")
	f := r.Findings[slices.IndexFunc(r.Findings, func(f insight.Finding) bool { return f.Kind == insight.Imbalance })]
	within(t, "the slow rank's time", f.Own, 2, 0.02)
	within(t, "the other's", f.Others, 1, 0.02)
	within(t, "the product of the factors", r.MPIParallel*r.OpenMPParallel, float64(r.Parallel), 1e-9)
}

func TestStreamsAreDevices(t *testing.T) {
	r := reportOf(t, "cases/cuda-streams")
	if got := fmt.Sprintln(r.Threads, r.Devices, r.LoadBalance, r.DeviceLoadBalance, r.DeviceParallel, r.Findings[0].Kind, r.Findings[0].Site, r.Findings[0].Share); got !=
		"2 2 100.0% 100.0% 97.0% offload smooth_kernel 97.0%\n" {
		t.Errorf("got %s", got)
	}
	within(t, "the transfer efficiency of MPI", r.MPITransfer, 0.99, 1e-9)
	r = reportOf(t, "recorded/opencl")
	within(t, "the time in kernels", r.DeviceUseful, 0.202665, 0.001)
	within(t, "the host's waiting", r.Waiting, 0.202665, 0.003)
	within(t, "its useful time in the iterations", r.Focus.Useful, 0.1, 0.005)
}

func TestRegionsOfSamplesAndOfUserEvents(t *testing.T) {
	for _, c := range []struct {
		name, path string
		seconds    float64
	}{
		{"sampled", "main/solve/smooth", 0.75}, {"sampled", "main/solve/residual", 0.25}, {"marked", "program/assemble", 0.6},
		{"off", "program/Tracing Disabled", 3},
	} {
		p, err := insight.ReadProfileFile(t.Context(), "../testdata/recorded/"+c.name+".prv", insight.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got float64
		for node := range p.Tree.Len() {
			if strings.HasSuffix(strings.Join(p.Tree.Path(node), "/"), c.path) {
				got += p.Metric("time").Values[node]
			}
		}
		within(t, c.path, got, c.seconds, 0.025)
	}
}

// A sample's stack says where the thread was at that moment, and nothing of what it enters next.
func TestASampleDoesNotHoldTheNextCall(t *testing.T) {
	pcf := testenv.Must(paraver.ReadPCF(t.Context(), strings.NewReader("EVENT_TYPE\n0 30000000 Sampled\n0 30000001 Callers\nVALUES\n3 kernel\n4 main\n"), paraver.Options{}))
	text := header(100, "1(1:1)") + "1:0:1:1:1:0:60:1\n2:0:1:1:1:30:30000000:3:30000001:4\n2:0:1:1:1:60:50000002:8\n2:0:1:1:1:100:50000002:0\n"
	p := testenv.Must(insight.ReadProfile(t.Context(), strings.NewReader(text), insight.Options{PCF: pcf}))
	var paths []string
	for node := range p.Tree.Len() {
		paths = append(paths, strings.Join(p.Tree.Path(node), "/"))
	}
	slices.Sort(paths)
	if fmt.Sprint(paths) != "[program program/MPI_Barrier program/main program/main/kernel]" {
		t.Errorf("got %v", paths)
	}
}

// A source that is wrapped is checked as a user's own would be.
func TestParaverKeepsTheRulesOfASource(t *testing.T) {
	for _, path := range testenv.Must(filepath.Glob("../testdata/*/*.prv")) {
		if _, err := insight.ReadSource(t.Context(), struct{ trace.Source }{paraver.FileSource(path, paraver.Options{})}); err != nil {
			t.Error(err)
		}
	}
}

func TestTraffic(t *testing.T) {
	flows := reportOf(t, "recorded/probe").Traffic()
	last := flows[len(flows)-1]
	if last.From != 1 || last.To != 0 || last.Messages != 5 || last.Bytes != 5*64 {
		t.Errorf("got %+v", flows)
	}
	within(t, "the waiting", last.Waiting, 0.4, 0.01)
}
