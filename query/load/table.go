package load

import (
	"cmp"
	"context"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/paraver"
)

// TableOptions adjust [OpenTable]. The zero value is the default.
type TableOptions struct {
	Options
	// Table is the name of the table to open. The default is the file's first.
	Table string
	// Text names the columns of a CSV file that stay text though they look like numbers.
	Text []string
	// AsTyped gives the columns of a CSV file as the text of their cells, for an
	// output that is text too. Numbers with a decimal comma, group marks or a
	// percent sign are still given as numbers.
	AsTyped bool
	// Cluster, unless it is nil, serves the timeline of a trace that has no cluster ids. It reads
	// the bursts and returns what labels each batch of them, or nil. Package fscm/phase has Learn for it.
	Cluster func(ctx context.Context, batches iter.Seq2[*paraver.Bursts, error]) (func(bursts arrow.Record) ([]int32, error), error)
	// From and To choose a window of a trace or a timeline, and cut what reaches across
	// its edges. A To of 0 leaves it open.
	From, To time.Duration
	// Progress is called with the bytes read of a trace, recording or Caliper file.
	Progress func(done, total int64)
}

// A Table is a stream of batches from a file. Its last Release closes the file.
type Table struct {
	array.RecordReader
	Name   string
	Others []string // These name the file's other tables.

	warnings func() []perfwarp.Warning
}

// Warnings returns what was skipped or assumed. It is complete once Next is false.
func (t *Table) Warnings() []perfwarp.Warning { return t.warnings() }

// The schema of an exported table has these keys.
const (
	versionKey = "perfwarp.table.version"
	nameKey    = "perfwarp.table.name"
	sourceKey  = "perfwarp.table.source"
	partialKey = "perfwarp.table.keep_partial"

	tableVersion = "1"
)

// OpenTable opens one table of a file or folder, whose format it tells by content.
//
//	Paraver trace     states, events, messages, collectives, bursts, timeline, profile
//	OTF2 archive      timeline, profile, bursts, messages, counters
//	PyTorch trace     timeline, profile, bursts
//	perf recording    samples, timeline, profile
//	Caliper file      profile, records
//	HPCToolkit        profile, lines
//	SambaTune report  steps, profile
//	CSV, Arrow IPC    rows
//	any other that [ReadFile] reads: profile
//
// The columns are those of the reader's Batches or Record, and a profile's are
// those of [calltree.Profile.Record]. A timeline has the text columns process,
// track and name, and begin and duration in nanoseconds. For a trace it holds the
// states, MPI calls, user functions and clusters of each thread. A message is two
// rows of no duration, whose flow_out and flow_in have the same number; those columns
// are null in other rows. For a recording the timeline holds the waits, and the
// stacks of the default event as a flame chart.
//
// Profiles, steps, CSV and the timeline of a recording are read whole; the other
// tables stream. To the reader's metadata the schema adds "version" (which is 1),
// "name", "source" and "keep_partial", each after "perfwarp.table.". An Arrow
// table that has these keeps its own.
func OpenTable(ctx context.Context, path string, opts TableOptions) (*Table, error) {
	if isPipe(path) {
		return nil, diag.Errorf(perfwarp.Place{File: path}, "this is %s: save it to a file first", Pipe)
	}
	return with(ctx, path, opts, (*source).table)
}

func (s *source) table() (*Table, error) {
	names := s.format.tableNames()
	if names == nil {
		return nil, s.refuse("a table, profile, recording or trace")
	}
	s.Table = cmp.Or(s.Table, names[0])
	i := slices.Index(names, s.Table)
	if i < 0 {
		return nil, diag.Errorf(perfwarp.Place{File: s.path}, "there is no table %q in this file; it has %q", s.Table, names)
	}
	if (s.From != 0 || s.To != 0) && s.format.events == nil && s.Table != "timeline" {
		return nil, diag.Errorf(perfwarp.Place{File: s.path}, "only a trace or a timeline has a window of time, and this is the table %q of %s", s.Table, s.format.name)
	}
	t, err := s.format.tables[i].open(s)
	if err != nil {
		return nil, err
	}
	t.Name, t.Others = s.Table, slices.Delete(names, i, i+1)
	return t, nil
}

func (s *source) profileTable() (*Table, error) {
	p, err := s.profile()
	if err != nil {
		return nil, err
	}
	return s.whole(p.Record(), p.Warnings)
}

// whole returns a record as a table of one batch, which then owns the record.
func (s *source) whole(rec arrow.Record, warnings []perfwarp.Warning) (*Table, error) {
	defer rec.Release()
	one, err := array.NewRecordReader(rec.Schema(), []arrow.Record{rec})
	if err != nil {
		return nil, err
	}
	return s.stream(one, func() []perfwarp.Warning { return warnings }, nil), nil
}

// stream returns batches as a table, and adds the keys that say where they came from. The
// table then owns the batches and their file, which may be nil.
func (s *source) stream(batches array.RecordReader, warnings func() []perfwarp.Warning, file io.Closer) *Table {
	keys := map[string]string{versionKey: tableVersion, nameKey: s.Table, sourceKey: s.path, partialKey: strconv.FormatBool(s.KeepPartial)}
	maps.Copy(keys, batches.Schema().Metadata().ToMap())
	metadata := arrow.MetadataFrom(keys)
	schema := arrow.NewSchema(batches.Schema().Fields(), &metadata)
	next := func() (arrow.Record, error) {
		if err := s.ctx.Err(); err != nil || !batches.Next() {
			return nil, cmp.Or(err, batches.Err())
		}
		return array.NewRecord(schema, batches.Record().Columns(), batches.Record().NumRows()), nil
	}
	done := func() {
		batches.Release()
		if file != nil {
			_ = file.Close() // It was only read.
		}
	}
	return &Table{RecordReader: column.Stream(schema, next, done), warnings: warnings}
}
