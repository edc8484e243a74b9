package breakdown

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/chart"
)

// A Chart is a picture, with a name for its files.
type Chart struct {
	// Name has no suffix. It is safe as a file name whatever the metadata holds, and
	// differs from the others of one call by more than letter case.
	Name   string
	Figure *chart.Figure
}

var unsafeInName = regexp.MustCompile(`^\.|[^\pL\pN.+-]`)

func appendChart(charts []Chart, subject, kind string, figure *chart.Figure) []Chart {
	name := fmt.Sprintf("%.50s-%s", unsafeInName.ReplaceAllString(cmp.Or(subject, "runs"), "_"), kind)
	for slices.ContainsFunc(charts, func(c Chart) bool { return strings.EqualFold(c.Name, name) }) {
		name += "_"
	}
	return append(charts, Chart{name, figure})
}

// partialMark ends the title of a chart, which travels without its table.
func (m *Means) partialMark() string {
	if len(m.skipped) == 0 {
		return ""
	}
	return fmt.Sprintf(" (partial: %d of the inputs skipped)", len(m.skipped))
}

// Bars draws computation against communication, in a chart for each application.
func (m *Means) Bars() (charts []Chart, _ error) {
	for _, rows := range groupBy(m.parts, ApplicationKey) {
		application := rows[0].metadata[ApplicationKey]
		opts := chart.BarOptions{
			Title: cmp.Or(application, "Runs") + ": computation and communication" + m.partialMark(),
			Value: "time", Stack: "part", Group: m.opts.Group, Hatch: m.opts.Hatch,
		}
		if size := m.opts.Resources; size != "" && size != opts.Group && size != opts.Hatch {
			opts.Group += ", " + size
			for i, r := range rows {
				rows[i].metadata = maps.Clone(r.metadata)
				rows[i].metadata[opts.Group] = r.label(", ", m.opts.Group, size)
			}
		}
		means := mean(rows, m.unit, "part", opts.Group, cmp.Or(opts.Hatch, ApplicationKey))
		figure, err := chart.StackedBars(means, opts)
		if means.Release(); err != nil {
			return nil, fmt.Errorf("%s: %w", opts.Title, err)
		}
		charts = appendChart(charts, application, "bars", figure)
	}
	return charts, nil
}

// Scaling draws the time of each region against the resources, in a chart for each
// application, group and hatching that has runs of several sizes.
func (m *Means) Scaling(study query.Study) (charts []Chart, _ error) {
	size := m.opts.Resources
	if size == "" {
		return nil, errors.New("the runs do not differ in size: name the metadata that counts their resources")
	}
	keys := []string{ApplicationKey, m.opts.Group, m.opts.Hatch}
	for _, rows := range groupBy(m.regions, keys...) {
		rows = slices.DeleteFunc(rows, func(r row) bool { return r.metadata[size] == "" })
		if len(groupBy(rows, size)) < 2 {
			continue
		}
		title := fmt.Sprintf("%s: %s scaling by region", cmp.Or(rows[0].label(", ", keys...), "Runs"), study)
		means := mean(rows, m.unit, "region", size)
		figure, err := chart.Scaling(means, chart.ScalingOptions{Title: title + m.partialMark(), Value: "time", Resources: size, Series: "region", Study: study})
		if means.Release(); err != nil {
			return nil, fmt.Errorf("%s: %w", title, err)
		}
		charts = appendChart(charts, rows[0].label("-", keys...), study.String(), figure)
	}
	return charts, nil
}
