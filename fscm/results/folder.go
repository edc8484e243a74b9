package results

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/fscm/chart"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/query/table"
)

// Files create the files of a [Folder]. Several goroutines may call them at once.
type Files interface {
	// WriteAll creates the files, and calls write with a writer for each.
	WriteAll(paths []string, write func([]io.Writer) error) error
	// Supersede names files that belong to the result. Those that an earlier clustering
	// has left, and that this one does not write, are stale and should be removed.
	Supersede(paths ...string) error
}

// A Folder is where the files of one clustering go.
type Folder struct {
	Files Files
	// Dir is the folder's path, and Prefix starts the name of each file.
	Dir, Prefix string
	// NoPictures leaves out the four usual pictures.
	NoPictures bool
	// AreaHeatmap adds a picture of how much each cell of the mesh is magnified.
	AreaHeatmap bool
	// KeepModel is for a folder that already holds the model by which the rows were labelled.
	KeepModel bool
}

// Path returns the path of the file with the given name.
func (f Folder) Path(name string) string { return filepath.Join(f.Dir, f.Prefix+name) }

func (f Folder) paths(names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = f.Path(name)
	}
	return paths
}

func (f Folder) write(name string, write func(io.Writer) error) error {
	return f.Files.WriteAll(f.paths(name), func(w []io.Writer) error { return write(w[0]) })
}

// Supersede calls [Files.Supersede] with the paths of the named files in the folder.
func (f Folder) Supersede(names ...string) error { return f.Files.Supersede(f.paths(names...)...) }

// WriteTable writes rec as a CSV file.
func (f Folder) WriteTable(name string, rec arrow.Record) error {
	return f.write(name, func(w io.Writer) error { return table.WriteCSV(w, rec) })
}

// WriteModel writes model.arrow, unless KeepModel is set.
func (f Folder) WriteModel(model *pipeline.Model) error {
	if f.KeepModel {
		return nil
	}
	return f.write("model.arrow", model.Write)
}

// WritePictures writes the pictures that the folder asks for. It supersedes all
// pictures, so that none is left from an earlier clustering.
func (f Folder) WritePictures(ctx context.Context, rec arrow.Record, result *pipeline.Result, opts chart.Options) error {
	newChart := sync.OnceValues(func() (*chart.Chart, error) { return chart.New(rec, result, opts) })
	for _, picture := range []struct {
		name   string
		wanted bool
		of     func(*chart.Chart) *chart.Figure
	}{
		{"dbscan_X_and_Xprime.png", !f.NoPictures, (*chart.Chart).Spaces},
		{"dbscan_original_units.png", !f.NoPictures, (*chart.Chart).OriginalUnits},
		{"final_map_curvature.png", !f.NoPictures, (*chart.Chart).Curvature},
		{"grid_comparison.png", !f.NoPictures, (*chart.Chart).Grids},
		{"area_heatmap.png", f.AreaHeatmap, (*chart.Chart).Areas},
	} {
		if err := cmp.Or(ctx.Err(), f.Supersede(picture.name)); err != nil {
			return err
		}
		if !picture.wanted {
			continue
		}
		c, err := newChart()
		if err != nil {
			return err
		}
		if err := f.write(picture.name, picture.of(c).WritePNG); err != nil {
			return err
		}
	}
	return nil
}
