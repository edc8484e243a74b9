package breakdown

import (
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/query/internal/param"
)

// A row is the time of one run in one region or part.
type row struct {
	metadata map[string]string // of the run
	region   string
	value    float64 // NaN if the run has none
}

// label joins the values that the run has for some keys.
func (r row) label(separator string, keys ...string) string {
	var words []string
	for _, key := range keys {
		if value := r.metadata[key]; value != "" {
			words = append(words, value)
		}
	}
	return strings.Join(words, separator)
}

// groupBy groups rows by metadata, in the order of its values.
func groupBy(rows []row, keys ...string) (groups [][]row) {
	for _, members := range param.Group(metadataOf(rows), keys) {
		var group []row
		for _, i := range members {
			group = append(group, rows[i])
		}
		groups = append(groups, group)
	}
	return groups
}

func metadataOf(rows []row) []map[string]string {
	metadata := make([]map[string]string, len(rows))
	for i, r := range rows {
		metadata[i] = r.metadata
	}
	return metadata
}

// mean averages the rows of one region that agree on some metadata keys, into the
// table of [Means.Record], with the region in the column called last. It skips NaN.
// Groups are in the order of their first rows.
func mean(rows []row, unit, last string, keys ...string) arrow.Record {
	var (
		labels = make([][]string, len(keys)+1)
		sums   []float64
		trials []int64
		groups = make(map[string]int)
	)
	for _, r := range rows {
		if math.IsNaN(r.value) {
			continue
		}
		var cells []string
		for _, key := range keys {
			cells = append(cells, r.metadata[key])
		}
		cells = append(cells, r.region)
		id := fmt.Sprintf("%q", cells)
		if _, seen := groups[id]; !seen {
			groups[id], sums, trials = len(sums), append(sums, 0), append(trials, 0)
			for k, cell := range cells {
				labels[k] = append(labels[k], cell)
			}
		}
		sums[groups[id]] += r.value
		trials[groups[id]]++
	}
	for i := range sums {
		sums[i] /= float64(trials[i])
	}

	var t column.Table
	for k, name := range append(keys[:len(keys):len(keys)], last) {
		t.Add(name, "", column.Strings(nil, labels[k], func(i int) bool { return labels[k][i] != "" }))
	}
	t.Add("time", unit, column.WrapFloat64s(sums))
	t.Add("trials", "", column.Wrap(arrow.PrimitiveTypes.Int64, trials, nil))
	return t.Record(nil)
}
