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
// findings, the largest delay, the critical path, the first parallel regions and
// clusters, and what cannot be computed. Top bounds the lists.
func (r *Report) WriteText(w io.Writer, name string, top int) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s, %s", plain.Line(name), count(r.Threads, "thread"), duration(r.Runtime))
	if r.Parallel.Known() {
		fmt.Fprintf(&b, ", parallel efficiency %s", r.Parallel)
	}
	if r.DeviceParallel.Known() {
		fmt.Fprintf(&b, " on the hosts and %s on %s", r.DeviceParallel, count(r.Devices, "device"))
	}
	b.WriteString("\n")
	switch f := r.Focus; {
	case r.chosen:
		fmt.Fprintf(&b, "All of this is of the window from %s to %s.\n", duration(f.Begin), duration(f.End))
	case f != nil:
		wrap(&b, "", fmt.Sprintf("The focus is %s from %s to %s, which take %s of the run.",
			count(f.Iterations, "iteration"), duration(f.Begin), duration(f.End), ratio(f.Runtime, r.Runtime)))
	}
	b.WriteString("\n")
	writeFindings(&b, r.Findings[:min(max(top, 0), len(r.Findings))])
	switch {
	case len(r.Findings) > top:
		fmt.Fprintf(&b, "    (and %s)\n\n", count(len(r.Findings)-top, "smaller finding"))
	case len(r.Findings) > 0:
		b.WriteString("\n")
	case r.Parallel.Known():
		fmt.Fprintf(&b, "Nothing that the trace shows costs %s of the run.\n\n", Ratio(leastShare))
	}
	r.writeDependencies(&b)
	r.writeRegions(&b, top)
	r.writeClusters(&b, top)
	for _, gap := range r.Gaps {
		wrap(&b, "Note: ", gap)
	}
	_, err := io.WriteString(w, strings.TrimRight(b.String(), "\n")+"\n\n")
	return err
}

// writeFindings lists those of the devices apart, since they lose their time while the hosts lose theirs.
func writeFindings(b *strings.Builder, findings []Finding) {
	list := func(heading string, ofDevices bool) {
		for i, f := range slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Kind == DeviceTime != ofDevices }) {
			if i == 0 {
				b.WriteString(heading)
			}
			wrap(b, fmt.Sprintf("%2d. ", i+1), fmt.Sprintf("%s That costs %s, %s of the run.", f.Text, duration(f.Seconds), f.Share))
		}
	}
	list("", false)
	list("\nMeanwhile on the devices, whose costs do not add to those of the hosts:\n", true)
}

func (r *Report) writeDependencies(b *strings.Builder) {
	if r.CriticalPath == nil {
		return
	}
	if kinds := r.ByKind.largest(leastShare * r.Runtime * float64(r.Threads)); kinds != nil {
		wrap(b, "Waiting:       ", fmt.Sprintf("%s over all threads: %s.", duration(r.Waiting), strings.Join(kinds, ", ")))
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
	const format = "%7v %7v %7v %8v %9v %9v %7v %9v  %v\n"
	fmt.Fprintf(b, format, "cluster", "bursts", "time", "balance", "saving", "by step", "SPMD", "critical", "main site")
	for _, c := range r.Clusters[:min(max(top, 0), len(r.Clusters))] {
		critical := "n/a"
		if r.CriticalPath != nil {
			critical = duration(c.Critical)
		}
		fmt.Fprintf(b, format, c.Number, c.Bursts, c.Share, c.LoadBalance, duration(c.Saving), duration(c.StepSaving), c.SPMD, critical, c.Sites[0].Site)
	}
	fmt.Fprintf(b, "%s, with an SPMD score of %s.\n\n", count(len(r.Clusters), "cluster"), r.SPMD)
}

func (r *Report) writeRegions(b *strings.Builder, top int) {
	if len(r.Regions) == 0 {
		return
	}
	const format = "%7v %9v %10v %8v %9v  %v\n"
	fmt.Fprintf(b, format, "runs", "time", "efficiency", "balance", "lost", "parallel region")
	for _, p := range r.Regions[:min(max(top, 0), len(r.Regions))] {
		name := p.Name
		if !strings.HasSuffix(name, p.Line) {
			name += " (" + p.Line + ")"
		}
		fmt.Fprintf(b, format, p.Count, duration(p.Seconds), p.Efficiency, p.LoadBalance, duration(p.Lost), name)
	}
	b.WriteString("\n")
}

// WriteText writes the sheets for a terminal, then the findings for the series, and then the
// report of each run, by size. Top bounds each list.
func (s *Series) WriteText(w io.Writer, top int) error {
	var b strings.Builder
	for _, sheet := range s.Sheets() {
		_ = sheet.WriteText(&b) // A strings.Builder cannot fail.
		b.WriteString("\n")
	}
	if len(s.Runs) > 1 {
		s.writeLosses(&b, top)
	}
	for _, run := range s.bySize {
		name := run.Path
		if len(s.Runs) > 1 {
			name += " (" + run.Label + ")"
		}
		_ = run.WriteText(&b, name, top)
	}
	_, err := io.WriteString(w, strings.TrimRight(b.String(), "\n")+"\n")
	return err
}

// writeLosses explains the largest runs, which show most, and all of the reference's own size.
func (s *Series) writeLosses(b *strings.Builder, top int) {
	b.WriteString("The series:\n\n")
	ref, largest := s.bySize[0], s.bySize[len(s.bySize)-1]
	var losses []Loss
	for _, run := range s.bySize {
		if run.Threads == largest.Threads || run.Threads == ref.Threads {
			losses = append(losses, run.Losses...)
		}
	}
	slices.SortStableFunc(losses, func(a, b Loss) int { return cmp.Compare(b.Seconds, a.Seconds) })
	for i, l := range losses[:min(max(top, 0), len(losses))] {
		wrap(b, fmt.Sprintf("%2d. ", i+1), l.Text)
	}
	if len(losses) == 0 {
		fmt.Fprintf(b, "No known factor falls by 2%% from %s to %s.\n", ref.Label, largest.Label)
	}
	for _, gap := range s.Gaps {
		wrap(b, "Note: ", gap)
	}
	b.WriteString("\n")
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
