package load

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/caliper"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/arrowipc"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/query/table"
	"github.com/perfwarp/perfwarp/snprof"
)

// TableOptions adjust [OpenTable]. The zero value is the default.
type TableOptions struct {
	Options
	// Table is the name of the table to open. The default is the file's first.
	Table string
	// SymFS is as in [perfdata.Options].
	SymFS string
	// Cluster, unless nil, gives ids to the bursts of a trace that has none, for
	// its timeline.
	Cluster func(*paraver.Bursts) (*paraver.Clusters, error)
	// Progress is called with the bytes read of a trace, recording or Caliper file.
	Progress func(done, total int64)
}

// A Table is a stream of batches from a file. Its last Release closes the file.
type Table struct {
	array.RecordReader
	Name   string
	Others []string // the names of the file's other tables

	warnings func() []Warning
}

// Warnings returns what was skipped or assumed. It is complete once Next is false.
func (t *Table) Warnings() []Warning { return t.warnings() }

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
//	perf recording    samples, timeline, profile
//	Caliper file      profile, records
//	SambaTune report  steps, profile
//	CSV, Arrow IPC    rows
//	any other that [ReadFile] reads: profile
//
// The columns are those of the reader's Batches or Record, and a profile's are
// those of [calltree.Profile.Record]. A timeline has the text columns process,
// track and name, and begin and duration in nanoseconds. For a trace it holds the
// states, MPI calls, user functions and clusters of each thread. For a recording
// it holds the waits, and the stacks of the default event as a flame chart.
//
// Profiles, steps, CSV and the timeline of a recording are read whole; the other
// tables stream. To the reader's metadata the schema adds "version" (which is 1),
// "name", "source" and "keep_partial", each after "perfwarp.table.". An Arrow
// table that has these keeps its own.
func OpenTable(ctx context.Context, path string, opts TableOptions) (*Table, error) {
	o := opener{ctx, path, opts}
	kind, err := o.kind()
	if err != nil {
		return nil, err
	}
	var names []string
	open := o.anyOther
	switch kind {
	case input.ParaverTrace:
		names, open = []string{"states", "events", "messages", "collectives", "bursts", "timeline", "profile"}, o.trace
	case input.PerfData:
		names, open = []string{"samples", "timeline", "profile"}, o.recording
	case input.Caliper:
		names, open = []string{"profile", "records"}, o.caliper
	case input.ArrowFile, input.ArrowStream:
		names, open = []string{"rows"}, o.arrow
	default:
		names = o.tablesOfAnyOther(kind)
	}
	name := cmp.Or(opts.Table, names[0])
	if !slices.Contains(names, name) {
		return nil, diag.Errorf(diag.Place{File: path}, "there is no table %q in this file; it has %q", name, names)
	}
	if name == "profile" {
		open = o.profile
	}
	t, err := open(name)
	if err != nil {
		return nil, err
	}
	t.Name, t.Others = name, slices.DeleteFunc(names, func(other string) bool { return other == name })
	return t, nil
}

// An opener is one call of OpenTable.
type opener struct {
	ctx  context.Context
	path string
	TableOptions
}

// kind looks at the start of the file, which is then opened anew.
func (o opener) kind() (input.Kind, error) {
	info, err := os.Stat(o.path)
	switch {
	case err != nil:
		return "", input.PathError(o.path, err)
	case info.IsDir():
		return kindOf(filepath.Join(o.path, "data")), nil // as perf record --threads writes it
	case !info.Mode().IsRegular():
		return "", diag.Errorf(diag.Place{File: o.path}, "this is a pipe or a device: save it to a file first")
	}
	return kindOf(o.path), nil
}

// tablesOfAnyOther tries the formats that have no mark.
func (o opener) tablesOfAnyOther(kind input.Kind) []string {
	if _, err := snprof.ReadFile(o.ctx, o.path, o.reportOptions()); err == nil {
		return []string{"steps", "profile"}
	}
	if kind == input.OtherText {
		if _, err := ReadFile(o.ctx, o.path, o.Options); errors.Is(err, ErrFormat) {
			return []string{"rows"}
		}
	}
	return []string{"profile"}
}

func (o opener) reportOptions() snprof.Options {
	return snprof.Options{Name: o.path, KeepPartial: o.KeepPartial, Limits: o.Limits}
}

func (o opener) anyOther(name string) (*Table, error) {
	if name == "steps" {
		report, err := snprof.ReadFile(o.ctx, o.path, o.reportOptions())
		if err != nil {
			return nil, err
		}
		return o.whole(name, report.Record(), report.Warnings)
	}
	rows, err := table.ReadFile(o.ctx, o.path, table.Options{KeepPartial: o.KeepPartial, Limits: o.Limits})
	if err != nil {
		return nil, err
	}
	return o.whole(name, rows.Record, rows.Warnings)
}

func (o opener) profile(name string) (*Table, error) {
	read := func() (*calltree.Profile, error) { return ReadFile(o.ctx, o.path, o.Options) }
	if kind, _ := o.kind(); kind == input.PerfData { // for its symbols
		read = func() (*calltree.Profile, error) {
			return recordingProfile(perfdata.ReadFile(o.ctx, o.path, o.perfOptions()))
		}
	}
	p, err := read()
	if err != nil {
		return nil, err
	}
	return o.whole(name, p.Record(), p.Warnings)
}

func (o opener) arrow(name string) (*Table, error) {
	f, err := input.Open(o.path)
	if err != nil {
		return nil, err
	}
	batches, err := arrowipc.NewReader(f, o.path, o.Limits)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return o.stream(name, batches, func() []Warning { return nil }, f), nil
}

func (o opener) caliper(name string) (*Table, error) {
	r, err := caliper.Open(o.ctx, o.path, caliper.Options{KeepPartial: o.KeepPartial, Limits: o.Limits, Progress: o.Progress})
	if err != nil {
		return nil, err
	}
	batches := r.Batches(0)
	if err := r.Err(); err != nil {
		batches.Release()
		return nil, errors.Join(err, r.Close())
	}
	return o.stream(name, batches, r.Warnings, r), nil
}

func (o opener) perfOptions() perfdata.Options {
	return perfdata.Options{KeepPartial: o.KeepPartial, Limits: o.Limits, Progress: o.Progress, SymFS: o.SymFS}
}

func (o opener) recording(name string) (*Table, error) {
	if name == "timeline" {
		rec, err := perfdata.ReadFile(o.ctx, o.path, o.perfOptions())
		if err != nil {
			return nil, err
		}
		return o.stream(name, timeline(recordingSlices(rec)), func() []Warning { return rec.Warnings }, nil), nil
	}
	r, err := perfdata.Open(o.ctx, o.path, o.perfOptions())
	if err != nil {
		return nil, err
	}
	return o.stream(name, r.Batches(0), r.Warnings, r), nil
}

func (o opener) trace(name string) (*Table, error) {
	opts := paraver.Options{KeepPartial: o.KeepPartial, Limits: o.Limits, Progress: o.Progress}
	if name == "bursts" {
		r, err := paraver.OpenBursts(o.ctx, o.path, paraver.BurstOptions{Options: opts})
		if err != nil {
			return nil, err
		}
		return o.stream(name, r.Batches(0), r.Warnings, r), nil
	}
	opts.Kinds = map[string]paraver.Kind{
		"states": paraver.State, "events": paraver.Events, "messages": paraver.Message, "collectives": paraver.Collective,
		"timeline": paraver.State | paraver.Events,
	}[name]
	r, err := paraver.Open(o.ctx, o.path, opts)
	if err != nil {
		return nil, err
	}
	if name != "timeline" {
		return o.stream(name, r.Batches(0), r.Warnings, r), nil
	}
	t := &traceTimeline{r: r, path: o.path}
	if o.Cluster != nil {
		t.cluster = func() (*paraver.Bursts, *paraver.Clusters, error) { return o.cluster(opts) }
	}
	return o.stream(name, timeline(t.slices), func() []Warning { return append(r.Warnings(), t.warnings.List()...) }, r), nil
}

func (o opener) cluster(opts paraver.Options) (*paraver.Bursts, *paraver.Clusters, error) {
	bursts, err := paraver.ReadBurstsFile(o.ctx, o.path, paraver.BurstOptions{Options: opts})
	if err != nil {
		return nil, nil, err
	}
	clusters, err := o.Cluster(bursts)
	return bursts, clusters, err
}

// whole takes over a record.
func (o opener) whole(name string, rec arrow.Record, warnings []Warning) (*Table, error) {
	defer rec.Release()
	one, err := array.NewRecordReader(rec.Schema(), []arrow.Record{rec})
	if err != nil {
		return nil, err
	}
	return o.stream(name, one, func() []Warning { return warnings }, nil), nil
}

// stream takes over batches and their file, which may be nil, and adds the provenance.
func (o opener) stream(name string, batches array.RecordReader, warnings func() []Warning, file io.Closer) *Table {
	keys := map[string]string{versionKey: tableVersion, nameKey: name, sourceKey: o.path, partialKey: strconv.FormatBool(o.KeepPartial)}
	maps.Copy(keys, batches.Schema().Metadata().ToMap())
	metadata := arrow.MetadataFrom(keys)
	schema := arrow.NewSchema(batches.Schema().Fields(), &metadata)
	next := func() (arrow.Record, error) {
		if err := o.ctx.Err(); err != nil || !batches.Next() {
			return nil, cmp.Or(err, batches.Err())
		}
		return array.NewRecord(schema, batches.Record().Columns(), batches.Record().NumRows()), nil
	}
	done := func() {
		if batches.Release(); file != nil {
			_ = file.Close() // it was only read
		}
	}
	return &Table{RecordReader: column.Stream(schema, next, done), warnings: warnings}
}
