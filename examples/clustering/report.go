package clustering

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
)

// mostPrinted is the most clusters that get a line each. The files have them all.
const mostPrinted = 50

// PrintStages prints the projection report and the clusterings of both spaces as
// GeeWarp does, and then what was chosen.
func (j *Job) PrintStages(result *pipeline.Result) {
	if result.Warped == nil {
		j.env.Printf("Projection report:\nnot warped\n\n")
	} else {
		j.env.Printf("Projection report:\n%s\n\n", result.Projection)
	}
	if result.X != nil {
		j.env.Printf("DBSCAN@X\n%s\n\n", result.X)
	}
	if result.XPrime != nil {
		j.env.Printf("DBSCAN@X'\n%s\n\n", result.XPrime)
	}
	if j.Model != nil {
		j.env.Printf("Labelled by the model %s.\n", j.flags.Model)
	}
	for _, note := range result.Notes {
		j.env.Printf("%s\n", note)
	}
}

// PrintClusters prints a line for each cluster and one for noise: its name, its
// size and share under the given headings, and the mean of each feature.
func (j *Job) PrintClusters(model *pipeline.Model, totals pipeline.Totals, size, share string, name func(label int) string) {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(w, "\t%s\t%s\t", size, share)
	for _, f := range model.Features() {
		fmt.Fprintf(w, "mean %s\t", strings.Join(strings.Fields(f.Name), " "))
	}
	row := func(name string, c pipeline.Cluster) {
		fmt.Fprintf(w, "\n%s\t%d\t%.2f%%\t", name, c.Rows, 100*c.Share)
		for _, mean := range c.Mean {
			fmt.Fprintf(w, "%s\t", number(mean))
		}
	}
	rest := pipeline.Cluster{Mean: slices.Repeat([]float64{math.NaN()}, len(model.Features()))}
	for rank, label := range byShare(totals.Clusters) {
		if c := totals.Clusters[label]; rank < mostPrinted {
			row(name(label), c)
		} else {
			rest.Rows, rest.Share = rest.Rows+c.Rows, rest.Share+c.Share
		}
	}
	if more := len(totals.Clusters) - mostPrinted; more > 0 {
		row(fmt.Sprintf("%d more", more), rest)
	}
	row("Noise", totals.Noise)
	fmt.Fprintln(w)
	_ = w.Flush() // a strings.Builder cannot fail
	j.env.Printf("%s\n", text.String())
}

// byShare returns the labels, heaviest first. Under a saved model that is not their own order.
func byShare(clusters []pipeline.Cluster) []int {
	labels := make([]int, len(clusters))
	for k := range labels {
		labels[k] = k
	}
	slices.SortStableFunc(labels, func(a, b int) int { return cmp.Compare(clusters[b].Share, clusters[a].Share) })
	return labels
}

// number writes counts and times in full, and all else to four digits.
func number(v float64) string {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return "-"
	case size >= 1000 && size < 1e15:
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.4g", v)
}
