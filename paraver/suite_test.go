package paraver

import (
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// These tests compare with what ClusteringSuite 2.6.9 wrote for the same traces.

func unpack(t *testing.T, path string) []byte {
	return testenv.Must(io.ReadAll(testenv.Must(input.Decompress(bytes.NewReader(testenv.ReadFile(t, path)), Limits{}))))
}

func suiteFile(t *testing.T, name string) []byte {
	return unpack(t, testenv.Data(t, "paraver", "clusteringsuite", name))
}

func suiteTable(t *testing.T, name string) [][]string {
	r := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(suiteFile(t, name), []byte("# "))))
	r.TrimLeadingSpace = true
	return testenv.Must(r.ReadAll())
}

func ints(rec arrow.Record, name string) []int64 {
	return testenv.Must(column.Values[int64](column.Named(rec, name)))
}

func TestBurstsEqualClusteringSuite(t *testing.T) {
	eachReference(t, func(t *testing.T, name, path string, want reference) {
		b := testenv.Must(ReadBurstsFile(t.Context(), path, BurstOptions{}))
		defer b.Release()
		if want.POP.Instructions != 0 {
			sum := func(name string) (total int64) {
				for _, v := range ints(b.Record, name) {
					total += max(v, 0)
				}
				return total
			}
			if i, c := sum("x_PAPI_TOT_INS"), sum("x_PAPI_TOT_CYC"); i != want.POP.Instructions || c != want.POP.Cycles {
				t.Errorf("%d instructions and %d cycles, want %+v", i, c, want.POP)
			}
		}
		if b.Len() != want.StateRecords[Running] && name != "compss_lu" { // some of its states end before they begin
			t.Errorf("%d bursts, want %d", b.Len(), want.StateRecords[Running])
		}
		if want.Suite != nil {
			compareBursts(t, b.Record, suiteTable(t, name+".bursts.csv.gz"), want.Suite.Events[int(MissingData)])
		}
	})
}

func compareBursts(t *testing.T, got arrow.Record, table [][]string, missing int64) {
	if int64(len(table)-1) != got.NumRows()-missing {
		t.Errorf("%d bursts, want %d and %d with missing data", got.NumRows(), len(table)-1, missing)
	}
	var names, wantNames []string
	for _, f := range got.Schema().Fields() {
		if f.Name != "ApplId" && f.Name != "Offset" {
			names = append(names, f.Name)
		}
	}
	for i, name := range table[0] {
		if name == "Line" || name == "ClusterID" || name[:2] == "d_" || name[:2] == "n_" {
			continue
		}
		wantNames = append(wantNames, name)
		for values, rows := column.Named(got, name), table[1:]; values != nil && len(rows) > 0; rows = rows[1:] {
			if v := strings.Replace(values.ValueStr(testenv.Must(strconv.Atoi(rows[0][0]))), "(null)", "nan", 1); v != rows[0][i] {
				t.Fatalf("%s of burst %s is %s, want %s", name, rows[0][0], v, rows[0][i])
			}
		}
	}
	wantNames = append(wantNames, "Call_Before", "Call_After", "Caller", "Site") // ClusteringSuite has none of these.
	if !slices.Equal(names, wantNames) {
		t.Errorf("the columns are %v, want %v", names, wantNames)
	}
}

// suiteLabeler gives each burst the label that ClusteringSuite gave it.
func suiteLabeler(t *testing.T, name string, want reference) (Labeler, BurstOptions) {
	type key struct{ task, thread, begin int64 }
	number := func(s string) int64 { return testenv.Must(strconv.ParseInt(s, 10, 64)) }
	known := map[key]int64{}
	for _, row := range suiteTable(t, name+".labels.csv.gz")[1:] {
		known[key{number(row[1]), number(row[2]), number(row[3])}] = number(row[len(row)-1])
	}
	l := Labeler{Rows: 100, Label: func(rec arrow.Record) ([]int32, error) {
		threads, begins, labels := ints(rec, "ThreadId"), ints(rec, "Begin_Time"), make([]int32, rec.NumRows())
		for i, task := range ints(rec, "TaskId") {
			labels[i] = int32(max(known[key{task, threads[i], begins[i]}]-int64(FirstCluster), -2))
		}
		return labels, nil
	}}
	settings := want.Suite.Settings
	if len(settings.Features) == 2 {
		l.Needs = []string{"x_PAPI_TOT_INS", "x_PAPI_TOT_CYC"}
	}
	return l, BurstOptions{MinDuration: time.Duration(settings.Duration) * time.Microsecond, MinInstructions: settings.Instructions}
}

// labelWhole labels a trace in memory, and returns the clustered .prv.
func labelWhole(t *testing.T, path string, l Labeler, opts BurstOptions) (*Clusters, []byte) {
	b := testenv.Must(ReadBurstsFile(t.Context(), path, opts))
	defer b.Release()
	c := testenv.Must(b.Label(testenv.Must(l.Label(b.Record)), l.Needs...))
	var out bytes.Buffer
	if err := c.WriteTrace(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	return c, out.Bytes()
}

func TestClusteredTraceEqualsClusteringSuite(t *testing.T) {
	eachReference(t, func(t *testing.T, name, path string, want reference) {
		if want.Suite == nil {
			return
		}
		golden := suiteFile(t, name+".clustered.prv.gz")
		l, opts := suiteLabeler(t, name, want)
		opts.Allocator = testenv.Allocator(t)
		c, whole := labelWhole(t, path, l, opts)
		var streamed bytes.Buffer
		summary := testenv.Must(LabelFile(t.Context(), &streamed, path, l, opts))
		opts.PCF = testenv.Must(ReadPCF(t.Context(), bytes.NewReader(suiteFile(t, name+".clustered.pcf.gz")), Options{}))
		_, again := labelWhole(t, testenv.WriteFile(t, "clustered.prv", golden), l, opts)
		for way, got := range map[string][]byte{"in memory": whole, "streamed": streamed.Bytes(), "clustered again": again} {
			if !bytes.Equal(got, golden) {
				t.Errorf("%s: %.1000s", way, cmp.Diff(string(golden), string(got)))
			}
		}
		for _, s := range []*Summary{&c.Summary, summary} {
			for id := MissingData; id < FirstCluster+ClusterID(s.NumClusters()); id++ {
				if s.Count(id) != want.Suite.Events[int(id)] {
					t.Errorf("%v has %d bursts, want %d", id, s.Count(id), want.Suite.Events[int(id)])
				}
			}
			compareInfo(t, s, suiteTable(t, name+".clusters_info.csv"))
			comparePCF(t, s, opts.PCF)
		}
	})
}

func compareInfo(t *testing.T, s *Summary, table [][]string) {
	info := s.Info()
	defer info.Release()
	if int(info.NumRows()) != len(table)-1 || int(info.NumCols()) != len(table[0]) {
		t.Fatalf("the table is %d by %d, want %d by %d", info.NumRows(), info.NumCols(), len(table)-1, len(table[0]))
	}
	for i, name := range table[0][1:] {
		for row, got := range testenv.Must(column.Float64s(column.Named(info, name))) {
			cells := table[row+1]
			want, slack := testenv.Must(strconv.ParseFloat(cells[i+1], 64)), 0.0
			if cells[0] == "% Total Duration" {
				slack = 5e-6
			} else if row > 1 {
				slack = 1 // it rounds a half to even
			}
			if info.Column(0).ValueStr(row) != cells[0] || math.Abs(got-want) > slack || math.IsNaN(got) != math.IsNaN(want) {
				t.Errorf("%s of %s is %v, want %v", cells[0], name, got, want)
			}
		}
	}
}

func comparePCF(t *testing.T, s *Summary, want *PCF) {
	var text bytes.Buffer
	if err := s.WritePCF(&text); err != nil {
		t.Fatal(err)
	}
	got := testenv.Must(ReadPCF(t.Context(), &text, Options{}))
	if diff := cmp.Diff(want.types, got.types, cmp.AllowUnexported(eventType{}, eventBlock{})) + cmp.Diff(want.states, got.states); diff != "" {
		t.Error(diff)
	}
}
