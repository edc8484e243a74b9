package phase

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/paraver"
)

// mostPrinted is the most phases that get a line each. The files have them all.
const mostPrinted = 50

// WriteText writes a line for each phase, the heaviest first, with its share of the time of
// all that were clustered. Below those it tells of the outliers that cost most.
func (s *Summary) WriteText(w io.Writer) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "\tbursts\ttime\t")
	for _, f := range s.features {
		fmt.Fprintf(table, "mean %s\t", plain.Line(strings.Join(strings.Fields(f.Name), " ")))
	}
	fmt.Fprint(table, "slow\t  site\n")
	row := func(name string, c pipeline.Cluster, slow, site string) {
		fmt.Fprintf(table, "%s\t%d\t%.2f%%\t", name, c.Rows, 100*c.Share)
		for a, f := range s.features {
			mean := math.NaN()
			if c.Mean != nil {
				mean = c.Mean[a]
			}
			fmt.Fprintf(table, "%s\t", plain.Quantity(mean, f.Unit))
		}
		fmt.Fprintf(table, "%s\t%s\n", slow, strings.TrimRight("  "+site, " "))
	}

	phases := slices.DeleteFunc(slices.Clone(s.Phases), func(p Phase) bool { return p.Bursts == 0 })
	slices.SortStableFunc(phases, func(a, b Phase) int { return cmp.Compare(b.Seconds, a.Seconds) })
	var rest pipeline.Cluster
	for k, p := range phases {
		c := s.Totals.Clusters[p.ID-paraver.FirstCluster]
		if k < mostPrinted {
			row(p.ID.String(), c, fmt.Sprint(p.Outliers.Bursts), p.where())
		} else {
			rest.Rows, rest.Share = rest.Rows+c.Rows, rest.Share+c.Share
		}
	}
	if rest.Rows > 0 {
		row(fmt.Sprintf("%d more", len(phases)-mostPrinted), rest, "-", "")
	}
	if minor := s.Totals.Minor; minor.Rows > 0 {
		row(paraver.ThresholdFiltered.String(), pipeline.Cluster{Rows: minor.Rows, Share: minor.Share}, "-", "clusters too small to be phases")
	}
	row(paraver.Noise.String(), s.Totals.Noise, "-", "")
	_ = table.Flush() // A strings.Builder cannot fail.

	writeOutliers(&text, phases)
	_, err := io.WriteString(w, text.String())
	return err
}

// where returns the phase's site, and how much of the phase lies there unless that is nearly all.
func (p Phase) where() string {
	if p.Site == "" || p.SiteShare > 0.9 {
		return p.Site
	}
	return fmt.Sprintf("%s, for %.0f%% of its time", p.Site, 100*p.SiteShare)
}

// writeOutliers tells of the few phases whose outliers cost most, if that is a thousandth of the time.
func writeOutliers(w io.Writer, phases []Phase) {
	const most = 5
	total := 0.0
	for _, p := range phases {
		total += p.Seconds
	}
	phases = slices.DeleteFunc(slices.Clone(phases), func(p Phase) bool { return p.Outliers.Seconds <= DefaultMinShare*total })
	slices.SortStableFunc(phases, func(a, b Phase) int { return cmp.Compare(b.Outliers.Seconds, a.Outliers.Seconds) })
	for k, p := range phases[:min(most, len(phases))] {
		if k == 0 {
			fmt.Fprintln(w, "\nSlow outliers:")
		}
		o := p.Outliers
		fmt.Fprintf(w, "%v loses %s in %d of its %d bursts. The slowest takes %s times the usual time, on task %d thread %d at %s.\n",
			p.ID, plain.Quantity(o.Seconds*1e9, "ns"), o.Bursts, p.Bursts, strconv.FormatFloat(o.Slowdown, 'f', max(0, 2-int(math.Log10(o.Slowdown))), 64), o.Task, o.Thread, plain.Quantity(float64(o.Begin), "ns"))
	}
}
