package chrome

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// scan returns the spans of a trace in words.
func scan(t testing.TB, data []byte, opts Options) (spans []string, r *Reader, err error) {
	opts.Name = "t.json"
	if r, err = NewReader(t.Context(), bytes.NewReader(data), opts); err != nil {
		return nil, nil, err
	}
	for r.Scan() {
		s := r.Record()
		spans = append(spans, fmt.Sprintf("%s/%s %s %d-%d", s.Track.Process, s.Track.Thread, s.Name, s.Begin, s.End))
	}
	return spans, r, r.Err()
}

const small = `{"schemaVersion": 1, "deviceProperties": [{"id": 0, "name": "A100"}],
"traceEvents": [
{"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "main"}},
{"ph": "X", "cat": "user_annotation", "name": "a \"b\" \u00e9", "pid": 1, "tid": 1, "ts": 1695835535123456.789, "dur": 10},
{"args": {"Input Dims": [[1, 2], ["]"]]}, "dur": 0.5, "ts": 2, "tid": "1", "pid": 1, "name": "aten::mm", "cat": "cpu_op", "ph": "X"},
{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": 1, "ts": 2.1, "dur": 0.25, "args": {"correlation": 5}},
{"ph": "X", "cat": "kernel", "name": "gemm", "pid": 0, "tid": "stream 7", "ts": 3, "dur": 4, "args": {"stream": 7, "correlation": 5}},
{"ph": "X", "cat": "cuda_sync", "name": "Stream Sync", "pid": 0, "tid": 7, "ts": 3, "dur": 9, "args": {"stream": 7}},
{"ph": "X", "cat": "Trace", "name": "PyTorch Profiler (0)", "pid": "Spans", "tid": "PyTorch Profiler", "ts": 0, "dur": 99}
],
"distributedInfo": {"pg_config": [{"rank": 9}], "rank": 3, "world_size": 8}, "baseTimeNanoseconds": 1790857026000000000}
`

func TestEverySavedFormReadsTheSame(t *testing.T) {
	want := []string{`1/1 a "b" é 1695835535123456789-1695835535123466789`, "1/1 aten::mm 2000-2500", "1/1 cudaLaunchKernel 2100-2350", "0/7 gemm 3000-7000"}
	for name, data := range testenv.SavedForms([]byte(small)) {
		got, r, err := scan(t, data, Options{})
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Fatalf("%s: %v %s", name, err, diff)
		}
		if r.Info() != (Info{Rank: 3, Ranks: 8, Device: "A100", Base: 1790857026000000000}) || len(r.Warnings()) > 0 {
			t.Errorf("%s: got %+v, %v", name, r.Info(), r.Warnings())
		}
	}
}

// The limit on a line is also the size of the buffer, so its end falls on every byte.
func TestTheEndOfTheBufferMakesNoDifference(t *testing.T) {
	data := []byte(strings.Replace(small, `aten::mm`, `x "y", z"`, 1))
	want, whole, _ := scan(t, data, Options{})
	for size := 160; size < len(data); size++ {
		got, r, err := scan(t, data, Options{Limits: perfwarp.Limits{LineBytes: size}})
		if !cmp.Equal(want, got) || len(got) != 4 || err != nil || r.Info() != whole.Info() {
			t.Fatalf("with %d bytes: %q, %v", size, got, err)
		}
	}
}

func TestOddEvents(t *testing.T) {
	const x = `{"ph":"X","pid":1,"tid":2,`
	for name, c := range map[string]struct{ text, spans, warning string }{
		"pairs": {
			`[{"ph":"B","name":"a","pid":1,"tid":2,"ts":1},{"ph":"B","name":"b","pid":1,"tid":3,"ts":2},{"ph":"B","name":"c","pid":1,"tid":2,"ts":3},
			{"ph":"E","pid":1,"tid":2,"ts":4},{"ph":"E","pid":1,"tid":2,"ts":5},{"ph":"E","pid":1,"tid":3,"ts":6}]`,
			"1/2 c 3000-4000; 1/2 a 1000-5000; 1/3 b 2000-6000", "",
		},
		"no end":            {`[{"ph":"B","name":"a","ts":1},` + x + `"name":"b","ts":2,"dur":3}]`, "1/2 b 2000-5000; / a 1000-5000", `"a" has no end`},
		"no beginning":      {`[{"ph":"E","ts":1}]`, "", "no beginning"},
		"an open array":     {`[` + x + `"name":"a","ts":1,"dur":1},`, "1/2 a 1000-2000", "not closed"},
		"a last comma":      {`[` + x + `"name":"a","ts":1,"dur":1},]`, "1/2 a 1000-2000", ""},
		"forms of numbers":  {`[` + x + `"name":"a","ts":"-1.5","dur":2e3},` + x + `"ts":0.12345,"dur":0.0009999}]`, "1/2 a -1500-1998500; 1/2 (no name) 123-124", ""},
		"negative duration": {`[` + x + `"name":"a","ts":5,"dur":-1}]`, "", "ends before it begins"},
		"no duration":       {`[` + x + `"name":"a","ts":5}]`, "", "without a duration"},
		"lost times":        {`[` + x + `"cat":"kernel","name":"a","ts":0,"dur":0}]`, "", "times the profiler lost"},
		"asynchronous":      {`[{"ph":"b","name":"a","ts":5,"id":1}]`, "", "asynchronous"},
		"no valid JSON":     {`[` + x + `"name":"C:\dir "b"","ts":1,"dur":1,"args":{"a": ,"b":inf,"c":"` + "\t" + `"}}]`, `1/2 C:\dir "b" 1000-2000`, ""},
		"addresses":         {`[` + x + `"cat":"python_function","name":"<method f of T object at 0x7f12>","ts":1,"dur":1}]`, "1/2 <method f of T object> 1000-2000", ""},
	} {
		spans, r, err := scan(t, []byte(c.text), Options{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if w := r.Warnings(); strings.Join(spans, "; ") != c.spans || !strings.Contains(fmt.Sprint(w), c.warning) || (c.warning == "") != (len(w) == 0) {
			t.Errorf("%s: got %q, %v", name, spans, w)
		}
	}
}

func TestClasses(t *testing.T) {
	for want, events := range map[Class][][2]string{
		Plain: {{"", "ProfilerStep#1"}, {"v8", "f"}}, Step: {{"user_annotation", "ProfilerStep#1"}, {"Operator", "ProfilerStep#2"}},
		Annotation: {{"user_annotation", "f"}, {"cpu_op", "Optimizer.step#SGD.step"}}, Operator: {{"cpu_op", "aten::mm"}},
		Call: {{"cuda_driver", "cuLaunchKernel"}, {"Runtime", "cudaMalloc"}}, Computation: {{"kernel", "gemm"}, {"Kernel", "gemm"}},
		Communication: {{"kernel", "ncclDevKernel_Generic"}, {"kernel", "void ncclKernel<1>()"}},
		Memory:        {{"gpu_memcpy", "CopyHostToDevice"}, {"mtia_ccp_events", "dma_request"}}, Auxiliary: {{"mtia_ccp_events", "pe_exe"}},
	} {
		for _, e := range events {
			data := fmt.Appendf(nil, `[{"ph":"X","cat":%q,"name":%q,"ts":1,"dur":1,"args":{"correlation":1}}]`, e[0], e[1])
			only, _, _ := scan(t, data, Options{Classes: want})
			others, _, _ := scan(t, data, Options{Classes: (Host | Device) &^ want})
			if len(only) != 1 || len(others) != 0 {
				t.Errorf("%q does not have the class %d", e, want)
			}
		}
	}
}

func TestErrorsHavePlaceAndCause(t *testing.T) {
	packed := testenv.Gzip([]byte(small))
	badSum := bytes.Clone(packed)
	badSum[len(badSum)-6]++
	const begin = `{"ph":"B","ts":1,"tid":1},`
	for _, c := range []struct {
		text, want string
		kind       error
		limits     perfwarp.Limits
	}{
		{text: "", want: "t.json: this is an empty file", kind: perfwarp.ErrFormat},
		{text: "a,b\n1,2\n", want: "this is text of another kind", kind: perfwarp.ErrFormat},
		{text: `{"nodes": [1]}`, want: "JSON without traceEvents", kind: perfwarp.ErrFormat},
		{text: small[:400], want: "t.json:5: the file is cut short", kind: perfwarp.ErrTruncated},
		{text: small[:len(small)-9], want: "t.json:11: the file is cut short", kind: perfwarp.ErrTruncated},
		{text: string(packed[:len(packed)-3]), want: "gzip stream has no end", kind: perfwarp.ErrTruncated},
		{text: string(badSum), want: "damaged gzip stream"},
		{text: small + small, want: `t.json:12: damaged JSON: "{" follows the end`},
		{text: `{"traceEvents": [], "traceEvents": []}`, want: "comes twice"},
		{text: `{"traceEvents": 5}`, want: `t.json: byte 16: damaged JSON: "5" stands in place of the array of events`},
		{text: `[{"ph":"X"} {}]`, want: `the event "" has no time (ts)`},
		{text: `[{} {}]`, want: "in place of a comma"},
		{text: `[{"name":"a" "ph":"X"}]`, want: "in place of a comma"},
		{text: "[\n" + `{"ph":"X","name":"a","ts":NaN,"dur":1}]`, want: `t.json:2: the time (ts) of the event "a" is "NaN"`},
		{text: `[{"ph":"X","ts":1,"dur":9223372036854775}]`, want: "duration (dur)"},
		{text: small, want: "Limits.LineBytes", kind: perfwarp.ErrLimit, limits: perfwarp.Limits{LineBytes: 100}},
		{text: small, want: "Limits.Threads", kind: perfwarp.ErrLimit, limits: perfwarp.Limits{Threads: 3}},
		{text: small, want: "Limits.DocumentBytes", kind: perfwarp.ErrLimit, limits: perfwarp.Limits{DocumentBytes: 500}},
		{text: "[" + begin + begin + begin, want: "Limits.Depth", kind: perfwarp.ErrLimit, limits: perfwarp.Limits{Depth: 2}},
	} {
		_, _, err := scan(t, []byte(c.text), Options{Limits: c.limits})
		testenv.CheckTyped(t, c.want, err)
		if err == nil || !strings.Contains(err.Error(), c.want) || c.kind != nil && !errors.Is(err, c.kind) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestEveryCutIsSeen(t *testing.T) {
	all, _, _ := scan(t, []byte(small), Options{})
	for n := 1; n < len(small)-1; n++ {
		if _, _, err := scan(t, []byte(small[:n]), Options{}); !errors.Is(err, perfwarp.ErrTruncated) {
			t.Fatalf("cut at %d: %v", n, err)
		}
		kept, r, err := scan(t, []byte(small[:n]), Options{KeepPartial: true})
		if err != nil || len(r.Warnings()) != 1 || strings.Join(kept, "") != strings.Join(all[:len(kept)], "") || n > 800 && len(kept) != len(all) {
			t.Fatalf("cut at %d: kept %q, %v", n, kept, err)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := StreamSource(strings.NewReader(small), Options{}).Profile(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// FuzzReader also checks that what encoding/json takes for JSON is never called cut.
func FuzzReader(f *testing.F) {
	f.Add([]byte(small))
	f.Add([]byte(`[{"ph":"B","name":"a "b"","pid":1,"ts":1e1},{"ph":"X","pid":1,"ts":12,"dur":30},{"ph":"E","pid":1,"ts":"20"},`))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _, err := scan(t, data, Options{})
		testenv.CheckTyped(t, "Scan", err)
		if json.Valid(data) && errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("whole JSON is called cut: %v", err)
		}
		_, err = StreamSource(bytes.NewReader(data), Options{KeepPartial: true}).Profile(t.Context())
		testenv.CheckTyped(t, "Profile", err)
		_, _, err = events(t, StreamSource(bytes.NewReader(data), Options{KeepPartial: true}))
		testenv.CheckTyped(t, "Read", err)
	})
}
