package calltree

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/perfwarp/perfwarp/internal/plain"
)

// maxIndent is the depth past which a line gives its depth as a number, so that
// the text stays linear in the tree.
const maxIndent = 100

// WriteText prints the tree with a column for each named metric, or for every
// metric if none is named. An absent value is a dash, and control characters in
// names are escaped. To print part of a tree, filter it first.
func (p *Profile) WriteText(w io.Writer, metrics ...string) error {
	shown := p.Metrics
	if len(metrics) > 0 {
		shown = nil
	}
	for _, name := range metrics {
		m, err := p.find(name)
		if err != nil {
			return err
		}
		shown = append(shown, *m)
	}

	out := bufio.NewWriter(w)
	widths := make([]int, len(shown))
	for i, m := range shown {
		heading := plain.Line(m.Name)
		widths[i] = utf8.RuneCountInString(heading)
		for node := range m.Values {
			widths[i] = max(widths[i], len(m.text(node)))
		}
		fmt.Fprintf(out, "%*s  ", widths[i], heading)
	}
	if len(shown) > 0 {
		fmt.Fprintln(out, "name")
	}
	for node := range p.Tree.Len() {
		for i, m := range shown {
			fmt.Fprintf(out, "%*s  ", widths[i], m.text(node))
		}
		fmt.Fprintln(out, p.Tree.branch(node)+plain.Line(p.Tree.Name(node)))
	}
	return out.Flush()
}

// String returns what WriteText prints for every metric.
func (p *Profile) String() string {
	var b strings.Builder
	_ = p.WriteText(&b) // only a name or the writer can fail
	return b.String()
}

func (m *Metric) text(node int) string {
	switch v := m.Values[node]; {
	case math.IsNaN(v):
		return "-"
	case (v == math.Trunc(v) || math.Abs(v) >= 1e5) && math.Abs(v) < 1e18:
		return strconv.FormatFloat(v, 'f', 0, 64)
	default:
		return strconv.FormatFloat(v, 'g', 6, 64)
	}
}

// branch returns the lines that lead to the name of a node.
func (t *Tree) branch(node int) string {
	if t.Depth(node) > maxIndent {
		return fmt.Sprintf("[depth %d] ", t.Depth(node))
	}
	lines := ""
	for more, last := "├─ ", "└─ "; t.Parent(node) >= 0; more, last = "│  ", "   " {
		if t.End(node) < t.End(t.Parent(node)) {
			lines = more + lines
		} else {
			lines = last + lines
		}
		node = t.Parent(node)
	}
	return lines
}
