package calltree

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// A scanner reads the tokens of a selection in any dialect. Its first error
// moves it to the end of the text, so that every loop of a parser ends and
// none need check for errors.
type scanner struct {
	text  string
	at    int // the offset of the next token
	size  int // spent so far
	limit int
	err   error
}

var (
	tokenSyntax  = regexp.MustCompile(`^(?s:[\pL_][\pL\pN_]*|[=!<>^$]=|=~|->|.)`)
	numberSyntax = regexp.MustCompile(`^[-+]?(?i:inf\b|nan\b|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)`)
)

func (s *scanner) advance(n int) {
	s.at = len(s.text) - len(strings.TrimLeftFunc(s.text[min(s.at+n, len(s.text)):], unicode.IsSpace))
}

// peek returns the next word or sign, or "" at the end.
func (s *scanner) peek() string { return tokenSyntax.FindString(s.text[s.at:]) }

// accept consumes the next token if it is the given one, in any letter case.
func (s *scanner) accept(token string) bool {
	next := s.peek()
	if !strings.EqualFold(next, token) {
		return false
	}
	s.advance(len(next))
	return true
}

// choose consumes the next token if it is one of words, and returns its index or -1.
func (s *scanner) choose(words []string) int { return slices.IndexFunc(words, s.accept) }

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.want(strconv.Quote(token))
	}
}

// want fails at the next token, and says what should have been there.
func (s *scanner) want(what string) {
	if next := s.peek(); next != "" {
		s.failf(s.at, "want %s, not %.40q", what, next)
	}
	s.failf(s.at, "want %s, but the text ends", what)
}

func (s *scanner) failf(offset int, format string, args ...any) {
	if s.err != nil {
		return
	}
	before := s.text[:offset]
	place := perfwarp.Place{Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])}
	if strings.Contains(strings.TrimSpace(s.text), "\n") {
		place.Line = int64(1 + strings.Count(before, "\n"))
	}
	s.err, s.at = diag.At(place, fmt.Errorf(format, args...)), len(s.text)
}

// spend counts terms against the limit, which also bounds the nesting.
func (s *scanner) spend(terms int) {
	if terms > s.limit-s.size {
		s.failf(s.at, "%w", diag.Limit("terms in the selection", int64(s.limit), "Parser.MaxTerms"))
		return
	}
	s.size += terms
}

func (s *scanner) atString() bool { return strings.ContainsAny(s.peek(), "\"'`") }

// str reads a string. Between double quotes Go's escapes apply, and any other
// backslash stands for itself, as regular expressions need. Between single
// quotes or backquotes there are no escapes.
func (s *scanner) str() string {
	if !s.atString() {
		s.want("a quoted string")
		return ""
	}
	quote, rest := s.text[s.at], s.text[s.at+1:]
	var text []byte
	for rest != "" && rest[0] != quote {
		c, multibyte, tail, err := strconv.UnquoteChar(rest, '"')
		switch {
		case quote != '"' || rest[0] != '\\' || err != nil:
			text, tail = append(text, rest[0]), rest[1:]
		case multibyte:
			text = utf8.AppendRune(text, c)
		default:
			text = append(text, byte(c))
		}
		rest = tail
	}
	if rest == "" {
		s.failf(s.at, "the string has no closing quote")
	}
	s.advance(len(s.text) - s.at - len(rest) + 1)
	return string(text)
}

// matching returns the test of a regular expression that was read at offset.
func (s *scanner) matching(offset int, before, expr, after string) Selection {
	re, err := regexp.Compile(expr)
	if err == nil && before+after != "" {
		re, err = regexp.Compile(before + "(?:" + expr + ")" + after)
	}
	if err != nil {
		s.failf(offset, "%w", err)
		return None()
	}
	return NameMatches(re)
}

func (s *scanner) number() float64 {
	text := numberSyntax.FindString(s.text[s.at:])
	v, err := strconv.ParseFloat(text, 64)
	if text == "" {
		s.want("a number")
	} else if err != nil {
		s.failf(s.at, "the number is out of range")
	}
	s.advance(len(text))
	return v
}

// count reads the number of nodes of a step.
func (s *scanner) count() int {
	rest := s.text[s.at:]
	digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
	if digits == "" {
		s.want("a count")
	}
	n, _ := strconv.Atoi(digits) // too large gives the largest, which spend refuses
	s.spend(n)
	s.advance(len(digits))
	return n
}

func (s *scanner) comparison() Relation {
	if s.accept("=") {
		return Equal
	}
	c := s.choose(comparisonWords)
	if c < 0 {
		s.want("one of == != < <= > >=")
	}
	return Relation(max(c, 0))
}
