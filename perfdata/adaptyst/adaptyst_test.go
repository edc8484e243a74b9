package adaptyst

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
)

// The sample was constructed from a recording, not written by Adaptyst.
const (
	sampleDir = "testdata/constructed"
	entityDir = "system/entity1/"
	moduleDir = entityDir + "cpu/linuxperf/"
	threadDir = moduleDir + "walltime/29174/29178/"
)

func sample(tb testing.TB) fstest.MapFS {
	tb.Helper()
	files := fstest.MapFS{}
	err := fs.WalkDir(os.DirFS(sampleDir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[name] = &fstest.MapFile{Data: testenv.ReadFile(tb, path.Join(sampleDir, name))}
		}
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return files
}

// smallSample has one file of each kind.
func smallSample(tb testing.TB) fstest.MapFS {
	files := sample(tb)
	maps.DeleteFunc(files, func(name string, _ *fstest.MapFile) bool {
		return strings.Contains(name, "/fp_arith") || strings.Contains(name, "/291") && !strings.Contains(name, "/29178/")
	})
	return files
}

// with returns files with another content for one of them, or without it for nil.
func with(files fstest.MapFS, name string, data []byte) fstest.MapFS {
	files = maps.Clone(files)
	if files[name] = (&fstest.MapFile{Data: data}); data == nil {
		delete(files, name)
	}
	return files
}

func thread(r *Result, tid int) []*perfdata.Thread {
	for _, t := range r.Recording.Threads {
		if t.TID == tid {
			return []*perfdata.Thread{t}
		}
	}
	panic("no such thread")
}

// folded returns the weight of each stack of names in a view.
func folded(rec *perfdata.Recording, v perfdata.View) map[string]uint64 {
	weights := map[string]uint64{}
	for _, s := range testenv.Must(rec.Stacks(v)) {
		weights[s.Stack.String()] += s.Weight
	}
	return weights
}

func TestThreadsEqualTheAnalysers(t *testing.T) {
	type value struct {
		Hot  float64 `json:"hot_value"`
		Cold float64 `json:"cold_value"`
	}
	type summary struct {
		Name, Parent string
		Start        float64          `json:"start_ms"`
		Runtime      float64          `json:"runtime_ms"`
		Sampled      float64          `json:"sampled_ms"`
		Waits        [][2]float64     `json:"off_cpu_ms"`
		Values       map[string]value `json:"root_values"`
	}
	var expected map[string]struct{ Threads map[string]summary }
	if err := json.Unmarshal(testenv.ReadFile(t, testenv.Data(t, "adaptyst", "expected.json")), &expected); err != nil {
		t.Fatal(err)
	}
	rec, got := testenv.Must(ReadFile(t.Context(), sampleDir, Options{})).Recording, map[string]summary{}
	for _, th := range rec.Threads {
		s := summary{
			Name: th.Name(), Start: float64(th.Begin) / 1e6, Runtime: float64(th.End-th.Begin) / 1e6,
			Sampled: float64(th.OnCPU+th.Blocked) / 1e6, Values: map[string]value{},
		}
		if th.Parent != nil {
			s.Parent = fmt.Sprint(th.Parent.PID, "/", th.Parent.TID)
		}
		for _, w := range th.Waits {
			s.Waits = append(s.Waits, [2]float64{float64(w.Begin) / 1e6, float64(w.End-w.Begin) / 1e6})
		}
		p := testenv.Must(rec.Profile(perfdata.View{Threads: []*perfdata.Thread{th}}, perfdata.ProfileOptions{AllEvents: true}))
		total := func(metric string) float64 { return testenv.Must(p.Total(metric, calltree.All())) }
		s.Values[wallMetric] = value{total(perfdata.OnCPUTime), total(perfdata.BlockedTime)}
		for _, e := range rec.Events[1:] {
			if total(e.Name) > 0 {
				s.Values[e.Name] = value{Hot: total(e.Name)}
			}
		}
		got[fmt.Sprint(th.PID, "/", th.TID)] = s
	}
	if diff := cmp.Diff(expected["constructed-2026"].Threads, got, cmpopts.EquateEmpty(), cmpopts.EquateApprox(1e-12, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestRooflinePoint(t *testing.T) {
	r := testenv.Must(ReadFile(t.Context(), sampleDir, Options{}))
	p := testenv.Must(r.Recording.Profile(perfdata.View{Threads: thread(r, 29177)}, perfdata.ProfileOptions{AllEvents: true}))
	point := testenv.Must(roofline.Measure(p, roofline.Region{}))[0]
	// The thread has 139.5 million accesses, and 148 million scalar and 140 million 256-bit instructions.
	if point.Flops != 708e6 || point.Seconds != 0.139 || math.Abs(point.Bytes/(139.5e6*(148*8+140*32)/288)-1) > 0.01 {
		t.Errorf("got %+v", point)
	}
	if roof, _ := r.Machines[0].Limit(point); roof.Name != "L3" || len(r.Recording.Warnings) > 0 {
		t.Errorf("got the roof %v and the warnings %v", roof, r.Recording.Warnings)
	}
}

func TestSampleEqualsTheRecordingThatItCameFrom(t *testing.T) {
	own := testenv.Must(perfdata.ReadFile(t.Context(), "../testdata/roofline-standin.data", perfdata.Options{SymFS: "../testdata/symfs"}))
	var points [2][]roofline.Point
	for i, rec := range []*perfdata.Recording{own, testenv.Must(ReadFile(t.Context(), sampleDir, Options{})).Recording} {
		p := testenv.Must(rec.Profile(perfdata.View{}, perfdata.ProfileOptions{AllEvents: true}))
		points[i] = testenv.Must(roofline.Measure(p, roofline.Hottest(p, 5)...))
	}
	// Only the recording has the kernel's frames, whose widths are estimated apart.
	if diff := cmp.Diff(points[0], points[1], cmpopts.EquateApprox(0.02, 0)); diff != "" || len(points[0]) != 5 {
		t.Errorf("%d points: %s", len(points[0]), diff)
	}
}

func TestTimedAndMergedTreesAgree(t *testing.T) {
	files := sample(t)
	timed := testenv.Must(Read(t.Context(), files, Options{SourceLines: true})).Recording
	maps.DeleteFunc(files, func(name string, _ *fstest.MapFile) bool { return path.Base(name) == "timed.json" })
	merged := testenv.Must(Read(t.Context(), files, Options{SourceLines: true, KeepPartial: true})).Recording
	for _, v := range []perfdata.View{{Event: perfdata.WallTime}, {Event: perfdata.BlockedTime}, {Event: "mem_inst_retired.any"}} {
		if diff := cmp.Diff(folded(timed, v), folded(merged, v)); diff != "" {
			t.Errorf("%s: %s", v.Event, diff)
		}
	}
}

func TestOrderLinesAndSources(t *testing.T) {
	r := testenv.Must(ReadFile(t.Context(), sampleDir, Options{SourceLines: true}))
	view := perfdata.View{Event: perfdata.WallTime, Threads: thread(r, 29178)}
	p := testenv.Must(r.Recording.Profile(view, perfdata.ProfileOptions{Ordered: true}))
	var order []string
	for node := range p.Tree.Children(p.Tree.Find("[libc.so.6]", "(anonymous namespace)::sleeper(void*)")) {
		order = append(order, fmt.Sprintf("%s %.0f", p.Tree.Name(node), p.Metrics[0].Values[node]/1e6))
	}
	want := "[libc.so.6] 40, physics::step(int) 5, [libc.so.6] 43, physics::step(int) 4, [libc.so.6] 40, physics::step(int) 6"
	if got := strings.Join(order, ", "); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	// These are the sums of the offsets in the merged tree.
	const source = "/opt/demo/src/demo.cpp"
	lines := []perfdata.LineTotal{
		{File: source, Line: 48, Self: 15e6, Total: 15e6}, {File: source, Line: 82, Total: 132404298}, {File: source, Line: 83, Total: 6e6},
	}
	if diff := cmp.Diff(lines, testenv.Must(r.Recording.Lines(view))); diff != "" {
		t.Error(diff)
	}
	if len(r.Sources) != 3 || len(r.Sources[source]) != 3832 {
		t.Errorf("got %d sources, and %d bytes of the first", len(r.Sources), len(r.Sources[source]))
	}
	if spawn := thread(r, 29175)[0].Spawn.Leaf(); spawn.Name != "[libc.so.6]" || spawn.Offset != 0xd4353 {
		t.Errorf("the thread was started by %+v", spawn)
	}
}

func TestCodeRegions(t *testing.T) {
	files := with(smallSample(t), threadDir+"regions.dat", []byte("solve 10 5\nsolve 30 2\n"))
	files = with(files, threadDir+"solve_timed.json", []byte(chain(2)))
	r := testenv.Must(Read(t.Context(), files, Options{Region: "solve"}))
	if got := folded(r.Recording, perfdata.View{}); len(r.Regions) != 2 || r.Regions[1].End != 32 || !maps.Equal(got, map[string]uint64{"main;main": 7}) {
		t.Errorf("got %v and %v", r.Regions, got)
	}
	if _, err := Read(t.Context(), files, Options{Region: "../x"}); err == nil || !strings.Contains(err.Error(), `it has ["solve"]`) {
		t.Errorf("got %v", err)
	}
}

func TestSeveralNodesAndOtherModules(t *testing.T) {
	files := smallSample(t)
	for name, f := range maps.Clone(files) {
		files[strings.Replace(name, "entity1", "entity2", 1)] = f
	}
	rec := testenv.Must(Read(t.Context(), with(files, entityDir+"gpu/nvgpu/x", []byte("x")), Options{})).Recording
	if len(rec.Threads) != 16 || len(rec.Events) != 2 || rec.Events[0].Weight != 30e6 || rec.Threads[0].Source == rec.Threads[8].Source {
		t.Errorf("got %d threads and the events %v", len(rec.Threads), rec.Events)
	}
	if len(rec.Warnings) != 1 || !strings.Contains(rec.Warnings[0].Message, "nvgpu") {
		t.Errorf("got the warnings %v", rec.Warnings)
	}
	if alone := testenv.Must(ReadFile(t.Context(), path.Join(sampleDir, moduleDir), Options{})); len(alone.Recording.Threads) != 8 {
		t.Error("a module's folder did not read alone")
	}
}

func TestWrappedTimes(t *testing.T) {
	files := with(smallSample(t), threadDir+"offcpu.dat", []byte("18446744073709551606 25\n50 18446744073709551615\n"))
	files = with(files, moduleDir+threadsFile, []byte(`{"tree": [{"identifier": "29178", "parent": null, "tag": ["a", "?/29178", 5, 18446744073709551615]}]}`))
	th := testenv.Must(Read(t.Context(), files, Options{})).Recording.Threads[0]
	if th.PID != 29174 || th.Begin != 5 || th.End != 0 || !cmp.Equal(th.Waits, []perfdata.Wait{{End: 15, State: perfdata.Blocked}}) {
		t.Errorf("got %+v", th)
	}
}

// chain returns a tree in which main calls itself.
func chain(depth int) string {
	const rest = `"value":7,"hot_value":7,"cold_value":0,"children":[`
	return `{"name":"all",` + rest + strings.Repeat(`{"name":"e",`+rest, depth) + strings.Repeat("]}", depth+1)
}
