package benchpark

import (
	"bufio"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/plain"
)

// WriteCSV writes t in benchpark's layout: a comment with the command, the header
// and rows, then a blank line and the regions as a comment. Lines end in LF. Each
// skipped file gets a comment just below the rows.
//
// Text that a spreadsheet would run as a formula gets a leading apostrophe, which
// [ReadCSV] removes, and control characters become Go escapes. The same holds
// within comments, where an apostrophe also keeps a quote from opening a cell.
func (t *Table) WriteCSV(w io.Writer) error {
	out := bufio.NewWriter(w) // which keeps the first error for Flush
	if t.Args != nil {
		words := []string{"benchpark", "query"}
		for _, arg := range t.Args {
			words = append(words, shellWord(arg))
		}
		writeComment(out, strings.Join(words, " "))
	}
	cells := append(slices.Clone(t.Columns), t.Metric)
	writeRow(out, cells)
	for _, row := range t.Rows {
		for i, key := range t.Columns {
			cells[i] = row.Metadata[key]
		}
		cells[len(t.Columns)] = row.Text
		writeRow(out, cells)
	}
	for _, skip := range t.Skipped {
		writeComment(out, skippedMark+skip.Cause)
	}
	if t.Regions != nil {
		writeRow(out, nil)
		writeTree(out, t.Regions)
	}
	return out.Flush()
}

func writeRow(out *bufio.Writer, cells []string) { _, _ = out.WriteString(plain.Row(cells...)) }

// skippedMark starts the comment about a skipped file.
const skippedMark = "skipped: "

func writeComment(out *bufio.Writer, text string) { _, _ = out.WriteString(plain.Comment(text)) }

// shellWord quotes an argument where a POSIX shell needs it, as Python's shlex does.
func shellWord(arg string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"
	if arg != "" && strings.Trim(arg, safe) == "" {
		return arg
	}
	return "'" + strings.ReplaceAll(arg, "'", `'"'"'`) + "'"
}

// deepest is the last level that is indented further, so that the comment stays
// linear in the tree.
const deepest = 128

func writeTree(out *bufio.Writer, t *calltree.Tree) {
	var rails []string // for each ancestor but the root, what passes by its descendants
	for node := range t.Len() {
		depth := t.Depth(node)
		if depth == 0 {
			writeComment(out, shortName(t.Name(node)))
			continue
		}
		branch, rail := "├─ ", "│  "
		if t.End(node) == t.End(t.Parent(node)) {
			branch, rail = "└─ ", "   "
		}
		rails = append(rails[:depth-1], rail)
		if depth > deepest {
			branch += "(level " + strconv.Itoa(depth) + ") "
		}
		writeComment(out, strings.Join(rails[:min(depth, deepest)-1], "")+branch+shortName(t.Name(node)))
	}
}

// shortName shortens a name as Hatchet does.
func shortName(name string) string {
	if r := []rune(name); len(r) > 39 {
		name = string(r[:18]) + "..." + string(r[len(r)-18:])
	}
	name, _, _ = strings.Cut(name, "\n")
	return name
}
