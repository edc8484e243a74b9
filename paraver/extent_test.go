package paraver

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// endings reads a trace in each way that decides on a cut by another path.
func endings(t *testing.T, text []byte) map[string]error {
	drain := func(r io.Reader, opts Options) error {
		reader, err := NewReader(t.Context(), r, opts)
		if err != nil {
			return err
		}
		defer reader.Close()
		for reader.Scan() {
			continue
		}
		return reader.Err()
	}
	var ranges error
	for _, part := range Split(int64(len(text)), 3) {
		ranges = errors.Join(ranges, drain(bytes.NewReader(text), Options{Bytes: part}))
	}
	return map[string]error{
		"all records":        drain(bytes.NewReader(text), Options{}),
		"messages":           drain(bytes.NewReader(text), Options{Kinds: Message}),
		"events from a pipe": drain(bytes.NewBuffer(text), Options{Kinds: Events}),
		"ranges":             ranges,
	}
}

func TestWhatTellsACut(t *testing.T) {
	const begin = "2:1:1:1:1:0:40000001:1\n"
	for name, c := range map[string]struct {
		lines string
		cut   bool
	}{
		"no record":                      {"", true},
		"an event at the end":            {"2:1:1:1:1:100:7:0\n", false},
		"an event one tick before":       {"2:1:1:1:1:99:7:0\n", false},
		"an event earlier":               {"2:1:1:1:1:98:7:0\n", true},
		"a thread that ends early":       {"1:1:1:1:1:0:100:1\n1:2:1:2:1:0:50:1\n" + strings.Repeat("2:2:1:2:1:50:7:0\n", 20), false},
		"all threads idle to the end":    {"1:1:1:1:1:60:100:0\n1:2:1:2:1:60:100:0\n", false},
		"one thread idle throughout":     {"1:1:1:1:1:0:100:0\n1:2:1:2:1:0:50:1\n", true},
		"a process that does not end":    {"1:1:1:1:1:0:100:1\n1:2:1:2:1:0:100:1\n" + begin + "2:1:1:1:1:40:7:1\n", true},
		"a process in a cutter's window": {"#1:CUTTER:ORIGINAL\n1:1:1:1:1:0:100:1\n" + begin, false},
	} {
		for way, err := range endings(t, []byte(header+c.lines)) {
			if errors.Is(err, ErrTruncated) != c.cut || err != nil && !c.cut {
				t.Errorf("%s, reading %s: got %v", name, way, err)
			}
		}
	}
}

func checkCuts(t *testing.T, text []byte, shares ...float64) {
	for way, err := range endings(t, text) {
		if err != nil {
			t.Errorf("the whole trace, reading %s: %v", way, err)
		}
	}
	lines := bytes.SplitAfter(text, []byte("\n"))
	for _, share := range shares {
		for way, err := range endings(t, bytes.Join(lines[:max(1, int(share*float64(len(lines)-1)))], nil)) {
			if !errors.Is(err, ErrTruncated) {
				t.Errorf("%g of the lines, reading %s: got %v", share, way, err)
			}
		}
	}
}

func TestACutBetweenLinesIsAnError(t *testing.T) {
	checkCuts(t, testenv.ReadFile(t, sample), 0, 0.001, 0.1, 0.5, 0.9, 0.99, 0.999)
}

func TestCutsOfRealTraces(t *testing.T) {
	if testing.Short() {
		t.Skip("reads each trace many times")
	}
	for _, path := range testenv.Must(filepath.Glob(testenv.Data(t, "paraver", "public", "*.prv*"))) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			switch text := unpack(t, path); {
			case len(text) > 2<<20: // for the test to be quick
				if _, _, err := listing(bytes.NewReader(text), Options{Kinds: Collective}); err != nil {
					t.Error(err)
				}
			case strings.Contains(path, "compss_lu"): // its master's records, which reach the end, come before its workers'
				checkCuts(t, text, 0.1, 0.5)
			default:
				checkCuts(t, text, 0.1, 0.5, 0.9, 0.99)
			}
		})
	}
}
