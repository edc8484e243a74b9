// Package plain makes users' text safe to write out. It escapes whatever a terminal
// would take for a command, or a spreadsheet for a formula.
package plain

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s as one line that is safe for a terminal, a comment or a label.
// Control characters, direction overrides and bytes that are not UTF-8 become
// Go escapes.
func Line(s string) string { return escape(s, acts) }

// Text is [Line] for places that can hold tabs and newlines.
func Text(s string) string {
	return escape(s, func(r rune) bool { return acts(r) && r != '\t' && r != '\n' })
}

// Valid returns s with only the bytes that are not UTF-8 as Go escapes.
func Valid(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return escape(s, func(rune) bool { return false })
}

func escape(s string, acts func(rune) bool) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, acts) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, n := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && n == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case acts(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteString(s[:n])
		}
		s = s[n:]
	}
	return b.String()
}

// acts reports whether a terminal or a text renderer would act on r instead of showing
// it.
func acts(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) || r == 0xfffe || r == 0xffff
}
