package sheet

import (
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
)

// sampleRows is the number of rows from which the separator and the header are guessed.
const sampleRows = 100

// A sample holds the first rows of a text, split by one separator, without the comments.
type sample struct {
	sep   rune
	rows  []row
	width int // the commonest number of cells
	votes int // the number of rows of that width
}

func takeSample(s *scanner) sample {
	p, votes := sample{sep: s.csv.Comma}, make(map[int]int)
	for range 10 * sampleRows {
		r, err := s.next()
		if err != nil || len(r.cells) == 0 || len(p.rows) == sampleRows { // An error is reported later, when the table is read.
			break
		}
		if r.comment != "" {
			continue
		}
		r.cells = slices.Clone(r.cells)
		p.rows = append(p.rows, r)
		votes[r.width]++
		if votes[r.width] > p.votes || votes[r.width] == p.votes && r.width > p.width {
			p.width, p.votes = r.width, votes[r.width]
		}
	}
	return p
}

// sniff tries each separator, and returns the sample that has the most rows of one
// width. A tie goes to the earlier separator. If none splits any row, it chooses the
// comma.
func sniff(text []byte, line int, separators string, limits perfwarp.Limits) sample {
	var best sample
	for _, sep := range separators {
		p := takeSample(newScanner(text, line, sep, limits))
		if p.width < 2 || sep == blanks && !p.looksAligned() {
			p.votes = 0
		}
		if p.votes > best.votes || best.sep == 0 || best.votes == 0 && sep == ',' {
			best = p
		}
	}
	return best
}

// looksAligned reports whether blanks really separate columns. They might instead
// separate words, or follow the commas between cells.
func (p sample) looksAligned() bool {
	last := p.rows[len(p.rows)-1]
	return last.holdsNumbers() && !slices.ContainsFunc(last.cells, func(cell string) bool { return strings.Trim(cell, ",;") != cell })
}

// titles returns the number of rows above the header, such as a title, details like
// "Nodes:,4", or the names of groups of columns. Such rows fill fewer columns than the
// header, or an empty line sets them apart. Unless a clear header follows them, titles
// returns 0, so that no row of data can be lost.
func (p sample) titles() int {
	columns, lone := 0, true
	for _, r := range p.rows {
		if r.width == p.width {
			columns = max(columns, len(r.cells))
		}
	}
	for i, r := range p.rows {
		named := r.cells[slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" }):] // An index column has no name.
		if len(r.cells) != columns || slices.Contains(named, "") || strings.HasSuffix(r.cells[0], ":") || p.isSetApart(i) {
			lone = lone && len(r.cells) == 1
			continue
		}
		below := p.rows[i+1 : min(i+3, len(p.rows))]
		if !p.isData(i) && (lone || slices.ContainsFunc(below, row.holdsNumbers)) {
			return i
		}
		break
	}
	return 0
}

// isSetApart reports whether an empty line follows row i, and then words right above numbers.
func (p sample) isSetApart(i int) bool {
	if i+2 >= len(p.rows) {
		return false
	}
	header, data := p.rows[i+1], p.rows[i+2]
	words := !header.holdsNumbers() && !header.isUnits() && !slices.ContainsFunc(header.cells, isMissing)
	return header.line > p.rows[i].line+1 && data.line == header.line+1 && words && data.holdsNumbers()
}

// isData reports whether row i holds numbers, and no word that stands above numbers.
func (p sample) isData(i int) bool {
	for col, cell := range p.rows[i].cells {
		other := func(r row) bool { return col >= len(r.cells) || !looksNumeric(r.cells[col]) }
		if below := p.rows[i+1:]; len(below) > 0 && !isMissing(cell) && !looksNumeric(cell) && !slices.ContainsFunc(below[:min(len(below), 3)], other) {
			return false
		}
	}
	return p.rows[i].holdsNumbers()
}

var unit = regexp.MustCompile(`^(|-|\(\D*\)|\[\D*\])$`)

// isUnits reports whether a row holds nothing but dashes and units in brackets,
// with one of them beyond its first cell.
func (r row) isUnits() bool {
	return len(r.cells) > 1 && !slices.ContainsFunc(r.cells, func(cell string) bool { return !unit.MatchString(cell) })
}

// numbering matches the header 0, 1, 2, ... that pandas gives to columns without names.
var numbering = regexp.MustCompile(`^ 0( 1.*)?$|^0 1( 2( 3.*)?)?$`)
