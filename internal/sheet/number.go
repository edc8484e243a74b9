package sheet

import (
	"errors"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// These errors say why a cell has no value. Test for them with [errors.Is].
var (
	ErrNotNumber = errors.New("is not a number")
	ErrAmbiguous = errors.New("reads both as a fraction and as thousands, and no other number in its column tells which; " +
		"save the numbers without group marks, or one of them with more decimals")
)

// A mark says which decimal mark the numbers of a column use.
type mark uint8

const (
	unmarked mark = iota // integers only; a cell with a point or a comma is not a number
	point                // a decimal point, and perhaps commas between thousands
	comma                // a decimal comma, and perhaps points between thousands
	listed               // like comma, but each cell might also be a list, such as 0,4
	either               // 1,234 or 1.234, and nothing to tell what it means
)

// Float returns the number in a cell. It returns NaN if the cell is empty or marks a
// missing value, as "n/a", "NaN" and "#DIV/0!" do. A per cent sign is ignored, so
// "12.5%" is 12.5.
func (t *Table) Float(row, col int) (float64, error) {
	// A plain decimal comma is common enough to spare it the allocations of Number.
	if t.marks[col] == comma {
		whole, fraction, _ := strings.Cut(t.Cell(row, col), ",")
		if v, err := strconv.ParseFloat(whole+"."+fraction, 64); err == nil && whole != "" && !strings.ContainsAny(whole, "xX") {
			return v, nil
		}
	}
	_, v, err := t.Number(row, col)
	if err != nil {
		return 0, t.Fault(row, col, err)
	}
	return v, nil
}

// Number returns the text of a cell in the form that strconv reads, and its value. It
// returns "" and NaN if the cell has no value. The error is [ErrNotNumber] or
// [ErrAmbiguous].
func (t *Table) Number(row, col int) (text string, value float64, err error) {
	cell, m := t.Cell(row, col), t.marks[col]
	text, value = parse(cell, m)
	switch {
	case text == "" && !isMissing(cell):
		err = ErrNotNumber
	case m == either && hasMark(cell):
		err = ErrAmbiguous
	}
	return text, value, err
}

// MostlyNumbers reports whether a column has more numbers than other values.
func (t *Table) MostlyNumbers(col int) bool {
	lead := 0
	for row := 0; row < t.Len() && lead > -1<<12; row++ { // It stops early once words are far ahead.
		if number, _, err := t.Number(row, col); errors.Is(err, ErrNotNumber) {
			lead--
		} else if number != "" {
			lead++
		}
	}
	return lead > 0
}

// MayBeLists reports whether the cells of a column read as numbers with a decimal
// comma but could as well be lists, such as the CPUs 0,4.
func (t *Table) MayBeLists(col int) bool { return t.marks[col] == listed }

// settleMarks gives each column the decimal mark that its own numbers prove. Where they
// prove nothing, 1.234 is a fraction unless the separator is a semicolon, and 1,234 is a
// fraction if it is. Other columns can make a value ambiguous, but they never change it.
func (t *Table) settleMarks(sep rune) {
	t.marks = make([]mark, len(t.Header))
	doubts := make([]string, len(t.Header))
	for col := range t.marks {
		t.marks[col], doubts[col] = t.provenMark(col, sep)
	}
	points, commas, lists := slices.Contains(t.marks, point), slices.Contains(t.marks, comma), slices.Contains(t.marks, listed)
	dotted := slices.ContainsFunc(doubts, func(cell string) bool { return strings.Contains(cell, ".") })
	for col, m := range t.marks {
		hasComma := strings.Contains(doubts[col], ",")
		switch thousands := hasComma && t.showsThousands(col); {
		case m == listed && sep != ',' && !points && !dotted, hasComma && sep == ';' && !points && !thousands:
			t.marks[col] = comma
		case m == either && sep != ';' && !commas && (!hasComma || thousands && !lists):
			t.marks[col] = point
		}
	}
}

// showsThousands reports whether the commas in cells such as 1,234 separate thousands.
// Integers in the same column suggest so, since a fixed number of decimals would have
// written 512 as 512,000. A short integer proves nothing by itself, because fractions
// may be written without trailing zeros, as in the speed-ups 1 and 1,875. It counts only
// if another cell, such as 1,250, does end in a zero.
func (t *Table) showsThousands(col int) bool {
	var whole, padded bool
	for row := range t.Len() {
		switch cell := t.Cell(row, col); {
		case hasMark(cell):
			padded = padded || strings.HasSuffix(cell, "0")
		case isNumber(cell, unmarked):
			whole = true
			if len(cell) <= 3 && len(strings.Trim(cell, "-+0%")) > 1 {
				return true
			}
		}
	}
	return whole && padded
}

var (
	pair    = regexp.MustCompile(`^(0|[1-9]\d{0,3}),(0|[1-9]\d{0,3})$`)
	triples = regexp.MustCompile(`^\d{3}(,\d{3}){2,}$`)
)

// provenMark returns the mark of the first cell in a column that is a number under only
// one mark. If it returns either, it also returns a cell that can be read in both ways.
func (t *Table) provenMark(col int, sep rune) (m mark, doubt string) {
	for row := range t.Len() {
		cell := t.Cell(row, col)
		if !hasMark(cell) {
			continue
		}
		switch byPoint, byComma := isNumber(cell, point), isNumber(cell, comma); {
		case byPoint && byComma:
			if m != listed && !strings.Contains(doubt, ",") {
				m, doubt = either, cell
			}
		case !byPoint && !byComma, isAddressOrList(cell):
		case byPoint:
			return point, ""
		case sep != ';' && pair.MatchString(cell):
			m, doubt = listed, ""
		default:
			return comma, ""
		}
	}
	return m, doubt
}

// isAddressOrList recognises 192.168.100.101 and 100,101,102, which only look like thousands.
func isAddressOrList(cell string) bool {
	_, err := netip.ParseAddr(cell)
	return err == nil || triples.MatchString(cell) && slices.IsSorted(strings.Split(cell, ","))
}

var missing = []string{"", "-", "--", "–", "—", "na", "n/a", "nan", "-nan", "null", "none", "<na>",
	"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}

func isMissing(cell string) bool {
	return len(cell) < 8 && slices.ContainsFunc(missing, func(m string) bool { return strings.EqualFold(cell, m) })
}

func hasMark(cell string) bool { return strings.Contains(cell, ".") || strings.Contains(cell, ",") }

func looksNumeric(cell string) bool { return isNumber(cell, point) || isNumber(cell, comma) }

var (
	// typographic maps the minus sign, and the group marks that no list uses, to ASCII.
	typographic = strings.NewReplacer("−", "-", "\u00a0", ",", "\u202f", ",", "’", ",", "'", ",")
	swapMarks   = strings.NewReplacer(",", ".", ".", ",")
	grouped     = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
)

// parse returns the text of a cell in the form that strconv reads, and its value. It
// returns "" and NaN if the cell is not a number under the mark. Unlike strconv, it does
// not accept 0x10 or 1_000.
func parse(cell string, m mark) (string, float64) {
	if m == unmarked && hasMark(cell) {
		return "", math.NaN()
	}
	if m == comma || m == listed {
		cell = swapMarks.Replace(cell)
	}
	if strings.ContainsFunc(cell, func(r rune) bool { return r > '9' && r != 'e' || r < '-' }) {
		cell = typographic.Replace(strings.TrimSpace(strings.TrimSuffix(cell, "%")))
		if strings.Contains(cell, ",") && grouped.MatchString(cell) {
			cell = strings.ReplaceAll(cell, ",", "")
		}
		if strings.ContainsAny(cell, "xX_,") {
			return "", math.NaN()
		}
	}
	v, err := strconv.ParseFloat(cell, 64)
	if err != nil || math.IsNaN(v) {
		return "", math.NaN()
	}
	return cell, v
}

func isNumber(cell string, m mark) bool {
	text, _ := parse(cell, m)
	return text != ""
}
