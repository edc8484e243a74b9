package pipeline

import (
	"fmt"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
)

// Table returns the record that was clustered, with the int32 column "cluster" at
// its end, which is null where the label is Unlabeled. A column that had that name
// becomes "input_cluster". The caller releases the result.
func (r *Result) Table(rec arrow.Record) (arrow.Record, error) {
	if int(rec.NumRows()) != len(r.Labels) {
		return nil, fmt.Errorf("there are %d labels for %d rows", len(r.Labels), rec.NumRows())
	}
	var t column.Table
	for i, field := range rec.Schema().Fields() {
		for taken := strings.EqualFold(field.Name, "cluster"); taken; taken = rec.Schema().HasField(field.Name) {
			field.Name = "input_" + field.Name
		}
		rec.Column(i).Retain()
		t.AddField(field, rec.Column(i))
	}
	t.Add("cluster", "", labelColumn(r.Labels))
	return t.Record(nil), nil
}

// PointsRecord returns one of the result's three sets of points, with a row for
// each of Rows: a float64 column for each feature, and "cluster" as in
// [Result.Table]. The caller releases it.
func (r *Result) PointsRecord(p Points) arrow.Record {
	var t column.Table
	for a, values := range p {
		t.Add(r.Model.Features()[a].Name, "", column.WrapFloat64s(values))
	}
	t.Add("cluster", "", labelColumn(r.pointLabels()))
	return t.Record(nil)
}

func labelColumn(labels []int32) arrow.Array {
	return column.Wrap(arrow.PrimitiveTypes.Int32, labels, func(i int) bool { return labels[i] != Unlabeled })
}
