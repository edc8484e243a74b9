package paraver

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

// onThread makes a trace of one thread's records, from lines such as "2 5:7:1".
func onThread(lines ...string) string {
	text := header
	for _, l := range lines {
		text += l[:1] + ":1:1:1:1:" + l[2:] + "\n"
	}
	return text + last
}

func TestBursts(t *testing.T) {
	for _, c := range []struct {
		name, text, want, warning string
		events                    []uint32
	}{
		{name: "none", text: onThread()},
		{name: "running total", text: onThread("1 0:5:1", "2 5:43000050:9:44000001:2"), want: "0-5[2]"},
		{name: "negative counter", text: onThread("1 0:5:1", "2 3:42000050:-1", "2 5:42000050:9"), want: "0-5[-1]", warning: "t.prv:3: a counter is negative"},
		{name: "garbage counter", text: onThread("1 0:5:1", "2 5:42000050:9223372036854775808"), want: "0-5[-1]", warning: "null"},
		{name: "overflow", text: onThread("1 0:5:1", "2 5:42000050:9223372036854775807:42000050:1:42000050:1"), want: "0-5[-1]", warning: "null"},
		{name: "overlap", text: onThread("1 0:5:1", "1 2:4:1", "2 3:42000050:9"), want: "0-5[9] 2-4[9]", warning: "overlap"},
		{name: "disorder", text: onThread("2 5:42000050:9", "1 0:5:1"), want: "0-5[]", warning: "t.prv:3: a thread's records are out of time order"},
		{name: "reversed", text: onThread("1 5:0:1"), warning: "no burst"},
		{name: "region", events: []uint32{7}, text: onThread("2 1:7:1:42000050:5", "2 3:42000050:1", "2 3:7:0", "2 3:42000050:2", "2 9:7:1"), want: "1-3[3]"},
		{name: "steps", events: []uint32{7}, text: onThread("2 1:7:1", "2 3:7:2", "2 4:7:0", "2 5:7:0"), want: "1-3[] 3-4[]"},
		{name: "two types", events: []uint32{7, 8}, text: onThread("2 1:7:1", "2 3:8:1", "2 3:7:0", "2 4:8:0"), want: "1-3[] 3-4[]"},
		{name: "between calls", events: []uint32{50000001}, text: onThread("2 1:50000001:3", "2 3:50000001:0", "2 6:50000001:3"), want: "3-6[]"},
		{name: "empty region", events: []uint32{7}, text: onThread("2 1:7:1", "2 1:7:0", "2 2:7:1:7:0", "2 3:7:0")},
		{name: "new set", events: []uint32{7}, text: onThread("2 1:7:1", "2 3:42000050:4:41999999:2", "2 3:7:0:42000050:9"), want: "1-3[4]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := testenv.Must(ReadBursts(t.Context(), strings.NewReader(c.text), BurstOptions{Options: Options{Name: "t.prv"}, Events: c.events}))
			defer b.Release()
			got := strings.Join(each(rows(b.Record), func(r row) string { return fmt.Sprintf("%d-%d%v", r.Begin, r.End, r.Counters) }), " ")
			if warnings := fmt.Sprint(b.Warnings); got != c.want || !strings.Contains(warnings, c.warning) || c.warning == "" && len(b.Warnings) > 0 {
				t.Errorf("got %q and %s, want %q and %q", got, warnings, c.want, c.warning)
			}
		})
	}
}

func TestLimitsOfBursts(t *testing.T) {
	counters := "2 5"
	for i := range maxCounters + 1 {
		counters += fmt.Sprintf(":%d:1", 44000000+i)
	}
	for _, text := range []string{onThread("1 0:5:1", counters), onThread(slices.Repeat([]string{"1 0:5:1"}, maxOpen+1)...)} {
		if _, err := ReadBursts(t.Context(), strings.NewReader(text), BurstOptions{}); !errors.Is(err, ErrLimit) {
			t.Errorf("got %v", err)
		}
	}
	testenv.Must(ReadBursts(t.Context(), strings.NewReader(onThread("1 0:5:1", counters)), BurstOptions{Counters: []uint32{44000001}})).Release()
}

func TestSampleByPhase(t *testing.T) {
	found := testenv.Must(SuggestEvents(t.Context(), sample, Options{}))
	if want := (Delimiter{1000, "Phase", 960}); len(found) == 0 || found[0] != want {
		t.Errorf("the suggestions are %v, want %v first", found, want)
	}
	for events, want := range map[uint32]int{0: 992, 1000: 960} {
		b := testenv.Must(ReadBurstsFile(t.Context(), sample, BurstOptions{Events: slices.DeleteFunc([]uint32{events}, func(t uint32) bool { return t == 0 })}))
		if b.Release(); b.Len() != want || len(b.Warnings) > 0 {
			t.Errorf("%d bursts and %v, want %d", b.Len(), b.Warnings, want)
		}
	}
}

func TestSummary(t *testing.T) {
	text := "#Paraver (d):9:1:1:1(1:1)\n1:1:1:1:1:0:1:1\n1:1:1:1:1:1:3:1\n1:1:1:1:1:3:5:1\n1:1:1:1:1:5:10:1\n"
	opts := BurstOptions{MinDuration: 1001, Options: Options{Allocator: testenv.Allocator(t)}}
	b := testenv.Must(ReadBursts(t.Context(), strings.NewReader(text), opts))
	defer b.Release()
	if b.Len() != 3 || b.Filtered() != 1 || b.At(2) != (Burst{Begin: 5, End: 10, Offset: 74}) {
		t.Errorf("%d bursts and %d filtered, the last %v", b.Len(), b.Filtered(), b.At(2))
	}
	c := testenv.Must(b.Label([]int32{-1, -2, 1}, "Duration"))
	info := c.Info()
	defer info.Release()
	got := fmt.Sprint(c.IDs, c.NumClusters(), c.Share(DurationFiltered), c.Duration(FirstCluster+1), c.Count(99), column.Named(info, "Cluster 1"))
	if want := "[Noise Missing Data Cluster 2] 2 0.1 5µs 0 [0 0 (null) 0]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	var names bytes.Buffer
	if err := c.WriteRow(&names); err != nil || names.String() != "LEVEL THREAD SIZE 1\nTHREAD 1.1.1\n" {
		t.Errorf("the .row is %q, %v", &names, err)
	}
	for _, labels := range [][]int32{nil, {0}, {0, 0, -4}, {0, 0, 1 << 30}} {
		if _, err := b.Label(labels); err == nil {
			t.Errorf("the labels %v pass", labels)
		}
	}
	if _, err := b.Label(make([]int32, 3), "x_PAPI_TOT_INS"); err == nil {
		t.Error("an unknown column passes")
	}
}

func TestTotalsDoNotWrap(t *testing.T) {
	text := header + "1:1:1:1:1:0:9000000000000000000:1\n1:1:1:2:1:0:9000000000000000000:1\n"
	c, _ := labelWhole(t, testenv.WriteFile(t, "t.prv", []byte(text)), Labeler{Label: oneCluster}, BurstOptions{})
	if c.Duration(FirstCluster) != math.MaxInt64 || c.Share(FirstCluster) != 1 {
		t.Errorf("the duration is %v and the share %v", c.Duration(FirstCluster), c.Share(FirstCluster))
	}
}

func TestWritingBack(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"no record at the end": {
			"1:1:1:1:1:0:5:1\n1:2:1:2:1:5:9:1\n2:2:1:2:1:6:7:1\n",
			"2:1:1:1:1:0:90000001:6\n1:1:1:1:1:0:5:1\n2:2:1:2:1:5:90000001:6\n1:2:1:2:1:5:9:1\n2:1:1:1:1:5:90000001:0\n2:2:1:2:1:6:7:1\n2:2:1:2:1:9:90000001:0\n",
		},
		"old ids among other events": {
			"2:1:1:1:1:0:7:90000001:90000001:8:8:18446744073709551615\n# 90000001\n2:1:1:1:1:1:90000001:0\n1:1:1:1:1:2:90000001:5\n",
			"2:1:1:1:1:0:7:90000001:8:18446744073709551615\n# 90000001\n1:1:1:1:1:2:90000001:5\n",
		},
		"cut": {
			"1:1:1:1:1:0:5:1\n2:1:1:1:1:3:42000050:1\n2:1:1:1:1:5:4200",
			"2:1:1:1:1:0:90000001:1\n1:1:1:1:1:0:5:1\n2:1:1:1:1:3:42000050:1\n2:1:1:1:1:5:90000001:0\n",
		},
	} {
		labeler, opts := Labeler{Label: oneCluster}, BurstOptions{Options: Options{KeepPartial: true}}
		if name == "cut" {
			labeler.Needs, opts.MinDuration = []string{"PAPI_TOT_INS"}, 9
		}
		path := testenv.WriteFile(t, "t.prv", []byte(header+c.text))
		var streamed bytes.Buffer
		testenv.Must(LabelFile(t.Context(), &streamed, path, labeler, opts))
		if _, got := labelWhole(t, path, labeler, opts); string(got) != header+c.want || streamed.String() != header+c.want {
			t.Errorf("%s: got\n%s\nand\n%s\nwant\n%s", name, got, &streamed, c.want)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestWritingBackFails(t *testing.T) {
	testenv.CheckGoroutines(t)
	text := testenv.ReadFile(t, sample)
	b := testenv.Must(ReadBursts(t.Context(), bytes.NewReader(text), BurstOptions{}))
	defer b.Release()
	c := testenv.Must(b.Label(testenv.Must(oneCluster(b.Record))))
	for _, other := range [][]byte{nil, text[:len(text)-20], slices.Concat(text, []byte(last)), slices.Concat([]byte("#"), text[:len(text)-1])} {
		if err := c.WriteTraceFrom(t.Context(), io.Discard, bytes.NewReader(other)); !errors.Is(err, errChanged) {
			t.Errorf("another trace gives %v", err)
		}
	}
	_, streamErr := LabelFile(t.Context(), fullDisk{}, sample, Labeler{Label: oneCluster}, BurstOptions{})
	for _, err := range []error{c.WriteTraceFrom(t.Context(), fullDisk{}, bytes.NewReader(text)), c.WritePCF(fullDisk{}), c.WriteRow(fullDisk{}), streamErr} {
		if !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("a full disk gives %v", err)
		}
	}
	refuse := Labeler{Label: func(arrow.Record) ([]int32, error) { return nil, os.ErrInvalid }}
	if _, err := LabelFile(t.Context(), io.Discard, sample, refuse, BurstOptions{}); !errors.Is(err, os.ErrInvalid) || c.WriteTrace(t.Context(), io.Discard) == nil {
		t.Errorf("got %v", err)
	}
}

// withStragglers adds two threads to a simulated trace: one has a burst as long
// as the run, and one falls silent after a short burst.
func withStragglers(t *testing.T) []byte {
	if testing.Short() {
		t.Skip("needs a trace that is longer than several sweeps")
	}
	text := simulated(t, simulate.Options{Tasks: 2, Bytes: 4 * sweepBytes})
	end := testenv.Must(parseEnd(text))
	text = bytes.Replace(text, []byte("2(1:1,1:1)"), []byte("2(1:1,3:1)"), 1)
	text = bytes.Replace(text, []byte("simulated.\n"), fmt.Appendf(nil, "\n1:1:1:2:2:0:%d:1\n2:1:1:2:2:0:1000:1\n1:1:1:2:3:0:7:1\n2:1:1:2:3:0:1000:1\n", end), 1)
	return fmt.Appendf(text, "2:1:1:2:2:%d:1000:0:42000050:77\n", end)
}

func parseEnd(text []byte) (int64, error) {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	h, _, err := parseHeader(string(line), Limits{})
	return h.End, err
}

func TestLongBurstsDoNotHoldUpWriting(t *testing.T) {
	text := withStragglers(t)
	path := testenv.WriteFile(t, "t.prv", text)
	for _, opts := range []BurstOptions{{}, {Events: []uint32{simulate.PhaseEvent}}} {
		c, want := labelWhole(t, path, Labeler{Label: byBegin}, opts)
		var got bytes.Buffer
		var lag int64
		opts.Progress = func(done, _ int64) { lag = max(lag, done-int64(got.Len())) }
		labelled := map[int64]int{}
		s := testenv.Must(LabelFile(t.Context(), &got, path, Labeler{Rows: 500, Label: func(rec arrow.Record) ([]int32, error) {
			for _, offset := range ints(rec, "Offset") {
				labelled[offset]++
			}
			return byBegin(rec)
		}}, opts))
		if !bytes.Equal(got.Bytes(), want) || !slices.Equal(s.tallies, c.tallies) || len(labelled) != len(c.IDs) {
			t.Errorf("streaming gives another trace or other totals: %v, want %v", s.tallies, c.tallies)
		}
		if lag > int64(len(text))/2 {
			t.Errorf("writing fell %d bytes behind", lag)
		}
	}
}

func TestRangesOfALargeTrace(t *testing.T) {
	text := withStragglers(t)
	path := testenv.WriteFile(t, "t.prv", text)
	var whole, single *Bursts
	testenv.WithThreads(8, func() { whole = testenv.Must(ReadBurstsFile(t.Context(), path, BurstOptions{})) })
	testenv.WithThreads(1, func() { single = testenv.Must(ReadBurstsFile(t.Context(), path, BurstOptions{})) })
	if !array.RecordEqual(whole.Record, single.Record) {
		t.Error("the bursts depend on the number of cores")
	}
	var got []row
	for _, part := range Split(int64(len(text)), 7) {
		got = append(got, testenv.Must(streamRows(testenv.Must(OpenBursts(t.Context(), path, BurstOptions{Options: Options{Bytes: part}})), 0))...)
	}
	if diff := diffRows(rows(whole.Record), got); diff != "" {
		t.Errorf("%.1000s", diff)
	}
}

func TestARangeDoesNotWaitForASilentThread(t *testing.T) {
	text := withStragglers(t)
	var read int64
	opts := Options{Bytes: Range{From: int64(bytes.Index(text, []byte("1:1:1:2:3:0"))), To: 1000}, Progress: func(done, _ int64) { read = done }}
	got := testenv.Must(streamRows(testenv.Must(NewBurstReader(t.Context(), bytes.NewReader(text), BurstOptions{Options: opts})), 0))
	if !slices.ContainsFunc(got, func(r row) bool { return r.End == 7 }) || read > 3*sweepBytes {
		t.Errorf("found %v in %d bytes", got, read)
	}
}

func TestLateCounterHasNoColumn(t *testing.T) {
	text := onThread("1 0:1:1", "1 2:3:1") + strings.Repeat(blockOfComment, 40) + "1:1:1:1:1:200:205:1\n2:1:1:1:1:205:42000050:1\n"
	r := testenv.Must(NewBurstReader(t.Context(), strings.NewReader(text), BurstOptions{}))
	if got := testenv.Must(streamRows(r, 1)); len(got) != 3 || !strings.Contains(fmt.Sprint(r.Warnings()), "counter 42000050 has no column") {
		t.Errorf("got %v and %v", got, r.Warnings())
	}
}
