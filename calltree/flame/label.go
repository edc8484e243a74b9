package flame

import (
	"regexp"
	"strings"
)

// operator matches the name of a C++ operator. The brackets and blanks in it must not be parsed as
// those of a signature.
var operator = regexp.MustCompile(`^operator(\(\)|\[\]|[-+*/%^&|~!=<>,]+ ?| [\w:]+( \w+)*)`)

// Label shortens a function's name for a narrow box, so that what identifies it comes early. It
// drops the return type, and long template arguments before the last part of the name. A name that
// is not a signature is returned unchanged.
func Label(name string) string {
	name = strings.ReplaceAll(name, "(anonymous namespace)::", "")
	if !strings.Contains(name, "(") && !strings.Contains(name, "::") {
		return name
	}
	start, end := 0, len(name) // of the qualified name
	for i := 0; i < end; i = next(name, i) {
		switch {
		case name[i] == ' ':
			start = i + 1
		case name[i] == '(' && i > start && !continues(name[next(name, i):]):
			end = i
		}
	}
	// Only templates and Java's methods show a return type.
	if end == len(name) || !strings.ContainsAny(name[start:end], "<.") {
		start = 0
	}
	var label strings.Builder
	for i := start; i < end; i = next(name, i) {
		part, rest := name[i:next(name, i)], name[next(name, i):]
		if i > start && name[i] == '<' && strings.HasPrefix(rest, "::") && len(part) > len("<double>") {
			part = "<…>"
		}
		label.WriteString(part)
	}
	return label.String() + name[end:]
}

// continues reports whether a name goes on after parentheses, as that of a lambda
// in a function or of a method in Go does.
func continues(rest string) bool {
	return strings.HasPrefix(strings.TrimPrefix(rest, " const"), "::") || strings.HasPrefix(rest, ".")
}

// next returns the position after the letter, the operator or the brackets at i.
func next(name string, i int) int {
	for depth := 0; i < len(name); {
		c, size := name[i], 1
		if c == 'o' && strings.HasPrefix(name[i:], "operator") {
			size = max(len(operator.FindString(name[i:])), 1)
		}
		switch {
		case strings.IndexByte("<({[", c) >= 0:
			depth++
		case strings.IndexByte(">)}]", c) >= 0 && (c != '>' || i == 0 || name[i-1] != '-'):
			depth--
		}
		i += size
		if depth <= 0 {
			break
		}
	}
	return i
}
