package breakdown

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/chart"
	"github.com/perfwarp/perfwarp/query/internal/label"
	"github.com/perfwarp/perfwarp/query/internal/param"
)

// A Chart is a picture, with a name for its files.
type Chart chart.Named

// partialMark ends the title of a chart. A run that was left out counts as skipped.
func (m *Means) partialMark() string {
	return chart.PartialMark(append(make([]query.Skip, len(m.leftOut)), m.skipped...))
}

// varying returns the keys, out of the given ones, in which the rows differ.
func varying(rows []row, keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return len(groupBy(rows, key)) < 2 })
}

// Charts returns the charts of [Means.Bars], and also those of [Means.Scaling] unless the study is nil.
func (m *Means) Charts(study *query.Study) (named []chart.Named, _ error) {
	charts, err := m.Bars()
	if err == nil && study != nil {
		var lines []Chart
		lines, err = m.Scaling(*study)
		charts = append(charts, lines...)
	}
	for _, c := range charts {
		named = append(named, chart.Named(c))
	}
	return named, err
}

// Bars draws computation against communication, in a chart for each application.
func (m *Means) Bars() (charts []Chart, _ error) {
	var files label.Files
	for _, rows := range groupBy(m.parts, ApplicationKey) {
		application := rows[0].metadata[ApplicationKey]
		opts := chart.BarOptions{
			Title: cmp.Or(application, "Runs") + ": computation and communication" + m.partialMark(),
			Value: "time", Stack: "part", Group: m.opts.Group, Hatch: m.opts.Hatch,
		}
		keys := append([]string{opts.Group}, varying(rows, m.further)...)
		if size := m.opts.Resources; size != "" && size != opts.Group && size != opts.Hatch {
			keys = slices.Insert(keys, 1, size)
		}
		opts.InOrder = len(keys) > 1
		if opts.InOrder {
			opts.Group, rows = strings.Join(keys, ", "), slices.Concat(groupBy(rows, keys...)...)
			for i, r := range rows {
				rows[i].metadata = maps.Clone(r.metadata)
				rows[i].metadata[opts.Group] = r.label(", ", keys...)
			}
		}
		means := mean(rows, m.unit, "part", opts.Group, cmp.Or(opts.Hatch, ApplicationKey))
		figure, err := chart.StackedBars(means, opts)
		means.Release()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", opts.Title, err)
		}
		charts = append(charts, Chart{files.Next(application, "bars"), figure})
	}
	return charts, nil
}

// Scaling draws the time of each region against the resources, in a chart for each
// application, group, hatching and setting of the other parameters that has runs of several sizes.
func (m *Means) Scaling(study query.Study) (charts []Chart, _ error) {
	var files label.Files
	size := m.opts.Resources
	if size == "" {
		return nil, errors.New("the runs do not differ in size: name the metadata that counts their resources")
	}
	keys := []string{ApplicationKey, m.opts.Group, m.opts.Hatch}
	for _, rows := range groupBy(m.regions, slices.Concat(keys, m.further)...) {
		rows = slices.DeleteFunc(rows, func(r row) bool { return r.metadata[size] == "" })
		if len(groupBy(rows, size)) < 2 {
			continue
		}
		setting := strings.Trim(rows[0].label(", ", keys...)+", "+param.Label(m.further, param.Values(rows[0].metadata, m.further)), ", ")
		title := fmt.Sprintf("%s: %s scaling by region", cmp.Or(setting, "Runs"), study)
		shortenRegions(rows)
		means := mean(rows, m.unit, "region", size)
		figure, err := chart.Scaling(means, chart.ScalingOptions{Title: title + m.partialMark(), Value: "time", Resources: size, Series: "region", Study: study})
		means.Release()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", title, err)
		}
		charts = append(charts, Chart{files.Next(rows[0].label("-", slices.Concat(keys, m.further)...), study.String()), figure})
	}
	if len(charts) == 0 {
		return nil, fmt.Errorf("no runs differ in %s alone: they also differ in %q", size, varying(m.regions, slices.Concat(keys, m.further)))
	}
	return charts, nil
}

// shortenRegions names each region by as little of its path as tells it from the others.
func shortenRegions(rows []row) {
	var paths [][]string
	index := map[string]int{}
	for _, r := range rows {
		if _, seen := index[r.region]; !seen {
			index[r.region], paths = len(paths), append(paths, strings.Split(r.region, pathMark))
		}
	}
	labels := label.Regions(paths)
	for i, r := range rows {
		rows[i].region = labels[index[r.region]]
	}
}
