package perfdata

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/perftest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func mustOpen(ctx context.Context, t *testing.T, name string, opts Options) *Reader {
	t.Helper()
	r, err := Open(ctx, "testdata/"+name, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func TestBatchesEqualSamples(t *testing.T) {
	opts := own
	opts.Allocator = testenv.Allocator(t)
	for _, name := range []string{"many-fields.data", "offcpu-bpf.data"} {
		samples, batches := mustOpen(t.Context(), t, name, own), mustOpen(t.Context(), t, name, opts).Batches(100)
		number := func(v, null int64) string {
			if v == null {
				return array.NullValueStr
			}
			return strconv.FormatUint(uint64(v), 10)
		}
		for batches.Next() {
			for row := range int(batches.Record().NumRows()) {
				var got []string
				for _, c := range batches.Record().Columns() {
					got = append(got, c.ValueStr(row))
				}
				samples.Scan()
				s := samples.Record()
				check(t, "a row of "+name, got, []string{
					number(int64(s.Time), 0), s.Event, number(int64(s.Weight), -1), number(int64(s.PID), -1), number(int64(s.TID), -1),
					s.Thread, number(int64(s.CPU), -1), number(int64(s.IP), 0), number(int64(s.Addr), 0),
					s.Stack.Leaf().Name, s.Stack.Leaf().Binary, s.Stack.String(),
				})
			}
		}
		if batches.Err() != nil || samples.Scan() {
			t.Errorf("the batches of %s end early: %v", name, batches.Err())
		}
		batches.Release()
	}
}

// livePipe returns a pipe whose writer has finished two rounds and stays open.
func livePipe(t *testing.T) (r *os.File, w *perftest.Writer, end func() error) {
	r, file, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = r.Close(), file.Close() })
	w = perftest.NewWriter(file, perftest.Clock)
	w.Sample(at(1, 1, 20), 0, 1)
	w.Round()
	w.Sample(at(1, 2, 10), 0, 1)
	w.Sample(at(1, 2, 30), 0, 1)
	w.Round()
	return r, w, file.Close
}

func TestSamplesComeWhileThePipeIsOpen(t *testing.T) {
	testenv.CheckGoroutines(t)
	pipe, w, end := livePipe(t)
	r, err := NewReader(t.Context(), pipe, own)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	batches := r.Batches(0)
	defer batches.Release()
	for _, want := range [][]uint64{{10, 20}, {25, 30}} {
		if !batches.Next() {
			t.Fatal(batches.Err())
		}
		check(t, "times", batches.Record().Column(0).(*array.Uint64).Uint64Values(), want)
		w.Sample(at(1, 1, 25), 0, 1)
		_ = end()
	}
}

func TestFollowShowsAGrowingRecording(t *testing.T) {
	testenv.CheckGoroutines(t)
	pipe, w, end := livePipe(t)
	shown, written := make(chan *Recording, 1), make(chan *Recording)
	go func() {
		for now := uint64(100); len(shown) == 0; now++ {
			w.Sample(at(1, 1, now), 0, 1)
			w.Round()
			time.Sleep(time.Millisecond)
		}
		w.Sample(at(1, 1, 1<<40), 0, 1)
		_ = end()
		written <- <-shown
	}()
	once := true
	whole, err := Follow(t.Context(), pipe, time.Millisecond, func(r *Recording) {
		if once {
			once = false
			shown <- r
		}
	}, own)
	if err != nil {
		t.Fatal(err)
	}
	early := <-written
	costs := slices.Concat(early.Threads[0].Costs, early.Threads[1].Costs)
	if n := early.Events[0].Samples; n != uint64(len(costs)) || n >= whole.Events[0].Samples {
		t.Errorf("the snapshot has %d samples and %d costs; the whole has %d", n, len(costs), whole.Events[0].Samples)
	}
}

func TestCancelling(t *testing.T) {
	testenv.CheckGoroutines(t)
	ctx, cancel := context.WithCancel(t.Context())
	r := mustOpen(ctx, t, "zstd2.data", own)
	r.Scan()
	cancel()
	for r.Scan() {
		continue
	}
	if _, err := ReadFile(ctx, "testdata/flat.data", own); !errors.Is(err, context.Canceled) || !errors.Is(r.Err(), context.Canceled) {
		t.Errorf("got %v and %v", err, r.Err())
	}
}

func TestCancellingEndsABlockedRead(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("pipes have no deadlines")
	}
	testenv.CheckGoroutines(t)
	pipe, _, _ := livePipe(t)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := Read(ctx, pipe, own); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestClosingEarly(t *testing.T) {
	testenv.CheckGoroutines(t)
	for scans := range 3 {
		r := mustOpen(t.Context(), t, "zstd2.data", own)
		for range scans {
			r.Scan()
		}
		if err := errors.Join(r.Close(), r.Close(), r.Err()); err != nil || r.Scan() {
			t.Errorf("after %d samples, a closed reader gives %v or goes on", scans, err)
		}
	}
}

func TestProgressReachesTheSize(t *testing.T) {
	var last, total int64
	opts := own
	opts.Progress = func(done, of int64) {
		if done < last || done > of {
			t.Errorf("%d of %d follows %d", done, of, last)
		}
		last, total = done, of
	}
	if mustRead(t, "threads-dir.data", opts); last == 0 || last != total {
		t.Errorf("progress ends at %d of %d", last, total)
	}
}

func TestSavedForms(t *testing.T) {
	for _, name := range []string{"zstd1.data", "pipe.data"} {
		data, want := testenv.ReadFile(t, "testdata/"+name), mustRead(t, name, own)
		inside := bytes.NewReader(append([]byte("prefix"), data...))
		_, _ = inside.Seek(6, io.SeekStart)
		for form, r := range map[string]io.Reader{
			"gzip": bytes.NewReader(testenv.Gzip(data)), "unseekable": bytes.NewBuffer(data), "inside a file": inside,
		} {
			got, err := Read(t.Context(), r, own)
			if err != nil {
				t.Fatalf("%s, %s: %v", name, form, err)
			}
			check(t, form, got.Events, want.Events)
			check(t, form, stacksOf(got.Threads[3]), stacksOf(want.Threads[3]))
		}
	}
	check(t, "a folder by its header", mustRead(t, "threads-dir.data/data", own).Events, mustRead(t, "threads-dir.data", own).Events)
}
