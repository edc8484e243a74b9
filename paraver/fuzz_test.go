package paraver

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// checkTrace takes any bytes through the whole job. A trace that reads must give
// the same bursts in two ranges, and keep them once it has ids.
func checkTrace(t *testing.T, name string, text []byte, opts BurstOptions) {
	b, err := ReadBursts(t.Context(), bytes.NewReader(text), opts)
	if testenv.CheckTyped(t, name, err); err != nil {
		return
	}
	defer b.Release()
	want := rows(b.Record)
	c := testenv.Must(b.Label(testenv.Must(byBegin(b.Record))))
	c.Info().Release()
	var out bytes.Buffer
	if err := c.WriteTraceFrom(t.Context(), &out, bytes.NewReader(text)); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	again, err := ReadBursts(t.Context(), &out, opts)
	if errors.Is(err, ErrLimit) {
		return
	} else if err != nil {
		t.Fatalf("%s: the clustered trace: %v", name, err)
	}
	defer again.Release()
	sameTimes := func(a, b row) bool { return a.Task == b.Task && a.Begin == b.Begin && a.End == b.End }
	if !slices.EqualFunc(want, rows(again.Record), sameTimes) {
		t.Fatalf("%s: the clustered trace has other bursts", name)
	}
	var joined []row
	for _, opts.Bytes = range Split(int64(len(text)), 2) {
		part := testenv.Must(ReadBursts(t.Context(), bytes.NewReader(text), opts))
		joined = append(joined, rows(part.Record)...)
		part.Release()
	}
	if diff := diffRows(want, joined); diff != "" && len(b.Warnings) == 0 {
		t.Fatalf("%s: two ranges give other bursts: %s", name, diff)
	}
}

func checkPCF(t *testing.T, name string, text []byte) {
	p, err := ReadPCF(t.Context(), bytes.NewReader(text), Options{})
	if testenv.CheckTyped(t, name, err); err != nil {
		return
	}
	var out bytes.Buffer
	if err := p.writeClustered(&out, FirstCluster); err != nil {
		t.Fatal(err)
	}
	clustered, err := ReadPCF(t.Context(), &out, Options{})
	if errors.Is(err, ErrFormat) { // stray first lines can look like another kind of file once they are decoded
		return
	}
	if err != nil || clustered.ValueName(ClusterEvent, 6) != "Cluster 1" || clustered.ValueName(ClusterEvent, 7) != "" || !maps.Equal(p.states, clustered.states) {
		t.Fatalf("%s: the clustered .pcf has other ids or states: %v", name, err)
	}
	for _, typ := range p.Types() {
		if typ != ClusterEvent && p.TypeName(typ) != clustered.TypeName(typ) {
			t.Fatalf("%s: type %d lost its name", name, typ)
		}
	}
}

func checkRow(t *testing.T, name string, text []byte) {
	r, err := ReadRow(t.Context(), bytes.NewReader(text), Options{})
	if testenv.CheckTyped(t, name, err); err != nil {
		return
	}
	again, err := ReadRow(t.Context(), strings.NewReader("LEVEL FIRST SIZE 0\n"+r.text), Options{})
	if errors.Is(err, ErrFormat) {
		return
	}
	for level, names := range r.Names {
		if err != nil || !slices.Equal(names, again.Names[level]) {
			t.Fatalf("%s: the copy has other names in level %s: %v", name, level, err)
		}
	}
}

func TestDamagedFiles(t *testing.T) {
	testenv.CheckGoroutines(t)
	opts := BurstOptions{Counters: sketchCounters, Options: Options{Allocator: testenv.Allocator(t)}}
	trace, n := testenv.ReadFile(t, sample), 40
	if testing.Short() {
		n = 6
	}
	for _, form := range [][]byte{trace, testenv.Gzip(trace)} {
		for name, text := range testenv.Damaged(form, n) {
			for _, opts.KeepPartial = range []bool{false, true} {
				checkTrace(t, name, text, opts)
			}
		}
	}
	for name, text := range testenv.Damaged(testenv.ReadFile(t, "testdata/phases.pcf"), 2*n) {
		checkPCF(t, name, text)
	}
	for name, text := range testenv.Damaged(testenv.ReadFile(t, "testdata/phases.row"), 2*n) {
		checkRow(t, name, text)
	}
}

func FuzzTrace(f *testing.F) {
	f.Add(testenv.ReadFile(f, sample)[:1500], false, true)
	f.Add([]byte(onThread("1 0:5:1", "2 0:1000:1:90000001:6", "3 5:6:2:1:2:1:7:8:64:9", "2 5:42000050:7:41999999:1:1000:0", "4 5:1:2:3:4:5")), true, false)
	f.Fuzz(func(t *testing.T, text []byte, byEvents, keepPartial bool) {
		opts := BurstOptions{Counters: sketchCounters, Options: Options{KeepPartial: keepPartial, Limits: Limits{Threads: 1000}}}
		if byEvents {
			opts.Events = []uint32{1000, 50000001}
		}
		checkTrace(t, "input", text, opts)
	})
}

func FuzzPCF(f *testing.F) {
	f.Add([]byte("STATES\n1 Running\nSTATES_COLOR\n1 {0,0,255}\nEVENT_TYPE\n9 90000001 Cluster ID\n0 7 Other\nPRECISION 1\nVALUES\n7 Cluster 2\n"))
	f.Fuzz(func(t *testing.T, text []byte) { checkPCF(t, "input", text) })
}

func FuzzRow(f *testing.F) {
	f.Add(testenv.ReadFile(f, "testdata/phases.row"))
	f.Add([]byte("LEVEL CPU SIZE 4\rmixed line endings\n"))
	f.Fuzz(func(t *testing.T, text []byte) { checkRow(t, "input", text) })
}
