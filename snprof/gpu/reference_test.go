package gpu

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// An answer is what Holistic Trace Analysis makes of a trace, in microseconds.
type answer struct {
	Kept     map[string]int `json:"device_events_kept"`
	Temporal struct {
		Idle       float64 `json:"idle_time(us)"`
		Compute    float64 `json:"compute_time(us)"`
		NonCompute float64 `json:"non_compute_time(us)"`
		Window     float64 `json:"kernel_time(us)"`
	} `json:"temporal_breakdown"`
	Overlap *float64 `json:"comm_comp_overlap_pctg"`
	Kernels []struct {
		Name string
		Sum  float64 `json:"sum (us)"`
	} `json:"top_kernels"`
	Idle     json.RawMessage `json:"idle_time_breakdown"`
	Launches struct {
		Count int     `json:"launches"`
		Calls float64 `json:"sum_cpu_duration"`
		Delay float64 `json:"sum_launch_delay"`
	} `json:"launch_stats"`
}

type answers struct {
	Default   *answer `json:"hta_default"`
	AllSteps  *answer `json:"hta_all_steps"`
	Unrounded *answer `json:"hta_all_steps_unrounded"`
}

func readAnswers(t *testing.T) map[string]answers {
	var expected struct{ Files map[string]answers }
	if err := json.Unmarshal(testenv.ReadFile(t, testenv.Data(t, "kineto", "expected.json")), &expected); err != nil {
		t.Fatal(err)
	}
	delete(expected.Files, "cpu-only.json.gz")
	return expected.Files
}

func TestTimesEqualHolisticTraceAnalysis(t *testing.T) {
	// It counts waits (cuda_sync) and a host's operator as the device's work in these. Here are the idle
	// time and the window without those, from a count over the kernels, copies and fills.
	corrected := map[string][2]float64{"alexnet.json.gz": {12854103, 12920244}, "event-sync-multi-stream.json.gz": {19134, 19506}, "triton-example.json.gz": {0, 1.76}}
	for name, all := range readAnswers(t) {
		t.Run(name, func(t *testing.T) {
			want, got := cmp.Or(all.Unrounded, all.AllSteps, all.Default), diagnosePath(t, testenv.Data(t, "kineto", name)).GPU
			if c, quirk := corrected[name]; quirk {
				want.Temporal.Idle, want.Temporal.Window, want.Temporal.Compute = c[0], c[1], min(want.Temporal.Compute, c[1])
			}
			near(t, "idle", got.Idle*1e6, want.Temporal.Idle, 1)
			near(t, "compute", got.Compute*1e6, want.Temporal.Compute, 1)
			near(t, "window", got.Window*1e6, want.Temporal.Window, 1)
			if (got.Overlap == nil) != (want.Overlap == nil) {
				t.Fatalf("got the overlap %v, want %v", got.Overlap, want.Overlap)
			}
			if got.Overlap != nil {
				near(t, "overlap", *got.Overlap, *want.Overlap, 0.005)
			}
			sums := map[string]float64{}
			for _, k := range got.Kernels {
				sums[k.Name] = k.Seconds
			}
			for _, c := range got.Transfers {
				sums[c.Name] = c.Seconds
			}
			for _, k := range want.Kernels[:min(len(want.Kernels), 3)] {
				if k.Name != "event_wait" && want.Kept["cpu_op"] == 0 {
					near(t, k.Name, sums[k.Name]*1e6, k.Sum, 0.001)
				}
			}
		})
	}
}

// The causes of idle time and the launches are known only under its defaults, so the traces are cut and rounded as it does.
func TestCausesEqualHolisticTraceAnalysis(t *testing.T) {
	all := readAnswers(t)
	for _, name := range []string{"sampled-rank-0.json.gz", "sampled-rank-1.json.gz", "h100-bert-small.json.gz"} {
		t.Run(name, func(t *testing.T) {
			want, got := all[name].Default, diagnose(t, asByDefault(t, testenv.ReadFile(t, testenv.Data(t, "kineto", name))))
			var rows []struct {
				Stream int
				Cause  string  `json:"idle_category"`
				Time   float64 `json:"idle_time"`
			}
			if err := json.Unmarshal(want.Idle, &rows); err != nil || len(rows) == 0 {
				t.Fatal(err)
			}
			for _, row := range rows {
				streams := got.Ranks[0].Streams
				s := streams[slices.IndexFunc(streams, func(s Stream) bool { return s.Stream == fmt.Sprint(row.Stream) })]
				near(t, fmt.Sprint(row), 1e6*map[string]float64{"host_wait": s.HostWait, "kernel_wait": s.KernelWait, "other": s.Other}[row.Cause], row.Time, 0.001)
			}
			if l := got.GPU.Launches; l.Count == want.Launches.Count { // It knows only some of the calls that launch.
				near(t, "calls", l.CallSeconds*1e6, want.Launches.Calls, 0.001)
				near(t, "delay", l.DelaySeconds*1e6, want.Launches.Delay, 0.001)
			} else if strings.HasPrefix(name, "sampled") {
				t.Errorf("got %d launches, want %d", l.Count, want.Launches.Count)
			}
		})
	}
}

// asByDefault returns a trace with times rounded inwards, and without the last of several steps.
func asByDefault(t *testing.T, packed []byte) []byte {
	type event struct {
		Ph   string         `json:"ph"`
		Cat  string         `json:"cat"`
		Name string         `json:"name"`
		Pid  any            `json:"pid"`
		Tid  any            `json:"tid"`
		Time float64        `json:"ts"`
		Dur  float64        `json:"dur"`
		Args map[string]any `json:"args"`
	}
	var trace struct{ TraceEvents []event }
	if err := json.NewDecoder(testenv.Must(gzip.NewReader(bytes.NewReader(packed)))).Decode(&trace); err != nil {
		t.Fatal(err)
	}
	var steps []float64
	for i, e := range trace.TraceEvents {
		trace.TraceEvents[i].Time, trace.TraceEvents[i].Dur = math.Ceil(e.Time), max(math.Floor(e.Time+e.Dur)-math.Ceil(e.Time), 0)
		if e.Cat == "user_annotation" && strings.HasPrefix(e.Name, "ProfilerStep") {
			steps = append(steps, math.Ceil(e.Time))
		}
	}
	late := map[any]bool{}
	for _, e := range trace.TraceEvents {
		if e.Cat == "cuda_runtime" && len(steps) > 1 && e.Time >= slices.Max(steps) {
			late[e.Args["correlation"]] = true
		}
	}
	return testenv.Must(json.Marshal(slices.DeleteFunc(trace.TraceEvents, func(e event) bool { return late[e.Args["correlation"]] })))
}
