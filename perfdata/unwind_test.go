package perfdata

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/perftest"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/perfdata/internal/symbol"
)

// recordIn has perf record a command into perf.data. The binaries that it keeps, of
// which it needs the vDSO to unwind, stay in the folder. Watching for BPF programs would
// make perf wait a second before it exits.
func recordIn(f perftest.Folder, callGraph, command string) string {
	f.Run("HOME=" + f.Dir + " perf record --no-bpf-event -e cpu-clock -F 1499 --call-graph " + callGraph + " -o perf.data -- " + command)
	return f.Path("perf.data")
}

func readPath(t *testing.T, path string, opts Options) *Recording {
	t.Helper()
	r, err := ReadFile(t.Context(), path, opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// shares returns the percentage of the stacks that pass through each name.
func shares(stacks [][]string) map[string]float64 {
	percent := map[string]float64{}
	for _, names := range stacks {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			percent[name] += 100 / float64(len(stacks))
		}
	}
	return percent
}

func sampledStacks(r *Recording) (stacks [][]string) {
	for _, th := range r.Threads {
		for _, c := range th.Costs {
			stacks = append(stacks, c.Stack.Names())
		}
	}
	return stacks
}

var scriptFrame = regexp.MustCompile(`(?m)^\s+([0-9a-f]+) (.*) \((.*)\)$`)

// perfStacks returns perf's stacks, with each frame as its address, its name, and its
// binary or "inlined".
func perfStacks(f perftest.Folder, inline string) (stacks [][][]string) {
	for sample := range strings.SplitSeq(strings.TrimRight(f.Run("HOME="+f.Dir+" perf script -i perf.data --no-demangle --max-stack 999 -F ip,sym,dso "+inline), "\n"), "\n\n") {
		stacks = append(stacks, scriptFrame.FindAllStringSubmatch(sample, -1))
	}
	return stacks
}

var brackets = regexp.MustCompile(`<[^<>]*>|\([^()]*\)( const)?`)

// function reduces the spellings of one function to a common one. perf has some
// names from symbols and some from DWARF, where GCC leaves out scopes and parameters.
func function(mangled string) string {
	name := symbol.Demangle(mangled)
	for brackets.MatchString(name) {
		name = brackets.ReplaceAllString(name, "")
	}
	name = strings.TrimSuffix(name, "::")
	return name[strings.LastIndexAny(name, ": ")+1:]
}

func TestSharesAreThoseOfPerf(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, build, run, functions string }{
		{"C", "gcc -O2 -g -pthread -o app frames.c", "./app 8000000", "main through_libc compare interrupted on_alarm in_vdso variable deep worker finish mix"},
		{"C++", "g++ -O2 -g -o app nbody.cc", "./app 20", "main advance forces energy reorder field sweep potential __introsort_loop"},
		{"Fortran", "gfortran -O2 -g -fopenmp -o app heat.f90", "./app", "main relax residual"},
		{"Rust", "rustc -O -g -o app words.rs", "./app", "main tally order"},
		{"Go", "go build -o app primes.go", "./app", "main.main main.isPrime"},
		{"Python", "/usr/bin/python3 --version", "/usr/bin/python3 script.py", "Py_BytesMain _PyEval_EvalFrameDefault"},
		{"MPI", "mpicc -O2 -g -o app reduce.c", "mpirun -n 2 ./app", "main compute PMPI_Allreduce"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := perftest.NewFolder(t)
			perftest.Need(t, "addr2line", "eu-addr2line")
			f.Run(c.build)
			callGraph := "dwarf,16384"
			if c.name == "Go" { // which perf 6.1 cannot unwind; see TestGoIsUnwound
				callGraph = "fp"
			}
			path := recordIn(f, callGraph, c.run)
			// With several processes, perf 6.1 loses its way in some layouts of memory.
			for tries := 1; c.name == "MPI" && !perfReachesRoots(f); tries++ {
				if path = recordIn(f, callGraph, c.run); tries == 8 {
					t.Skip("perf does not unwind its own recordings here")
				}
			}
			ours := sampledStacks(readPath(t, path, Options{NoDemangle: true}))
			for _, names := range ours {
				for i, name := range names {
					names[i] = function(name)
				}
			}
			got, want, worst, compared := shares(ours), shares(perfFunctions(f)), 0.0, 0
			delete(want, "blend") // which perf misnames, and elfutils does not find in a Fortran module
			for name, share := range want {
				if worst, compared = max(worst, math.Abs(got[name]-share)), compared+1; math.Abs(got[name]-share) > 1 {
					t.Errorf("%s has %.1f%%, and in perf %.1f%%", name, got[name], share)
				}
			}
			for name := range strings.FieldsSeq(c.functions) {
				if got[name] == 0 || want[name] == 0 {
					t.Errorf("%s has %.1f%%, and in perf %.1f%%", name, got[name], want[name])
				}
			}
			t.Logf("%d samples, %d functions, at most %.2f points apart", len(ours), compared, worst)
		})
	}
}

func perfReachesRoots(f perftest.Folder) bool {
	stacks := perfStacks(f, "--no-inline")
	all := len(stacks)
	rootless := slices.DeleteFunc(stacks, func(frames [][]string) bool {
		return slices.ContainsFunc(frames, func(frame []string) bool {
			return frame[2] == "_start" || strings.Contains(frame[2], "start_thread") || strings.HasPrefix(frame[2], "_dl_start")
		}) || len(frames) > 1 && strings.HasPrefix(frames[len(frames)-2][2], "__libc_start_main")
	})
	return len(rootless) < all/100
}

// perfFunctions returns the functions in each stack of perf script --inline, with two
// corrections. Where perf replaces a symbol by an alias from DWARF, the symbol is put
// back. Where it gives an inlined function that has no linkage name the name of the
// symbol, elfutils is asked.
func perfFunctions(f perftest.Folder) (stacks [][]string) {
	symbols, corrected := perfStacks(f, "--no-inline"), map[string]string{}
	for i, frames := range perfStacks(f, "--inline") {
		var names []string
		for _, frame := range symbols[i] {
			names = append(names, function(frame[2]))
		}
		for j, frame := range frames {
			switch address := frame[1]; {
			case j+1 == len(frames) || frames[j+1][1] != address: // it is the symbol's own
			case frame[3] == "inlined":
				names = append(names, function(frame[2]))
			case frame[3] == f.Path("app"):
				if corrected[address] == "" {
					answer, _, _ := strings.Cut(f.Run("eu-addr2line -f -e app "+address), "\n")
					answer, _, _ = strings.Cut(answer, " inlined at ")
					corrected[address] = function(answer)
				}
				names = append(names, corrected[address])
			}
		}
		stacks = append(stacks, slices.DeleteFunc(names, func(name string) bool { return name == unknownName || name == "??" }))
	}
	return stacks
}

// callersOf returns the stacks through a function, without what that calls.
func callersOf(stacks [][]string, name string) (paths []string) {
	for _, names := range stacks {
		if i := slices.Index(names, name); i >= 0 {
			paths = append(paths, strings.Join(names[:i+1], ";"))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

func TestHardFrames(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string]string{"eh_frame": "", "debug_frame": "-g -fno-asynchronous-unwind-tables", "static": "-static"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := perftest.NewFolder(t)
			f.Run("gcc -O2 -pthread -o app frames.c " + flags)
			r := readPath(t, recordIn(f, "dwarf,16384", "./app 4000000"), Options{})
			const start = `^_start;.*;main;`
			for _, c := range [][2]string{
				{"compare", start + `through_libc;.+;compare$`},
				{"on_alarm", start + `interrupted;[^;]+;on_alarm$`},
				{"in_vdso", start + `in_vdso$`},
				{"variable", start + `variable$`},
				{"finish", start + `finish$`},
				{"worker", `^[^;]+;[^;]+;worker$`},
				{"deep", `^\[truncated\];deep$`},
			} {
				paths := callersOf(sampledStacks(r), c[0])
				if len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool { return !regexp.MustCompile(c[1]).MatchString(path) }) {
					t.Errorf("%s is reached by %q", c[0], paths)
				}
			}
			share := shares(sampledStacks(r))
			if lost := share[Truncated] - share["deep"]; lost > 2 || !warns(r, "dwarf,65528") {
				t.Errorf("%.1f%% of the other stacks are truncated, and the warnings are %v", lost, r.Warnings)
			}
		})
	}
}

func TestGoIsUnwound(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"", "-ldflags=-s"} {
		f := perftest.NewFolder(t)
		f.Run("go build " + flags + " -o app primes.go")
		stacks := sampledStacks(readPath(t, recordIn(f, "dwarf", "./app"), Options{}))
		check(t, "whether the inlined call has a frame", shares(stacks)["main.divides"] > 0, flags == "")
		got := callersOf(stacks, "main.isPrime")
		const main = "runtime.goexit;runtime.main;main.main;"
		check(t, "callers of a leaf that has no frame", got, []string{main + "main.often;main.isPrime", main + "main.seldom;main.isPrime"})
	}
}

// A signal handler returns to the first byte of a function, and not to one after a call.
func TestWhatGosSignalHandlerReturnsToIsNamed(t *testing.T) {
	t.Parallel()
	const base, name = 0x400000, "runtime.sigreturn__sigaction"
	f := perftest.NewFolder(t)
	f.Run("CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go build -o whole primes.go")
	f.Run("CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go build -ldflags=-s -o stripped primes.go")
	whole, addresses := testenv.Must(elf.Open(f.Path("whole"))), map[string]uint64{}
	defer whole.Close()
	for _, s := range testenv.Must(whole.Symbols()) {
		addresses[symbol.Demangle(s.Name)] = s.Value
	}
	for _, file := range []string{"whole", "stripped"} {
		data := stream(perftest.Clock, func(w *perftest.Writer) {
			w.Mmap(at(1, 1, 1), base, 1<<20, 0, f.Path(file))
			w.Sample(at(1, 1, 2), 0, 1, perftest.User, addresses["runtime.sigtramp"], addresses[name])
		})
		r := testenv.Must(Read(t.Context(), bytes.NewReader(data), Options{}))
		check(t, file, stacksOf(r.Threads[0]), []string{name + ";runtime.sigtramp"})
	}
}

func TestFramePointersThatLoseTheLeafsCallerGetAWarning(t *testing.T) {
	t.Parallel()
	f := perftest.NewFolder(t)
	f.Run("g++ -O2 -fno-omit-frame-pointer -o app nbody.cc")
	if r := readPath(t, recordIn(f, "fp", "./app 5"), Options{}); r.Quality.Broken < r.Quality.Stacks/3 || !warns(r, "--call-graph dwarf") {
		t.Errorf("got %+v and %v", r.Quality, r.Warnings)
	}
}

// The program runs under an emulator, and tells its own callers.
func TestARM64AgreesWithTheCompilersUnwinder(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"-fomit-frame-pointer", "-mbranch-protection=pac-ret+leaf"} {
		f := perftest.NewFolder(t)
		f.Run("aarch64-linux-gnu-gcc -O2 -static -o app snapshot.c " + flags)
		out := bytes.NewBufferString(f.Run("qemu-aarch64 -cpu max,pauth-impdef=on ./app"))
		next := func() []byte { return out.Next(int(binary.LittleEndian.Uint64(out.Next(8)))) }
		nextWords := func() (words []uint64) {
			for word := range slices.Chunk(next(), 8) {
				words = append(words, binary.LittleEndian.Uint64(word))
			}
			return words
		}
		const base, size, page = 0x400000, 1 << 20, 1 << 12
		var want [][]uint64
		signals := 0
		data := stream(perftest.Event{Registers: perftest.ARM64Registers}, func(w *perftest.Writer) {
			w.Mmap(at(1, 1, 1), base, size, 0, f.Path("app"))
			for out.Len() > 0 {
				registers, trace, stack := nextWords(), nextWords(), next()
				for i, address := range trace {
					if trace[i] = address - base; trace[i] >= size { // what a signal handler returns to
						w.Mmap(at(1, 1, 2), address&^(page-1), page, 0, symbol.VDSO)
						trace[i], signals = address%page, signals+1
					}
				}
				w.Dump(at(1, 1, 2), registers, stack)
				want = append(want, trace)
			}
		})
		r := testenv.Must(Read(t.Context(), bytes.NewReader(data), Options{}))
		for i, c := range r.Threads[0].Costs {
			var got []uint64
			for s := c.Stack; s != nil; s = s.Caller() {
				got = append(got, s.Leaf().Offset)
			}
			// The compiler's unwinder stops in the stubs that have no call frame information.
			if stub := len(want[i]) == 1 && c.Stack.Names()[0] == "_start"; !stub && !slices.Equal(got, want[i]) {
				t.Fatalf("%s: got %x (%v), want %x", flags, got, c.Stack, want[i])
			}
		}
		if len(want) < 100 || signals < 20 {
			t.Errorf("%s: only %d samples, %d in a signal handler", flags, len(want), signals)
		}
	}
}

// demoAddress returns an address in a function of the demo, mapped at 0x10000.
func demoAddress(t *testing.T, name string) uint64 {
	f := testenv.Must(elf.Open("testdata/symfs/opt/demo/bin/demo"))
	defer f.Close()
	symbols := testenv.Must(f.Symbols())
	i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("the demo has no %s", name)
	}
	return 0x10000 + symbols[i].Value + 8
}

func TestLastBranchRecord(t *testing.T) {
	const step = "_ZN7physics4stepEi"
	leaf, main, start := demoAddress(t, step), demoAddress(t, "main"), demoAddress(t, "_start")
	data := stream(perftest.Event{Calls: true}, func(w *perftest.Writer) {
		w.Mmap(at(-1, -1, 0), 0xf0000, 0x1000, 0, "[kernel.kallsyms]_text")
		w.Mmap(at(1, 1, 1), 0x10000, 0x8000, 0, "/opt/demo/bin/demo")
		w.Calls(at(1, 1, 2), []uint64{perftest.User, leaf, 0xdead, 0xbeef}, main, start)
		w.Calls(at(1, 1, 3), []uint64{perftest.Kernel, 0xf0100, perftest.User, leaf}, main, start, 0)
		w.Calls(at(1, 1, 4), []uint64{perftest.User, leaf}, leaf, main) // the oldest calls are overwritten
	})
	r := testenv.Must(Read(t.Context(), bytes.NewReader(data), own))
	check(t, "stacks", stacksOf(r.Threads[0]), []string{"_start;main;" + step, "_start;main;" + step + ";" + kernelName, Truncated + ";main;" + step + ";" + step})
	check(t, "quality", r.Quality, Quality{Stacks: 3, Cut: 1})
}

// The C library is missing, and the program has frame pointers.
func TestAMissingLibraryCostsOnlyItsFrames(t *testing.T) {
	r := mustRead(t, "dwarf.data", Options{SymFS: own.SymFS})
	check(t, "callers of a library's function", callersOf(sampledStacks(r), "dot_inner"), []string{
		Truncated + ";[libc.so.6];(anonymous namespace)::solver(void*);lib_dot;dot_inner", Truncated + ";[libc.so.6];main;lib_dot;dot_inner",
	})
}

func TestDamagedBinariesLeaveTheTotals(t *testing.T) {
	opts, want := Options{SymFS: t.TempDir(), SourceLines: true}, mustRead(t, "dwarf.data", own).Events
	if err := os.CopyFS(opts.SymFS, os.DirFS(own.SymFS)); err != nil {
		t.Fatal(err)
	}
	const library = "/opt/demo/lib/libkern.so"
	for name, data := range testenv.Damaged(testenv.ReadFile(t, own.SymFS+library), 30) {
		if err := os.WriteFile(opts.SymFS+library, data, 0o600); err != nil {
			t.Fatal(err)
		}
		r := mustRead(t, "dwarf.data", opts)
		if !slices.Equal(r.Events, want) || len(callersOf(sampledStacks(r), "physics::descend(int)")) == 0 {
			t.Fatalf("%s: the events are %v, or the program's own frames are gone", name, r.Events)
		}
	}
}

func TestMemoryDoesNotGrowWithTheCopies(t *testing.T) {
	const rounds, perRound, stackBytes = 200, 50, 32 << 10
	pipe, end := io.Pipe()
	go func() {
		w, stack := perftest.NewWriter(end, perftest.Event{Registers: perftest.AMD64Registers}), make([]byte, stackBytes)
		for i := range uint64(rounds * perRound) {
			if w.Dump(at(1, 1, i+1), make([]uint64, 20), stack); i%perRound == 0 {
				w.Round()
			}
		}
		end.Close()
	}()
	held := func() uint64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return m.HeapAlloc
	}
	opts, before, most, calls := own, held(), uint64(0), 0
	opts.Progress = func(int64, int64) {
		if calls++; calls%100 == 0 {
			most = max(most, held())
		}
	}
	r := testenv.Must(Read(t.Context(), pipe, opts))
	if r.Events[0].Samples != rounds*perRound || most == 0 || most > before+rounds*perRound*stackBytes/10 {
		t.Errorf("%d samples took the heap from %d to %d bytes", r.Events[0].Samples, before, most)
	}
}
