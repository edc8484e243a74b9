package calltree

import (
	"math"
	"strings"
)

// Select returns the nodes of p that s describes. It fails only if s compares
// a metric that p lacks. Each test and operator takes one pass over the tree.
func (p *Profile) Select(s Selection) (Set, error) {
	e := evaluation{p: p}
	set := e.eval(&s)
	if e.err != nil {
		return Set{}, e.err
	}
	return set, nil
}

// An evaluation applies a selection to one profile. It stores the first error, so that the
// operators need not return one.
type evaluation struct {
	p   *Profile
	err error
}

// eval returns a set that the caller may change.
func (e *evaluation) eval(s *Selection) Set {
	t := e.p.Tree
	switch s.op {
	case opAll:
		return t.all()
	case opNone:
		return t.none()
	case opLeaf:
		return t.where(func(node int) bool { return t.End(node) == node+1 })
	case opIs, opContains, opPrefix, opSuffix, opMatches:
		return e.evalText(s)
	case opDepth:
		return t.where(func(node int) bool { return s.compare.holds(float64(t.depth[node]), s.number) })
	case opMetric, opHas:
		return e.evalMetric(s)
	case opSubtree:
		return t.descend(e.eval(&s.args[0]), t.all())
	case opAncestors:
		return t.ascend(e.eval(&s.args[0]), t.all())
	case opChildren:
		return t.childrenOf(e.eval(&s.args[0]))
	case opParents:
		return t.parentsOf(e.eval(&s.args[0]))
	case opOutermost:
		return t.outermost(e.eval(&s.args[0]))
	case opPath:
		return t.chains(e.states(s.steps))
	case opNot:
		return e.eval(&s.args[0]).apply(opXor, t.all())
	default:
		return e.eval(&s.args[0]).apply(s.op, e.eval(&s.args[1]))
	}
}

func (e *evaluation) evalText(s *Selection) Set {
	t := e.p.Tree
	if s.property != propertyAttribute {
		return t.whereFrame(func(f *Frame) bool { return s.matches(f.property(s.property)) })
	}
	a := e.p.Attribute(s.key)
	return t.where(func(node int) bool {
		if a == nil {
			return s.matches("")
		}
		return s.matches(a.Values[node])
	})
}

func (e *evaluation) evalMetric(s *Selection) Set {
	t, m := e.p.Tree, e.p.Metric(s.text)
	switch {
	case m != nil && s.op == opHas:
		return t.where(func(node int) bool { return !math.IsNaN(m.Values[node]) })
	case m != nil:
		return t.where(func(node int) bool { return s.compare.holds(m.Values[node], s.number) })
	case s.op == opMetric && e.err == nil:
		e.err = e.p.noMetric(s.text)
	}
	return t.none()
}

// whereFrame returns the nodes whose frame passes a test. It tests each distinct frame once.
func (t *Tree) whereFrame(test func(*Frame) bool) Set {
	passes := make([]bool, len(t.frames))
	for i := range t.frames {
		passes[i] = test(&t.frames[i])
	}
	return t.where(func(node int) bool { return passes[t.frame[node]] })
}

func (f *Frame) property(which property) string {
	return [...]string{propertyName: f.Name, propertyBinary: f.Binary, propertyFile: f.File}[which]
}

func (s *Selection) matches(text string) bool {
	switch s.op {
	case opIs:
		return text == s.text
	case opContains:
		return strings.Contains(text, s.text)
	case opPrefix:
		return strings.HasPrefix(text, s.text)
	case opSuffix:
		return strings.HasSuffix(text, s.text)
	default:
		return s.regexp.MatchString(text)
	}
}

func (c Relation) holds(a, b float64) bool {
	switch c {
	case Equal:
		return a == b
	case NotEqual:
		return a < b || a > b
	case Less:
		return a < b
	case AtMost:
		return a <= b
	case Greater:
		return a > b
	default:
		return a >= b
	}
}
