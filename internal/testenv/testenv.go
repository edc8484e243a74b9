// Package testenv is what the tests of several packages share: the reference
// data, leak checks, golden files, and inputs saved or damaged in many ways.
package testenv

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/google/go-cmp/cmp"
	_ "pgregory.net/rapid" // for the flags that init sets
)

var update = flag.Bool("update", false, "rewrite golden files")

// Property tests generate the same cases in every run. Pass -rapid.seed=0 for others.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// Data returns a path under the reference data that PERFWARP_TESTDATA names,
// such as Data(t, "paraver", "expected.json"). It skips the test without it.
func Data(tb testing.TB, path ...string) string {
	tb.Helper()
	root := os.Getenv("PERFWARP_TESTDATA")
	if root == "" {
		tb.Skip("PERFWARP_TESTDATA is not set")
	}
	return filepath.Join(root, filepath.Join(path...))
}

// Must returns v, or panics with err.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// ReadFile returns the content of a file, or ends the test.
func ReadFile(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// WriteFile writes a file in a new temporary folder and returns its path.
func WriteFile(tb testing.TB, name string, data []byte) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

// Golden compares got with the file at path, or rewrites the file under -update.
func Golden(tb testing.TB, path string, got []byte) {
	tb.Helper()
	if *update {
		if err := os.WriteFile(path, got, 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	if diff := cmp.Diff(string(ReadFile(tb, path)), string(got)); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

// Allocator returns an allocator that fails the test if Arrow memory leaks.
func Allocator(tb testing.TB) memory.Allocator {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	tb.Cleanup(func() { mem.AssertSize(tb, 0) })
	return mem
}

// CheckGoroutines fails the test if it leaves goroutines behind. The test must
// not run in parallel with others.
func CheckGoroutines(tb testing.TB) {
	before := runtime.NumGoroutine()
	tb.Cleanup(func() {
		for wait := time.Millisecond; runtime.NumGoroutine() > before; wait *= 2 {
			if wait > 10*time.Second {
				stacks := make([]byte, 1<<16)
				tb.Errorf("goroutines are left:\n%s", stacks[:runtime.Stack(stacks, true)])
				return
			}
			time.Sleep(wait)
		}
	})
}

// WithThreads runs f with GOMAXPROCS set to n.
func WithThreads(n int, f func()) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(n))
	f()
}
