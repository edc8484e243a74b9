package symbol

import (
	"bytes"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/internal/perftest"
)

// dump has an address that is used twice, a record of another kind, a function that
// moves, and a record that is cut.
var dump = slices.Concat(
	perftest.JITHeader,
	perftest.JITLoad(10, 0x1000, 0x100, "first"),
	perftest.JITLoad(20, 0x1080, 0x100, "second /home/u/a.js:1"),
	perftest.Words(24<<32|2, 25, 0),
	perftest.Words(64<<32|dumpMove, 30, 0, 0x5000, 0x1000, 0x5000, 0x100, 0x1000),
	perftest.JITLoad(40, 0x9000, 0x100, "unfinished")[:60],
)

func TestJITDump(t *testing.T) {
	l, err := parseJITDump(bytes.NewReader(dump), 1<<20)
	if err != nil || !l.overlap {
		t.Fatalf("got %+v and %v", l, err)
	}
	for _, c := range []struct {
		address, time uint64
		want          string
	}{
		{0x1000, 0, "first"}, {0x1090, 5, "first"}, {0x1090, 15, "first"}, {0x1090, 20, "second a.js:1"}, {0x1090, 0, ""},
		{0x1180, 50, ""}, {0x50ff, 50, "first"}, {0x9000, 50, ""},
	} {
		if got, _ := l.name(c.address, c.time); got != c.want {
			t.Errorf("%#x at %d is %q, want %q", c.address, c.time, got, c.want)
		}
	}
}

// FuzzJITDump compares the search with a scan of all loads.
func FuzzJITDump(f *testing.F) {
	f.Add(dump, uint64(0x1090))
	f.Fuzz(func(t *testing.T, data []byte, address uint64) {
		l, _ := parseJITDump(bytes.NewReader(data), 1<<16)
		want := slices.ContainsFunc(l.list, func(c load) bool { return c.start <= address && address < c.end })
		if _, known := l.name(address, 15); known != want {
			t.Errorf("whether %#x is known is %v in %+v", address, known, l.list)
		}
	})
}
