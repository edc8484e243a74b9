package clustering

import (
	"cmp"
	"context"
	"io"
	"os"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/fscm/chart"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/query/table"
)

// WriteTable writes rec as a CSV file among the outputs.
func (j *Job) WriteTable(name string, rec arrow.Record) error {
	return j.env.Write(j.Path(name), func(w io.Writer) error { return table.WriteCSV(w, rec) })
}

// WriteModel writes the model, unless that would replace the file it came from.
func (j *Job) WriteModel(model *pipeline.Model) error {
	path := j.Path("model.arrow")
	if j.Model != nil {
		source, _ := os.Stat(j.flags.Model)
		if target, err := os.Stat(path); err == nil && os.SameFile(source, target) {
			return nil
		}
	}
	return j.env.Write(path, model.Write)
}

// WritePictures writes those that the flags ask for, and removes the others if an earlier run has left them.
func (j *Job) WritePictures(ctx context.Context, rec arrow.Record, result *pipeline.Result, opts chart.Options) error {
	draw := sync.OnceValues(func() (*chart.Chart, error) { return chart.New(rec, result, opts) })
	for _, picture := range []struct {
		name   string
		wanted bool
		of     func(*chart.Chart) *chart.Figure
	}{
		{"dbscan_X_and_Xprime.png", !j.flags.NoPlots, (*chart.Chart).Spaces},
		{"dbscan_original_units.png", !j.flags.NoPlots, (*chart.Chart).OriginalUnits},
		{"final_map_curvature.png", !j.flags.NoPlots, (*chart.Chart).Curvature},
		{"grid_comparison.png", !j.flags.NoPlots, (*chart.Chart).Grids},
		{"area_heatmap.png", j.flags.AreaHeatmap, (*chart.Chart).Areas},
	} {
		if err := cmp.Or(ctx.Err(), j.Supersede(picture.name)); err != nil {
			return err
		}
		if !picture.wanted {
			continue
		}
		c, err := draw()
		if err != nil {
			return err
		}
		if err := j.env.Write(j.Path(picture.name), picture.of(c).WritePNG); err != nil {
			return err
		}
	}
	return nil
}

// Supersede is [cli.Env.Supersede] for some of the outputs.
func (j *Job) Supersede(names ...string) error {
	for _, name := range names {
		if err := j.env.Supersede(j.Path(name)); err != nil {
			return err
		}
	}
	return nil
}
