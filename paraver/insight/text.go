package insight

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/internal/plain"
)

// WriteText writes the report for a terminal, under the given name: the first
// findings, the largest delay, the critical path, the first clusters, and what
// cannot be computed. Top bounds both lists.
func (r *Report) WriteText(w io.Writer, name string, top int) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s, %s", plain.Line(name), count(r.Threads, "thread"), duration(r.Runtime))
	if r.Parallel.Known() {
		fmt.Fprintf(&b, ", parallel efficiency %s", r.Parallel)
	}
	b.WriteString("\n\n")
	for i, f := range r.Findings[:min(max(top, 0), len(r.Findings))] {
		wrap(&b, fmt.Sprintf("%2d. ", i+1), fmt.Sprintf("%s That costs %s, %s of the run.", f.Text, duration(f.Seconds), f.Share))
	}
	switch {
	case len(r.Findings) > top:
		fmt.Fprintf(&b, "    (and %s)\n\n", count(len(r.Findings)-top, "smaller finding"))
	case len(r.Findings) > 0:
		b.WriteString("\n")
	case r.Useful > 0:
		fmt.Fprintf(&b, "Nothing that the trace shows costs %s of the run.\n\n", Ratio(leastShare))
	}
	r.writeDependencies(&b)
	r.writeClusters(&b, top)
	for _, gap := range r.Gaps {
		wrap(&b, "Note: ", gap)
	}
	_, err := io.WriteString(w, strings.TrimRight(b.String(), "\n")+"\n\n")
	return err
}

func (r *Report) writeDependencies(b *strings.Builder) {
	if r.CriticalPath == nil {
		return
	}
	if len(r.Delays) > 0 && r.Delays[0].Seconds >= leastShare*r.Runtime {
		wrap(b, "Largest delay: ", r.Delays[0].String())
	}
	lanes := slices.Clone(r.Lanes)
	slices.SortStableFunc(lanes, func(x, y Lane) int { return cmp.Compare(y.Critical, x.Critical) })
	var parts []string
	for _, l := range lanes[:min(3, len(lanes))] {
		if l.Critical > 0 {
			parts = append(parts, fmt.Sprintf("%s on %s", duration(l.Critical), l.Thread))
		}
	}
	wrap(b, "Critical path: ", fmt.Sprintf("%s; it changes thread %s.", strings.Join(parts, ", "), count(len(r.CriticalPath)-1, "time")))
	b.WriteString("\n")
}

func (r *Report) writeClusters(b *strings.Builder, top int) {
	if len(r.Clusters) == 0 {
		return
	}
	const format = "%7v %7v %7v %8v %10v %7v %10v  %v\n"
	fmt.Fprintf(b, format, "cluster", "bursts", "time", "balance", "saving", "SPMD", "critical", "main site")
	for _, c := range r.Clusters[:min(max(top, 0), len(r.Clusters))] {
		critical := "n/a"
		if r.CriticalPath != nil {
			critical = duration(c.Critical)
		}
		fmt.Fprintf(b, format, c.Number, c.Bursts, c.Share, c.LoadBalance, duration(c.Saving), c.SPMD, critical, c.Sites[0].Site)
	}
	fmt.Fprintf(b, "%s, with an SPMD score of %s.\n\n", count(len(r.Clusters), "cluster"), r.SPMD)
}

// WriteTable writes the [Table] of some runs for a terminal, a column for each.
func WriteTable(w io.Writer, runs ...Efficiency) error {
	rows, scaling := Table(runs...), Scale(runs...)
	if len(rows) == 0 {
		return nil
	}
	var b strings.Builder
	line := func(name string, cell func(run int) string) {
		fmt.Fprintf(&b, "%-31s", name)
		for i := range runs {
			fmt.Fprintf(&b, " %8s", cell(i))
		}
		b.WriteString("\n")
	}
	number := func(r Ratio) string { return strings.Replace(fmt.Sprintf("%.2f", float64(r)), "NaN", "n/a", 1) }
	line("Threads", func(i int) string { return fmt.Sprint(runs[i].Threads) })
	for _, row := range rows {
		line(strings.Repeat("  ", row.Depth)+row.Name, func(i int) string { return row.Values[i].String() })
	}
	line("Runtime", func(i int) string { return duration(runs[i].Runtime) })
	if name := "Speedup (strong scaling)"; len(runs) > 1 {
		if scaling[0].Weak {
			name = "Speedup (weak scaling)"
		}
		line(name, func(i int) string { return number(scaling[i].Speedup) })
	}
	if slices.ContainsFunc(scaling, func(s Scaling) bool { return s.MeanIPC.Known() }) {
		line("IPC", func(i int) string { return number(scaling[i].MeanIPC) })
		line("Frequency in GHz", func(i int) string { return number(scaling[i].MeanGHz) })
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// wrap writes a paragraph after a label, with a hanging indent.
func wrap(b *strings.Builder, label, text string) {
	const width = 100
	b.WriteString(label)
	column := len(label)
	for i, word := range strings.Fields(text) {
		isUnit := slices.Contains([]string{"s", "ms", "µs"}, strings.TrimRight(word, ".,;"))
		switch {
		case i == 0:
		case column+1+len(word) > width && !isUnit:
			b.WriteString("\n" + strings.Repeat(" ", len(label)))
			column = len(label)
		default:
			b.WriteString(" ")
			column++
		}
		b.WriteString(word)
		column += len(word)
	}
	b.WriteString("\n")
}
