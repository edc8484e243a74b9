package perfdata

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/perftest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func at(pid, tid int, time uint64) perftest.Task {
	return perftest.Task{PID: pid, TID: tid, Time: time}
}

func stream(event perftest.Event, write func(*perftest.Writer)) []byte {
	var b bytes.Buffer
	write(perftest.NewWriter(&b, event))
	return b.Bytes()
}

func replayed(t *testing.T, opts Options, write func(*perftest.Writer)) *Recording {
	t.Helper()
	r, err := Read(t.Context(), bytes.NewReader(stream(perftest.Clock, write)), opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func stacksOf(th *Thread) (stacks []string) {
	for _, c := range th.Costs {
		stacks = append(stacks, c.Stack.String())
	}
	return stacks
}

func TestSpaceEqualsAnArray(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type cell struct {
			module *module
			offset uint64
		}
		var spaces []*space
		var twins [][64]cell
		var s *space
		var twin [64]cell
		for range rapid.IntRange(1, 30).Draw(t, "mappings") {
			start := rapid.Uint64Range(0, 62).Draw(t, "start")
			m := mapping{start, rapid.Uint64Range(start+1, 64).Draw(t, "end"), 1000 * start, new(module)}
			for a := m.start; a < m.end; a++ {
				twin[a] = cell{m.module, m.offset + a - m.start}
			}
			s = s.with(m)
			spaces, twins = append(spaces, s), append(twins, twin)
		}
		for i, s := range spaces { // the earlier ones must not have changed
			for a, want := range twins[i] {
				var got cell
				if m := s.find(uint64(a)); m != nil {
					got = cell{m.module, m.offset + uint64(a) - m.start}
				}
				if got != want {
					t.Fatalf("after %d mappings, address %d has %v, want %v", i+1, a, got, want)
				}
			}
		}
	})
}

func TestSamplesUseTheMappingsOfTheirTime(t *testing.T) {
	r := replayed(t, own, func(w *perftest.Writer) {
		sample := func(pid int, time uint64) { w.Sample(at(pid, pid, time), 0, 1, perftest.User, 0x1800, 0x1100) }
		sample(1, 50) // another CPU's buffer comes first
		sample(2, 50)
		sample(1, 20)
		w.Mmap(at(1, 1, 10), 0x1000, 0x1000, 0, "/old")
		w.Fork(at(2, 2, 30), at(1, 1, 30))
		w.Mmap(at(1, 1, 40), 0x1000, 0x400, 0, "/new;er")
	})
	check(t, "the parent's stacks", stacksOf(r.Threads[0]), []string{"[old];[old]", "[new:er];[old]"})
	check(t, "the child's stacks", stacksOf(r.Threads[1]), []string{"[old];[old]"})
	check(t, "the offset in what is left", r.Threads[0].Costs[1].Stack.Leaf().Offset, 0x800)
}

func TestReusedIDsAreNewThreads(t *testing.T) {
	r := replayed(t, own, func(w *perftest.Writer) {
		w.Comm(at(1, 1, 1), "main")
		for i := range uint64(2) {
			w.Fork(at(1, 2, 10+10*i), at(1, 1, 0))
			w.Sample(at(1, 2, 11+10*i), 0, 100+i)
			w.Exit(at(1, 2, 12+10*i))
		}
		w.Fork(at(1, 1, 40), at(1, 1, 0)) // its own parent, which must make no cycle
	})
	var got []string
	for _, th := range r.Threads[1:] {
		got = append(got, fmt.Sprint(th.TID, th.Begin, th.End, th.OnCPU, th.Parent == r.Threads[0]))
	}
	check(t, "threads", got, []string{"2 10 12 100ns true", "2 20 22 101ns true", "1 40 0 0s true"})
}

func TestSwitchesGiveCPUTimeWithoutAClock(t *testing.T) {
	data := stream(perftest.Event{Switches: true}, func(w *perftest.Writer) {
		for i, misc := range []uint16{perftest.In, perftest.Blocked, perftest.In, perftest.Preempted, perftest.In, perftest.Blocked} {
			w.Switch(at(1, 1, 1<<i), misc)
		}
	})
	r, err := Read(t.Context(), bytes.NewReader(data), own)
	if err != nil {
		t.Fatal(err)
	}
	th := r.Threads[0]
	check(t, "times", []time.Duration{th.OnCPU, th.Blocked, th.Preempted}, []time.Duration{1 + 4 + 16, 2, 8})
	check(t, "waits by path", byPath(map[string]uint64{}, mustProfile(t, r, View{Event: BlockedTime}, ProfileOptions{})), map[string]uint64{noStackName: 2})
}

func TestDeferredFramesThatNeverCome(t *testing.T) {
	r := replayed(t, own, func(w *perftest.Writer) {
		w.Mmap(at(-1, -1, 0), 0xf000, 0x1000, 0, "[kernel.kallsyms]_text")
		w.Mmap(at(1, 1, 1), 0x1000, 0x1000, 0, "/app")
		for cookie := range uint64(3) {
			w.Sample(at(1, 1, 10+10*cookie), 0, 1, perftest.Kernel, 0xf100, perftest.Deferred, 1+cookie)
		}
		w.DeferredChain(at(1, 1, 25), 2, perftest.User, 0x1100, 0x1200)
	})
	check(t, "stacks", stacksOf(r.Threads[0]), []string{kernelName, "[app];[app];" + kernelName, kernelName})
}

func TestQualityOfStacks(t *testing.T) {
	r := replayed(t, own, func(w *perftest.Writer) {
		w.Mmap(at(1, 1, 1), 0x1000, 0x1000, 0, "/app")
		for _, frames := range [][]uint64{{0x1100, 0x1200}, {0x1100}, {0x1100, 0xdead, 0x1200}, slices.Repeat([]uint64{0x1100}, 127)} {
			w.Sample(at(1, 1, 2), 0, 1, append([]uint64{perftest.User}, frames...)...)
		}
	})
	check(t, "quality", r.Quality, Quality{Stacks: 4, Broken: 2, Cut: 1})
	if !warns(r, "50% of the stacks look broken") || !warns(r, "25% of the stacks are cut") {
		t.Errorf("the warnings are %v", r.Warnings)
	}
}

func TestSumsDoNotWrap(t *testing.T) {
	r := replayed(t, own, func(w *perftest.Writer) {
		w.Sample(at(1, 1, 1<<63+1), 0, 1<<63+1)
		w.Sample(at(1, 1, 1<<63+3), 0, 1<<63+1)
	})
	check(t, "weight and times", []uint64{r.Events[0].Weight, r.Begin, r.End}, []uint64{math.MaxUint64, 1<<63 + 1, 1<<63 + 3})
	check(t, "CPU time", r.Threads[0].OnCPU, math.MaxInt64)
}

func TestKernelOfAnotherBoot(t *testing.T) {
	opts := own
	opts.Kallsyms = testenv.WriteFile(t, "kallsyms", []byte("1000 T _text\n1100 t schedule\n1200 T _etext\n9000 t probe\t[my_mod]\n"))
	for text, want := range map[uint64]string{0x1000: "probe;schedule", 0x5000: "[my_mod];schedule"} {
		r := replayed(t, opts, func(w *perftest.Writer) {
			w.Mmap(at(-1, -1, 0), text, 0x1000, text, "[kernel.kallsyms]_text")
			w.Mmap(at(-1, -1, 0), 0x9000, 0x1000, 0, "/lib/modules/my-mod.ko.xz")
			w.Sample(at(1, 1, 1), 0, 1, perftest.Kernel, text+0x108, 0x9008)
		})
		check(t, "stacks", stacksOf(r.Threads[0]), []string{want})
	}
	r := replayed(t, opts, func(w *perftest.Writer) { w.Sample(at(1, 1, 1), 0, 1, perftest.Kernel, 0x1108) })
	check(t, "stacks without the kernel's mapping", stacksOf(r.Threads[0]), []string{"schedule"})
}

func TestAnotherBuildGivesNoSymbols(t *testing.T) {
	opts := Options{SymFS: t.TempDir()}
	demo := filepath.Join(opts.SymFS, "opt/demo/bin/demo")
	if err := os.MkdirAll(filepath.Dir(demo), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(demo, testenv.ReadFile(t, "testdata/symfs/opt/demo/bin/postproc"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"callgraph.data", "callgraph-new.data"} { // ids in the header, and in the mappings
		r := mustRead(t, name, opts)
		if stacks, _ := r.Stacks(View{}); !warns(r, "build id") || slices.ContainsFunc(stacks, func(s StackTotal) bool { return slices.Contains(s.Stack.Names(), "main") }) {
			t.Errorf("%s took symbols from another build; the warnings are %v", name, r.Warnings)
		}
	}
}

func TestSimulatedRecordingKeepsItsTotals(t *testing.T) {
	const samples, threads = 40_000, 5_000
	var data bytes.Buffer
	perftest.Simulate(&data, samples, threads)
	r, err := Read(t.Context(), &data, own)
	if err != nil {
		t.Fatal(err)
	}
	var sum float64
	for _, v := range mustProfile(t, r, View{}, ProfileOptions{}).Metrics[0].Values {
		sum += v
	}
	if len(r.Threads) != threads+1 || sum != samples*100_000 || len(r.Warnings) > 0 {
		t.Errorf("got %d threads, %g ns and the warnings %v", len(r.Threads), sum, r.Warnings)
	}
}
