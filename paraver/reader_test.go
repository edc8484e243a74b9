package paraver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

const (
	sample = "testdata/phases.prv"
	header = "#Paraver (01/01/2000 at 00:00):100_ns:1(2):1:2(1:1,1:1),0\n"
	last   = "1:1:1:1:1:99:100:5\n" // reaches the header's end
)

// listing reads a trace, and describes each record on a line.
func listing(r io.Reader, opts Options) (string, []Warning, error) {
	reader, err := NewReader(context.Background(), r, opts)
	if err != nil {
		return "", nil, err
	}
	defer reader.Close()
	var out strings.Builder
	for reader.Scan() {
		rec := reader.Record()
		fmt.Fprint(&out, reader.Header().Threads[rec.Thread], " ", rec.CPU, rec.Time)
		switch rec.Kind {
		case State:
			fmt.Fprintln(&out, " to", rec.End, "in", rec.State)
		case Events:
			fmt.Fprintln(&out, "", rec.Events)
		case Message:
			fmt.Fprintln(&out, " sends", *rec.Transfer)
		case Collective:
			fmt.Fprintln(&out, " joins", *rec.Operation)
		}
	}
	return out.String(), reader.Warnings(), reader.Err()
}

func simulated(tb testing.TB, opts simulate.Options) []byte {
	var b bytes.Buffer
	if err := simulate.WriteTrace(tb.Context(), &b, opts); err != nil {
		tb.Fatal(err)
	}
	return b.Bytes()
}

func TestRecords(t *testing.T) {
	for _, c := range []struct {
		name, lines, want, warning string
		opts                       Options
	}{
		{name: "state", lines: "1:2:1:2:1:10:20:1", want: "1.2.1 2 10 to 20 in 1"},
		{name: "repeated type", lines: "2:0:1:1:1:5:7:1:7:2", want: "1.1.1 0 5 [7:1 7:2]"},
		{name: "message", lines: "3:1:1:1:1:5:6:2:1:2:1:7:8:64:-1", want: "1.1.1 1 5 sends {6 1 2 7 8 64 -1}"},
		{name: "collective", lines: "4:1:1:1:1:5:91:32:0:10:2", want: "1.1.1 1 5 joins {91 32 0 10 2}"},
		{name: "negative value", lines: "2:1:1:1:1:5:7:-9223372036854775808", want: "1.1.1 1 5 [7:-9223372036854775808]"},
		{name: "largest value", lines: "2:1:1:1:1:5:7:18446744073709551615", want: "1.1.1 1 5 [7:18446744073709551615]"},
		{name: "type above 2^31", lines: "2:1:1:1:1:5:4000000000:1:-294967296:-2", want: "1.1.1 1 5 [4000000000:1 4000000000:-2]"},
		{name: "leading zeros", lines: "1:1:1:1:1:00000000000000000010:0020:1", want: "1.1.1 1 10 to 20 in 1"},
		{name: "blanks and a last colon", lines: " 2: 1:1 :1:1:\t5:7:1: ", want: "1.1.1 1 5 [7:1]"},
		{name: "comment", lines: "1:1:1:1:1:1:2:1\n# cut\n\n1:1:1:1:1:2:3:5", want: "1.1.1 1 1 to 2 in 1\n1.1.1 1 2 to 3 in 5"},
		{name: "negative duration", lines: "1:1:1:1:1:9:2:1", want: "1.1.1 1 9 to 2 in 1", warning: "t.prv:2: a state ends before it begins"},
		{name: "late communicator", lines: "1:1:1:1:1:1:2:1\nc:1:1:1:1", want: "1.1.1 1 1 to 2 in 1", warning: "t.prv:3: a communicator"},
		{name: "kinds", lines: "2:1:1:1:1:5:7:1\n 2:1:1:1:1:5:7:1\n1:1:1:1:1:5:6:1", opts: Options{Kinds: State}, want: "1.1.1 1 5 to 6 in 1"},
		{name: "types", lines: "2:1:1:1:1:5:7:1\n2:1:1:1:1:6:9:1:7:1:8:2", opts: Options{Types: []uint32{9, 8}}, want: "1.1.1 1 6 [9:1 8:2]"},
		{
			name: "the edges of a window", opts: Options{From: 10, To: 20},
			lines: "1:1:1:1:1:0:10:1\n1:2:1:2:1:5:11:1\n2:1:1:1:1:10:7:1\n1:1:1:1:1:19:30:1\n2:1:1:1:1:20:7:2",
			want:  "1.2.1 2 5 to 11 in 1\n1.1.1 1 10 [7:1]\n1.1.1 1 19 to 30 in 1",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.opts.Name = "t.prv"
			got, warnings, err := listing(strings.NewReader(header+c.lines+"\n"+last), c.opts)
			if got = strings.TrimSuffix(got, "1.1.1 1 99 to 100 in 5\n"); err != nil || got != c.want+"\n" {
				t.Errorf("got %q and %v, want %q", got, err, c.want)
			}
			if text := fmt.Sprint(warnings); !strings.Contains(text, c.warning) || c.warning == "" && len(warnings) > 0 {
				t.Errorf("the warnings are %s, want %q", text, c.warning)
			}
		})
	}
}

func TestHeaders(t *testing.T) {
	for line, want := range map[string]string{
		"#Paraver (26/01/04 at 16:35):260:4:1:2(1:1,2:2)":          "260 1µs 4 [] [1.1.1 1.2.1 1.2.2]",
		"#paraver (d):7_MS:0:2:1(1:0),2(0:0,1:0),0":                "7 1ms 0 [] [1.1.1 2.2.1]",
		"#Paraver (d):7_us:2(3,4):2:1(1:1):1(1:2)":                 "7 1µs 2 [3 4] [1.1.1 2.1.1]",
		" #Paraver (d) : 7_ns : 1( 2 ) : 1 : 2(1:1, 1:1) , 0 \r\r": "7 1ns 1 [2] [1.1.1 1.2.1]",
	} {
		r := testenv.Must(NewReader(t.Context(), strings.NewReader(line+"\n"), Options{KeepPartial: true}))
		h := r.Header()
		if got := fmt.Sprint(h.End, h.Unit, h.Nodes, h.CPUs, h.Threads); got != want || r.Scan() || r.Close() != nil {
			t.Errorf("%s gives %s, want %s", line, got, want)
		}
		if n := len(h.Threads) - 1; h.Index(h.Threads[n]) != n || h.Index(Thread{1, 0, 1}) != -1 || h.Index(Thread{1, 1, 2}) != -1 {
			t.Errorf("%s: Index is wrong", line)
		}
	}
}

func TestMoreThan65535Tasks(t *testing.T) {
	const tasks = 70000
	text := fmt.Sprintf("#Paraver (d):9_ns:1(%d):1:%[1]d(%s1:1)\n1:%[1]d:1:%[1]d:1:0:9:1\n", tasks, strings.Repeat("1:1,", tasks-1))
	if got, _, err := listing(strings.NewReader(text), Options{}); got != "1.70000.1 70000 0 to 9 in 1\n" {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestBadTraces(t *testing.T) {
	long := header + "2:1:1:1:1:5" + strings.Repeat(":7:1", blockBytes) + "\n"
	for _, c := range []struct {
		name, text, want string
		is               error
		limits           Limits
	}{
		{name: "empty", want: "t.prv: this is an empty file", is: ErrFormat},
		{name: "pcf", text: "DEFAULT_OPTIONS\n", want: "this is a Paraver configuration", is: ErrFormat},
		{name: "LFS", text: "version https://git-lfs.github.com/spec/v1\n", want: "Git LFS", is: ErrFormat},
		{name: "unit", text: "#Paraver (d):5_ps:1:1:1(1:1)\n", want: `t.prv:1: the header has "_ps`},
		{name: "too few tasks", text: "#Paraver (d):5:1:1:2(1:1)\n", want: `t.prv:1: the header has ")"`},
		{name: "cut header", text: header[:45], want: "t.prv:1: ", is: ErrTruncated},
		{name: "cut communicators", text: "#Paraver (d):5:1:1:1(1:1),2\nc:1:1:1:1\n", want: "1 of its 2 communicators", is: ErrTruncated},
		{name: "short communicator", text: header + "c:1:1:2:1\n", want: "t.prv:2: a line of the header ends"},
		{name: "cut record", text: header + last + "2:1:1:1:1:5:7", want: "t.prv:3: ", is: ErrTruncated},
		{name: "zeros from a full disk", text: header + strings.Repeat(last, 300) + "\x00\x00", want: "t.prv:302: ", is: ErrTruncated},
		{name: "cut between lines", text: header + "1:1:1:1:1:40:50:1\n", want: "t.prv:3: the file is cut short: its records stop at 40ns of a run of 100ns", is: ErrTruncated},
		{name: "CR", text: strings.ReplaceAll(header+last, "\n", "\r"), want: "t.prv:1: its lines end in CR alone"},
		{name: "cut gzip", text: string(testenv.Gzip([]byte(header + last))[:70]), want: "gzip", is: ErrTruncated},
		{name: "letters", text: header + "1:1:1:1:1:1e3:2:1\n", want: `t.prv:2: field 6 is "1e3"`},
		{name: "empty field", text: header + "1:1:1::1:1:2:1\n", want: `t.prv:2: field 4 is ""`},
		{name: "65 bits", text: header + "2:1:1:1:1:5:7:18446744073709551616\n", want: "not a whole number of 64 bits"},
		{name: "large type", text: header + "2:1:1:1:1:5:4294967296:1\n", want: "beyond 32 bits"},
		{name: "type with no value", text: header + "2:1:1:1:1:5:7:1:8\n", want: "an event has 9 fields"},
		{name: "kind", text: header + "7:1:1:1:1:5\n", want: "starts with 7"},
		{name: "negative time", text: header + "1:1:1:1:1:-5:2:1\n", want: "a time is negative"},
		{name: "nanoseconds overflow", text: "#Paraver (d):5_ms:1:1:1(1:1)\n1:1:1:1:1:0:9223372036855:1\n", want: "beyond 2^63 ns"},
		{name: "sender", text: header + "1:1:1:3:1:1:2:1\n", want: "t.prv:2: the header has no thread 1.3.1"},
		{name: "receiver", text: header + "3:1:1:1:1:5:6:2:1:2:2:7:8:64:0\n", want: "no thread 1.2.2"},
		{name: "two traces", text: header + last + header, want: "t.prv:3: a second header"},
		{name: "far down", text: header + strings.Repeat(last, 50000) + "x\n", want: "t.prv:50002: "},
		{name: "threads", text: "#Paraver (d):5:1:1:1(999999999999:1)\n", want: "Limits.Threads", is: ErrLimit},
		{name: "threads in all", text: header, limits: Limits{Threads: 1}, want: "Limits.Threads", is: ErrLimit},
		{name: "long line", text: long, limits: Limits{LineBytes: 2 * blockBytes}, want: "t.prv:2: ", is: ErrLimit},
		{name: "line within a block", text: header + last + strings.Repeat("0", 99) + last, limits: Limits{LineBytes: 99}, want: "t.prv:3: ", is: ErrLimit},
		{name: "communicators", text: header + strings.Repeat("c:1:1:1:1\n", 99), limits: Limits{DocumentBytes: 500}, want: "Limits.DocumentBytes", is: ErrLimit},
	} {
		t.Run(c.name, func(t *testing.T) {
			testenv.CheckGoroutines(t)
			opts := Options{Name: "t.prv", Limits: c.limits}
			_, _, err := listing(strings.NewReader(c.text), opts)
			if err == nil || !strings.Contains(err.Error(), c.want) || c.is != nil && !errors.Is(err, c.is) {
				t.Fatalf("got %v, want %q and %v", err, c.want, c.is)
			}
			testenv.CheckTyped(t, c.name, err)
			if _, same := ReadBursts(t.Context(), strings.NewReader(c.text), BurstOptions{Options: opts}); fmt.Sprint(same) != err.Error() {
				t.Errorf("reading bursts gives %v, want %v", same, err)
			}
		})
	}
	if got, _, err := listing(strings.NewReader(long+long[len(header):]+last), Options{}); err != nil || strings.Count(got, "7:1") != 2*blockBytes {
		t.Errorf("lines longer than a block are not read whole: %v", err)
	}
}

func TestKeptCutsWarn(t *testing.T) {
	for _, c := range []struct {
		text, want string
		records    int
	}{
		{header + last + last[:9], "t.prv:3: the result is partial", 1},
		{header + last + strings.TrimSpace(last), "t.prv:3: the last line has no line ending", 2},
		{header + "1:1:1:1:1:0:50:1\n", "the result is partial: the file is cut short: its records stop at 0s of a run of 100ns", 1},
		{header + "c:1:1:2", "t.prv:2: the result is partial", 0},
	} {
		got, warnings, err := listing(strings.NewReader(c.text), Options{Name: "t.prv", KeepPartial: true})
		if err != nil || strings.Count(got, "\n") != c.records || !strings.Contains(fmt.Sprint(warnings), c.want) {
			t.Errorf("got %q, %v and %v, want %d records and %q", got, warnings, err, c.records, c.want)
		}
	}
}

func savedForms(text []byte) map[string][]byte {
	forms := testenv.SavedForms(text)
	forms["stray blanks"] = bytes.ReplaceAll(text, []byte("\n"), []byte(" \t\n "))
	return forms
}

func TestSavedFormsOfATrace(t *testing.T) {
	clean := simulated(t, simulate.Options{Tasks: 4, Steps: 50})
	want, _, _ := listing(bytes.NewReader(clean), Options{})
	labeler := Labeler{Label: byBegin}
	_, clustered := labelWhole(t, testenv.WriteFile(t, "clean.prv", clean), labeler, BurstOptions{})
	wantClustered, _, _ := listing(bytes.NewReader(clustered), Options{})
	for name, text := range savedForms(clean) {
		if got, _, err := listing(iotest.HalfReader(bytes.NewReader(text)), Options{}); err != nil || got != want {
			t.Errorf("%s reads differently: %v", name, err)
		}
		var joined string
		for _, part := range Split(int64(len(text)), 3) {
			got, _, err := listing(bytes.NewReader(text), Options{Bytes: part})
			joined += testenv.Must(got, err)
		}
		if joined != want {
			t.Errorf("%s reads differently in parts", name)
		}
		_, out := labelWhole(t, testenv.WriteFile(t, "saved.prv", text), labeler, BurstOptions{})
		if got, _, err := listing(bytes.NewReader(out), Options{}); err != nil || got != wantClustered {
			t.Errorf("%s is written back differently: %v", name, err)
		}
		if name == "CRLF" && bytes.Count(out, []byte("\r\n")) != bytes.Count(out, []byte("\n")) {
			t.Error("the line endings are mixed")
		}
	}
}

func TestFilesBesideATrace(t *testing.T) {
	trace, pcf := testenv.ReadFile(t, sample), testenv.ReadFile(t, "testdata/phases.pcf")
	for prv, beside := range map[string]string{"a b é.prv": "a b é.pcf", "A.PRV.GZ": "A.PCF", "a.1.prv.gz": "a.1.pcf.gz", "a.dat": "a.pcf", "a": "a.pcf"} {
		path := testenv.WriteFile(t, prv, testenv.Gzip(trace))
		if err := os.WriteFile(filepath.Join(filepath.Dir(path), beside), pcf, 0o400); err != nil {
			t.Fatal(err)
		}
		r := testenv.Must(Open(t.Context(), path, Options{}))
		if got := r.PCF().ValueName(1000, 3); got != "solve" || r.Close() != nil {
			t.Errorf("%s does not find %s", prv, beside)
		}
	}
	path := testenv.WriteFile(t, "t.prv", trace)
	if err := os.WriteFile(Stem(path)+".pcf", trace, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), path, Options{}); !strings.Contains(fmt.Sprint(err), "t.pcf: this is a Paraver trace") {
		t.Errorf("a bad .pcf gives %v", err)
	}
	if _, err := Open(t.Context(), t.TempDir(), Options{}); !errors.Is(err, ErrFormat) {
		t.Errorf("a folder gives %v", err)
	}
}

type panicking struct{}

func (panicking) Read([]byte) (int, error) { panic("broken reader") }

func TestStoppingEarly(t *testing.T) {
	testenv.CheckGoroutines(t)
	text := simulated(t, simulate.Options{Bytes: 12 * blockBytes})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts := BurstOptions{Options: Options{Progress: func(int64, int64) { cancel() }}}
	if _, err := ReadBursts(ctx, bytes.NewReader(text), opts); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gives %v", err)
	}
	r := testenv.Must(NewReader(t.Context(), bytes.NewReader(text), Options{}))
	if !r.Scan() || r.Close() != nil || r.Scan() || r.Close() != nil {
		t.Error("a closed reader goes on")
	}
	for want, tail := range map[string]io.Reader{"broken reader": panicking{}, "disk fault": iotest.ErrReader(errors.New("disk fault"))} {
		if _, err := ReadBursts(t.Context(), io.MultiReader(bytes.NewReader(text), tail), BurstOptions{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestProgressReachesTheSize(t *testing.T) {
	var done, total int64
	b := testenv.Must(ReadBurstsFile(t.Context(), sample, BurstOptions{Options: Options{Progress: func(d, t int64) { done, total = d, t }}}))
	defer b.Release()
	if size := testenv.Must(os.Stat(sample)).Size(); done != size || total != size {
		t.Errorf("progress ends at %d of %d, want %d", done, total, size)
	}
}

func TestWindowIsInTheTracesUnit(t *testing.T) {
	text := "#Paraver (d):3:1:1:1(1:1)\n2:1:1:1:1:1:7:1\n2:1:1:1:1:2:7:2\n2:1:1:1:1:3:7:3\n"
	for _, to := range []time.Duration{2001, 3000} {
		if got, _, _ := listing(strings.NewReader(text), Options{From: 1001, To: to}); got != "1.1.1 1 2 [7:2]\n" {
			t.Errorf("got %q", got)
		}
	}
	if got, _, _ := listing(strings.NewReader(text), Options{From: math.MinInt64, To: math.MaxInt64}); strings.Count(got, "\n") != 3 {
		t.Errorf("got %q", got)
	}
}

func TestBatches(t *testing.T) {
	const text = header + "1:2:1:2:1:1:5:1\n2:1:1:1:1:5:1000:3:7:-1:7:18446744073709551615\n" +
		"3:1:1:1:1:5:6:2:1:2:1:7:8:64:9\n4:1:1:1:1:5:91:32:0:10:2\n" + last
	opts := Options{Allocator: testenv.Allocator(t), PCF: testenv.Must(ReadPCFFile(t.Context(), "testdata/phases.pcf", Options{}))}
	for kind, want := range map[Kind][]string{
		State:      {"application task thread cpu begin end state state_name", "1 2 1 2 1 5 1 Running", "1 1 1 1 99 100 5 Synchronization"},
		Collective: {"application task thread cpu time communicator sent received operation root", "1 1 1 1 5 91 32 0 10 2"},
		Events: {
			"application task thread cpu time type value type_name value_name", "1 1 1 1 5 1000 3 Phase solve",
			"1 1 1 1 5 7 -1 (null) (null)", "1 1 1 1 5 7 18446744073709551615 (null) (null)",
		},
		Message: {
			"application task thread cpu logical_send physical_send receiver_application receiver_task receiver_thread " +
				"receiver_cpu logical_receive physical_receive bytes tag", "1 1 1 1 5 6 1 2 1 2 7 8 64 9",
		},
	} {
		opts.Kinds = kind
		r := testenv.Must(NewReader(t.Context(), strings.NewReader(text), opts))
		batches := r.Batches(2)
		got := []string{strings.Join(each(batches.Schema().Fields(), func(f arrow.Field) string { return f.Name }), " ")}
		for batches.Next() {
			for row := range int(batches.Record().NumRows()) {
				got = append(got, strings.Join(each(batches.Record().Columns(), func(a arrow.Array) string { return a.ValueStr(row) }), " "))
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || batches.Err() != nil || r.Close() != nil {
			t.Error(diff, batches.Err())
		}
		batches.Release()
	}
}
