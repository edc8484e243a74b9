package insight_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/calltree/trace/chrome"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/internal/torchtest"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// training returns the report of five simulated steps on four ranks, of which rank 2 has other costs.
func training(t *testing.T, odd torchtest.Rank) *insight.Report {
	t.Helper()
	usual := torchtest.Rank{Load: 100 * time.Microsecond, Product: time.Millisecond}
	job := torchtest.Job{Steps: 5, Layers: 4, Ranks: []torchtest.Rank{usual, usual, odd, usual}, Dispatch: 10 * time.Microsecond, Reduce: 3 * time.Millisecond}
	files := map[string]string{}
	for rank, data := range job.Traces() {
		files[fmt.Sprint("rank", rank, ".json")] = string(data)
	}
	r := report(t, testenv.Must(insight.ReadSource(t.Context(), chrome.FileSource(folderOf(t, files), chrome.Options{}))), func(int) int32 { return 0 })
	if r.CriticalPath != nil || r.Transfer.Known() || r.DeviceCommunication.Known() || r.DeviceOrchestration.Known() || r.MPIParallel.Known() || !says(r, "hostdevice") {
		t.Errorf("got %+v, and a critical path in %d parts", r.Efficiency, len(r.CriticalPath))
	}
	var b strings.Builder
	if err := insight.WriteTable(&b, r.Efficiency); err != nil || strings.Contains(b.String(), "MPI") {
		t.Errorf("%v: the table is\n%s", err, &b)
	}
	for _, f := range r.Findings {
		if f.State == "Transfer" || f.Site.Call == "cudaDeviceSynchronize" && !f.Unexplained || f.Site.Region == torchtest.Update && f.Waiting > 4*f.Own+1e-4 {
			t.Errorf("waiting for other ranks is taken for something else: %v", f)
		}
	}
	return r
}

func TestRanksThatWaitInNCCL(t *testing.T) {
	r := training(t, torchtest.Rank{Load: 8 * time.Millisecond, Product: time.Millisecond})
	if i := slices.IndexFunc(r.Findings, func(f insight.Finding) bool { return f.Kind == insight.Imbalance }); i < 0 || r.Findings[i].Rank != 2 {
		t.Errorf("with a slow loader the findings are %v", r.Findings)
	}

	// In each of 20 layers, rank 2 takes 3.1 × 0.5 ms more, and would keep a quarter of that.
	r = training(t, torchtest.Rank{Load: 100 * time.Microsecond, Product: 1500 * time.Microsecond})
	within(t, "the saving", r.Clusters[0].Saving, 20*0.00155*3/4, 0.001)
	var b strings.Builder
	if err := r.WriteText(&b, "job", 99); err != nil {
		t.Fatal(err)
	}
	hosts, devices, _ := strings.Cut(b.String(), "Meanwhile on the devices")
	if r.Clusters[0].Slowest.Rank != 2 || strings.Contains(hosts, "busiest device") || !strings.Contains(devices, "busiest device") {
		t.Errorf("with slow kernels the report is\n%s", &b)
	}
}

func TestASecondStreamIsNoImbalance(t *testing.T) {
	const text = `[{"ph":"X","cat":"cpu_op","name":"op","pid":5,"tid":5,"ts":1,"dur":90},
		{"ph":"X","cat":"kernel","name":"a","pid":0,"tid":7,"ts":10,"dur":40},{"ph":"X","cat":"kernel","name":"b","pid":0,"tid":8,"ts":50,"dur":10}]`
	trace := testenv.Must(insight.ReadSource(t.Context(), chrome.StreamSource(strings.NewReader(text), chrome.Options{})))
	r := report(t, trace, func(burst int) int32 { return int32(burst) })
	if len(r.Clusters) != 2 || slices.ContainsFunc(r.Clusters, func(c insight.Cluster) bool { return c.LoadBalance != 1 || c.StepSaving > 0 }) {
		t.Errorf("got %+v", r.Clusters)
	}
}

func TestRanksWhoseClocksAreFarApart(t *testing.T) {
	files := map[string]string{}
	for rank := range 2 {
		files[fmt.Sprint(rank, ".json")] = fmt.Sprintf(`{"distributedInfo":{"rank":%d},"baseTimeNanoseconds":%d,"traceEvents":[
			{"ph":"X","cat":"cpu_op","name":"op","pid":5,"tid":5,"ts":1,"dur":90},
			{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":10,"dur":40},
			{"ph":"X","cat":"kernel","name":"ncclKernel","pid":0,"tid":8,"ts":50,"dur":40}]}`, rank, 1e9*(1+3*rank))
	}
	r := report(t, testenv.Must(insight.ReadSource(t.Context(), chrome.FileSource(folderOf(t, files), chrome.Options{}))), func(int) int32 { return 0 })
	if r.Parallel.Known() || r.DeviceParallel.Known() || r.CriticalPath != nil || !says(r, "clocks disagree") {
		t.Errorf("got %+v", r.Efficiency)
	}
}

func TestWhichRanksShareADevice(t *testing.T) {
	const first, second = "-GPU-0a1b2c3d-0000-1111-2222-0123456789ab", "-GPU-ffffffff-0000-1111-2222-0123456789ab"
	for name, c := range map[string]struct {
		streams []string
		stagger int // Each rank's kernel of 100 µs begins so much later than that of the rank before.
		devices int
		note    string
	}{
		"one number, at once":  {[]string{"D1.S1-a", "D1.S1-a"}, 10, 2, "its own device"},
		"one number, in turns": {[]string{"D1.S1-a", "D1.S1-a"}, 100, 1, "taken to share"},
		"two nodes":            {[]string{"D1.S1-a", "D1.S1-b"}, 100, 2, ""},
		"two numbers":          {[]string{"D1.S1-a", "D2.S1-a", "D1.S1-a", "D2.S1-a"}, 10, 2, "names of their streams"},
		"one UUID":             {[]string{"D1.S1" + first, "D2.S1" + first}, 10, 1, "names of their streams"},
		"two UUIDs":            {[]string{"D1.S1" + first, "D1.S1" + second}, 100, 2, ""},
	} {
		n := len(c.streams)
		prv, row := header(500, fmt.Sprintf("%d(%s)", n, strings.Repeat(",2:1", n)[1:])), fmt.Sprintln("LEVEL THREAD SIZE", 2*n)
		for i, stream := range c.streams {
			prv += fmt.Sprintf("1:0:1:%d:1:%d:500:1\n1:0:1:%[1]d:2:%[2]d:%d:1\n", i+1, i*c.stagger, i*c.stagger+100)
			row += fmt.Sprintf("THREAD 1.%d.1\nCUDA-%s\n", i+1, stream)
		}
		path := filepath.Join(folderOf(t, map[string]string{"t.prv": prv, "t.row": row}), "t.prv")
		r := report(t, testenv.Must(insight.ReadFile(t.Context(), path, insight.Options{})), nil)
		e := testenv.Must(insight.ReadEfficiencyFile(t.Context(), path, insight.Options{}))
		if r.Devices != c.devices || e.Devices != c.devices || !says(r, c.note) || says(r, "device") != (c.note != "") {
			t.Errorf("%s: got %d and %d devices, and the notes %v", name, r.Devices, e.Devices, r.Gaps)
		}
	}
}
