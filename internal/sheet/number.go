package sheet

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A mark is the set of decimal marks under which a text is a number.
type mark uint8

const (
	point mark = 1 << iota
	comma
	either = point | comma
)

var (
	errNotNumber = errors.New("is not a number")
	errRange     = errors.New("is too large for a number")
	errAmbiguous = errors.New("reads both as a fraction and as thousands, and no other number in the file tells which; " +
		"save the numbers without group marks, or one of them with more decimals")
)

var missing = []string{"", "-", "--", "–", "—", "na", "n/a", "nan", "-nan", "null", "none", "<na>",
	"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}

// isMissing reports whether a cell stands for no value.
func isMissing(cell string) bool {
	cell = strings.TrimSpace(cell)
	return len(cell) < 8 && slices.ContainsFunc(missing, func(m string) bool { return strings.EqualFold(cell, m) })
}

func looksNumeric(cell string) bool { return marksOf(cell) != 0 }

func marksOf(cell string) (marks mark) {
	for _, m := range []mark{point, comma} {
		if v, err := parse(cell, m); err == nil && !math.IsNaN(v) {
			marks |= m
		}
	}
	return marks
}

// parse returns the value of a cell under the given mark, or NaN if it is missing.
func parse(cell string, m mark) (float64, error) {
	if isBare(cell, m) {
		if v, err := strconv.ParseFloat(cell, 64); err == nil {
			return v, nil
		}
	}
	if i := strings.IndexByte(cell, ','); m == comma && i > 0 && isBare(cell[:i], m) && isBare(cell[i+1:], m) {
		if v, err := strconv.ParseFloat(cell[:i]+"."+cell[i+1:], 64); err == nil {
			return v, nil
		}
	}
	if isMissing(cell) {
		return math.NaN(), nil
	}
	if m == either {
		a, errA := parse(cell, point)
		if b, errB := parse(cell, comma); errA == nil && errB == nil && a != b {
			return 0, errAmbiguous
		}
		return a, errA
	}
	v, err := strconv.ParseFloat(bare(cell, m), 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, errRange
	case err != nil:
		return 0, errNotNumber
	}
	return v, nil
}

// isBare reports whether a cell has only what strconv reads as we do.
func isBare(cell string, m mark) bool {
	for i := range len(cell) {
		if c := cell[i]; c-'0' > 9 && (c != '.' || m != point) && c != '-' && c != '+' && c|0x20 != 'e' {
			return false
		}
	}
	return cell != ""
}

// bare rewrites a number as strconv reads it, or returns "" for what is none.
func bare(cell string, m mark) string {
	text := strings.TrimSuffix(strings.TrimSpace(strings.Map(plainRune, cell)), "%")
	text, sign := strings.TrimSpace(text), ""
	if text != "" && (text[0] == '-' || text[0] == '+') {
		sign, text = text[:1], text[1:]
	}
	if strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity") || text == "∞" {
		return sign + "inf"
	}
	decimal, group := ".", ","
	if m == comma {
		decimal, group = ",", "."
	}
	whole, rest := text, ""
	if i := strings.IndexAny(text, decimal+"eE"); i >= 0 {
		whole, rest = text[:i], text[i:]
	}
	if strings.Contains(rest, group) {
		return ""
	}
	if i := strings.IndexAny(whole, group+" '"); i >= 0 {
		whole = ungroup(whole, whole[i:i+1])
		if whole == "" || strings.ContainsAny(rest, "eE") {
			return ""
		}
	}
	if text = whole + strings.Replace(rest, decimal, ".", 1); !isBare(text, point) {
		return ""
	}
	return sign + text
}

// ungroup removes the marks between groups of three digits, or returns "".
func ungroup(digits, mark string) string {
	groups := strings.Split(digits, mark)
	if n := len(groups[0]); n == 0 || n > 3 || groups[0][0] == '0' ||
		slices.ContainsFunc(groups[1:], func(g string) bool { return len(g) != 3 }) {
		return ""
	}
	return strings.Join(groups, "")
}

// plainRune maps the typographic and full-width forms of a number's characters to ASCII.
func plainRune(r rune) rune {
	switch {
	case r == '−':
		return '-'
	case r == '\u00a0', r == '\u202f', r == '\u2009':
		return ' '
	case r == '’':
		return '\''
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	}
	return r
}
