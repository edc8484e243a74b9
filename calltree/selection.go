package calltree

import (
	"regexp"
	"slices"
)

// A Selection describes a set of nodes, in any profile. It is an immutable
// value. The zero value selects every node.
type Selection struct {
	op       operator
	text     string // the operand of a text test, or the name of a metric
	property property
	key      string // the name of the attribute, if the test reads one
	compare  Relation
	number   float64
	regexp   *regexp.Regexp
	args     []Selection
	steps    []Step
}

type operator uint8

const (
	opAll operator = iota
	opNone
	opLeaf

	opIs
	opContains
	opPrefix
	opSuffix
	opMatches

	opDepth
	opMetric
	opHas

	opSubtree
	opAncestors
	opChildren
	opParents
	opOutermost
	opPath

	opNot
	opIntersect
	opUnion
	opMinus
	opXor
)

// A property is the part of a node that a text test reads.
type property uint8

const (
	propertyName property = iota
	propertyBinary
	propertyFile
	propertyAttribute
)

// A Relation compares a node's number, on its left, with a given one.
type Relation uint8

// These are the relations. An absent value passes none of them.
const (
	Equal Relation = iota
	NotEqual
	Less
	AtMost
	Greater
	AtLeast
)

// All selects every node.
func All() Selection { return Selection{} }

// None selects no node. Start from it to build the union of many selections.
func None() Selection { return Selection{op: opNone} }

// Leaf selects the nodes with no children.
func Leaf() Selection { return Selection{op: opLeaf} }

// NameIs selects the nodes with exactly this name.
func NameIs(name string) Selection { return Selection{op: opIs, text: name} }

// NameContains selects the nodes whose name contains part.
func NameContains(part string) Selection { return Selection{op: opContains, text: part} }

// NameHasPrefix selects the nodes whose name starts with prefix.
func NameHasPrefix(prefix string) Selection { return Selection{op: opPrefix, text: prefix} }

// NameHasSuffix selects the nodes whose name ends with suffix.
func NameHasSuffix(suffix string) Selection { return Selection{op: opSuffix, text: suffix} }

// NameMatches selects the nodes whose name contains a match of re.
func NameMatches(re *regexp.Regexp) Selection {
	return Selection{op: opMatches, text: re.String(), regexp: re}
}

// Depth selects nodes by their depth. That of a root is 0.
func Depth(c Relation, depth int) Selection {
	return Selection{op: opDepth, compare: c, number: float64(depth)}
}

// Value selects nodes by their value of a metric.
func Value(metric string, c Relation, value float64) Selection {
	return Selection{op: opMetric, text: metric, compare: c, number: value}
}

// Has selects the nodes where a metric is not absent. Unlike Value, it accepts
// a profile that lacks the metric.
func Has(metric string) Selection { return Selection{op: opHas, text: metric} }

// Subtree selects the nodes of s and all below them.
func Subtree(s Selection) Selection { return combine(opSubtree, s) }

// Ancestors selects the nodes of s and all above them.
func Ancestors(s Selection) Selection { return combine(opAncestors, s) }

// Children selects the nodes whose parent is in s.
func Children(s Selection) Selection { return combine(opChildren, s) }

// Parents selects the nodes that have a child in s.
func Parents(s Selection) Selection { return combine(opParents, s) }

// Outermost selects the nodes of s that lie below no other node of s.
func Outermost(s Selection) Selection { return combine(opOutermost, s) }

// Not selects the nodes outside s.
func Not(s Selection) Selection { return combine(opNot, s) }

// Union selects the nodes in s or t.
func (s Selection) Union(t Selection) Selection { return combine(opUnion, s, t) }

// Intersect selects the nodes in both s and t.
func (s Selection) Intersect(t Selection) Selection { return combine(opIntersect, s, t) }

// Minus selects the nodes in s and not in t.
func (s Selection) Minus(t Selection) Selection { return combine(opMinus, s, t) }

// Xor selects the nodes in exactly one of s and t.
func (s Selection) Xor(t Selection) Selection { return combine(opXor, s, t) }

// Metrics returns the names of the metrics that s tests, in sorted order.
func (s Selection) Metrics() []string {
	var names []string
	for _, test := range s.tests(nil) {
		if test.op == opMetric || test.op == opHas {
			names = append(names, test.text)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// tests appends the parts of s that refer to something by name, from left to right.
func (s Selection) tests(found []Selection) []Selection {
	if opIs <= s.op && s.op <= opMatches || s.op == opMetric || s.op == opHas {
		found = append(found, s)
	}
	for _, arg := range s.args {
		found = arg.tests(found)
	}
	for _, step := range s.steps {
		found = step.test.tests(found)
	}
	return found
}

func combine(op operator, args ...Selection) Selection { return Selection{op: op, args: args} }
