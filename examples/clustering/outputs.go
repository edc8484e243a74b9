package clustering

import (
	"context"
	"io"
	"os"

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

// WritePictures writes those that the flags ask for.
func (j *Job) WritePictures(ctx context.Context, rec arrow.Record, result *pipeline.Result, opts chart.Options) error {
	if j.flags.NoPlots && !j.flags.AreaHeatmap {
		return nil
	}
	c, err := chart.New(rec, result, opts)
	if err != nil {
		return err
	}
	for _, picture := range []struct {
		name   string
		wanted bool
		draw   func() *chart.Figure
	}{
		{"dbscan_X_and_Xprime.png", !j.flags.NoPlots, c.Spaces},
		{"dbscan_original_units.png", !j.flags.NoPlots, c.OriginalUnits},
		{"final_map_curvature.png", !j.flags.NoPlots, c.Curvature},
		{"grid_comparison.png", !j.flags.NoPlots, c.Grids},
		{"area_heatmap.png", j.flags.AreaHeatmap, c.Areas},
	} {
		if picture.wanted && ctx.Err() == nil {
			if err := j.env.Write(j.Path(picture.name), picture.draw().WritePNG); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}
