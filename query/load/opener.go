package load

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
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
)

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

// tables returns the names of the file's tables, and what opens one of them.
func (o opener) tables(kind input.Kind) ([]string, func(name string) (*Table, error), error) {
	switch kind {
	case input.ParaverTrace:
		return []string{"states", "events", "messages", "collectives", "bursts", "timeline", "profile"}, o.trace, nil
	case input.PerfData:
		return []string{"samples", "timeline", "profile"}, o.recording, nil
	case input.Caliper:
		return []string{"profile", "records"}, o.caliper, nil
	case input.ArrowFile, input.ArrowStream:
		return []string{"rows"}, o.arrow, nil
	}
	// The rest are told apart by reading them, so what was read is kept.
	s := &source{ctx: o.ctx, path: o.path, Options: o.Options}
	p, err := s.read()
	if (kind == input.OtherText || kind == input.OtherBinary) && errors.Is(err, ErrFormat) {
		return []string{"rows"}, o.rows, nil
	}
	names := []string{"profile"}
	if s.report != nil {
		names = []string{"steps", "profile"}
	}
	return names, func(name string) (*Table, error) {
		if name == "steps" {
			return o.whole(name, s.report.Record(), s.report.Warnings)
		}
		return o.profile(p, nil)
	}, err
}

func (o opener) rows(name string) (*Table, error) {
	rows, err := table.ReadFile(o.ctx, o.path, table.Options{Text: o.Text, KeepTotals: true, KeepPartial: o.KeepPartial, Limits: o.Limits})
	if err != nil {
		return nil, err
	}
	for _, text := range o.Text {
		if !rows.Schema().HasField(text) {
			rows.Release()
			return nil, diag.Errorf(diag.Place{File: o.path}, "no column is called %q", text)
		}
	}
	if !o.AsTyped {
		return o.whole(name, rows.Record, rows.Warnings)
	}
	defer rows.Release()
	return o.whole(name, rows.AsTyped(rows.Localized()...), rows.Warnings)
}

// profile takes what a reader returned.
func (o opener) profile(p *calltree.Profile, err error) (*Table, error) {
	if err != nil {
		return nil, err
	}
	return o.whole("profile", p.Record(), p.Warnings)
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
	if name == "profile" {
		return o.profile(ReadFile(o.ctx, o.path, o.Options))
	}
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
	if name == "profile" {
		return o.profile(o.recordingProfile(perfdata.ReadFile(o.ctx, o.path, o.perfOptions())))
	}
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
	if name == "profile" {
		return o.profile(ReadFile(o.ctx, o.path, o.Options))
	}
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
	labels, err := o.Cluster(o.ctx, bursts.Record)
	if err != nil || labels == nil {
		return bursts, nil, err
	}
	clusters, err := bursts.Label(labels)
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
