package gpu

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/perfwarp/perfwarp/internal/plain"
)

// mostRows bounds the steps, ranks and transfers in text.
const mostRows = 16

// Evidence returns the breakdown as tables, each followed by an empty line. Of many steps or ranks it has the slowest.
func (b *Breakdown) Evidence() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, section := range []func(*tabwriter.Writer){b.writeTimes, b.writeDevices, b.writeSteps, b.writeRanks, b.writeTransfers, b.writeKernels} {
		section(w)
	}
	_ = w.Flush() // A strings.Builder does not fail.
	return text.String()
}

func (b *Breakdown) writeTimes(w *tabwriter.Writer) {
	g, whose := b.GPU, "The device"
	if len(b.Ranks) > 1 {
		whose = "The mean rank's device"
	}
	if b.hasSeveralDevices() {
		whose = "The devices of a process, taken as one"
	}
	row := func(name string, seconds float64, note string) {
		fmt.Fprintf(w, "  %s\t%9s\t%5.1f%%%s\n", name, duration(seconds), percent(seconds, g.Window), note)
	}
	fmt.Fprintf(w, "%s, over the %s from its first work to its last:\n", whose, duration(g.Window))
	row("computes", g.Compute, "")
	if g.Overlap != nil {
		row("only communicates", g.Exposed, fmt.Sprintf("  computation overlaps %.1f%% of the %s of communication", *g.Overlap, duration(g.Communication)))
	}
	row("only copies or fills", max(g.NonCompute-g.Exposed, 0), "")
	row("is idle", g.Idle, "")
	row("  host wait", g.Causes.HostWait, "  the next work is not launched yet")
	row("  kernel wait", g.Causes.KernelWait, "  under 30 µs between queued work")
	row("  other", g.Causes.Other, "")
	if l := g.Launches; l.Count > 0 {
		fmt.Fprintf(w, "Launch delays of %d kernels and copies: mean %s, longest %s, %d over 100 µs. %d run for less time than it takes to launch them.\n",
			l.Count, duration(l.DelaySeconds/float64(l.Count)), duration(l.LongestDelay), l.Delayed, l.Short)
	}
	fmt.Fprintln(w)
}

// hasSeveralDevices reports whether some process drives more than one device.
func (b *Breakdown) hasSeveralDevices() bool {
	return slices.ContainsFunc(b.Ranks, func(r Rank) bool { return len(r.Devices) > 1 })
}

func (b *Breakdown) writeDevices(w *tabwriter.Writer) {
	if !b.hasSeveralDevices() {
		return
	}
	type row struct {
		*Rank
		Usage
	}
	var rows []row
	for i, r := range b.Ranks {
		for _, u := range r.Devices {
			rows = append(rows, row{&b.Ranks[i], u})
		}
	}
	fmt.Fprint(w, "  rank\tdevice\t  compute\t     idle\n")
	shown := slowest(rows, func(r row) float64 { return r.Compute })
	for _, r := range shown {
		fmt.Fprintf(w, "  %d\t%s\t%9s\t%9s\t%5.1f%% idle\n", r.Rank.Rank, shorten(r.Device), duration(r.Compute), duration(r.Idle), percent(r.Idle, r.GPU.Window))
	}
	endTable(w, len(rows)-len(shown), "devices that compute less")
}

func (b *Breakdown) writeSteps(w *tabwriter.Writer) {
	if len(b.Steps) == 0 {
		return
	}
	fmt.Fprint(w, "  step\t     time\t  host\t compute\tverdict\ttop host step\n")
	shown := slowest(b.Steps, func(s Step) float64 { return s.Seconds })
	for _, s := range shown {
		verdict := string(s.Verdict)
		if s.Lag != nil {
			verdict += fmt.Sprintf("; rank %d lags", s.Lag.Rank)
		}
		fmt.Fprintf(w, "  %s\t%9s\t%5.1f%%\t%7.1f%%\t%s\t%s\n", shorten(s.Name), duration(s.Seconds), s.HostPercent, percent(s.Compute, s.Seconds), verdict, shorten(cmp.Or(s.TopHostStep, "-")))
	}
	endTable(w, len(b.Steps)-len(shown), "faster steps")
}

func (b *Breakdown) writeRanks(w *tabwriter.Writer) {
	if len(b.Ranks) < 2 {
		return
	}
	fmt.Fprint(w, "  rank\t     time\t  host\t  compute\tonly communicates\toverlap\tverdict\n")
	shown := slowest(b.Ranks, func(r Rank) float64 { return r.Seconds - r.GPU.Exposed })
	for _, r := range shown {
		overlap := "n/a"
		if r.GPU.Overlap != nil {
			overlap = fmt.Sprintf("%.1f%%", *r.GPU.Overlap)
		}
		fmt.Fprintf(w, "  %d\t%9s\t%5.1f%%\t%9s\t%17s\t%7s\t%s\n", r.Rank, duration(r.Seconds), r.HostPercent, duration(r.GPU.Compute), duration(r.GPU.Exposed), overlap, r.Verdict)
	}
	fmt.Fprintln(w, "The verdict takes each step from its slowest ranks, since the others wait for them.")
	endTable(w, len(b.Ranks)-len(shown), "faster ranks")
}

func (b *Breakdown) writeTransfers(w *tabwriter.Writer) {
	if len(b.GPU.Transfers) == 0 {
		return
	}
	fmt.Fprint(w, "  transfer\t  count\t     time\t   bytes\t bytes/s\n")
	shown := slowest(b.GPU.Transfers, func(t Transfer) float64 { return t.Seconds })
	for _, t := range shown {
		bytes, rate := "n/a", "n/a"
		if t.Bytes != nil {
			bytes = plain.Quantity(*t.Bytes, "")
		}
		if t.Bytes != nil && t.Seconds > 0 {
			rate = plain.Quantity(*t.Bytes/t.Seconds, "")
		}
		fmt.Fprintf(w, "  %s\t%7d\t%9s\t%8s\t%8s\n", shorten(t.Name), t.Count, duration(t.Seconds), bytes, rate)
	}
	endTable(w, len(b.GPU.Transfers)-len(shown), "shorter kinds")
}

func (b *Breakdown) writeKernels(w *tabwriter.Writer) {
	if len(b.GPU.Kernels) == 0 {
		return
	}
	fmt.Fprint(w, "  kernel\t  count\t     time\t share\tlaunched by\n")
	for _, k := range b.GPU.Kernels {
		fmt.Fprintf(w, "  %s\t%7d\t%9s\t%5.1f%%\t%s\n", shorten(k.Name), k.Count, duration(k.Seconds), k.Percent, shorten(cmp.Or(k.Operator, k.Call, "n/a")))
	}
	fmt.Fprintln(w)
}

func endTable(w *tabwriter.Writer, hidden int, what string) {
	if hidden > 0 {
		fmt.Fprintln(w, "  and", hidden, what)
	}
	fmt.Fprintln(w)
}

// slowest returns the rows that take longest, in their own order.
func slowest[Row any](rows []Row, time func(Row) float64) []Row {
	order := make([]int, len(rows))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(time(rows[b]), time(rows[a])) })
	var kept []Row
	for _, i := range slices.Sorted(slices.Values(order[:min(len(order), mostRows)])) {
		kept = append(kept, rows[i])
	}
	return kept
}

func duration(seconds float64) string { return plain.Quantity(seconds*1e9, "ns") }

// shorten returns the start of a name as one line. Those of kernels spell out their templates.
func shorten(name string) string {
	const most = 64
	runes := []rune(plain.Line(strings.TrimPrefix(name, "void ")))
	if len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return string(runes)
}
