package results

import (
	"cmp"
	"context"
	"image/color"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/perfwarp/perfwarp/fscm/chart"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/query/table"
)

// The tables of a trace.
const (
	normalizedFile = "normalized_points.csv"
	warpedFile     = "warped_points.csv"
	burstsFile     = "original_units_with_clusters.csv"
	clustersFile   = "clusters_info.csv"
)

// WritePhases writes all the files of one trace, whose name without its extensions is stem.
// The summary is nil if no clusters were sought.
func (f Folder) WritePhases(ctx context.Context, stem string, bursts *paraver.Bursts, found *phase.Phases) (*phase.Summary, error) {
	var pictures errgroup.Group
	pictures.Go(func() error { return f.describe(ctx, bursts.Record, found.Result, inParaversTerms(stem, bursts.PCF)) })
	summary, err := f.WriteTrace(stem, found.Clusters != nil, func(out phase.Outputs) (*phase.Summary, error) { return found.Write(ctx, out) })
	return summary, cmp.Or(pictures.Wait(), err)
}

// WriteSample writes the model and the pictures of a fit to the sample of a trace. A model with
// clusters supersedes the clustered trace, whose ids would be those of an earlier one.
func (f Folder) WriteSample(ctx context.Context, stem string, pcf *paraver.PCF, result *pipeline.Result) error {
	if result.Model.NumClusters() > 0 {
		if err := f.ofTrace(stem).Supersede(".prv", ".pcf", ".row"); err != nil {
			return err
		}
	}
	points := result.PointsRecord(result.Original)
	defer points.Release()
	return f.describe(ctx, points, result, inParaversTerms(stem+" (sample)", pcf))
}

// WriteTrace creates the files for the points of a trace and, if it is clustered, for
// its bursts and the clustered trace. It calls fill to write them, which is the last
// pass of a [phase.Plan], and then adds the files of the summary that fill returns.
func (f Folder) WriteTrace(stem string, clustered bool, fill func(phase.Outputs) (*phase.Summary, error)) (s *phase.Summary, err error) {
	paths := f.outputPaths(stem)
	if !clustered {
		paths = paths[:2]
	}
	err = f.Files.WriteAll(paths, func(w []io.Writer) (err error) {
		s, err = fill(outputs(w, table.NewCSVWriter))
		return err
	})
	if err != nil || s == nil {
		return nil, err
	}
	return s, f.writeSummary(stem, s)
}

// ofTrace returns the folder in which names are the extensions of the clustered trace.
func (f Folder) ofTrace(stem string) Folder {
	return Folder{Files: f.Files, Dir: f.Dir, Prefix: stem + ".clustered"}
}

// outputPaths returns those of the files that grow with the trace. The last two need clusters.
func (f Folder) outputPaths(stem string) []string {
	return append(f.paths(normalizedFile, warpedFile, burstsFile), f.ofTrace(stem).Path(".prv"))
}

// outputs takes writers in the order of outputPaths.
func outputs(w []io.Writer, csv func(io.Writer) *table.CSVWriter) phase.Outputs {
	out := phase.Outputs{Normalized: csv(w[0]), Warped: csv(w[1])}
	if len(w) > 2 {
		out.Original, out.Trace = csv(w[2]), w[3]
	}
	return out
}

func (f Folder) writeSummary(stem string, s *phase.Summary) error {
	info, own := s.Info(), f.ofTrace(stem)
	defer info.Release()
	return cmp.Or(own.write(".pcf", s.WritePCF), own.write(".row", s.WriteRow), f.WriteTable(clustersFile, info))
}

// WriteSeries writes the files of each trace, whose names then start with the trace's
// stem, and tracking.csv and trends.png, which compare the traces.
func (f Folder) WriteSeries(ctx context.Context, traces []string, runs []*paraver.Bursts, series *phase.Series) error {
	for k, stem := range paraver.DistinctStems(traces) {
		one := f
		one.Prefix += stem + "."
		if _, err := one.WritePhases(ctx, stem, runs[k], series.Runs[k]); err != nil {
			return err
		}
	}
	tracking := series.Table(traces...)
	defer tracking.Release()
	if err := cmp.Or(f.Supersede("trends.png"), f.WriteTable("tracking.csv", tracking)); err != nil {
		return err
	}
	if f.NoPictures || tracking.NumRows() == 0 {
		return nil
	}
	trends, err := chart.Trends(tracking, inParaversTerms("", runs[0].PCF))
	if err != nil {
		return err
	}
	return f.write("trends.png", trends.WritePNG)
}

// describe writes the model and the pictures.
func (f Folder) describe(ctx context.Context, rec arrow.Record, result *pipeline.Result, opts chart.Options) error {
	if rec.Schema().HasField("Offset") { // A sample keeps only its features.
		opts.Time = "Begin_Time"
	}
	// The tables belong to the model, so none may be left from an earlier clustering.
	if err := cmp.Or(f.Supersede(burstsFile, clustersFile, normalizedFile, warpedFile), f.WriteModel(result.Model)); err != nil {
		return err
	}
	return f.WritePictures(ctx, rec, result, opts)
}

// inParaversTerms gives each cluster the name and the colour that Paraver shows.
func inParaversTerms(title string, pcf *paraver.PCF) chart.Options {
	return chart.Options{
		Title: title, Measure: "time",
		Name:  func(label int) string { return paraver.IDOf(int32(label)).String() },
		Color: func(label int) color.Color { return pcf.Color(paraver.IDOf(int32(label))) },
	}
}
