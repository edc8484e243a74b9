package parquet_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/parquet/file"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query/table"
	"github.com/perfwarp/perfwarp/query/table/parquet"
)

func Example() {
	t, err := table.Read(context.Background(), strings.NewReader("region,share\nsolve,80%\nsetup,20%\n"), table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var stored bytes.Buffer
	err = parquet.Write(&stored, t)
	t.Release()
	if err != nil {
		log.Fatal(err)
	}
	f, err := file.NewParquetReader(bytes.NewReader(stored.Bytes()))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.NumRows(), "rows in", *f.MetaData().KeyValueMetadata().FindValue("perfwarp.unit.share"))
	// Output: 2 rows in %
}

// disk fails once it has taken so many bytes.
type disk int

func (d *disk) Write(p []byte) (int, error) {
	if *d -= disk(len(p)); *d < 0 {
		return 0, io.ErrShortWrite
	}
	return len(p), nil
}

func TestFullDiskIsAnError(t *testing.T) {
	var columns column.Table
	columns.Add("x", "", column.WrapFloat64s([]float64{1, 2, 3}))
	rec := columns.Record(nil)
	var whole bytes.Buffer
	if err := parquet.Write(&whole, rec); err != nil {
		t.Fatal(err)
	}
	for room := range disk(whole.Len()) {
		if err := parquet.Write(&room, rec); !errors.Is(err, io.ErrShortWrite) {
			t.Fatalf("got %v", err)
		}
	}
}

func TestColumnsOfOneNameAreRefused(t *testing.T) {
	rows := testenv.Must(table.Read(t.Context(), strings.NewReader("a,a,A\n1,2,3\n"), table.Options{}))
	defer rows.Release()
	for name, write := range map[string]func(io.Writer, arrow.Record) error{"Parquet": parquet.Write, "Arrow": table.WriteIPC} {
		if err := write(io.Discard, rows); err == nil || !strings.Contains(err.Error(), `2 columns are called "a"`) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
