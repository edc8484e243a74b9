package parquet_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/table"
	"github.com/perfwarp/perfwarp/query/table/parquet"
)

const trace = "../../../paraver/testdata/phases.prv"

func convert(t *testing.T, path, name string, write func(io.Writer, array.RecordReader) error) []byte {
	t.Helper()
	batches := testenv.Must(load.OpenTable(t.Context(), path, load.TableOptions{Table: name}))
	defer batches.Release()
	var out bytes.Buffer
	if err := write(&out, batches); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return out.Bytes()
}

func TestPeersReadAndFilterRightly(t *testing.T) {
	python, dir := bench.Find("python"), t.TempDir()
	if testing.Short() || python == "" || exec.CommandContext(t.Context(), python, "-c", "import pyarrow, polars, duckdb").Run() != nil {
		t.Skip("needs a Python with pyarrow, polars and duckdb")
	}
	peers := func(step string) {
		if out, err := exec.CommandContext(t.Context(), python, "testdata/peers.py", step, dir).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	put := func(path string, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	peers("write")
	put(filepath.Join(dir, "states.in"), convert(t, trace, "states", table.CopyIPC))
	for _, path := range testenv.Must(filepath.Glob(filepath.Join(dir, "*.in"))) {
		stem := strings.TrimSuffix(path, "in")
		put(stem+"parquet", convert(t, path, "", parquet.Copy))
		put(stem+"arrow", convert(t, path, "", table.CopyIPC))
	}
	peers("check")
}

func TestOnlySignedIntegersHaveStatistics(t *testing.T) {
	f := testenv.Must(file.NewParquetReader(bytes.NewReader(convert(t, trace, "states", parquet.Copy))))
	for name, want := range map[string]bool{"state": false, "begin": true} {
		chunk := testenv.Must(f.MetaData().RowGroup(0).ColumnChunk(f.MetaData().Schema.ColumnIndexByName(name)))
		if got := testenv.Must(chunk.StatsSet()); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestTypesThatParquetLacks(t *testing.T) {
	for _, name := range []string{"dur", "large_list", "string_view"} {
		path := "testdata/" + name + ".arrow"
		f := testenv.Must(file.NewParquetReader(bytes.NewReader(convert(t, path, "", parquet.Copy))))
		r := testenv.Must(pqarrow.NewFileReader(f, pqarrow.ArrowReadProperties{BatchSize: 1024}, memory.DefaultAllocator))
		var got bytes.Buffer
		if err := table.CopyCSV(&got, array.NewTableReader(testenv.Must(r.ReadTable(t.Context())), 1024)); err != nil {
			t.Fatal(err)
		}
		// Arrow's reader for Go gives a duration as a count of its unit.
		want := regexp.MustCompile(`[\d.]+ s\b`).ReplaceAllFunc(convert(t, path, "", table.CopyCSV), func(cell []byte) []byte {
			return fmt.Append(nil, testenv.Must(time.ParseDuration(strings.ReplaceAll(string(cell), " ", ""))).Microseconds())
		})
		if !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%s: got %.200s", name, &got)
		}
	}
	schema := arrow.NewSchema([]arrow.Field{{Name: "wait", Type: arrow.FixedWidthTypes.MonthDayNanoInterval}}, nil)
	if err := parquet.Copy(io.Discard, testenv.Must(array.NewRecordReader(schema, nil))); err == nil || !strings.Contains(err.Error(), `"wait"`) {
		t.Errorf("got %v", err)
	}
}
