// Package bench measures CPU time and peak memory, and runs other tools beside ours in
// the same benchmark. Only the ratio between the two carries over to other machines.
//
// The benchmarks behind docs/performance.md are named BenchmarkJob…, and those on inputs
// of a difficult shape BenchmarkHard….
package bench

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Usage is the cost of one run.
type Usage struct {
	CPU, Wall time.Duration
	Peak      int64 // resident bytes; 0 where the system does not tell
}

// Measure runs f in this process. The peak includes what the process holds already.
func Measure(f func()) Usage {
	resetPeak()
	cpu, start := processCPU(), time.Now()
	f()
	return Usage{CPU: processCPU() - cpu, Wall: time.Since(start), Peak: processPeak()}
}

// Command runs a program, which must succeed, and discards its output.
func Command(tb testing.TB, name string, args ...string) Usage {
	tb.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(tb.Context(), name, args...)
	cmd.Stderr = &stderr
	resetPeak() // A child inherits its parent's peak.
	start := time.Now()
	if err := cmd.Run(); err != nil {
		tb.Fatalf("%s: %v\n%s", name, err, &stderr)
	}
	s := cmd.ProcessState
	return Usage{CPU: s.UserTime() + s.SystemTime(), Wall: time.Since(start), Peak: childPeak(s)}
}

// Find returns the path of a program, or "". It looks in the variable named
// after it, such as PERFWARP_CALI_QUERY for cali-query, and then on the PATH.
func Find(name string) string {
	if path := os.Getenv(variable(name)); path != "" {
		return path
	}
	path, _ := exec.LookPath(name)
	return path
}

func variable(program string) string {
	return "PERFWARP_" + strings.ToUpper(strings.ReplaceAll(program, "-", "_"))
}

// Scale returns the factor by which PERFWARP_BENCH_SCALE enlarges inputs, or 1.
func Scale() int {
	n, _ := strconv.Atoi(os.Getenv("PERFWARP_BENCH_SCALE"))
	return max(n, 1)
}

// Dir returns the folder for large inputs: PERFWARP_BENCH_DIR, which keeps them
// between runs, or a temporary one.
func Dir(tb testing.TB) string {
	if dir := os.Getenv("PERFWARP_BENCH_DIR"); dir != "" {
		return dir
	}
	return tb.TempDir()
}

// File returns the path of a large input in [Dir]. It calls write to create the file,
// unless that exists already.
func File(tb testing.TB, name string, write func(io.Writer) error) string {
	tb.Helper()
	path := filepath.Join(Dir(tb), name)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	must := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	must(os.MkdirAll(filepath.Dir(path), 0o750))
	f, err := os.CreateTemp(filepath.Dir(path), "partial")
	must(err)
	w := bufio.NewWriterSize(f, 1<<20)
	must(write(w))
	must(w.Flush())
	must(f.Close())
	must(os.Rename(f.Name(), path))
	return path
}

// Size returns the total size of the files, in bytes.
func Size(tb testing.TB, paths ...string) (size int64) {
	tb.Helper()
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			tb.Fatal(err)
		}
		size += info.Size()
	}
	return size
}

// Build compiles a main package, such as ".", and returns the program's path.
func Build(tb testing.TB, pkg string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "main.exe")
	Command(tb, "go", "build", "-o", path, pkg)
	return path
}
