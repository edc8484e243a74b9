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
		if _, ok := errors.AsType[*table.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", names, err, want)
		}
	}
	if err := got.RequireNumbers("x"); err != nil {
		t.Error(err)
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
		opts := table.Options{Allocator: testenv.Allocator(t), Limits: table.Limits{DocumentBytes: 1 << 20}}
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
