package tune

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
)

// Format returns the verdict for a person to read: the spread of each finalist, and
// a last line that names the best or says that there is none.
func (v Verdict) Format(space Space) string {
	var text strings.Builder
	best := v.Finalists[0]
	if best.runs() > 1 {
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "MEAN\tSTD DEV\tLEAST\tGREATEST\tRUNS\tSETTING")
		for _, f := range v.Finalists {
			fmt.Fprintln(table, f.format(space))
		}
		_ = table.Flush() // a strings.Builder does not fail
	}
	if v.Noise {
		fmt.Fprintf(&text, "no winner in %d runs: the best cannot be told from the rest, as the difference is within the noise\n", v.Runs)
		return text.String()
	}
	for _, tied := range v.Tied {
		fmt.Fprintf(&text, "the best cannot be told from %s\n", space.Format(tied.Setting))
	}
	fmt.Fprintf(&text, "best of %d runs: %s: %.6g\n", v.Runs, space.Format(best.Setting), best.Mean())
	return text.String()
}

func (s Sample) format(space Space) string {
	least, greatest := math.NaN(), math.NaN()
	if len(s.Values) > 0 {
		least, greatest = slices.Min(s.Values), slices.Max(s.Values)
	}
	numbers := fmt.Sprintf("%.6g\t%.2g\t%.6g\t%.6g\t%d\t", s.Mean(), s.Deviation(), least, greatest, len(s.Values))
	row := strings.ReplaceAll(numbers, "NaN", "n/a") + space.Format(s.Setting)
	if s.Typical {
		row += " (a typical setting)"
	}
	if s.Failures > 0 {
		row += fmt.Sprintf(" (%d more failed)", s.Failures)
	}
	return row
}
