package calltree

import (
	"cmp"
	"strings"
)

// A Parser reads the text of selections. The zero value is the default.
type Parser struct {
	// MaxTerms bounds the tests, axes, parentheses and steps of one selection,
	// where a step also counts as often as it may repeat. The default is 1,024.
	MaxTerms int
}

// Parse reads a selection with the default Parser.
func Parse(text string) (Selection, error) { return Parser{}.Parse(text) }

// Parse reads a selection in the form that [Selection.String] writes, or a
// query in either dialect of Hatchet. docs/selection.md has the grammar. An
// error is an [*perfwarp.Error] whose column counts characters from 1. It matches
// [perfwarp.ErrLimit] if the selection is larger than [Parser.MaxTerms] allows.
func (p Parser) Parse(text string) (Selection, error) {
	s := &scanner{text: text, limit: cmp.Or(max(p.MaxTerms, 0), 1024)}
	s.advance(len(text) - len(strings.TrimPrefix(text, "\ufeff")))
	var sel Selection
	switch strings.ToUpper(s.peek()) {
	case "MATCH", "{", "NOT":
		sel = s.hatchetQuery()
	case "[":
		sel = s.hatchetList()
	default:
		sel = s.sum()
	}
	if s.peek() != "" {
		s.want("an operator or the end")
	}
	if s.err != nil {
		return None(), s.err
	}
	return sel, nil
}

// UnmarshalText sets s as Parse reads it, so a selection can be a flag.
func (s *Selection) UnmarshalText(text []byte) (err error) {
	*s, err = Parse(string(text))
	return err
}

// operator consumes an operator in the range from first to last.
func (s *scanner) operator(first, last operator) (operator, bool) {
	i := s.choose(operatorWords[first : last+1])
	return first + operator(i), i >= 0
}

func (s *scanner) sum() Selection {
	sel := s.product()
	for {
		op, ok := s.operator(opUnion, opXor)
		if !ok {
			return sel
		}
		sel = combine(op, sel, s.product())
	}
}

func (s *scanner) product() Selection {
	sel := s.operand()
	for s.accept("&") {
		sel = sel.Intersect(s.operand())
	}
	return sel
}

func (s *scanner) operand() Selection {
	s.spend(1)
	if op, ok := s.operator(opSubtree, opOutermost); ok {
		return combine(op, parenthesized(s, s.sum))
	}
	switch {
	case s.accept("!") || s.accept("^"):
		return Not(s.operand())
	case s.peek() == "(":
		return parenthesized(s, s.sum)
	case s.accept("path"):
		return Path(parenthesized(s, s.steps)...)
	}
	return s.test()
}

func parenthesized[T any](s *scanner, inner func() T) T {
	s.expect("(")
	v := inner()
	s.expect(")")
	return v
}

func (s *scanner) test() Selection {
	if op, ok := s.operator(opAll, opLeaf); ok {
		return Selection{op: op}
	}
	if f := s.choose(propertyWords); f >= 0 {
		return s.textTest(property(f))
	}
	switch {
	case s.atString():
		return NameIs(s.str())
	case s.accept("depth"):
		return Selection{op: opDepth, compare: s.comparison(), number: s.number()}
	case s.accept("metric"):
		return Value(parenthesized(s, s.str), s.comparison(), s.number())
	case s.accept("has"):
		return Has(parenthesized(s, s.str))
	}
	s.want(`a selection, such as name ~ "Solve" or subtree("main")`)
	return None()
}

func (s *scanner) textTest(f property) Selection {
	key := ""
	if f == propertyAttribute {
		key = parenthesized(s, s.str)
	}
	op, ok := s.operator(opIs, opMatches)
	switch {
	case ok:
	case s.accept("="):
		op = opIs
	case s.accept("!="):
		return Not(Selection{op: opIs, property: f, key: key, text: s.str()})
	default:
		s.want("one of == != ~ ^= $= =~")
		return None()
	}
	offset := s.at
	sel := Selection{op: op, text: s.str()}
	if op == opMatches {
		sel = s.matching(offset, "", sel.text, "")
	}
	sel.property, sel.key = f, key
	return sel
}

func (s *scanner) steps() []Step {
	var steps []Step
	for more := s.peek() != ")"; more; more = s.accept(",") {
		steps = append(steps, s.step())
	}
	return steps
}

func (s *scanner) step() Step {
	s.spend(1)
	test := All()
	if !s.accept(".") && !strings.ContainsAny(s.peek(), "*+?{") {
		test = s.sum()
	}
	switch {
	case s.accept("*"):
		return Repeat(test, 0, Unbounded)
	case s.accept("+"):
		return Repeat(test, 1, Unbounded)
	case s.accept("?"):
		return Repeat(test, 0, 1)
	case s.accept("{"):
		least, most := s.bounds()
		s.expect("}")
		return Repeat(test, least, most)
	}
	return One(test)
}

func (s *scanner) bounds() (least, most int) {
	least = s.count()
	switch {
	case !s.accept(","):
		return least, least
	case s.peek() == "}":
		return least, Unbounded
	}
	offset := s.at
	most = s.count()
	if most < least {
		s.failf(offset, "the count %d is below %d", most, least)
	}
	return least, most
}
