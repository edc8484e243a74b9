// Package prvtest builds the large Paraver traces of benchmarks.
package prvtest

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

// Large returns the path of a trace of 201 MB times [bench.Scale], with its .pcf
// and .row: 14 copies of a real run of EPOCH, one after the other. Without the
// reference data it is a simulated trace of that size.
func Large(tb testing.TB) string {
	tb.Helper()
	root := os.Getenv("PERFWARP_TESTDATA")
	if root == "" {
		tb.Log("PERFWARP_TESTDATA is not set, so the trace is simulated")
		return Simulated(tb, simulate.Options{Tasks: 16, Bytes: 201e6 * int64(bench.Scale())})
	}
	source, copies := filepath.Join(root, "paraver", "public", "epoch_16proc"), 14*bench.Scale()
	return files(tb, fmt.Sprintf("epoch_x%d", copies), func(w io.Writer, suffix string) error {
		if suffix == ".prv" {
			suffix = ".prv.gz"
		}
		text, err := readText(source + suffix)
		if err != nil {
			return err
		}
		if suffix == ".prv.gz" {
			return repeat(w, text, copies)
		}
		_, err = w.Write(text)
		return err
	})
}

// Simulated returns the path of a simulated trace with the default phases, with
// its .pcf and .row.
func Simulated(tb testing.TB, opts simulate.Options) string {
	tb.Helper()
	stem := fmt.Sprintf("simulated_%d_%d_%d_%d", opts.Seed, opts.Tasks, opts.Steps, opts.Bytes)
	return files(tb, stem, func(w io.Writer, suffix string) error {
		switch suffix {
		case ".pcf":
			return simulate.WritePCF(w, opts)
		case ".row":
			return simulate.WriteRow(w, opts)
		}
		return simulate.WriteTrace(tb.Context(), w, opts)
	})
}

// Wide returns the path of a simulated trace of 100,000 threads, with one step,
// or 203 MB, for each unit of [bench.Scale].
func Wide(tb testing.TB) string {
	tb.Helper()
	return Simulated(tb, simulate.Options{Tasks: 100_000, Steps: bench.Scale()})
}

// ClusteringSuite returns one of that suite's programs, BurstClustering or
// ClusteringDataExtractor, as a slow peer. It takes the bursts of at least 10 µs
// and 10,000 instructions, and clusters them by instructions and IPC.
func ClusteringSuite(tb testing.TB, program, trace string) bench.Peer {
	dir := tb.TempDir()
	settings, link := filepath.Join(dir, "settings.xml"), filepath.Join(dir, "trace")
	args := []string{"-s", "-d", settings, "-i", link + ".prv"} // the extractor writes beside its input
	if program == "BurstClustering" {
		args = append(args, "-o", filepath.Join(dir, "clustered.prv"))
	}
	peer := bench.SlowTool(tb, program, args...)
	if peer.Run == nil {
		return peer
	}
	stem, err := filepath.Abs(strings.TrimSuffix(trace, ".prv"))
	for _, suffix := range []string{".prv", ".pcf", ".row"} {
		err = errors.Join(err, os.Symlink(stem+suffix, link+suffix))
	}
	if err = errors.Join(err, os.WriteFile(settings, suiteSettings, 0o600)); err != nil {
		tb.Fatal(err)
	}
	return peer
}

//go:embed testdata/clusteringsuite.xml
var suiteSettings []byte

// Awk returns a peer that sets a baseline for reading a trace: one pass of mawk that
// sums the time in the state Running.
func Awk(tb testing.TB, path string) bench.Peer {
	return bench.Tool(tb, "mawk", "-F:", "$1==1&&$8==1{s+=$7-$6}END{print s}", path)
}

// files puts a trace's three files in one folder, and returns the path of the .prv.
func files(tb testing.TB, stem string, write func(w io.Writer, suffix string) error) string {
	tb.Helper()
	tb.Setenv("PERFWARP_BENCH_DIR", bench.Dir(tb))
	var path string
	for _, suffix := range []string{".pcf", ".row", ".prv"} {
		path = bench.File(tb, stem+suffix, func(w io.Writer) error { return write(w, suffix) })
	}
	return path
}

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, err := input.Decompress(f, perfwarp.Limits{})
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// timeFields has a bit for each field that is a time, by kind of record.
var timeFields = map[byte]uint{'1': 1<<5 | 1<<6, '2': 1 << 5, '3': 1<<5 | 1<<6 | 1<<11 | 1<<12}

// repeat writes a trace in nanoseconds several times over, with 1 µs between the copies.
func repeat(w io.Writer, trace []byte, copies int) error {
	date, rest, _ := bytes.Cut(trace, []byte("):"))
	length, rest, _ := bytes.Cut(rest, []byte("_ns"))
	end, err := strconv.ParseInt(string(length), 10, 64)
	if err != nil {
		return err
	}
	period := end + 1000
	out := fmt.Appendf(nil, "%s):%d_ns", date, int64(copies-1)*period+end)
	for i := range int64(copies) {
		for line := range bytes.Lines(rest) {
			if times, isRecord := timeFields[line[0]]; isRecord {
				out = appendShifted(out, line, times, i*period)
			} else if i == 0 {
				out = append(out, line...)
			}
		}
		if _, err := w.Write(out); err != nil {
			return err
		}
		out = out[:0]
	}
	return nil
}

func appendShifted(out, line []byte, times uint, shift int64) []byte {
	for ; times != 0; times >>= 1 {
		var field []byte
		field, line, _ = bytes.Cut(line, []byte(":"))
		if times&1 == 0 {
			out = append(out, field...)
		} else {
			time, _ := strconv.ParseInt(string(field), 10, 64) // the readers' tests check this trace
			out = strconv.AppendInt(out, time+shift, 10)
		}
		out = append(out, ':')
	}
	return append(out, line...)
}
