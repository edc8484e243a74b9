package calltree

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/suggest"
)

// ErrMisspelt means that a selection has a name that matches nothing, where a near
// spelling would.
var ErrMisspelt = errors.New("a name is misspelt")

// Names holds what a selection can refer to by name in some profiles: their regions,
// binaries, source files, attributes and metrics. The zero value is empty.
type Names struct {
	set map[Label]struct{}
}

// A Label is one name in a profile. Field is the word by which a selection tests it, such as
// "name", "file" or "metric".
type Label struct{ Field, Text string }

// Add adds the names in a profile.
func (n *Names) Add(p *Profile) {
	for _, frame := range p.Tree.frames {
		n.AddLabel(Label{"name", frame.Name})
		if frame.Binary != "" || frame.File != "" {
			n.AddLabel(Label{"binary", frame.Binary})
			n.AddLabel(Label{"file", frame.File})
		}
	}
	for _, m := range p.Metrics {
		n.AddLabel(Label{"metric", m.Name})
	}
	for _, a := range p.Attributes {
		field := (&Selection{op: opIs, property: propertyAttribute, key: a.Name}).field()
		for _, text := range a.Values {
			n.AddLabel(Label{field, text})
		}
	}
}

// AddLabel adds one name.
func (n *Names) AddLabel(l Label) {
	if _, known := n.set[l]; known {
		return
	}
	if n.set == nil {
		n.set = map[Label]struct{}{}
	}
	n.set[Label{l.Field, strings.Clone(l.Text)}] = struct{}{} // The copy lets go of the file's text.
}

// Labels yields the names in sorted order.
func (n *Names) Labels() iter.Seq[Label] {
	return slices.Values(slices.SortedFunc(maps.Keys(n.set), func(a, b Label) int {
		return cmp.Or(strings.Compare(a.Field, b.Field), strings.Compare(a.Text, b.Text))
	}))
}

// Check looks for names in the selections that match nothing. If a near spelling
// would match, it returns an error that suggests it and matches [ErrMisspelt].
// Otherwise the name gets a warning, as the profiles may well lack that region.
// A nil Names knows nothing, and accepts all.
func (n *Names) Check(selections ...Selection) (warnings []perfwarp.Warning, _ error) {
	if n == nil {
		return nil, nil
	}
	var tests []nameTest
	for _, s := range (Selection{op: opUnion, args: selections}).tests(nil) {
		t := nameTest{Label{s.field(), s.text}, s.op}
		if s.op == opMetric || s.op == opHas {
			t.op = opIs
		}
		if !slices.Contains(tests, t) {
			tests = append(tests, t)
		}
	}
	for _, t := range tests {
		if t.Text == "" || n.passes(t) {
			continue
		}
		// A spelling that is given too is no slip: the selection means to cover both.
		near := slices.DeleteFunc(n.near(t), func(text string) bool { return slices.Contains(tests, t.with(text)) })
		if len(near) > 0 {
			return warnings, kindError{ErrMisspelt, t.complaint() + "; did you mean " + suggest.Closest(t.Text, near) + "?"}
		}
		warnings = append(warnings, perfwarp.Warning{Message: t.complaint(), Count: 1})
	}
	return warnings, nil
}

// passes reports whether any name passes a test.
func (n *Names) passes(t nameTest) bool {
	s := Selection{op: t.op, text: t.Text}
	if t.op == opMatches {
		s.regexp = regexp.MustCompile(t.Text) // It comes from a compiled one.
	}
	for l := range n.set {
		if l.Field == t.Field && s.matches(l.Text) {
			return true
		}
	}
	return false
}

// near returns the spellings that are close to the text of t, and with which t would match.
func (n *Names) near(t nameTest) (texts []string) {
	if t.op == opMatches {
		if caseless := t.with("(?i)" + t.Text); n.passes(caseless) {
			return []string{caseless.Text}
		}
		return nil
	}
	// A list that was typed as one word is near each of its items.
	for _, item := range strings.FieldsFunc(t.Text, func(r rune) bool { return r == ',' || r == '|' }) {
		for l := range n.set {
			if l.Field != t.Field {
				continue
			}
			for _, part := range suggest.Parts(strings.TrimSpace(item), l.Text) {
				texts = append(texts, t.widen(l.Text, part[0], part[1]))
			}
		}
	}
	return texts
}

// A nameTest is one comparison with a text in a selection.
type nameTest struct {
	Label
	op operator
}

func (t nameTest) with(text string) nameTest { return nameTest{Label{t.Field, text}, t.op} }

// widen extends the part name[from:to] to the start or the end of the name, as far as the
// operator of t needs.
func (t nameTest) widen(name string, from, to int) string {
	if t.op == opIs || t.op == opPrefix {
		from = 0
	}
	if t.op == opIs || t.op == opSuffix {
		to = len(name)
	}
	return name[from:to]
}

func (t nameTest) complaint() string {
	verbs := []string{opIs: "is", opContains: "contains", opPrefix: "starts with", opSuffix: "ends with", opMatches: "matches"}
	return fmt.Sprintf("no %s %s %q", t.Field, verbs[t.op], t.Text)
}
