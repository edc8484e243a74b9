package perfdata

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/internal/perftest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestAnAddressHasTheNameOfItsTime(t *testing.T) {
	dump := slices.Concat(perftest.JITHeader, perftest.JITLoad(5, 0x1800, 0x100, "main"),
		perftest.JITLoad(10, 0x1000, 0x100, "first"), perftest.JITLoad(20, 0x1000, 0x100, "second"))
	opts := Options{JITDir: filepath.Dir(testenv.WriteFile(t, "jit-1.dump", dump))}
	for monotonic, want := range map[bool][]string{true: {"main;first", "main;second"}, false: {"main;[anon]", "main;[anon]"}} {
		data := stream(perftest.Event{Monotonic: monotonic}, func(w *perftest.Writer) {
			w.Mmap(at(1, 1, 1), 0x1000, 0x1000, 0, "//anon")
			w.Mmap(at(1, 1, 2), 0x9000, 0x1000, 0, "/elsewhere/jit-1.dump")
			w.Sample(at(1, 1, 15), 0, 1, perftest.User, 0x1010, 0x1810)
			w.Sample(at(1, 1, 25), 0, 1, perftest.User, 0x1010, 0x1810)
		})
		check(t, "stacks", stacksOf(testenv.Must(Read(t.Context(), bytes.NewReader(data), opts)).Threads[0]), want)
	}
}

func TestAMapThatIsWrittenAtExitNamesALiveRun(t *testing.T) {
	stale := testenv.WriteFile(t, "perf-1.map", []byte("1000 100 of an earlier process\n"))
	data := stream(perftest.Clock, func(w *perftest.Writer) {
		w.Mmap(at(1, 1, 1), 0x1000, 0x1000, 0, "//anon")
		w.Sample(at(1, 1, 2), 0, 1, perftest.User, 0x1010, 0x1810)
	})
	opts := Options{JITDir: filepath.Dir(stale), Progress: func(int64, int64) {
		if err := os.WriteFile(stale, []byte("1000 100 leaf\n1800 100 main\n"), 0o600); err != nil {
			t.Error(err)
		}
	}}
	check(t, "stacks", stacksOf(testenv.Must(Read(t.Context(), bytes.NewBuffer(data), opts)).Threads[0]), []string{"main;leaf"})
}
