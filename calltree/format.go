package calltree

import (
	"fmt"
	"strconv"
	"strings"
)

// These are the words of the text form, which String writes and Parse reads.
var (
	operatorWords = []string{
		opAll: "all", opNone: "none", opLeaf: "leaf",
		opIs: "==", opContains: "~", opPrefix: "^=", opSuffix: "$=", opMatches: "=~",
		opDepth: "depth", opMetric: "metric", opHas: "has",
		opSubtree: "subtree", opAncestors: "ancestors", opChildren: "children",
		opParents: "parents", opOutermost: "outermost", opPath: "path",
		opNot: "!", opIntersect: "&", opUnion: "|", opMinus: "-", opXor: "^",
	}
	propertyWords   = []string{propertyName: "name", propertyBinary: "binary", propertyFile: "file", propertyAttribute: "attribute"}
	comparisonWords = []string{Equal: "==", NotEqual: "!=", Less: "<", AtMost: "<=", Greater: ">", AtLeast: ">="}
)

// These say how tightly the operators bind, which is as in Go.
const (
	bindsSum = iota
	bindsProduct
	bindsOperand
)

func (op operator) binds() int {
	switch op {
	case opUnion, opMinus, opXor:
		return bindsSum
	case opIntersect:
		return bindsProduct
	}
	return bindsOperand
}

// String returns the relation as the text form spells it.
func (c Relation) String() string { return comparisonWords[min(c, AtLeast)] }

// String returns the text form of s, from which Parse gives the same selection.
func (s Selection) String() string {
	var b strings.Builder
	s.format(&b, bindsSum)
	return b.String()
}

// MarshalText returns the text form of s.
func (s Selection) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// format writes s, in parentheses if it binds less tightly than its place needs.
func (s *Selection) format(b *strings.Builder, need int) {
	if s.op.binds() < need {
		b.WriteByte('(')
		defer b.WriteByte(')')
	}
	switch word := operatorWords[s.op]; s.op {
	case opAll, opNone, opLeaf:
		b.WriteString(word)
	case opIs, opContains, opPrefix, opSuffix, opMatches:
		fmt.Fprintf(b, "%s %s %q", s.field(), word, s.text)
	case opDepth:
		fmt.Fprintf(b, "depth %v %s", s.compare, formatNumber(s.number))
	case opMetric:
		fmt.Fprintf(b, "metric(%q) %v %s", s.text, s.compare, formatNumber(s.number))
	case opHas:
		fmt.Fprintf(b, "has(%q)", s.text)
	case opSubtree, opAncestors, opChildren, opParents, opOutermost:
		b.WriteString(word + "(")
		s.args[0].format(b, bindsSum)
		b.WriteByte(')')
	case opPath:
		b.WriteString("path(")
		for i, step := range s.steps {
			if i > 0 {
				b.WriteString(", ")
			}
			step.format(b)
		}
		b.WriteByte(')')
	case opNot:
		b.WriteString(word)
		s.args[0].format(b, bindsOperand)
	default:
		s.args[0].format(b, s.op.binds())
		b.WriteString(" " + word + " ")
		s.args[1].format(b, s.op.binds()+1)
	}
}

// field returns the words by which a test names what it reads.
func (s *Selection) field() string {
	switch {
	case s.op == opMetric || s.op == opHas:
		return "metric"
	case s.property == propertyAttribute:
		return fmt.Sprintf("attribute(%q)", s.key)
	}
	return propertyWords[s.property]
}

func (s *Step) format(b *strings.Builder) {
	if s.test.op == opAll {
		b.WriteByte('.')
	} else {
		s.test.format(b, bindsSum)
	}
	switch [2]int{s.least, s.most} {
	case [2]int{1, 1}:
	case [2]int{0, Unbounded}:
		b.WriteByte('*')
	case [2]int{1, Unbounded}:
		b.WriteByte('+')
	case [2]int{0, 1}:
		b.WriteByte('?')
	case [2]int{s.least, s.least}:
		fmt.Fprintf(b, "{%d}", s.least)
	case [2]int{s.least, Unbounded}:
		fmt.Fprintf(b, "{%d,}", s.least)
	default:
		fmt.Fprintf(b, "{%d,%d}", s.least, s.most)
	}
}

func formatNumber(v float64) string {
	return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(v, 'g', -1, 64), "+"))
}
