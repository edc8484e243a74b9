package table_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	arrowcsv "github.com/apache/arrow/go/v17/arrow/csv"
	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query/table"
)

func Example() {
	saved := "Timings of Monday\n\nregion;seconds\nsolve;1,5\nsetup;0,25\n"
	t, err := table.Read(context.Background(), strings.NewReader(saved), table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer t.Release()
	if err := table.WriteCSV(os.Stdout, t); err != nil {
		fmt.Println(err)
	}
	// Output:
	// region,seconds
	// solve,1.5
	// setup,0.25
}

func read(t *testing.T, data []byte, opts table.Options) *table.Table {
	t.Helper()
	opts.Name, opts.Allocator = "t.csv", testenv.Allocator(t)
	got, err := table.Read(t.Context(), bytes.NewReader(data), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(got.Release)
	return got
}

func asCSV(t *testing.T, rec arrow.Record) string {
	t.Helper()
	var b strings.Builder
	if err := table.WriteCSV(&b, rec); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

const clean = "name,count,time,id\ncafé,1200,0.5,18446744073709551615\nb,,2.25,7\nc,-3,,\n"

func TestSavedFormsReadTheSame(t *testing.T) {
	forms := testenv.SavedForms([]byte(clean))
	forms["tabs"] = []byte(strings.ReplaceAll(clean, ",", "\t"))
	forms["decimal commas"] = []byte(strings.NewReplacer(",", ";", ".", ",").Replace(clean))
	forms["title and thousands"] = []byte("My runs\n\n" + strings.Replace(clean, "1200", `"1,200"`, 1))
	var ipc bytes.Buffer
	if err := table.WriteIPC(&ipc, read(t, []byte(clean), table.Options{})); err != nil {
		t.Fatal(err)
	}
	forms["IPC"] = ipc.Bytes()
	for name, data := range forms {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(clean, asCSV(t, read(t, data, table.Options{}))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestTextOption(t *testing.T) {
	const text = "version,time\n7.20,1\n6.40,2\n"
	if got := asCSV(t, read(t, []byte(text), table.Options{Text: []string{"version"}})); got != text {
		t.Errorf("got %q", got)
	}
}

func TestRequireNumbers(t *testing.T) {
	got := read(t, []byte("name,x,y\na,1,2\nb,3,oops\nc,5,6\n"), table.Options{})
	for want, names := range map[string][]string{"t.csv:3:3": nil, "oops": {"x", "y"}, "t.csv:2:1": {"name"}, `"name" "x" "y"`: {"z"}} {
		err := got.RequireNumbers(names...)
		if _, ok := errors.AsType[*perfwarp.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", names, err, want)
		}
	}
	if err := got.RequireNumbers("x"); err != nil {
		t.Error(err)
	}
}

func types(rec arrow.Record) (names []string) {
	for _, f := range rec.Schema().Fields() {
		names = append(names, f.Name+":"+f.Type.Name())
	}
	return names
}

func TestNumbersThatWouldChangeStayText(t *testing.T) {
	const text = "job,version,ip,cpus,hash,secs\n000100,1.10,192.168.100.101,\"0,4\",123456789012345678901234,1.25\n000101,1.1,192.168.100.102,\"1,5\",7,2.5\n"
	got := read(t, []byte(text), table.Options{})
	if diff := cmp.Diff(text, asCSV(t, got)); diff != "" || len(got.Warnings) != 2 {
		t.Error(diff, got.Warnings)
	}
	if _, err := got.Measurements(); !strings.Contains(fmt.Sprint(err), `t.csv:3:2: "1.1" in column "version"`) {
		t.Errorf("got %v", err)
	}
	if err := got.RequireNumbers("job", "cpus"); err != nil || got.Column(0).ValueStr(1) != "101" || got.Column(3).ValueStr(1) != "1.5" {
		t.Errorf("asking for numbers gives %v, %v", got.Record, err)
	}
}

func TestAVersionKeepsItsLastZero(t *testing.T) {
	const text = "gcc,python,lib_version,fixed,digits,mixed\n12.10,3.10,2.10,3.10,9.50,3.10\n9.4,3.9,2.11,3.25,12.5,120.5\n"
	got := read(t, []byte(text), table.Options{})
	if got, want := fmt.Sprint(types(got)), "[gcc:dictionary python:dictionary lib_version:dictionary fixed:float64 digits:float64 mixed:float64]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if names, err := got.Measurements("gcc"); len(names) != 5 || got.Column(0).ValueStr(0) != "12.10" || got.Column(1).ValueStr(0) != "3.1" {
		t.Errorf("the measurements are %v, %v, of %v", names, err, got.Record)
	}
}

func TestTimesKeepTheirMeaningInCSV(t *testing.T) {
	var columns column.Table
	add := func(name string, t arrow.DataType, values ...int64) {
		columns.Add(name, "", column.Wrap(t, values, func(int) bool { return true }))
	}
	add("naive", &arrow.TimestampType{Unit: arrow.Microsecond}, 1709294400_000000, -1)
	add("zoned", &arrow.TimestampType{Unit: arrow.Second, TimeZone: "Europe/Berlin"}, 1709294400, 0)
	add("us", arrow.FixedWidthTypes.Duration_us, 1_500_000, -1)
	add("ns", arrow.FixedWidthTypes.Duration_ns, math.MaxInt64, 2e9)
	const want = "naive,zoned,us,ns\n" +
		"2024-03-01T12:00:00,2024-03-01T12:00:00Z,1.5 s,9223372036.854775807 s\n" +
		"1969-12-31T23:59:59.999999,1970-01-01T00:00:00Z,-0.000001 s,2 s\n"
	if diff := cmp.Diff(want, asCSV(t, columns.Record(nil))); diff != "" {
		t.Error(diff)
	}
}

func TestAsTyped(t *testing.T) {
	got := read(t, []byte("a;b;c;d\n+1;-1,50;1e3;5,5%\nn/a;2,0;-;7%\n"), table.Options{})
	for want, except := range map[string][]string{
		"a,b,c,d\n+1,\"-1,50\",1e3,\"5,5%\"\nn/a,\"2,0\",-,7%\n": nil,
		"a,b,c,d\n+1,-1.5,1e3,5.5%\nn/a,2,-,7%\n":                got.Localized(),
	} {
		typed := got.AsTyped(except...)
		if diff := cmp.Diff(want, asCSV(t, typed)); diff != "" {
			t.Error(diff)
		}
		typed.Release()
	}
}

func TestWhatReadsTwoWaysIsAnError(t *testing.T) {
	for _, c := range []struct {
		text, want string
		keep       table.Options
	}{
		{"x;y\n1.234;0,5\n7;1\n", `line 2, column 1: "1.234"`, table.Options{KeepAmbiguous: true}},
		{"phase,s\na,1\nb,2\ntotal,3\n", `line 4, column 1: "total"`, table.Options{KeepTotals: true}},
	} {
		if _, err := table.Read(t.Context(), strings.NewReader(c.text), table.Options{}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
		if kept := read(t, []byte(c.text), c.keep); int(kept.NumRows()) != strings.Count(c.text, "\n")-1 || len(kept.Warnings) != 1 {
			t.Errorf("got %v, %v", kept.Record, kept.Warnings)
		}
	}
	for text, want := range map[string]string{"x\n50%\n0.3\n": "lacks the percent sign", "x\n(1.5)\n2-\n": "is not a number", "x,x\n1,2\n": `2 columns are called "x"`} {
		if err := read(t, []byte(text), table.Options{}).RequireNumbers("x"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestIndicesAndDatesAreNoMeasurements(t *testing.T) {
	for text, want := range map[string]string{
		",x\n0,1\n1,2\n":                     "[x] of [x:int64]",
		",x\n0,1\n7,2\n":                     "[x] of [x:int64 __index_level_0__:dictionary]",
		",,x\n3,0.5,1\n7,1.5,2\n":            "[x] of [x:int64 __index_level_0__:dictionary __index_level_1__:dictionary]",
		"Unnamed: 0,index,x\n3,4,1\n7,9,2\n": "[x] of [index:int64 x:int64 __index_level_0__:dictionary]",
		"run_date,StartDate,updates,day\n46095,46095.5,46095,3\n": "[updates day] of [run_date:int64 StartDate:float64 updates:int64 day:int64]",
	} {
		got := read(t, []byte(text), table.Options{})
		if got := fmt.Sprint(testenv.Must(got.Measurements()), " of ", types(got)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	var columns column.Table
	for _, name := range []string{"x", "step", "__index_level_1__"} {
		columns.Add(name, "", column.WrapFloat64s([]float64{1, 5}))
	}
	var ipc bytes.Buffer
	if err := table.WriteIPC(&ipc, columns.Record(map[string]string{"pandas": `{"index_columns": [{"kind": "range"}, "step", "__index_level_1__"]}`})); err != nil {
		t.Fatal(err)
	}
	got := read(t, ipc.Bytes(), table.Options{})
	if got := fmt.Sprint(testenv.Must(got.Measurements()), " of ", types(got)); got != "[x] of [x:float64 step:float64 __index_level_1__:utf8]" {
		t.Errorf("got %s", got)
	}
}

func TestTextStaysText(t *testing.T) {
	names := []string{"=cmd()", "a,\"b\"\nc", "#1", " padded ", "\x1b[2J"}
	var columns column.Table
	columns.Add("+name", "", column.Strings(nil, names, nil))
	columns.Add("n", "", column.WrapFloat64s([]float64{1, 2, 3, 4, 5}))
	text := asCSV(t, columns.Record(nil))

	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	want := [][]string{{"'+name", "n"}, {"'=cmd()", "1"}, {names[1], "2"}, {"#1", "3"}, {" padded ", "4"}, {`\x1b[2J`, "5"}}
	if diff := cmp.Diff(want, rows); err != nil || diff != "" {
		t.Error(err, diff)
	}
	back := read(t, []byte(text), table.Options{})
	for i, name := range names[:4] {
		if got := back.Column(0).ValueStr(i); got != name || back.ColumnName(0) != "+name" {
			t.Errorf("got %q under %q, want %q", got, back.ColumnName(0), name)
		}
	}
}

func numbers(rows int) arrow.Record {
	random := rand.New(rand.NewPCG(1, 2))
	x, n := make([]float64, rows), make([]int64, rows)
	for i := range x {
		x[i], n[i] = random.NormFloat64()*math.Pow(10, float64(random.IntN(40)-15)), random.Int64()-1<<62
	}
	var columns column.Table
	columns.Add("x", "s", column.WrapFloat64s(x))
	columns.Add("n", "", column.Wrap(arrow.PrimitiveTypes.Int64, n, func(i int) bool { return i%7 != 0 }))
	return columns.Record(nil)
}

func TestNumbersKeepAllTheirBits(t *testing.T) {
	want := numbers(20_000).NewSlice(3, 19_999)
	for name, write := range map[string]func(io.Writer, array.RecordReader) error{"CSV": table.CopyCSV, "IPC": table.CopyIPC} {
		batches, _ := array.NewRecordReader(want.Schema(), []arrow.Record{want.NewSlice(0, 10), want.NewSlice(10, want.NumRows())})
		var b bytes.Buffer
		if err := write(&b, batches); err != nil {
			t.Fatal(err)
		}
		if got := read(t, b.Bytes(), table.Options{}); !array.RecordEqual(got, want) {
			t.Errorf("%s changed the values", name)
		}
	}
}

// FuzzRead holds that what was read can be written as CSV that a strict reader
// finds to be of the same shape.
func FuzzRead(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte("title\n\n;a;b\n0;1,5;\"x\"\"\"\n1;2%;\nTotal;3,5;\n"))
	for _, data := range testenv.Damaged([]byte(clean), 100) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		opts := table.Options{Allocator: testenv.Allocator(t), Limits: perfwarp.Limits{DocumentBytes: 1 << 20}}
		got, err := table.Read(t.Context(), bytes.NewReader(data), opts)
		if testenv.CheckTyped(t, "read", err); err != nil {
			return
		}
		defer got.Release()
		rows, err := csv.NewReader(strings.NewReader(asCSV(t, got))).ReadAll()
		if got.NumCols() > 1 && (err != nil || len(rows) != int(got.NumRows())+1 || len(rows[0]) != int(got.NumCols())) {
			t.Errorf("%d rows became %q, %v", got.NumRows(), rows, err)
		}
	})
}

func BenchmarkWriteCSV(b *testing.B) {
	rec := numbers(500_000 * bench.Scale())
	measure := func(write func() error) func() bench.Usage {
		return func() bench.Usage {
			return bench.Measure(func() {
				if err := write(); err != nil {
					b.Fatal(err)
				}
			})
		}
	}
	bench.Compare(b, measure(func() error { return table.WriteCSV(io.Discard, rec) }),
		bench.Peer{Name: "arrow-csv", Run: measure(func() error { return arrowcsv.NewWriter(io.Discard, rec.Schema()).Write(rec) })})
}
