package scratch

import (
	"context"
	"errors"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func newFile(t *testing.T) *os.File {
	file := testenv.Must(os.CreateTemp(testenv.DiskDir(t), ""))
	t.Cleanup(func() { file.Close() })
	return file
}

// code is about what the test program has mapped of itself.
var _, code, _ = resident()

// tight returns a bound that leaves the process about 50 MB more than it has.
func tight() int64 {
	debug.FreeOSMemory()
	own, _, _ := resident()
	return (own + code + 50e6) / 3 * 4
}

func TestListsKeepTheirValuesOutsideTheProcess(t *testing.T) {
	file := newFile(t)
	err := Do(t.Context(), file, 1e12, func(ctx context.Context) error {
		s := From(ctx)
		lists := make([][]int64, 3)
		for i := range int64(3 << 20) {
			lists[i%3] = Push(s, lists[i%3], i)
		}
		_, before, _ := resident()
		if err := s.check(tight() - 30e6); err != nil {
			return err
		}
		if _, after, _ := resident(); before-after < 20e6 {
			t.Errorf("of %d mapped bytes, %d are left", before, after)
		}
		for i := range int64(3 << 20) {
			if got := lists[i%3][i/3]; got != i {
				t.Fatalf("got %d, want %d", got, i)
			}
		}
		return nil
	})
	if size := testenv.Must(file.Stat()).Size(); err != nil || size != 0 {
		t.Errorf("got %v, and a file of %d bytes", err, size)
	}
}

func TestTooLargeAHeapStopsTheWork(t *testing.T) {
	err := Do(t.Context(), newFile(t), tight(), func(ctx context.Context) error {
		heap := Repeat[int64](nil, 1, 10e6)
		defer runtime.KeepAlive(heap)
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
		}
		return ctx.Err()
	})
	if !errors.Is(err, perfwarp.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestTheProgramItselfCounts(t *testing.T) {
	debug.FreeOSMemory()
	own, mapped, _ := resident()
	err := Do(t.Context(), newFile(t), (own+mapped/2)/3*4, func(context.Context) error { return nil })
	if !errors.Is(err, perfwarp.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatDoesNotServe(t *testing.T) {
	used := newFile(t)
	testenv.Must(used.WriteString("data"))
	readOnly := testenv.Must(os.Open(newFile(t).Name()))
	defer readOnly.Close()
	for want, file := range map[string]*os.File{"needs a scratch file": nil, "not an empty": used, "cannot grow": readOnly} {
		err := Do(t.Context(), file, 1e12, func(ctx context.Context) (err error) {
			defer Catch(&err)
			Make[int](From(ctx), 1)
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if got := testenv.ReadFile(t, used.Name()); string(got) != "data" {
		t.Errorf("the file in use now holds %q", got)
	}
}

func TestPointersAreRefused(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a list of strings was made")
		}
	}()
	Make[struct{ names [2]string }](new(Space), 1)
}
