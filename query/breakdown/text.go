package breakdown

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/internal/param"
)

// WriteText prints a line for each bar, with the mean time of each part and their total.
// Unless study is nil, it adds the speed-up and the efficiency, which are relative to the
// smallest run that differs only in its resources.
func (m *Means) WriteText(w io.Writer, study *query.Study) error {
	keys := slices.DeleteFunc(m.keys(), func(key string) bool { return !m.has(key) })
	parts := slices.DeleteFunc([]Part{Computation, Communication, Other}, func(part Part) bool {
		return timeOf(m.parts, part).Count == 0
	})
	heading := slices.Clone(keys)
	for _, part := range parts {
		heading = append(heading, strings.ToLower(string(part)))
	}
	heading = append(heading, strings.TrimSuffix("total ["+m.unit+"]", " []"), "trials")
	if study != nil {
		heading = append(heading, "speed-up", "efficiency")
	}
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	writeCells(out, heading)
	others := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key == m.opts.Resources })
	for _, series := range groupBy(m.parts, others...) {
		var baseTime, baseSize float64
		for i, bar := range groupBy(series, m.opts.Resources) {
			cells, total, trials := param.Values(bar[0].metadata, keys), 0.0, 0
			for _, part := range parts {
				time := timeOf(bar, part)
				cells, trials = append(cells, number("%.4g", time.Mean)), max(trials, time.Count)
				if time.Count > 0 || part != Other {
					total += time.Mean
				}
			}
			cells = append(cells, number("%.4g", total), fmt.Sprint(trials))
			size := param.Number(bar[0].metadata[m.opts.Resources])
			if i == 0 {
				baseTime, baseSize = total, size
			}
			if study != nil {
				speedup, efficiency := study.Speedup(baseTime/total, size/baseSize)
				cells = append(cells, number("%.3g", speedup), number("%.0f%%", 100*efficiency))
			}
			writeCells(out, cells)
		}
	}
	fmt.Fprintln(out)
	return out.Flush()
}

// timeOf summarizes the times that some runs have in one part.
func timeOf(rows []row, part Part) query.Summary {
	var times []float64
	for _, r := range rows {
		if r.region == string(part) {
			times = append(times, r.value)
		}
	}
	return query.Summarize(times)
}

// number formats a value, or returns the empty text if it is not finite.
func number(format string, v float64) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return ""
	}
	return fmt.Sprintf(format, v)
}

// writeCells writes a line of a table, with a dash for each empty cell.
func writeCells(w io.Writer, cells []string) {
	for i, cell := range cells {
		cells[i] = cmp.Or(plain.Line(cell), "-")
	}
	fmt.Fprintln(w, strings.Join(cells, "\t"))
}
