package hpctoolkit_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/hpctoolkit"
	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const cpuTime = "CPUTIME (sec)"

func read(tb testing.TB, folder fstest.MapFS, opts hpctoolkit.Options) *calltree.Profile {
	tb.Helper()
	p, err := hpctoolkit.Read(tb.Context(), folder, opts)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

// byRank is a cost of the main threads, by rank.
func byRank(costs ...float64) func(int, thread) float64 {
	return func(_ int, t thread) float64 { return costs[t.rank] * float64(1-t.number) }
}

// solver is a run in which the other ranks wait for rank 2.
func solver() *draft {
	const c = "solver.c"
	return &draft{
		metrics: []string{cpuTime},
		threads: []thread{{rank: 2}, {rank: 0}, {rank: 3}, {rank: 1}, {rank: 0, number: 1}},
		entries: []*scope{
			entry("main thread", function("main", c, 40,
				statement(c, 42, function("setup", c, 5, statement(c, 7).costing(byRank(0.5, 0.25, 0.25, 0.25)))),
				loop(c, 44,
					statement(c, 45, function("relax", c, 20, loop(c, 22,
						statement(c, 23).costing(byRank(1, 1, 1.5, 1)),
						statement(c, 24, function("stencil", c, 12, statement(c, 14).costing(byRank(2, 2, 3.5, 2))).inlined())))),
					statement(c, 46, function("PMPI_Allreduce [libmpi.so.40]", "[libmpi.so.40]", 0, instruction(0x4f10).costing(byRank(2, 2.25, 0.25, 2.25))))))),
			entry("application thread", function("progress", c, 30, statement(c, 32).costing(func(_ int, t thread) float64 { return 0.125 * float64(t.number) }))),
		},
	}
}

func TestConstructedSampleIsWhatTheWriterMakes(t *testing.T) {
	for name, f := range solver().folder() {
		testenv.Golden(t, filepath.Join("testdata", "constructed", name), f.Data)
	}
}

func TestFramesAndMetadata(t *testing.T) {
	p := read(t, solver().folder(), hpctoolkit.Options{})
	var got []string
	for node := range p.Tree.Len() {
		got = append(got, fmt.Sprint(p.Tree.Depth(node), p.Tree.Frame(node), p.Metrics[0].Values[node], p.Metrics[1].Values[node]))
	}
	want := []string{
		"0 {application thread   0} 0.125 0",
		"1 {progress /opt/demo/solver solver.c 30} 0.125 0.125",
		"0 {main thread   0} 22 0",
		"1 {main /opt/demo/solver solver.c 40} 22 0",
		"2 {PMPI_Allreduce [libmpi.so.40] /opt/demo/solver  0} 6.75 0",
		"3 {solver+0x4f10 /opt/demo/solver  0} 6.75 6.75",
		"2 {relax /opt/demo/solver solver.c 20} 14 4.5",
		"3 {stencil /opt/demo/solver solver.c 12} 9.5 9.5",
		"2 {setup /opt/demo/solver solver.c 5} 1.25 1.25",
	}
	if diff := cmp.Diff(want, got) + cmp.Diff(map[string]string{"title": "constructed", "mpi.world.size": "4", "threads": "2"}, p.Metadata); diff != "" {
		t.Error(diff)
	}
}

func TestLines(t *testing.T) {
	p := read(t, solver().folder(), hpctoolkit.Options{Lines: true})
	node := p.Tree.Find("main thread", "main", "loop at solver.c:44", "solver.c:45", "relax", "loop at solver.c:22", "solver.c:23")
	if node < 0 || testenv.Must(p.Rank(2).Exclusive(cpuTime)).Values[node] != 1.5 || p.Tree.Frame(node).Line != 23 {
		t.Errorf("got\n%v", p)
	}
}

// randomRun has contexts of few names, so that some merge. It also returns the path of the call that each is in.
func randomRun(random *rand.Rand, size, names int) (*draft, map[*scope]string) {
	all := []*scope{entry("main thread"), entry("application thread")}
	d := &draft{metrics: []string{"cycles", "misses"}, entries: slices.Clone(all)}
	paths := map[*scope]string{all[0]: all[0].name, all[1]: all[1].name}
	for i := range size {
		parent, name := all[random.IntN(len(all))], fmt.Sprint("f", random.IntN(names))
		s := []*scope{function(name, "a.c", 1), function(name, "a.c", 1).inlined(), loop("a.c", i), statement("a.c", i)}[random.IntN(4)]
		s.cost = func(metric int, t thread) float64 { return float64((i + metric + 2*t.rank + t.number) % 5) }
		if paths[s] = paths[parent]; s.relation != 0 {
			paths[s] += "/" + name
		}
		parent.children, all = append(parent.children, s), append(all, s)
	}
	return d, paths
}

func TestPlantedCostsComeBackByPathAndRank(t *testing.T) {
	for seed := range 24 {
		random := rand.New(rand.NewPCG(1, uint64(seed)))
		d, paths := randomRun(random, 2+random.IntN(80), 3)
		d.padding = 8 * (seed % 3)
		for number := range 1 + random.IntN(8) {
			d.threads = append(d.threads, thread{rank: 2 * random.IntN(4), number: number})
		}
		want := map[string]float64{}
		for s, path := range paths {
			for _, th := range d.threads {
				if s.cost != nil && s.cost(1, th) != 0 {
					want[fmt.Sprint(path, "@", th.rank)] += s.cost(1, th)
				}
			}
		}
		p := read(t, d.folder(), hpctoolkit.Options{})
		alone := *p.Metric("misses")
		alone.Twin = ""
		subtracted := testenv.Must((&calltree.Profile{Tree: p.Tree, Metrics: []calltree.Metric{alone}}).Exclusive("misses"))
		for _, m := range []*calltree.Metric{p.Metric("misses (exc)"), &subtracted} {
			got := map[string]float64{}
			for _, v := range m.ByRank {
				if v.Value != 0 {
					got[fmt.Sprint(p.Tree.Region(v.Node), "@", v.Rank)] = v.Value
				}
			}
			if diff := cmp.Diff(want, got); diff != "" || len(p.Warnings) > 0 {
				t.Fatalf("seed %d, %s, %v (-want +got):\n%s", seed, m.Name, p.Warnings, diff)
			}
		}
	}
}

func TestGPUMetrics(t *testing.T) {
	onStream := func(costs ...float64) func(int, thread) float64 {
		return func(metric int, t thread) float64 { return costs[metric] * float64(t.number) }
	}
	d := &draft{
		metrics: []string{"GKER (sec)", "GKER:COUNT", "GKER:BLKS_ACUMU", "GSAMP:PER (cyc)", "GXCOPY:H2D (B)", "GPUOP (sec)", "GMEM (sec)"},
		threads: []thread{{rank: -1}, {rank: -1, number: 1, onGPU: true}},
		entries: []*scope{entry("main thread",
			function("small", "a.cu", 1).costing(onStream(1, 30, 30*8, 4096, 0, 1, 0)),
			function("large", "a.cu", 9).costing(onStream(2, 10, 10*128, 4096, 64, 3, 0)))},
	}
	p := read(t, d.folder(), hpctoolkit.Options{})
	for metric, want := range map[string]float64{"GKER:BLKS": 38, "GSAMP:PER (cyc)": 4096, "GKER (sec)": 3} {
		if got, err := p.Total(metric, calltree.All()); got != want {
			t.Errorf("%s: got %v, %v, want %v", metric, got, err, want)
		}
	}
	if _, err := p.Cost("GSAMP:PER (cyc)"); !errors.Is(err, calltree.ErrCannotCombine) {
		t.Errorf("a period is no cost, but got %v", err)
	}
	got := []string{testenv.Must(p.Time()).Name, p.Metric("GXCOPY:H2D (B)").Unit, p.Metadata["threads"], fmt.Sprint(p.Ranks(), p.Metric("GMEM (sec)"))}
	if want := []string{"GPUOP (sec) (exc)", "bytes", "1", "[0] <nil>"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	d.metrics[0] = cpuTime
	if got := testenv.Must(read(t, d.folder(), hpctoolkit.Options{}).Time()); got.Twin != cpuTime {
		t.Errorf("the run's time is the host's, not %q", got.Name)
	}
}

func TestFormsThatReadTheSame(t *testing.T) {
	plain, dir := solver().folder(), t.TempDir()
	packed := fstest.MapFS{"meta.db.gz": {Data: testenv.Gzip(plain["meta.db"].Data)}, "profile.db": {Data: testenv.Gzip(plain["profile.db"].Data)}}
	if err := os.CopyFS(dir, packed); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{dir, filepath.Join(dir, "meta.db.gz"), "testdata/constructed/meta.db"} {
		p, err := hpctoolkit.ReadFile(t.Context(), path, hpctoolkit.Options{})
		if err != nil || testenv.Must(p.Total(cpuTime, calltree.All())) != 22.125 {
			t.Errorf("%s: got %v, %v", path, p, err)
		}
	}
	if _, err := hpctoolkit.ReadFile(t.Context(), "testdata/constructed/profile.db", hpctoolkit.Options{}); !errors.Is(err, perfwarp.ErrFormat) {
		t.Errorf("a part of a database gave %v", err)
	}
}

func TestFilesOfTwoRunsAreNoticed(t *testing.T) {
	other := solver()
	other.entries = other.entries[:1]
	p := read(t, folder(other.meta(), solver().folder()["profile.db"].Data), hpctoolkit.Options{})
	if len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0].Message, "22 of the 22.125") {
		t.Errorf("got %v", p.Warnings)
	}
}

func TestBadDatabasesAreExplained(t *testing.T) {
	good := solver().folder()
	meta, profiles := good["meta.db"].Data, good["profile.db"].Data
	pointer := func(data []byte, at uint64) uint64 { return binary.LittleEndian.Uint64(data[at:]) }
	patched := func(data []byte, at uint64, fields ...any) []byte {
		data = bytes.Clone(data)
		copy(data[at:], pack(fields...))
		return data
	}
	firstEntry, firstThread := pointer(meta, pointer(meta, 0x48)), pointer(profiles, pointer(profiles, 0x18))+48
	main := pointer(meta, firstEntry+8)
	for _, c := range []struct {
		folder fstest.MapFS
		limits perfwarp.Limits
		kind   error
		want   string
	}{
		{folder: fstest.MapFS{}, kind: perfwarp.ErrFormat, want: "db: this is a folder with no meta.db"},
		{folder: fstest.MapFS{"experiment.xml": {}}, kind: perfwarp.ErrFormat, want: "older XML format"},
		{folder: fstest.MapFS{"a-000000-000.hpcrun": {}}, kind: perfwarp.ErrFormat, want: "run hpcprof on it"},
		{folder: fstest.MapFS{"meta.db": {Data: meta}}, kind: os.ErrNotExist, want: "profile.db: "},
		{folder: folder([]byte("version https://git-lfs"), profiles), kind: perfwarp.ErrFormat, want: "meta.db: this is a Git LFS pointer"},
		{folder: folder(meta, meta), kind: perfwarp.ErrFormat, want: "not its profile.db"},
		{folder: folder(patched(meta, 14, uint8(5)), profiles), want: "meta.db: byte 14: it has format 5.0, and only format 4 is read"},
		{folder: folder(meta[:7], profiles), kind: perfwarp.ErrTruncated, want: "meta.db: byte 7: the file is cut short"},
		{folder: folder(meta, profiles[:900]), kind: perfwarp.ErrTruncated, want: "profile.db: byte 900: the file is cut short"},
		{folder: folder(patched(meta, 0x48, uint64(1<<40)), profiles), want: "meta.db: byte 64: the file is damaged: it has no room for the tree"},
		{folder: folder(patched(meta, main, uint64(40), main), profiles), want: "is that of another context"},
		{folder: folder(patched(meta, main+0x14, uint8(7)), profiles), want: "too few words"},
		{folder: folder(patched(meta, pointer(meta, 0x48)+10, uint8(8)), profiles), want: "have 8 bytes each, and need 32"},
		{folder: folder(meta, patched(profiles, firstThread, uint64(1<<62))), want: "more values than fit"},
		{folder: folder(meta, patched(profiles, pointer(profiles, firstThread+0x18)+4, uint64(99))), want: "out of order"},
		{folder: (&draft{}).folder(), want: "the profile of no thread"},
		{folder: good, limits: perfwarp.Limits{Threads: 4}, kind: perfwarp.ErrLimit, want: "Limits.Threads"},
		{folder: good, limits: perfwarp.Limits{Depth: 4}, kind: perfwarp.ErrLimit, want: "Limits.Depth"},
		{folder: good, limits: perfwarp.Limits{DocumentBytes: 2500}, kind: perfwarp.ErrLimit, want: "Limits.DocumentBytes"},
	} {
		_, err := hpctoolkit.Read(t.Context(), c.folder, hpctoolkit.Options{Name: "db", Limits: c.limits})
		e, ok := errors.AsType[*perfwarp.Error](err)
		if !ok || e.Keepable() || !strings.Contains(err.Error(), c.want) || c.kind != nil && !errors.Is(err, c.kind) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestALongNameCountsOnceAgainstTheLimit(t *testing.T) {
	d := solver()
	for range 200 {
		d.entries[0].children = []*scope{function(strings.Repeat("T<", 1000), "a.cc", 1, d.entries[0].children...)}
	}
	if p := read(t, d.folder(), hpctoolkit.Options{Limits: perfwarp.Limits{DocumentBytes: 1 << 17}}); p.Tree.Len() != 209 {
		t.Errorf("got %d nodes", p.Tree.Len())
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := hpctoolkit.Read(ctx, solver().folder(), hpctoolkit.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestDamaged(t *testing.T) {
	for name, whole := range solver().folder() {
		damaged := solver().folder()
		for damage, data := range testenv.Damaged(whole.Data, 500) {
			damaged[name].Data = data
			_, err := hpctoolkit.Read(t.Context(), damaged, hpctoolkit.Options{})
			testenv.CheckTyped(t, name+", "+damage, err)
			if len(data) < len(whole.Data) && !errors.Is(err, perfwarp.ErrTruncated) {
				t.Errorf("%s, %s: got %v", name, damage, err)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	seed := solver().folder()
	f.Add(seed["meta.db"].Data, seed["profile.db"].Data, false)
	f.Add(seed["meta.db"].Data, seed["profile.db"].Data, true)
	f.Fuzz(func(t *testing.T, meta, profiles []byte, lines bool) {
		p, err := hpctoolkit.Read(t.Context(), folder(meta, profiles), hpctoolkit.Options{Lines: lines, Limits: perfwarp.Limits{DocumentBytes: 1 << 22}})
		testenv.CheckTyped(t, "fuzzed", err)
		if err == nil {
			p.Record().Release()
		}
	})
}

// BenchmarkJobHPCToolkitProfile reads two metrics on 2,000 contexts, for 64 ranks of 4 threads.
func BenchmarkJobHPCToolkitProfile(b *testing.B) {
	d, _ := randomRun(rand.New(rand.NewPCG(1, 1)), 2000, 2000)
	for i := range 256 * bench.Scale() {
		d.threads = append(d.threads, thread{rank: i / 4, number: i % 4})
	}
	dir := b.TempDir()
	if err := os.CopyFS(dir, d.folder()); err != nil {
		b.Fatal(err)
	}
	paths := []string{filepath.Join(dir, "meta.db"), filepath.Join(dir, "profile.db")}
	b.SetBytes(bench.Size(b, paths...))
	bench.Compare(b, func() bench.Usage {
		return bench.Measure(func() { testenv.Must(hpctoolkit.ReadFile(b.Context(), dir, hpctoolkit.Options{})) })
	}, bench.Tool(b, "md5sum", paths...))
}
