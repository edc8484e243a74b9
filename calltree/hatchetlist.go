package calltree

import "regexp"

var numberCondition = regexp.MustCompile(`^\s*([<>=!]|[\d.]+\s*$)`)

// hatchetList reads Hatchet's object dialect, written as JSON or as Python.
func (s *scanner) hatchetList() Selection {
	var steps []Step
	s.list("[", "]", func() { steps = append(steps, s.listedStep()) })
	return hatchetPath(steps)
}

// list reads items between brackets, with commas between or after them.
func (s *scanner) list(open, shut string, item func()) {
	s.expect(open)
	for more := true; more && s.peek() != shut; more = s.accept(",") {
		s.spend(1)
		item()
	}
	s.expect(shut)
}

// listedStep reads a count, a map of tests, or the pair of both.
func (s *scanner) listedStep() Step {
	if s.peek() == "{" {
		return One(s.testMap())
	}
	i := s.choose([]string{"(", "["})
	step := s.hatchetCount()
	if i >= 0 {
		// To Python, ("*") is "*".
		if s.accept(",") && s.peek() == "{" {
			step.test = s.testMap()
			s.accept(",")
		}
		s.expect([]string{")", "]"}[i])
	}
	return step
}

func (s *scanner) testMap() Selection {
	var c clause
	s.list("{", "}", func() {
		key := s.key()
		s.expect(":")
		if s.peek() == "[" {
			s.list("[", "]", func() { c.add(s.mappedTest(key), false) })
		} else {
			c.add(s.mappedTest(key), false)
		}
	})
	return c.test()
}

// mappedTest reads a number, a comparison in quotes, or a regular expression for a
// whole text.
func (s *scanner) mappedTest(key string) Selection {
	offset := s.at
	if key != "name" && !s.atString() {
		return numberTest(key, Equal, s.number())
	}
	inner := scanner{text: s.str()}
	if key == "name" || key != "depth" && !numberCondition.MatchString(inner.text) {
		return onColumn(key, s.matching(offset, "^", inner.text, "$"))
	}
	inner.advance(0)
	test := numberTest(key, inner.comparison(), inner.number())
	if inner.err != nil || inner.peek() != "" {
		s.failf(offset, `want a comparison such as "> 5"`)
	}
	return test
}
