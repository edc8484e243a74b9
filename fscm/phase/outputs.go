package phase

import (
	"errors"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/arrio"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/paraver"
)

// Outputs take what grows with the trace. One that is nil is left out.
type Outputs struct {
	// Trace takes the clustered .prv.
	Trace io.Writer
	// The tables have a row for each burst that has all features and passes the filters, and come in
	// batches of one schema, which a table.CSVWriter takes as they are:
	//
	//	Original    the numeric columns of paraver.Bursts.Record, the features, ClusterID
	//	Normalized  Instance, the features scaled to [0, 1], ClusterID
	//	Warped      the same after the warp, or with none as in Normalized
	//
	// If NoDBSCAN stopped the fit, there are only the last two, as
	// [pipeline.Result.PointsRecord] gives them, and the others must be nil.
	Original, Normalized, Warped arrio.Writer
}

// writeTables writes the bursts that took part in a result.
func (o Outputs) writeTables(bursts arrow.Record, r *pipeline.Result) error {
	const instance = 1 // the first column
	for _, t := range []struct {
		to      arrio.Writer
		columns int
		points  pipeline.Points
	}{{o.Original, int(bursts.NumCols()), r.Original}, {o.Normalized, instance, r.Normalized}, {o.Warped, instance, warped(r)}} {
		if t.to == nil {
			continue
		}
		rec, err := tabulate(bursts, t.columns, r, t.points)
		if err == nil {
			err = writeAndRelease(t.to, rec)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tabulate returns the numeric ones among the first columns of the bursts that took part in a result,
// those of the points that have other names, and ClusterID.
func tabulate(bursts arrow.Record, columns int, r *pipeline.Result, points pipeline.Points) (arrow.Record, error) {
	var t column.Table
	defer t.Release()
	taken := map[string]bool{"ClusterID": true}
	for i, field := range bursts.Schema().Fields()[:columns] {
		if !column.Numeric(field.Type) {
			continue
		}
		taken[field.Name] = true
		if len(r.Rows) == len(r.Labels) {
			t.Borrow(bursts, i)
			continue
		}
		a, err := column.Take(nil, bursts.Column(i), r.Rows)
		if err != nil {
			return nil, err
		}
		t.AddField(field, a)
	}
	for a, f := range r.Model.Features() {
		if !taken[f.Name] {
			t.Add(f.Name, "", column.WrapFloat64s(points[a]))
		}
	}
	ids := make([]int32, len(r.Rows))
	for k, row := range r.Rows {
		ids[k] = int32(paraver.IDOf(r.Labels[row]))
	}
	t.Add("ClusterID", "", column.Wrap(arrow.PrimitiveTypes.Int32, ids, nil))
	return t.Record(nil), nil
}

// writePoints writes a result that has no clusters.
func (o Outputs) writePoints(r *pipeline.Result) error {
	if o.Trace != nil || o.Original != nil {
		return errors.New("with NoDBSCAN there are no clusters for the trace and the original table")
	}
	if err := writeAndRelease(o.Normalized, r.PointsRecord(r.Normalized)); err != nil {
		return err
	}
	return writeAndRelease(o.Warped, r.PointsRecord(warped(r)))
}

func warped(r *pipeline.Result) pipeline.Points {
	if r.Warped == nil {
		return r.Normalized
	}
	return r.Warped
}

func writeAndRelease(w arrio.Writer, rec arrow.Record) error {
	defer rec.Release()
	if w == nil {
		return nil
	}
	return w.Write(rec)
}
