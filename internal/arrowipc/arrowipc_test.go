package arrowipc

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func sample(tb testing.TB, mem memory.Allocator, name string) arrow.Record {
	meta := arrow.MetadataFrom(map[string]string{"version": "1"})
	schema := arrow.NewSchema([]arrow.Field{
		column.Field("name", column.TextType(), ""),
		column.Field("time", arrow.PrimitiveTypes.Float64, "s"),
		column.Field("note", arrow.BinaryTypes.String, ""),
		column.Field("path", arrow.ListOf(arrow.PrimitiveTypes.Int32), ""),
		column.Field("ok", arrow.FixedWidthTypes.Boolean, ""),
	}, &meta)
	rec, _, err := array.RecordFromJSON(mem, schema, strings.NewReader(
		`[{"name":"`+name+`","time":1.5,"note":"x","path":[1,2],"ok":true},{"path":[]},{"name":"z","time":3}]`))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(rec.Release)
	return rec
}

func fileOf(tb testing.TB, rec arrow.Record) []byte {
	var b bytes.Buffer
	if err := Write(&b, rec); err != nil {
		tb.Fatal(err)
	}
	return b.Bytes()
}

func streamOf(tb testing.TB, rec arrow.Record, opts ...ipc.Option) []byte {
	var b bytes.Buffer
	w := ipc.NewWriter(&b, append(opts, ipc.WithSchema(rec.Schema()))...)
	if err := errors.Join(w.Write(rec), w.Close()); err != nil {
		tb.Fatal(err)
	}
	return b.Bytes()
}

func TestFormsReadBack(t *testing.T) {
	want := sample(t, testenv.Allocator(t), "a")
	for name, data := range map[string][]byte{
		"file": fileOf(t, want), "gzip": testenv.Gzip(fileOf(t, want)),
		"no end marker": bytes.Replace(fileOf(t, want), []byte(endMarker), nil, 1),
		"stream":        streamOf(t, want), "lz4": streamOf(t, want, ipc.WithLZ4()), "zstd": streamOf(t, want, ipc.WithZstd()),
	} {
		got, err := Read(bytes.NewReader(data), name, perfwarp.Limits{})
		if err != nil || !array.RecordEqual(got, want) || !got.Schema().Metadata().Equal(want.Schema().Metadata()) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestBatchesWithChangingDictionaries(t *testing.T) {
	mem := testenv.Allocator(t)
	a, b := sample(t, mem, "a"), sample(t, mem, "b")
	batches, _ := array.NewRecordReader(a.Schema(), []arrow.Record{a, b})
	defer batches.Release()
	var file bytes.Buffer
	if err := WriteBatches(&file, batches); err != nil {
		t.Fatal(err)
	}
	if theirs, err := ipc.NewFileReader(bytes.NewReader(file.Bytes())); err != nil || theirs.NumRecords() != 2 {
		t.Fatalf("Arrow's own reader: %v", err)
	}
	var stream bytes.Buffer
	w := ipc.NewWriter(&stream, ipc.WithSchema(a.Schema()))
	if err := errors.Join(w.Write(a), w.Write(b), w.Close()); err != nil {
		t.Fatal(err)
	}
	for _, data := range []*bytes.Buffer{&file, &stream} {
		got, err := Read(data, "", perfwarp.Limits{})
		if err != nil {
			t.Fatal(err)
		}
		if names, _ := got.Column(0).MarshalJSON(); string(names) != `["a",null,"z","b",null,"z"]` {
			t.Errorf("got %s", names)
		}
	}
}

func TestEveryCutOfAFileIsTruncated(t *testing.T) {
	data := fileOf(t, sample(t, memory.DefaultAllocator, "a"))
	for n := len(ipc.Magic); n < len(data); n++ {
		if _, err := Read(bytes.NewReader(data[:n]), "f", perfwarp.Limits{}); !errors.Is(err, perfwarp.ErrTruncated) {
			t.Fatalf("cut at %d: got %v", n, err)
		}
	}
}

func TestLimit(t *testing.T) {
	var table column.Table
	table.Add("zero", "", column.WrapFloat64s(make([]float64, 1<<16)))
	data := streamOf(t, table.Record(nil), ipc.WithZstd())
	if _, err := Read(bytes.NewReader(data), "f", perfwarp.Limits{DocumentBytes: 1 << 16}); !errors.Is(err, perfwarp.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

// checkRead holds that whatever is accepted can be written and read back the same.
func checkRead(t *testing.T, name string, data []byte) {
	limits := perfwarp.Limits{DocumentBytes: 1 << 20}
	rec, err := Read(bytes.NewReader(data), name, limits)
	testenv.CheckTyped(t, name, err)
	if err != nil {
		return
	}
	var again bytes.Buffer
	if Write(&again, rec) != nil {
		return
	}
	back, err := Read(&again, name, perfwarp.Limits{})
	if err != nil || !array.RecordApproxEqual(rec, back, array.WithNaNsEqual(true)) {
		t.Errorf("%s: wrote %v, read %v, %v", name, rec, back, err)
	}
}

func TestDamaged(t *testing.T) {
	for name, data := range testenv.Damaged(fileOf(t, sample(t, memory.DefaultAllocator, "a")), 2000) {
		checkRead(t, name, data)
	}
}

func FuzzRead(f *testing.F) {
	rec := sample(f, memory.DefaultAllocator, "a")
	f.Add(fileOf(f, rec))
	f.Add(streamOf(f, rec, ipc.WithLZ4()))
	f.Fuzz(func(t *testing.T, data []byte) { checkRead(t, "fuzz", data) })
}

// Polars 1.44 wrote these files, from made-up values.
func TestFilesOfPolars(t *testing.T) {
	for name, rows := range map[string]int64{"polars.arrow": 600, "polars-categorical.arrow": 3} {
		data := testenv.ReadFile(t, "testdata/"+name)
		got, err := Read(bytes.NewReader(data), name, perfwarp.Limits{})
		if err != nil || got.NumRows() != rows {
			t.Fatalf("%s: got %v, %v", name, got, err)
		}
		byFooter := testenv.Must(testenv.Must(ipc.NewFileReader(bytes.NewReader(data))).Record(0))
		if !array.RecordEqual(got, byFooter) {
			t.Errorf("%s: got %v, want %v", name, got, byFooter)
		}
		if testing.Short() {
			continue
		}
		for n := len(ipc.Magic); n < len(data); n += 1 + n/64 {
			if _, err := Read(bytes.NewReader(data[:n]), name, perfwarp.Limits{}); !errors.Is(err, perfwarp.ErrTruncated) {
				t.Fatalf("%s cut at %d: got %v", name, n, err)
			}
		}
		for damage, data := range testenv.Damaged(data, 200) {
			checkRead(t, damage, data)
		}
	}
}
