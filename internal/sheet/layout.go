package sheet

import (
	"slices"
	"strconv"
	"strings"
)

// sampleRows is how many rows decide the separator and the header.
const sampleRows = 100

// A sample is the first rows of a text that have cells, split one way.
type sample struct {
	rows  []row
	marks []splitter // before each row, and after the last
	width int        // the commonest number of cells
	votes int        // rows of that width
}

func takeSample(s splitter) sample {
	var p sample
	votes := make(map[int]int)
	var r row
	for cells := 0; s.rest != "" && len(p.rows) < sampleRows && cells < 16*s.most; {
		before := s
		if s.next(&r) != nil {
			s = before // the full reading reports it, if this is the separator
			break
		}
		if r.filled() == 0 {
			continue
		}
		p.rows, p.marks = append(p.rows, r), append(p.marks, before)
		n := len(r.cells)
		cells += n
		if votes[n]++; votes[n] > p.votes || votes[n] == p.votes && n > p.width {
			p.width, p.votes = n, votes[n]
		}
		r = row{}
	}
	p.marks = append(p.marks, s)
	return p
}

// sniff returns the sample of the separator that gives the most rows of one
// width. Of equals it takes the one less likely to occur inside a cell.
func sniff(s splitter) sample {
	if sep, ok := declaredSeparator(&s); ok {
		s.sep = sep
		return takeSample(s)
	}
	s.skipPreamble()
	var best sample
	for _, s.sep = range []byte{'\t', ';', ',', blanks} {
		if p := takeSample(s); p.width > 1 && p.votes > best.votes && (s.sep != blanks || p.looksAligned()) {
			best = p
		}
	}
	if best.width == 0 {
		s.sep = ','
		return takeSample(s)
	}
	return best
}

// skipPreamble passes the empty lines and comments at the top, once for all separators.
func (s *splitter) skipPreamble() {
	for s.rest != "" && (s.rest[0] == '#' || s.rest[0] == '\n' || s.rest[0] == '\r') {
		s.until('\n')
		s.endLine()
	}
}

// declaredSeparator reads the first line if it is Excel's "sep=X".
func declaredSeparator(s *splitter) (byte, bool) {
	after := *s
	line := strings.Trim(after.until('\n'), `"`)
	if len(line) < 5 || !strings.EqualFold(line[:4], "sep=") || strings.Trim(line[5:], line[4:5]+" ") != "" {
		return 0, false
	}
	after.endLine()
	*s = after
	return line[4], true
}

// looksAligned tells columns parted by blanks from words and from cells that
// have a space after their comma.
func (p *sample) looksAligned() bool {
	last := p.rows[len(p.rows)-1].cells
	parted := func(cell string) bool { return strings.Trim(cell, ",;") != cell }
	return slices.ContainsFunc(last, looksNumeric) && !slices.ContainsFunc(last, parted)
}

// headerRow returns the index of the first row that is not a title.
func (p *sample) headerRow() int {
	widest := 0
	for i := range p.rows {
		if len(p.rows[i].cells) == p.width {
			widest = max(widest, p.rows[i].filled())
		}
	}
	for i := range len(p.rows) - 1 {
		if !p.isTitle(i, widest) {
			return i
		}
	}
	return max(len(p.rows)-1, 0)
}

// isTitle reports whether row i is too thin for a header, or is a detail or a
// row of group names with the true header further down.
func (p *sample) isTitle(i, width int) bool {
	r := &p.rows[i]
	gaps := width - r.filled()
	for _, cell := range r.cells[min(1, r.filled()):r.filled()] {
		if cell == "" {
			gaps++
		}
	}
	apart := p.rows[i+1].line > r.line+1
	if gaps <= 0 && !apart && !strings.HasSuffix(r.cells[0], ":") && !repeats(r.cells[:r.filled()]) && len(r.cells) <= p.width {
		return false
	}
	for j := i + 1; j < len(p.rows); j++ {
		if p.rows[j].filled() >= width-1 && p.namesNumbers(j) && !isUnits(p.rows[j].cells) && !slices.Equal(p.rows[j].cells, r.cells) {
			return true
		}
		if j > i+10 || len(p.rows[j].cells) >= p.width && p.holdsNumbers(j) && j > i+1 && !apart && gaps <= 0 {
			break
		}
	}
	// With no numbers to go by, only a lone cell is a title.
	return width > 1 && r.filled() == 1 && !p.holdsNumbers(i) && !p.holdsNumbers(i+1)
}

func repeats(cells []string) bool {
	return len(slices.Compact(slices.Clone(cells))) < len(cells)
}

func (p *sample) holdsNumbers(i int) bool { return slices.ContainsFunc(p.rows[i].cells, looksNumeric) }

// numericBelow reports whether most values of a column below row i are numbers.
func (p *sample) numericBelow(i, col int) bool {
	lead := 0
	for _, r := range p.rows[i+1:] {
		switch {
		case col >= len(r.cells) || isMissing(r.cells[col]):
		case looksNumeric(r.cells[col]):
			lead++
		default:
			lead--
		}
	}
	return lead > 0
}

// namesNumbers reports whether row i has no number, and a word above numbers.
func (p *sample) namesNumbers(i int) bool {
	return !p.holdsNumbers(i) && p.wordAboveNumbers(i)
}

func (p *sample) wordAboveNumbers(i int) bool {
	for col, cell := range p.rows[i].cells {
		if !isMissing(cell) && !looksNumeric(cell) && p.numericBelow(i, col) {
			return true
		}
	}
	return false
}

// isData reports whether row i, the first of the table, is no header.
func (p *sample) isData(i int) bool {
	return p.holdsNumbers(i) && !p.wordAboveNumbers(i) && !p.isCounting(i)
}

// isCounting recognises the header 0, 1, 2, ... that pandas gives columns
// without names, above an index or above fractions.
func (p *sample) isCounting(i int) bool {
	cells := p.rows[i].cells
	indexed := cells[0] == ""
	if indexed {
		cells = cells[1:]
	}
	for n, cell := range cells {
		if cell != strconv.Itoa(n) {
			return false
		}
	}
	whole := func(cell string) bool { return !strings.Contains(cell, ".") }
	return indexed || len(cells) > 1 && i+1 < len(p.rows) && !slices.ContainsFunc(p.rows[i+1].cells, whole)
}

var units = strings.Fields("- % # unit units s sec seconds ms us µs ns min h b bytes kb mb gb kib mib gib " +
	"mb/s gb/s hz mhz ghz w j v m mm cm km kg g cycles count pcs")

// isUnitsRow reports whether row i holds units above numbers, or only the dashes
// that stand for no unit.
func (p *sample) isUnitsRow(i int) bool {
	cells := p.rows[i].cells
	return isUnits(cells) && (p.wordAboveNumbers(i) || !slices.ContainsFunc(cells, func(c string) bool { return c != "" && c != "-" }))
}

// isUnits reports whether cells are all units of measure.
func isUnits(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool {
		n := len(cell)
		bracketed := n > 1 && (cell[0] == '(' && cell[n-1] == ')' || cell[0] == '[' && cell[n-1] == ']')
		return cell != "" && !bracketed && !slices.Contains(units, strings.ToLower(cell))
	})
}
