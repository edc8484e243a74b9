package report

import (
	"github.com/perfwarp/perfwarp/internal/page"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// A region is an [insight.ParallelRegion].
type region struct {
	Name       string        `json:"name"`
	Runs       int           `json:"runs"`
	Time       int64         `json:"time"`
	Efficiency insight.Ratio `json:"efficiency"`
	Balance    insight.Ratio `json:"balance"`
	Lost       int64         `json:"lost"`
}

// regionsOf returns at most so many of a report's regions, the costliest first.
func regionsOf(report *insight.Report, most int) []region {
	regions := []region{}
	for _, p := range report.Regions[:min(len(report.Regions), most)] {
		name := p.Name
		if p.Line != "" {
			name += " (" + p.Line + ")"
		}
		regions = append(regions, region{page.WithoutFolders(name), p.Count, nanos(p.Seconds), p.Efficiency, p.LoadBalance, nanos(p.Lost)})
	}
	return regions
}
