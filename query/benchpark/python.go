package benchpark

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// pythonFloat returns a number as Python prints it: the shortest text that reads
// back, with ".0" if it is whole. NaN is an empty cell.
func pythonFloat(v float64) string {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return ""
	case math.IsInf(v, 0):
		return strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(v, 'g', -1, 64)), "+")
	case size >= 1e16 || size < 1e-4 && v != 0:
		return strconv.FormatFloat(v, 'e', -1, 64)
	case v == math.Trunc(v):
		return strconv.FormatFloat(v, 'f', 1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// appendPythonString appends text as Python's repr quotes it.
func appendPythonString(to []byte, text string) []byte {
	quote := byte('\'')
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	to = append(to, quote)
	for _, c := range []byte(text) {
		switch c {
		case '\n':
			to = append(to, `\n`...)
		case '\\', quote:
			to = append(to, '\\', c)
		default:
			to = append(to, c)
		}
	}
	return append(to, quote)
}

// parseFloat returns the decimal number in a text, and whether there is one.
func parseFloat(text string) (float64, bool) {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) || strings.ContainsAny(text, "xX") {
		return math.NaN(), false
	}
	return v, true
}

// pandasColumn rewrites one key of the rows' metadata as it comes out of Hatchet
// and pandas. The first takes any text that it can for a number or a list; the
// second makes floats of the integers in a numeric column that has a float or a gap.
func pandasColumn(rows []Row, key string) {
	numeric, integral := true, true
	for _, row := range rows {
		text, present := row.Metadata[key]
		_, isNumber := parseFloat(text)
		numeric, integral = numeric && (isNumber || !present), integral && pythonInt(text) != ""
	}
	for _, row := range rows {
		text, present := row.Metadata[key]
		v, isNumber := parseFloat(text)
		switch whole := pythonInt(text); {
		case !present:
		case whole != "" && (integral || !numeric):
			row.Metadata[key] = whole
		case isNumber:
			row.Metadata[key] = pythonFloat(v)
		default:
			row.Metadata[key] = pythonList(text)
		}
	}
}

// pythonInt returns the integer in a text without its leading zeros, or "".
func pythonInt(text string) string {
	const longest = 4300 // digits, beyond which Python refuses too
	if len(text) > longest {
		return ""
	}
	if n, ok := new(big.Int).SetString(strings.TrimSpace(text), 10); ok {
		return n.String()
	}
	return ""
}

// pythonList returns "[a,b]" and "(a,b)" as "['a', 'b']", and other text as it is.
func pythonList(text string) string {
	n := len(text)
	if n < 2 || text[:1]+text[n-1:] != "[]" && text[:1]+text[n-1:] != "()" || strings.HasPrefix(text, "['") {
		return text
	}
	list := []byte("[")
	for i, item := range strings.Split(text[1:n-1], ",") {
		if i > 0 {
			list = append(list, ", "...)
		}
		list = appendPythonString(list, item)
	}
	return string(list) + "]"
}
