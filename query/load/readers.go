package load

import (
	"errors"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/caliper"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/flame"
	"github.com/perfwarp/perfwarp/calltree/pprof"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/arrowipc"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/adaptyst"
	"github.com/perfwarp/perfwarp/query/internal/lammps"
	"github.com/perfwarp/perfwarp/query/table"
	"github.com/perfwarp/perfwarp/snprof"
)

// The functions of this file fill the table of formats. Each hands a source to its reader.
// A table that streams opens the path anew, since it outlives the source.

func (s *source) paraverOptions() paraver.Options {
	return paraver.Options{Name: s.path, KeepPartial: s.KeepPartial, Limits: s.Limits, Progress: s.Progress, From: s.From, To: s.To, Trim: true}
}

// paraverEvents opens the trace by its path where it can, to find the .pcf that names the calls.
func paraverEvents(s *source) trace.Source {
	if s.regular {
		return paraver.FileSource(s.path, s.paraverOptions())
	}
	return paraver.StreamSource(s.content, s.paraverOptions())
}

func paraverRecords(kind paraver.Kind) func(*source) (*Table, error) {
	return func(s *source) (*Table, error) {
		opts := s.paraverOptions()
		opts.Kinds = kind
		r, err := paraver.Open(s.ctx, s.path, opts)
		if err != nil {
			return nil, err
		}
		return s.stream(r.Batches(0), r.Warnings, r), nil
	}
}

func (s *source) perfOptions() perfdata.Options {
	return perfdata.Options{Name: s.path, KeepPartial: s.KeepPartial, Limits: s.Limits, Progress: s.Progress, SymFS: s.SymFS}
}

// recording opens the file by its path where it can, as a reader that can seek need not hold the file.
func (s *source) recording() (*perfdata.Recording, error) {
	if s.regular || s.isFolder() {
		return perfdata.ReadFile(s.ctx, s.path, s.perfOptions())
	}
	return perfdata.Read(s.ctx, s.content, s.perfOptions())
}

func (s *source) recordingProfile(r *perfdata.Recording) (*calltree.Profile, error) {
	return r.Profile(perfdata.View{}, perfdata.ProfileOptions{AllEvents: true, Limits: s.Limits})
}

func perfProfile(s *source) (*calltree.Profile, error) {
	rec, err := s.recording()
	if err != nil {
		return nil, err
	}
	return s.recordingProfile(rec)
}

func perfSamples(s *source) (*Table, error) {
	r, err := perfdata.Open(s.ctx, s.path, s.perfOptions())
	if err != nil {
		return nil, err
	}
	return s.stream(r.Batches(0), r.Warnings, r), nil
}

func perfTimeline(s *source) (*Table, error) {
	rec, err := s.recording()
	if err != nil {
		return nil, err
	}
	return s.stream(s.timeline(recordingSlices(rec)), func() []perfwarp.Warning { return rec.Warnings }, nil), nil
}

func adaptystProfile(s *source) (*calltree.Profile, error) {
	result, err := adaptyst.ReadFile(s.ctx, s.path, adaptyst.Options{KeepPartial: s.KeepPartial, Limits: s.Limits})
	if err != nil {
		return nil, err
	}
	return s.recordingProfile(result.Recording)
}

func caliperProfile(s *source) (*calltree.Profile, error) {
	return caliper.Read(s.ctx, s.content, caliper.Options{Name: s.path, KeepPartial: s.KeepPartial, Metrics: s.metrics, Snapshots: s.Snapshots, Limits: s.Limits})
}

func caliperRecords(s *source) (*Table, error) {
	r, err := caliper.Open(s.ctx, s.path, caliper.Options{KeepPartial: s.KeepPartial, Limits: s.Limits, Progress: s.Progress})
	if err != nil {
		return nil, err
	}
	batches := r.Batches(0)
	if err := r.Err(); err != nil {
		batches.Release()
		return nil, errors.Join(err, r.Close())
	}
	return s.stream(batches, r.Warnings, r), nil
}

func lammpsProfile(s *source) (*calltree.Profile, error) {
	return lammps.Read(s.ctx, s.content, lammps.Options{Name: s.path, KeepPartial: s.KeepPartial, Limits: s.Limits})
}

func pprofProfile(s *source) (*calltree.Profile, error) {
	return pprof.Read(s.ctx, s.content, pprof.Options{Name: s.path, Limits: s.Limits})
}

func foldedProfile(s *source) (*calltree.Profile, error) {
	return flame.ReadFolded(s.ctx, s.content, flame.ReadOptions{Name: s.path, KeepPartial: s.KeepPartial, Limits: s.Limits})
}

// report opens the file by its path where it can, to find the reports of sections and stages.
func (s *source) report() (*snprof.Report, error) {
	opts := snprof.Options{Name: s.path, KeepPartial: s.KeepPartial, Limits: s.Limits}
	if s.regular || s.isFolder() {
		return snprof.ReadFile(s.ctx, s.path, opts)
	}
	return snprof.Read(s.ctx, s.content, opts)
}

func reportProfile(s *source) (*calltree.Profile, error) {
	report, err := s.report()
	if err != nil {
		return nil, err
	}
	return report.Profile(), nil
}

func reportSteps(s *source) (*Table, error) {
	report, err := s.report()
	if err != nil {
		return nil, err
	}
	return s.whole(report.Record(), report.Warnings)
}

func storedProfile(s *source) (*calltree.Profile, error) {
	rec, err := arrowipc.Read(s.content, s.path, s.Limits)
	if err != nil {
		return nil, err
	}
	defer rec.Release()
	p, err := calltree.FromRecord(rec)
	if e, ok := errors.AsType[*perfwarp.Error](err); ok {
		e.File = s.path
	}
	return p, err
}

func arrowRows(s *source) (*Table, error) {
	f, err := input.Open(s.path)
	if err != nil {
		return nil, err
	}
	batches, err := arrowipc.NewReader(f, s.path, s.Limits)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return s.stream(batches, func() []perfwarp.Warning { return nil }, f), nil
}

func textRows(s *source) (*Table, error) {
	rows, err := table.Read(s.ctx, s.content, table.Options{Name: s.path, Text: s.Text, KeepTotals: true, KeepPartial: s.KeepPartial, Limits: s.Limits})
	if err != nil {
		return nil, err
	}
	for _, text := range s.Text {
		if !rows.Schema().HasField(text) {
			rows.Release()
			return nil, diag.Errorf(perfwarp.Place{File: s.path}, "no column is called %q", text)
		}
	}
	if !s.AsTyped {
		return s.whole(rows.Record, rows.Warnings)
	}
	defer rows.Release()
	return s.whole(rows.AsTyped(rows.Localized()...), rows.Warnings)
}
