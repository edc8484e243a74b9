package calltree

import (
	"math"
	"regexp"
	"slices"
	"unicode"
	"unicode/utf8"
)

// hatchetPath returns the pattern that matches what Hatchet's does. There a *
// or + ends at the first node that passes the next step's test, though the
// first node of a + and of the whole chain is taken whatever it passes.
func hatchetPath(steps []Step) Selection {
	var ours []Step
	for i, step := range steps {
		if step.most != Unbounded || i == len(steps)-1 {
			ours = append(ours, step)
			continue
		}
		if step.least > 0 || i == 0 {
			ours = append(ours, Repeat(step.test, step.least, 1))
		}
		ours = append(ours, Repeat(step.test.Minus(steps[i+1].test), 0, Unbounded))
	}
	return Path(ours...)
}

// hatchetQuery reads the string dialect: one MATCH, or several in braces.
func (s *scanner) hatchetQuery() Selection {
	if !s.accept("MATCH") {
		return s.compound(s.hatchetQuery)
	}
	var steps []Step
	var names []string
	for more := true; more; more = s.accept("->") {
		offset := s.at
		step, name := s.hatchetStep()
		if name != "" && slices.Contains(names, name) {
			s.failf(offset, "two steps are named %.40q", name)
		}
		steps, names = append(steps, step), append(names, name)
	}
	switch {
	case !s.accept("WHERE"):
		return hatchetPath(steps)
	case s.peek() != "{":
		return s.where(steps, names)
	}
	return s.compound(func() Selection { return s.where(steps, names) })
}

// compound reads parts in braces that are joined from left to right.
func (s *scanner) compound(part func() Selection) Selection {
	operand := func() Selection {
		s.spend(1)
		negated := s.accept("NOT")
		s.expect("{")
		if s.err != nil {
			return None()
		}
		sel := part()
		s.expect("}")
		return negate(sel, negated)
	}
	sel := operand()
	for {
		i := s.choose([]string{"AND", "OR", "XOR"})
		if i < 0 {
			return sel
		}
		sel = combine([]operator{opIntersect, opUnion, opXor}[i], sel, operand())
	}
}

// hatchetStep reads (count), (name) or (count, name).
func (s *scanner) hatchetStep() (step Step, name string) {
	s.expect("(")
	step = One(All())
	if s.atName() {
		s.spend(1)
		name = s.name()
	} else {
		step = s.hatchetCount()
		if s.accept(",") {
			name = s.name()
		}
	}
	s.expect(")")
	return step, name
}

func (s *scanner) hatchetCount() Step {
	s.spend(1)
	offset := s.at
	if !s.atString() {
		if n := s.count(); n > 0 {
			return Repeat(All(), n, n)
		}
	} else {
		switch s.str() {
		case ".":
			return One(All())
		case "*":
			return Repeat(All(), 0, Unbounded)
		case "+":
			return Repeat(All(), 1, Unbounded)
		}
	}
	s.failf(offset, `a count is ".", "*", "+" or a number from 1`)
	return Step{}
}

func (s *scanner) atName() bool {
	first, _ := utf8.DecodeRuneInString(s.peek())
	return first == '_' || unicode.IsLetter(first)
}

func (s *scanner) name() string {
	if !s.atName() {
		s.want("the name of a step")
	}
	name := s.peek()
	s.advance(len(name))
	return name
}

// A clause gathers the conditions on one step, with AND binding before OR.
type clause struct {
	alternatives []Selection
}

func (c *clause) add(condition Selection, or bool) {
	if last := len(c.alternatives) - 1; or || last < 0 {
		c.alternatives = append(c.alternatives, condition)
	} else {
		c.alternatives[last] = c.alternatives[last].Intersect(condition)
	}
}

func (c *clause) test() Selection {
	if len(c.alternatives) == 0 {
		return All()
	}
	sel := c.alternatives[0]
	for _, other := range c.alternatives[1:] {
		sel = sel.Union(other)
	}
	return sel
}

// where reads conditions. As in Hatchet, each joins those on its own step, and
// the tests of all steps must hold.
func (s *scanner) where(steps []Step, names []string) Selection {
	s.spend(len(steps))
	clauses := map[string]*clause{}
	for _, name := range names {
		clauses[name] = new(clause)
	}
	for or := false; s.err == nil; {
		s.spend(1)
		negated := s.accept("NOT")
		offset := s.at
		if name := s.name(); clauses[name] != nil {
			clauses[name].add(negate(s.condition(), negated), or)
		} else {
			s.failf(offset, "no step is named %.40q", name)
		}
		or = s.accept("OR")
		if !or && !s.accept("AND") {
			break
		}
	}
	tested := make([]Step, len(steps))
	for i, step := range steps {
		tested[i] = Step{clauses[names[i]].test(), step.least, step.most}
	}
	return hatchetPath(tested)
}

// condition reads what follows the name of a step.
func (s *scanner) condition() Selection {
	if s.accept("IS") {
		negated := s.accept("NOT")
		s.expect("LEAF")
		return negate(Leaf(), negated)
	}
	s.expect(".")
	key := s.key()
	switch {
	case s.accept("IS"):
		negated := s.accept("NOT")
		return negate(s.special(key), negated)
	case key == "name" || textCondition.MatchString(s.text[s.at:]):
		return onColumn(key, s.nameCondition())
	}
	return numberTest(key, s.comparison(), s.number())
}

var textCondition = regexp.MustCompile(`^(?i:=~|=\s*["']|CONTAINS|STARTS|ENDS)`)

// onColumn turns a test of the name into one of another column of Hatchet's that holds text.
func onColumn(column string, test Selection) Selection {
	switch column {
	case "name":
	case "module":
		test.property = propertyBinary
	case "file":
		test.property = propertyFile
	default:
		test.property, test.key = propertyAttribute, column
	}
	return test
}

func (s *scanner) key() string {
	offset := s.at
	key := s.str()
	if key == "node_id" {
		s.failf(offset, `"node_id" is Hatchet's own numbering: select by name or path`)
	}
	return key
}

func (s *scanner) special(key string) Selection {
	i := s.choose([]string{"INF", "NAN", "NONE"})
	switch {
	case i < 0:
		s.want("NONE, NAN or INF")
	case key == "name" || key == "depth":
	case i == 0:
		return Value(key, Equal, math.Inf(1)).Union(Value(key, Equal, math.Inf(-1)))
	default:
		return Not(Has(key))
	}
	return None()
}

func (s *scanner) nameCondition() Selection {
	switch {
	case s.accept("="):
		return NameIs(s.str())
	case s.accept("CONTAINS"):
		return NameContains(s.str())
	case s.accept("STARTS"):
		s.expect("WITH")
		return NameHasPrefix(s.str())
	case s.accept("ENDS"):
		s.expect("WITH")
		return NameHasSuffix(s.str())
	case s.accept("=~"):
		offset := s.at
		return s.matching(offset, "^", s.str(), "")
	}
	s.want("=, =~, CONTAINS, STARTS WITH or ENDS WITH")
	return None()
}

func numberTest(key string, c Relation, v float64) Selection {
	switch {
	case key != "depth":
		return Value(key, c, v)
	case c == Equal && v == -1:
		return Leaf()
	}
	return Selection{op: opDepth, compare: c, number: v}
}

func negate(s Selection, negated bool) Selection {
	if negated {
		return Not(s)
	}
	return s
}
