package flame

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/timeunit"
)

// Options adjust a flame graph. The zero value is the default.
type Options struct {
	// Metric gives the widths. The default is the profile's first.
	Metric string
	// Title defaults to the name of the metric.
	Title string
	// Warnings stand below the title, for a reader who has only the picture.
	Warnings []string
	// Width is in pixels, at least 400. The default is 1200.
	Width int
	// OffCPU names metrics that are parts of Metric, such as blocked and preempted time. The
	// larger their share of a frame, the bluer WriteSVG draws it.
	OffCPU []string
}

// These are the dimensions of the picture, in pixels.
const (
	margin    = 10
	header    = 58
	rowHeight = 17
	charWidth = 6.7 // of an 11 px monospaced font
)

func (o Options) width() float64 { return float64(max(cmp.Or(o.Width, 1200), 400) - 2*margin) }

// warningLines returns the warnings, broken between words to fit the picture.
func (o Options) warningLines() (lines []string) {
	room := int(o.width() / charWidth)
	for _, warning := range o.Warnings {
		lines = append(lines, "warning:")
		for word := range strings.FieldsSeq(warning) {
			if last := &lines[len(lines)-1]; len(*last)+len(word) < room {
				*last += " " + word
			} else {
				lines = append(lines, word)
			}
		}
	}
	return lines
}

// WriteSVG draws a flame graph, with the roots at the bottom and each frame as
// wide as its inclusive cost. Siblings are in the order of their names, or in
// time order if the tree is ordered. The picture has no script; each frame has
// a tooltip. Frames under 0.2 pixels wide or over 1,000 deep are left out.
func WriteSVG(w io.Writer, p *calltree.Profile, opts Options) error {
	if !p.Tree.Ordered() {
		p = p.Sorted()
	}
	l, err := newLayout(p, opts.Metric, opts.width())
	if err != nil {
		return err
	}
	if p.Tree.Ordered() {
		l.notes = append(l.notes, "calls are in time order, with each frame's own cost last")
	}
	off := make([]float64, p.Tree.Len())
	for _, name := range opts.OffCPU {
		part, err := p.Cost(name)
		if err != nil {
			return err
		}
		for node, v := range part.Values {
			off[node] += positive(v)
		}
	}
	off, _ = totals(p.Tree, off)
	if len(opts.OffCPU) > 0 {
		l.notes = append(l.notes, "orange is on the CPU, blue is off it")
	}
	return l.write(w, opts, func(node int) (color, string) {
		fill, share := warm(p.Tree.Name(node)), off[node]/l.total[node]
		if share == 0 {
			return fill, ""
		}
		return fill.cooled(share), fmt.Sprintf(", %.1f%% of it off the CPU", 100*share)
	})
}

// WriteDiffSVG draws the flame graph of p, with each frame red if its own cost
// is greater than in base and blue if it is less. The largest change has the
// deepest colour. Paths that only base has take no room, so the heading gives
// their cost; swap the profiles to see them.
func WriteDiffSVG(w io.Writer, p, base *calltree.Profile, opts Options) error {
	both := calltree.Union(p, base)
	p, base = both[0].Sorted(), both[1].Sorted()
	l, err := newLayout(p, opts.Metric, opts.width())
	if err != nil {
		return err
	}
	old, err := newLayout(base, cmp.Or(opts.Metric, l.metric.Name), 0)
	if err != nil {
		return fmt.Errorf("base: %w", err)
	}
	if old.metric.Unit != l.metric.Unit {
		return fmt.Errorf("metric %q has the unit %q, but %q in the base", l.metric.Name, l.metric.Unit, old.metric.Unit)
	}

	change := func(node int) float64 { return positive(l.metric.Values[node]) - positive(old.metric.Values[node]) }
	largest, gone := math.SmallestNonzeroFloat64, 0.0
	for node, total := range l.total {
		if total > 0 {
			largest = max(largest, math.Abs(change(node)))
		} else {
			gone -= change(node)
		}
	}
	l.notes = append(l.notes, "base "+l.amount(old.sum), "own cost rose in red and fell in blue")
	if gone > 0 {
		l.notes = append(l.notes, l.amount(gone)+" only in the base, not drawn")
	}
	return l.write(w, opts, func(node int) (color, string) {
		return diverging(change(node) / largest), fmt.Sprintf("\nchange: %s, own %s", l.signed(l.total[node]-old.total[node]), l.signed(change(node)))
	})
}

// write draws the layout. Style gives the fill of a node, and the end of its tooltip.
func (l *layout) write(w io.Writer, opts Options, style func(node int) (color, string)) error {
	width, warnings := opts.width(), opts.warningLines()
	bottom := header + (len(warnings)+l.rows)*rowHeight
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]g" height="%[2]d" viewBox="0 0 %[1]g %[2]d">
<style>text{font:11px ui-monospace,Menlo,Consolas,monospace;fill:#1c1c1c;pointer-events:none}g:hover rect{stroke:#1c1c1c}</style>
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%[3]d" y="24" style="font:600 16px sans-serif">%[4]s</text>
<text x="%[3]d" y="44" style="font:12px sans-serif;fill:#555">%[5]s</text>
`, width+2*margin, bottom+rowHeight+margin, margin, escape(cmp.Or(opts.Title, l.metric.Name)),
		escape(strings.Join(append([]string{"total " + l.amount(l.sum)}, l.notes...), " · ")))
	for i, line := range warnings {
		fmt.Fprintf(out, "<text x=\"%d\" y=\"%d\" style=\"fill:#a32100\">%s</text>\n", margin, 44+(i+1)*rowHeight, escape(line))
	}
	writeFrame(out, box{width: width}, bottom, "all", l.amount(l.sum), grey)
	for _, b := range l.boxes {
		fill, more := style(b.node)
		detail := fmt.Sprintf("%s (%.2f%%)%s", l.amount(l.total[b.node]), l.total[b.node]/l.sum*100, more)
		writeFrame(out, b, bottom-(b.row+1)*rowHeight, l.tree.Name(b.node), detail, fill)
	}
	fmt.Fprintln(out, "</svg>")
	return out.Flush()
}

func writeFrame(out *bufio.Writer, b box, y int, name, detail string, fill color) {
	gap := min(0.7, b.width/4)
	fmt.Fprintf(out, "<g><title>%s\n", escape(shorten(name, 1000)))
	_ = xml.EscapeText(out, []byte(detail)) // Flush reports the error
	fmt.Fprintf(out, `</title><rect x="%.2f" y="%d" width="%.2f" height="%d" rx="1.5" fill="%s"/>`, margin+b.x, y, b.width-gap, rowHeight-1, fill)
	if room := int((b.width - 6) / charWidth); room >= 3 {
		fmt.Fprintf(out, `<text x="%.2f" y="%d">%s</text>`, margin+b.x+3, y+12, escape(shorten(plain.Line(Label(name)), room)))
	}
	fmt.Fprintln(out, "</g>")
}

func shorten(s string, room int) string {
	if runes := []rune(s); len(runes) > room {
		return string(runes[:room-1]) + "…"
	}
	return s
}

func escape(s string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(plain.Line(s))) // a Builder cannot fail
	return b.String()
}

// amount returns a cost with its unit, and a time in the unit that suits it.
func (l *layout) amount(v float64) string {
	if ns, ok := timeunit.Nanoseconds(l.metric.Unit); ok {
		return timeunit.Format(v * ns)
	}
	text := strconv.FormatFloat(v, 'g', 6, 64)
	if v == math.Trunc(v) && v < 1e15 {
		text = strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strings.TrimSpace(text + " " + plain.Line(l.metric.Unit))
}

func (l *layout) signed(v float64) string {
	if v < 0 {
		return "-" + l.amount(-v)
	}
	return "+" + l.amount(v)
}
