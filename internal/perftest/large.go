package perftest

import (
	_ "embed"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
)

// A File is a large recording.
type File struct {
	Path string
	// SymFS is the folder to look for symbols in, or "" for this machine's own.
	SymFS string
}

// Samples is about the number of samples in the real recording of [Deep].
const Samples = 320_000

//go:embed testdata/deep.c
var deepSource []byte

// Deep returns a recording of about 164 MB, in which four threads walk a call
// graph of 256 functions, 57 frames deep on average. It is made by perf if that
// and a C compiler work here and [bench.Scale] is 1, and else is [Simulated].
func Deep(tb testing.TB) File {
	tb.Helper()
	path := filepath.Join(bench.Dir(tb), "deep.data")
	if _, err := os.Stat(path); bench.Scale() == 1 && (err == nil || recordDeep(tb, path, "-O1 -fno-omit-frame-pointer", "-F 10000 -g", "8")) {
		return File{Path: path}
	}
	return Simulated(tb, Samples*bench.Scale(), 4)
}

// Dumped returns the path of a recording of the program of [Deep], built with -O2 -g
// and recorded with --call-graph dwarf. Each second has 8,000 samples and 67 MB. It
// skips without perf and a C compiler.
func Dumped(tb testing.TB, seconds int) string {
	tb.Helper()
	path := filepath.Join(bench.Dir(tb), fmt.Sprintf("dumped-%d.data", seconds))
	if _, err := os.Stat(path); err != nil && !recordDeep(tb, path, "-O2 -g", "-F 2000 --call-graph dwarf", strconv.Itoa(seconds)) {
		tb.SkipNow()
	}
	return path
}

// recordDeep builds and records deep.c, and reports whether that worked. It takes a
// path, because perf writes the file form only to a file that it opens itself.
func recordDeep(tb testing.TB, path, build, sampling, seconds string) bool {
	program, partial := strings.TrimSuffix(path, ".data"), path+".partial"
	source := bench.File(tb, "deep.c", func(w io.Writer) error { _, err := w.Write(deepSource); return err })
	for _, args := range [][]string{
		append([]string{bench.Find("cc"), "-fno-optimize-sibling-calls", "-pthread", "-o", program, source}, strings.Fields(build)...),
		slices.Concat([]string{bench.Find("perf"), "record", "-N", "-e", "cpu-clock", "-m", "4096", "-o", partial}, strings.Fields(sampling), []string{"--", program, seconds}),
	} {
		if out, err := exec.CommandContext(tb.Context(), args[0], args[1:]...).CombinedOutput(); err != nil {
			tb.Logf("there is no real recording, as %q failed: %v\n%s", args, err, out)
			return false
		}
	}
	return os.Rename(partial, path) == nil
}

const (
	pid          = 5_000_000 // no real process has it
	codeStart    = 0x5500_0000_0000
	functions    = 256
	functionSize = 128
)

// Simulated returns a recording with the call graph of [Deep], in the pipe form.
// Its functions are named by a JIT map.
func Simulated(tb testing.TB, samples, threads int) File {
	tb.Helper()
	names := bench.File(tb, fmt.Sprintf("symfs/tmp/perf-%d.map", pid), func(w io.Writer) (err error) {
		for f := 0; f < functions && err == nil; f++ {
			_, err = fmt.Fprintf(w, "%x %x f%02x\n", codeStart+uint64(f)*functionSize, functionSize, f)
		}
		return err
	})
	path := bench.File(tb, fmt.Sprintf("simulated-%d-%d.data", samples, threads), func(w io.Writer) error {
		Simulate(w, samples, threads)
		return nil
	})
	return File{Path: path, SymFS: filepath.Dir(filepath.Dir(names))}
}

// Simulate writes the recording of [Simulated]: two CPUs, whose buffers are
// emptied in turn, with a sample of 100 microseconds on each at a time.
func Simulate(out io.Writer, samples, threads int) {
	const period, cpus, perBuffer = 100_000, 2, 16_000
	w, random := NewWriter(out, Clock), rand.New(rand.NewPCG(1, 2))
	main := Task{PID: pid, TID: pid, Time: 1}
	w.Comm(main, "deep")
	w.Mmap(main, codeStart, functions*functionSize, 0, "//anon")
	for t := 1; t <= threads; t++ {
		w.Fork(Task{PID: pid, TID: pid + t, Time: 2}, main)
	}
	var chain []uint64
	for first := 0; first < samples; first += cpus * perBuffer {
		for cpu := range cpus {
			for i := first + cpu; i < min(samples, first+cpus*perBuffer); i += cpus {
				chain = walk(chain[:0], random.Uint32N(256), 24+random.IntN(64))
				chain[1] += 4 * random.Uint64N(4)
				t := Task{PID: pid, TID: pid + 1 + random.IntN(threads), Time: period + uint64(i)*period/cpus}
				w.Sample(t, 0, period, chain...)
			}
		}
		w.Round()
	}
}

// walk appends the chain that deep.c makes of a seed and a depth.
func walk(chain []uint64, seed uint32, depth int) []uint64 {
	for f, d := uint64(0), depth; d >= 0; d-- {
		chain = append(chain, codeStart+f*functionSize+64)
		f = f*7 + 1
		if d%5 == 0 {
			f += uint64(seed >> (d / 5 % 12) & 1)
		}
		f %= functions
	}
	chain = append(chain, User)
	slices.Reverse(chain)
	return chain
}
