package breakdown

import (
	"fmt"
	"math"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
)

// Mean averages the rows of one region that agree on some metadata keys, as trials
// do, and skips NaN. Groups are in the order of their first rows. The caller
// releases the record, whose columns are
//
//	KEY     text     for each key; null where the runs lack it
//	region  text
//	time    float64  the mean, in the given unit
//	trials  int64    the values in that mean
func Mean(rows []Row, unit string, keys ...string) arrow.Record {
	var (
		labels = make([][]string, len(keys)+1)
		sums   []float64
		trials []int64
		groups = make(map[string]int)
	)
	for _, r := range rows {
		if math.IsNaN(r.Value) {
			continue
		}
		var cells []string
		for _, key := range keys {
			cells = append(cells, r.Metadata[key])
		}
		cells = append(cells, r.Region)
		id := fmt.Sprintf("%q", cells)
		if _, seen := groups[id]; !seen {
			groups[id], sums, trials = len(sums), append(sums, 0), append(trials, 0)
			for k, cell := range cells {
				labels[k] = append(labels[k], cell)
			}
		}
		sums[groups[id]] += r.Value
		trials[groups[id]]++
	}
	for i := range sums {
		sums[i] /= float64(trials[i])
	}

	var t column.Table
	for k, name := range append(keys[:len(keys):len(keys)], "region") {
		t.Add(name, "", column.Strings(nil, labels[k], func(i int) bool { return labels[k][i] != "" }))
	}
	t.Add("time", unit, column.WrapFloat64s(sums))
	t.Add("trials", "", column.Wrap(arrow.PrimitiveTypes.Int64, trials, nil))
	return t.Record(nil)
}
