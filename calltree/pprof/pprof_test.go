package pprof

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"math"
	"os/exec"
	runtimepprof "runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/pprof/profile"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// sample has an inclusive time in seconds, and a recursive call.
func sample() *calltree.Profile {
	var b calltree.Builder
	time := b.Metric(calltree.Metric{Name: "time", Unit: "sec", Inclusive: true})
	calls := b.Metric(calltree.Metric{Name: "calls"})
	node := calltree.Top
	for i, name := range []string{"main", "Grid<int>::solve(int)", "Grid<int>::solve(int)", "dot"} {
		node = b.Child(node, b.Frame(calltree.Frame{Name: name, Binary: "/opt/app", File: "a.c", Line: len(name)}))
		b.Add(node, time, []float64{10, 9, 7, 4}[i]/1000)
	}
	b.Add(node, calls, 3)
	p := b.Profile()
	p.Metadata = map[string]string{"version": "7.20"}
	return p
}

func export(tb testing.TB, p *calltree.Profile) []byte {
	tb.Helper()
	var file bytes.Buffer
	if err := Write(&file, p); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

func unpacked(file []byte) []byte {
	return testenv.Must(io.ReadAll(testenv.Must(gzip.NewReader(bytes.NewReader(file)))))
}

func read(file []byte, limits perfwarp.Limits) (*calltree.Profile, error) {
	return Read(context.Background(), bytes.NewReader(file), Options{Name: "profile", Limits: limits})
}

func TestRoundTrip(t *testing.T) {
	const want = `   time  calls  name
1000000      0  main
2000000      0  └─ Grid<int>::solve(int)
3000000      0     └─ Grid<int>::solve(int)
4000000      3        └─ dot
`
	file := export(t, sample())
	for _, form := range [][]byte{file, unpacked(file)} {
		p := testenv.Must(read(form, perfwarp.Limits{}))
		if p.String() != want || p.Metrics[0].Unit != "ns" || p.Metadata["version"] != "7.20" || p.Tree.Frame(3) != sample().Tree.Frame(3) {
			t.Errorf("got\n%v%+v %v", p, p.Tree.Frame(3), p.Metadata)
		}
	}
}

func TestGoToolShowsTheSameTotals(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil || testing.Short() {
		t.Skip("needs the go command, and is not short")
	}
	path := testenv.WriteFile(t, "profile.pb.gz", export(t, sample()))
	out, err := exec.CommandContext(t.Context(), "go", "tool", "pprof", "-top", path).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	got := strings.Join(strings.Fields(string(out)), " ")
	for _, want := range []string{
		"100% of 10ms total", "5ms 50.00% 50.00% 9ms 90.00% Grid<int>::solve(int)", "4ms 40.00% 90.00% 4ms 40.00% dot", "1ms 10.00% 100% 10ms 100% main",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
}

func TestReadsGoProfile(t *testing.T) {
	var file bytes.Buffer
	if err := runtimepprof.Lookup("goroutine").WriteTo(&file, 0); err != nil {
		t.Fatal(err)
	}
	here := calltree.Subtree(calltree.NameHasSuffix(t.Name()))
	if got := testenv.Must(testenv.Must(read(file.Bytes(), perfwarp.Limits{})).Total("goroutine", here)); got != 1 {
		t.Errorf("%v goroutines are in this test", got)
	}
}

func TestInlinedAndUnnamedFrames(t *testing.T) {
	functions := []*profile.Function{{ID: 1, Name: "inner"}, {ID: 2, SystemName: "outer"}}
	libc := &profile.Mapping{ID: 1, File: "/lib/libc.so.6"}
	locations := []*profile.Location{{ID: 1, Line: []profile.Line{{Function: functions[0]}, {Function: functions[1]}}}, {ID: 2, Mapping: libc}}
	var file bytes.Buffer
	if err := (&profile.Profile{
		SampleType: []*profile.ValueType{{Type: "n"}, {Type: "last"}},
		Function:   functions, Location: locations, Mapping: []*profile.Mapping{libc},
		Sample: []*profile.Sample{{Location: locations, Value: []int64{1, 2}}, {Value: []int64{3, 4}, Label: map[string][]string{"k": {"v"}}}},
	}).Write(&file); err != nil {
		t.Fatal(err)
	}
	const want = `last  n  name
   0  0  [libc.so.6]
   0  0  └─ outer
   2  1     └─ inner
   4  3  [no stack]
`
	if p := testenv.Must(read(file.Bytes(), perfwarp.Limits{})); p.String() != want || len(p.Warnings) != 1 {
		t.Error(cmp.Diff(want, p.String()), p.Warnings)
	}
}

func TestWriteErrors(t *testing.T) {
	infinite := sample()
	infinite.Metrics[1].Values[0] = math.Inf(1)
	for name, p := range map[string]*calltree.Profile{"infinite": infinite, "no metrics": {Tree: infinite.Tree}} {
		if Write(io.Discard, p) == nil {
			t.Errorf("%s: no error", name)
		}
	}
	r, closed := io.Pipe()
	r.Close()
	if err := Write(closed, sample()); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("closed pipe: got %v", err)
	}
}

func TestBadInput(t *testing.T) {
	file := export(t, sample())
	raw := unpacked(file)
	for _, c := range []struct {
		file   []byte
		limits perfwarp.Limits
		kind   error
		want   string
	}{
		{nil, perfwarp.Limits{}, perfwarp.ErrFormat, "empty"},
		{[]byte("main;f 1\n"), perfwarp.Limits{}, perfwarp.ErrFormat, "text"},
		{[]byte("PERFILE2\x00"), perfwarp.Limits{}, perfwarp.ErrFormat, "perf recording"},
		{file[:len(file)/2], perfwarp.Limits{}, perfwarp.ErrTruncated, "gzip"},
		{raw[:bytes.Index(raw, []byte("main"))+2], perfwarp.Limits{}, perfwarp.ErrTruncated, "byte "},
		{file, perfwarp.Limits{Depth: 3}, perfwarp.ErrLimit, "Depth"},
		{file, perfwarp.Limits{DocumentBytes: 50}, perfwarp.ErrLimit, "DocumentBytes"},
		{testenv.Gzip(slices.Repeat([]byte{fieldSample<<3 | wireBytes, 0}, 4<<20)), perfwarp.Limits{}, perfwarp.ErrLimit, "once decoded"},
	} {
		_, err := read(c.file, c.limits)
		if testenv.CheckTyped(t, c.want, err); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %v with %q", err, c.kind, c.want)
		}
	}
}

// checkFile checks that what is read keeps its total through another trip.
func checkFile(t *testing.T, file []byte) {
	p, err := read(file, perfwarp.Limits{DocumentBytes: 1 << 20})
	if testenv.CheckTyped(t, "read", err); err != nil {
		return
	}
	p.Metrics[0].Unit = "" // a time would be rescaled
	var again bytes.Buffer
	if Write(&again, p, "") != nil {
		return // the sum is too large
	}
	sum := func(p *calltree.Profile) (sum float64) {
		for _, v := range p.Metrics[0].Values {
			sum += v
		}
		return sum
	}
	if got, want := sum(testenv.Must(read(again.Bytes(), perfwarp.Limits{}))), sum(p); got != want {
		t.Fatalf("the total %v became %v", want, got)
	}
}

func TestDamaged(t *testing.T) {
	file := export(t, sample())
	for _, whole := range [][]byte{file, unpacked(file)} {
		for _, damaged := range testenv.Damaged(whole, 150) {
			checkFile(t, damaged)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(unpacked(export(f, sample())))
	f.Fuzz(checkFile)
}

// chain has regions that each call the next, with a cost of their own.
func chain(regions int) *calltree.Profile {
	var b calltree.Builder
	node, calls := calltree.Top, b.Counter(calltree.Metric{Name: "calls"})
	for i := range regions {
		node = b.Child(node, b.Name("region"+strconv.Itoa(i)))
		b.Add(node, calls, float64(i-3))
	}
	return b.Profile()
}

func TestChains(t *testing.T) {
	p := chain(300) // the ids of most of its locations take two bytes
	if got := testenv.Must(read(export(t, p), perfwarp.Limits{})); got.String() != p.String() {
		t.Error(cmp.Diff(p.String(), got.String()))
	}
	var file bytes.Buffer
	if err := Write(&file, chain(30_000)); !errors.Is(err, perfwarp.ErrLimit) || file.Len() > 0 {
		t.Errorf("got %v and %d bytes, want a refusal", err, file.Len())
	}
}

func BenchmarkHardChain(b *testing.B) {
	p := chain(10_000)
	bench.Compare(b, func() bench.Usage { return bench.Measure(func() { export(b, p) }) })
}
