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

// Why a cell has no value, for [errors.Is].
var (
	ErrNotNumber = errors.New("is not a number")
	ErrAmbiguous = errors.New("reads both as a fraction and as thousands, and no other number in its column tells which; " +
		"save the numbers without group marks, or one of them with more decimals")
)

// A mark says how the numbers of a column are written.
type mark uint8

const (
	unmarked mark = iota // whole numbers; a cell with a point or a comma is none
	point                // a decimal point, and perhaps commas between thousands
	comma                // a decimal comma, and perhaps points between thousands
	listed               // like comma, but each cell might also be a list, such as 0,4
	either               // 1,234 or 1.234, and nothing to tell what it means
)

// Float returns the number in a cell, or NaN if it is empty or says that it has
// no value, as "n/a", "NaN" and "#DIV/0!" do. "12.5%" is 12.5.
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

// Number returns a cell as strconv reads it and its value, or "" and NaN if it has
// none. The error is [ErrNotNumber] or [ErrAmbiguous].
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
	for row := 0; row < t.Len() && lead > -1<<12; row++ { // so many words spare the rest of a long column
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

// settleMarks gives each column the mark that its own numbers prove. Where they prove
// nothing, 1.234 is a fraction unless semicolons part the cells, and 1,234 is one if
// they do. Other columns can cast doubt on a value, but never change it.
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

// showsThousands reports whether whole numbers stand among cells such as 1,234, where
// a fixed number of decimals would have given 512,000. Fractions without their last
// zeros may have a round one among them, as the speed-ups 1 and 1,875 do, but none
// of them is 1,250.
func (t *Table) showsThousands(col int) bool {
	var whole, padded bool
	for row := range t.Len() {
		switch cell := t.Cell(row, col); {
		case hasMark(cell):
			padded = padded || strings.HasSuffix(cell, "0")
		case isNumber(cell, unmarked):
			if whole = true; len(cell) <= 3 && len(strings.Trim(cell, "-+0%")) > 1 {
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

// provenMark returns the mark of the first cell in a column that is a number under
// only one. If that is either, it also returns a cell that reads two ways.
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

// parse returns a cell as strconv reads it and its value, or "" and NaN if it is no
// number under the mark. Unlike strconv, it takes 0x10 and 1_000 for words.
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
