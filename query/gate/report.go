package gate

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/timeunit"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/internal/label"
)

// String returns "passed", "regression" or "cannot tell".
func (v Verdict) String() string {
	return [...]string{Passed: "passed", Regressed: "regression", CannotTell: "cannot tell"}[v]
}

// shown returns the changes that a reader should see. A region with its callees is left out
// where a part of it, or the whole run, tells the same. So is a tiny region that did not change.
func (c *Case) shown() (shown []Change) {
	const fewest, most = 6, 30
	notable := func(x *Change) bool {
		return x.Significant() || x.cameOrWent() && x.size() >= 0.001*c.Changes[0].size()
	}
	var all []*Change
	for i := range c.Changes {
		if notable(&c.Changes[i]) {
			all = append(all, &c.Changes[i])
		}
	}
	explained := func(whole *Change) bool {
		return slices.ContainsFunc(all, func(part *Change) bool {
			within := part != whole && whole.node <= part.node && part.node < whole.end
			return within && part.Difference*whole.Difference > 0 && (part.Regression || !whole.Regression)
		})
	}
	onlySubtrees := !slices.ContainsFunc(c.Changes, func(x Change) bool { return x.Scope == Own })
	regressions := 0
	for i := range c.Changes {
		switch x := &c.Changes[i]; {
		case x.Scope == WithCallees && !onlySubtrees && (!notable(x) || explained(x)):
		case len(shown) < fewest && x.size() >= 0.01*c.Changes[0].size(), notable(x) && len(shown) < most, x.Regression && regressions < fewest:
			shown = append(shown, *x)
			if x.Regression {
				regressions++
			}
		}
	}
	return shown
}

func (c *Change) name(region string) string {
	switch c.Scope {
	case WholeRun:
		return "the whole run"
	case WithCallees:
		return region + " with its callees"
	}
	return region
}

func (c *Change) sentence(unit string) string {
	name := c.name(strings.Join(c.Path, "/"))
	if c.Base.Mean == 0 {
		return fmt.Sprintf("%s is new, and takes %s", name, amount(c.New.Mean, unit))
	}
	return fmt.Sprintf("%s takes %.3g%% more, %s against %s", name, 100*c.Difference/math.Abs(c.Base.Mean), amount(c.New.Mean, unit), amount(c.Base.Mean, unit))
}

func amount(v float64, unit string) string {
	switch nanoseconds, isTime := timeunit.Nanoseconds(unit); {
	case v == 0:
		return "0"
	case v < 0:
		return "-" + amount(-v, unit)
	case isTime:
		return timeunit.Format(v * nanoseconds)
	}
	return strings.TrimSpace(fmt.Sprintf("%.4g %s", v, unit))
}

// WriteText prints the whole run and what changed, largest first, and then the verdict.
// Beside each mean stands the standard deviation of its runs.
func (r *Report) WriteText(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if r.Differences != "" {
		fmt.Fprintf(out, "The sides differ in their metadata: %s\n\n", plain.Line(r.Differences))
	}
	for _, c := range r.Cases {
		fmt.Fprintln(out, plain.Line(strings.TrimSuffix(fmt.Sprintf("%s, %d against %d runs, %s", r.Metric, c.BaseRuns, c.NewRuns, c.Setting), ", ")))
		shown := c.shown()
		if len(shown) > 0 {
			fmt.Fprintln(out, "region\tbase\tnew\tchange\t95% interval\tfinding")
		}
		for i, region := range regionLabels(shown) {
			fmt.Fprintf(out, "%s\t%s\n", plain.Line(shown[i].name(region)), strings.Join(shown[i].cells(r.Unit), "\t"))
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "%v: %s\n", r.Verdict, plain.Line(r.Reason))
	return out.Flush()
}

// regionLabels returns the path of each change, or only enough of its end if some are long.
func regionLabels(changes []Change) []string {
	const width = 70
	full, paths := make([]string, len(changes)), make([][]string, len(changes))
	for i, c := range changes {
		full[i], paths[i] = strings.Join(c.Path, "/"), c.Path
	}
	for i, end := range label.Regions(paths) {
		if len(full[i]) > width && end != full[i] {
			full[i] = ".../" + end
		}
	}
	return full
}

func (c *Change) cells(unit string) []string {
	side := func(s query.Summary, absent bool) string {
		switch {
		case absent:
			return "-"
		case s.Count < 2 || s.Mean == 0:
			return amount(s.Mean, unit)
		}
		return fmt.Sprintf("%s ± %.0f%%", amount(s.Mean, unit), 100*s.StdDev/math.Abs(s.Mean))
	}
	relative := func(v float64) string {
		switch {
		case c.Base.Mean != 0:
			return fmt.Sprintf("%+.1f%%", 100*v/math.Abs(c.Base.Mean))
		case v > 0:
			return "+" + amount(v, unit)
		}
		return amount(v, unit)
	}
	interval, noFinding := "-", "not tested"
	if !math.IsNaN(c.Low) {
		low := c.Low
		if c.Base.Mean > 0 && c.New.Min >= 0 { // A cost cannot lose more than all of itself.
			low = max(low, -c.Base.Mean)
		}
		interval, noFinding = relative(low)+" to "+relative(c.High), "~"
	}
	return []string{side(c.Base, c.IsNew), side(c.New, c.IsGone), relative(c.Difference), interval, cmp.Or(c.finding(), noFinding)}
}

// cameOrWent reports whether a region is new or gone, and no stray sample of a few runs.
func (c *Change) cameOrWent() bool {
	return c.IsNew && c.New.Min > 0 || c.IsGone && c.Base.Min > 0 || (c.IsNew || c.IsGone) && c.Significant()
}

// finding says in a word or two what became of a cost. It is empty if that is only noise.
func (c *Change) finding() string {
	var words []string
	switch {
	case c.IsNew && c.cameOrWent():
		words = append(words, "new")
	case c.IsGone && c.cameOrWent():
		words = append(words, "gone")
	case c.High < 0:
		words = append(words, "better")
	case c.Low > 0 && !c.Regression && !c.Moved:
		words = append(words, "worse")
	}
	if c.Moved {
		words = append(words, "moved here")
	}
	if c.Regression {
		words = append(words, "REGRESSION")
	}
	return strings.Join(words, ", ")
}

// Record returns a row for each change of each case. The caller releases it.
//
//	setting, region, scope, finding    text
//	base, new, difference, low, high   float64, in the unit of the metric
func (r *Report) Record() arrow.Record {
	var texts [4][]string
	var numbers [5][]float64
	for _, c := range r.Cases {
		for _, x := range c.Changes {
			for i, text := range []string{c.Setting, strings.Join(x.Path, "/"), string(x.Scope), x.finding()} {
				texts[i] = append(texts[i], text)
			}
			for i, v := range []float64{x.Base.Mean, x.New.Mean, x.Difference, x.Low, x.High} {
				numbers[i] = append(numbers[i], v)
			}
		}
	}
	var t column.Table
	for i, name := range []string{"setting", "region", "scope", "finding"} {
		t.Add(name, "", column.Strings(nil, texts[i], nil))
	}
	for i, name := range []string{"base", "new", "difference", "low", "high"} {
		t.Add(name, r.Unit, column.WrapFloat64s(numbers[i]))
	}
	return t.Record(nil)
}
