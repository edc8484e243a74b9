package results

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/points"
)

// mostPrinted is the most clusters that get a line each. The files have them all.
const mostPrinted = 50

// Stages returns the projection report and the clusterings of both spaces, as GeeWarp
// prints them, followed by the notes on what was chosen.
func Stages(result *pipeline.Result) string {
	text := "Projection report:\nnot warped\n\n"
	if result.Warped != nil {
		text = fmt.Sprintf("Projection report:\n%s\n\n", result.Projection)
	}
	if result.X != nil {
		text += fmt.Sprintf("DBSCAN@X\n%s\n\n", result.X)
	}
	if result.XPrime != nil {
		text += fmt.Sprintf("DBSCAN@X'\n%s\n\n", result.XPrime)
	}
	for _, note := range result.Notes {
		text += note + "\n"
	}
	return text
}

// Clusters returns a table with a line for each cluster and one for noise: its name, its
// size and share, and the mean of each feature.
func Clusters(result *pipeline.Result) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(w, "\tpoints\tshare\t")
	for _, f := range result.Model.Features() {
		fmt.Fprintf(w, "mean %s\t", strings.Join(strings.Fields(f.Name), " "))
	}
	row := func(name string, c pipeline.Cluster) {
		fmt.Fprintf(w, "\n%s\t%d\t%.2f%%\t", name, c.Rows, 100*c.Share)
		for _, mean := range c.Mean {
			fmt.Fprintf(w, "%s\t", number(mean))
		}
	}
	rest := pipeline.Cluster{Mean: slices.Repeat([]float64{math.NaN()}, len(result.Model.Features()))}
	for rank, label := range byShare(result.Clusters) {
		if c := result.Clusters[label]; rank < mostPrinted {
			row(fmt.Sprint("Cluster ", label), c)
		} else {
			rest.Rows, rest.Share = rest.Rows+c.Rows, rest.Share+c.Share
		}
	}
	if more := len(result.Clusters) - mostPrinted; more > 0 {
		row(fmt.Sprintf("%d more", more), rest)
	}
	row("Noise", result.Noise)
	fmt.Fprintln(w)
	_ = w.Flush() // A strings.Builder cannot fail.
	return text.String()
}

// byShare returns the labels, heaviest first. With a saved model, that may differ from
// their numeric order.
func byShare(clusters []pipeline.Cluster) []int {
	labels := points.Indices(len(clusters))
	slices.SortStableFunc(labels, func(a, b int) int { return cmp.Compare(clusters[b].Share, clusters[a].Share) })
	return labels
}

// number formats values of 1000 and above as integers, and others to four digits.
func number(v float64) string {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return "-"
	case size >= 1000 && size < 1e15:
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.4g", v)
}
