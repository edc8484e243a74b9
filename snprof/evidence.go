package snprof

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/perfwarp/perfwarp/internal/plain"
)

// Evidence returns what the verdict rests on, for a reader: the shares of host and
// device, a table of the host's steps, and the slowest section and stage.
func (d Diagnosis) Evidence() string {
	const narrowest, widest = 14, 64
	var b strings.Builder
	total := "the run"
	if !d.Unitless {
		total = fmt.Sprintf("%.3f s", d.TotalSeconds)
	}
	if !d.Unitless && d.TotalSeconds < 0.1 {
		total = plain.Quantity(d.TotalSeconds*1e9, "ns")
	}
	fmt.Fprintf(&b, "Of %s, %.3f%% is on the host and %.3f%% on the device (%s).\n\n",
		total, d.HostPercent, 100-d.HostPercent, plain.Line(cmp.Or(d.Device, deviceName)))
	width := narrowest
	for _, s := range d.HostSteps {
		width = max(width, min(utf8.RuneCountInString(s.Step), widest))
	}
	if len(d.HostSteps) > 0 {
		fmt.Fprintf(&b, "  %-*s %10s %9s %10s\n", width, "host step", "seconds", "% of run", "% of host")
		for _, s := range d.HostSteps {
			seconds := "n/a"
			if !d.Unitless {
				seconds = fmt.Sprintf("%.6f", s.Seconds)
			}
			fmt.Fprintf(&b, "  %-*.*s %10s %9.3f %10.1f\n", width, widest, plain.Line(s.Step), seconds, s.Percent, s.PercentOfHost)
		}
		b.WriteString("\n")
	}
	if s := d.SlowestSection; s != nil {
		fmt.Fprintf(&b, "Slowest section: %s\n", s)
	}
	if s := d.SlowestStage; s != nil {
		fmt.Fprintf(&b, "Slowest stage: %s\n", s)
	}
	return b.String()
}
