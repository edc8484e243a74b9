package perfdata

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/perfwarp/perfwarp/internal/perftest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// checkSound reads any bytes, whole and as batches. Either both fail with a
// typed error, or events, threads, batches and profile agree on the totals.
func checkSound(t *testing.T, name string, data []byte, opts Options) {
	r, err := Read(t.Context(), bytes.NewReader(data), opts)
	testenv.CheckTyped(t, name, err)
	rows, batchErr := countRows(t, data, opts)
	if (err == nil) != (batchErr == nil) {
		t.Fatalf("%s: reading gives %v, and streaming %v", name, err, batchErr)
	}
	if err != nil {
		return
	}
	var samples, costs uint64
	for _, e := range r.Events {
		samples += e.Samples
	}
	for i, th := range r.Threads {
		if th.Parent != nil && !slices.Contains(r.Threads[:i], th.Parent) {
			t.Fatalf("%s: a thread precedes its parent", name)
		}
		for _, c := range th.Costs {
			if c.State == Running {
				costs++
			}
		}
	}
	if _, err := r.Profile(View{}, ProfileOptions{ByThread: true}); costs != samples || rows != samples || err != nil && len(r.Events) > 0 {
		t.Fatalf("%s: %d samples, %d costs and %d rows; the profile gives %v", name, samples, costs, rows, err)
	}
}

func countRows(t *testing.T, data []byte, opts Options) (rows uint64, err error) {
	r, err := NewReader(t.Context(), bytes.NewReader(data), opts)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	batches := r.Batches(0)
	defer batches.Release()
	for batches.Next() {
		rows += uint64(batches.Record().NumRows())
	}
	return rows, batches.Err()
}

func TestDamaged(t *testing.T) {
	testenv.CheckGoroutines(t)
	opts, n := own, 8
	if opts.Allocator = testenv.Allocator(t); testing.Short() {
		n = 2
	}
	for _, file := range slices.Sorted(maps.Keys(readAnswers(t, "testdata"))) {
		if file == threadsFolder {
			continue
		}
		for name, damaged := range testenv.Damaged(testenv.ReadFile(t, "testdata/"+file), n) {
			opts.KeepPartial = !opts.KeepPartial
			checkSound(t, file+" "+name, damaged, opts)
		}
	}
}

const threadsFolder = "threads-dir.data"

func TestDamagedFolder(t *testing.T) {
	testenv.CheckGoroutines(t)
	opts, whole := own, mustRead(t, threadsFolder, own).Events[0].Samples
	for _, part := range []string{"data", "data.0", "data.1"} {
		folder := t.TempDir()
		if err := os.CopyFS(folder, os.DirFS("testdata/"+threadsFolder)); err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(folder, part)
		for name, damaged := range testenv.Damaged(testenv.ReadFile(t, path), 12) {
			if err := os.WriteFile(path, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			for _, opts.KeepPartial = range []bool{false, true} {
				r, err := ReadFile(t.Context(), folder, opts)
				if testenv.CheckTyped(t, part+" "+name, err); err == nil && strings.HasPrefix(name, "cut") && len(r.Events) > 0 && r.Events[0].Samples > whole {
					t.Errorf("%s %s: %d of %d samples", part, name, r.Events[0].Samples, whole)
				}
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"pipe-zstd.data", "group-read-old.data"} {
		f.Add(testenv.ReadFile(f, "testdata/"+name))
	}
	for _, name := range []string{"deferred.data", "offcpu-bpf-direct.data", "big-endian.data", "pipe.data", "dwarf.data"} {
		f.Add(testenv.ReadFile(f, "testdata/"+name)[:8000])
	}
	f.Add(stream(perftest.Clock, func(w *perftest.Writer) {
		w.Mmap(at(1, 1, 1), 0x1000, 0x3000, 0, "/opt/demo/bin/demo")
		w.Fork(at(2, 2, 2), at(1, 1, 2))
		w.Sample(at(2, 2, 3), 0, 1, perftest.Kernel, 0xf000, perftest.Deferred, 7)
		w.Switch(at(2, 2, 4), perftest.Blocked)
		w.Round()
		w.Switch(at(2, 2, 5), perftest.In)
		w.DeferredChain(at(2, 2, 6), 7, perftest.User, 0x2400, 0x2500)
		w.Exit(at(2, 2, 7))
	}))
	f.Add(stream(perftest.Event{Registers: perftest.AMD64Registers}, func(w *perftest.Writer) {
		w.Mmap(at(1, 1, 1), 0x1000, 0x3000, 0, "/opt/demo/bin/demo")
		w.Dump(at(1, 1, 2), slices.Repeat([]uint64{0x2500}, 20), perftest.Words(0x2510, 0x2600, 0, 0x2700))
	}))
	f.Add(stream(perftest.Event{Calls: true}, func(w *perftest.Writer) { w.Calls(at(1, 1, 2), []uint64{perftest.User, 0x2400}, 0x2500) }))
	f.Fuzz(func(t *testing.T, data []byte) {
		opts := own
		opts.KeepPartial, opts.Allocator = true, testenv.Allocator(t)
		checkSound(t, "the input", data, opts)
	})
}

func TestCutFiles(t *testing.T) {
	for _, name := range []string{"callgraph.data", "zstd1.data", "pipe.data", "pipe-zstd.data"} {
		data, whole := testenv.ReadFile(t, "testdata/"+name), mustRead(t, name, own).Events[0].Samples
		for form, cut := range map[string][]byte{
			"half": data[:len(data)*5/8+1], "all but a byte": data[:len(data)-1], "gzip": testenv.Gzip(data)[:len(testenv.Gzip(data))*7/8],
		} {
			opts := own
			_, err := Read(t.Context(), bytes.NewReader(cut), opts)
			if e, ok := errors.AsType[*Error](err); !ok || !errors.Is(err, ErrTruncated) || e.Offset == 0 {
				t.Errorf("%s, %s: got %v, want a cut with its place", name, form, err)
			}
			opts.KeepPartial = true
			r, err := Read(t.Context(), bytes.NewReader(cut), opts)
			if err != nil || !warns(r, "partial") {
				t.Fatalf("%s, %s: got %v and no warning", name, form, err)
			}
			if n := r.Events[0].Samples; n > whole || n == 0 && form != "half" {
				t.Errorf("%s, %s: kept %d of %d samples", name, form, n, whole)
			}
		}
	}
}

func TestMissingPart(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "run é.data")
	if err := errors.Join(os.CopyFS(folder, os.DirFS("testdata/"+threadsFolder)), os.Remove(filepath.Join(folder, "data.0"))); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadFile(t.Context(), folder, own); !errors.Is(err, ErrTruncated) || !strings.Contains(err.Error(), "data.0") {
		t.Errorf("got %v", err)
	}
}

func TestWrongFiles(t *testing.T) {
	for path, want := range map[string]string{
		"testdata/src":                         "folder",
		"testdata/expected.json":               "JSON",
		testenv.WriteFile(t, "perf.data", nil): "empty",
		testenv.WriteFile(t, "perf.data", []byte("PERFFILE\x68\x00\x00\x00\x00\x00\x00\x00")):     "first version",
		testenv.WriteFile(t, "perf.data", []byte("version https://git-lfs.github.com/spec/v1\n")): "Git LFS",
	} {
		if _, err := ReadFile(t.Context(), path, own); !errors.Is(err, ErrFormat) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
	for _, opts := range []Options{{Kallsyms: "testdata/expected.json"}, {Kallsyms: "testdata/none"}, {SymFS: "testdata/none"}} {
		if _, err := ReadFile(t.Context(), "testdata/flat.data", opts); err == nil || !strings.Contains(err.Error(), opts.Kallsyms+opts.SymFS) {
			t.Errorf("%+v: got %v", opts, err)
		}
	}
}

// compressed returns a stream whose records are those that write makes, packed.
func compressed(t *testing.T, event perftest.Event, write func(*perftest.Writer)) []byte {
	var packed bytes.Buffer
	z, err := zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		t.Fatal(err)
	}
	if write(perftest.Records(z)); z.Close() != nil {
		t.Fatal("packing failed")
	}
	return stream(event, func(w *perftest.Writer) {
		for body := range slices.Chunk(packed.Bytes(), 60_000) {
			w.Record(81, 0, body)
		}
	})
}

func TestLimits(t *testing.T) {
	callgraph := testenv.ReadFile(t, "testdata/callgraph.data")
	bomb := compressed(t, perftest.Clock, func(w *perftest.Writer) {
		for padding, i := make([]byte, 60_000), 0; i < 1200; i++ {
			w.Record(60, 0, padding)
		}
	})
	deepen := func(w *perftest.Writer) {
		w.Mmap(at(1, 1, 1), 0, 1<<40, 0, "[code]")
		chain := slices.Repeat([]uint64{1}, 4000)
		for i := range uint64(50) {
			chain[len(chain)-1] = i
			w.Sample(at(1, 1, 2), 0, 1, chain...)
		}
	}
	for _, c := range []struct {
		r      io.Reader
		limits Limits
		want   string
	}{
		{bytes.NewReader(callgraph), Limits{Threads: 3}, "Limits.Threads"},
		{bytes.NewReader(callgraph), Limits{Depth: 10}, "Limits.Depth"},
		{bytes.NewBuffer(callgraph), Limits{DocumentBytes: 50_000}, "Limits.DocumentBytes"},
		{bytes.NewReader(callgraph), Limits{DocumentBytes: 100}, "Limits.DocumentBytes"},
		{bytes.NewReader(bomb), Limits{}, "Limits.Expansion"},
		{bytes.NewReader(bomb), Limits{DocumentBytes: 1 << 20}, "zstd window"},
		{bytes.NewReader(testenv.Gzip(stream(perftest.Clock, deepen))), Limits{DocumentBytes: 1 << 20}, "bytes of stacks"},
		{bytes.NewReader(compressed(t, perftest.Clock, deepen)), Limits{DocumentBytes: 8 << 20}, "bytes of stacks"},
	} {
		opts := own
		opts.Limits = c.limits
		_, err := Read(t.Context(), c.r, opts)
		if testenv.CheckTyped(t, c.want, err); !errors.Is(err, ErrLimit) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestManyEventsOnManyNodesAreRefused(t *testing.T) {
	var data bytes.Buffer
	events := make([]perftest.Event, 20)
	for i := range events {
		events[i] = perftest.Event{Type: 4, Config: uint64(i)}
	}
	w := perftest.NewWriter(&data, events...)
	for i := range events {
		w.Sample(at(1, 1, 1), i, 1, slices.Repeat([]uint64{1}, 100)...)
	}
	r := testenv.Must(Read(t.Context(), &data, own))
	_, err := r.Profile(View{}, ProfileOptions{AllEvents: true, Limits: Limits{DocumentBytes: 10_000}})
	if p := testenv.Must(r.Profile(View{}, ProfileOptions{AllEvents: true})); len(p.Metrics) != len(events) || !errors.Is(err, ErrLimit) {
		t.Errorf("got %d metrics, and under a low limit %v", len(p.Metrics), err)
	}
}

func TestCopiesOfTheStackMayShrinkFurther(t *testing.T) {
	data := compressed(t, perftest.Event{Type: 1, StackDumps: true}, func(w *perftest.Writer) {
		for padding, i := make([]byte, 60_000), 0; i < 1200; i++ {
			w.Record(60, 0, padding)
		}
	})
	if _, err := Read(t.Context(), bytes.NewReader(data), own); err != nil {
		t.Error(err)
	}
}

func TestUnflushedCompressor(t *testing.T) {
	var records bytes.Buffer
	w := perftest.Records(&records)
	w.Sample(at(1, 1, 1), 0, 1)
	w.Sample(at(1, 1, 2), 0, 1)
	z, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	r := replayed(t, own, func(w *perftest.Writer) { w.Record(81, 0, z.EncodeAll(records.Bytes()[:records.Len()-9], nil)) })
	if r.Events[0].Samples != 1 || !warns(r, "unwritten") {
		t.Errorf("got %v with the warnings %v", r.Events, r.Warnings)
	}
}

func TestCompressedRecordsDoNotNest(t *testing.T) {
	data := compressed(t, perftest.Clock, func(w *perftest.Writer) { w.Record(81, 0, []byte("inner")) })
	if _, err := Read(t.Context(), bytes.NewReader(data), own); err == nil || !strings.Contains(err.Error(), "holds another") {
		t.Errorf("got %v", err)
	}
}
