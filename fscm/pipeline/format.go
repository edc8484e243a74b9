package pipeline

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/arrowipc"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/points"
)

// ReadOptions adjust the reading of a model or a sample.
type ReadOptions struct {
	Name   string // the name of the file, for use in errors
	Limits perfwarp.Limits
	// CheckPart, unless it is nil, is called by [Sample.MergeShards] with the Part of
	// each shard's [Source]. If it returns an error, the shard is refused as stale.
	CheckPart func(part string) error
}

// A format is a kind of Arrow IPC file with float64 columns x1, x2 and so on. Its
// metadata holds a version, a header in JSON, and a checksum of both and the columns.
type format struct {
	name   string
	newest int // the latest version; all earlier ones are read too
}

var (
	modelFormat  = format{"model", 2}
	sampleFormat = format{"sample", 2}
)

func (f format) key(part string) string { return "perfwarp." + f.name + "." + part }

func checksum(header string, columns points.Set) string {
	h := hashText(header)
	for _, values := range columns {
		for _, v := range values {
			h = points.Mix(h ^ math.Float64bits(v))
		}
	}
	return strconv.FormatUint(h, 16)
}

// write stores a header and columns under a version. Callers choose the earliest version
// that can hold their data, so that a file which is read and written again keeps its
// bytes.
func (f format) write(w io.Writer, version int, header any, columns points.Set) error {
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	var t column.Table
	for a, values := range columns {
		t.Add("x"+strconv.Itoa(a+1), "", column.Wrap(arrow.PrimitiveTypes.Float64, values, nil))
	}
	rec := t.Record(map[string]string{
		f.key("version"): strconv.Itoa(version), f.key("header"): string(text), f.key("checksum"): checksum(string(text), columns),
	})
	defer rec.Release()
	return arrowipc.Write(w, rec)
}

// read fills in the header and returns the columns, whose values are finite.
func (f format) read(r io.Reader, opts ReadOptions, header any) (points.Set, error) {
	rec, err := arrowipc.Read(r, opts.Name, opts.Limits)
	if err != nil {
		return nil, err
	}
	defer rec.Release() // its columns are Go slices, which outlive it
	metadata := rec.Schema().Metadata()
	version, ok := metadata.GetValue(f.key("version"))
	if !ok {
		return nil, diag.Formatf("this is an Arrow table, not a clustering %s", f.name)
	}
	if _, err := diag.Version(f.name, version, f.newest); err != nil {
		return nil, err
	}
	columns, err := points.FromRecord(rec)
	if err != nil {
		return nil, err
	}
	text, _ := metadata.GetValue(f.key("header"))
	if sum, _ := metadata.GetValue(f.key("checksum")); sum != checksum(text, columns) {
		return nil, fmt.Errorf("the %s is damaged: its checksum is wrong", f.name)
	}
	return columns, json.Unmarshal([]byte(text), header)
}
