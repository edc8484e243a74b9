package query

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/suggest"
)

// ErrMisspelt means that a selection has a name that matches nothing, where a near
// spelling would.
var ErrMisspelt = errors.New("a name is misspelt")

type misspelling string

func (m misspelling) Error() string { return string(m) }
func (misspelling) Unwrap() error   { return ErrMisspelt }

// Names holds what a selection can refer to by name in some profiles: their regions,
// binaries, source files and metrics. The zero value is empty.
type Names struct {
	set map[label]struct{}
}

// A label is a text under the word by which a selection tests it.
type label struct{ field, text string }

// Add adds the names in a profile.
func (n *Names) Add(p *calltree.Profile) {
	for node := range p.Tree.Len() {
		frame := p.Tree.Frame(node)
		n.add(label{"name", frame.Name})
		if frame.Binary != "" || frame.File != "" {
			n.add(label{"binary", frame.Binary})
			n.add(label{"file", frame.File})
		}
	}
	for _, m := range p.Metrics {
		n.add(label{"metric", m.Name})
	}
}

func (n *Names) add(l label) {
	if _, known := n.set[l]; known {
		return
	}
	if n.set == nil {
		n.set = map[label]struct{}{}
	}
	n.set[label{l.field, strings.Clone(l.text)}] = struct{}{} // The copy lets go of the file's text.
}

func (n *Names) addAll(other *Names) {
	for l := range other.set {
		n.add(l)
	}
}

func (n *Names) sorted() []label {
	return slices.SortedFunc(maps.Keys(n.set), func(a, b label) int {
		return slices.Compare([]string{a.field, a.text}, []string{b.field, b.text})
	})
}

// Check looks for names in the selections that match nothing. If a near spelling
// would match, it returns an error that suggests it and matches [ErrMisspelt].
// Otherwise the name gets a warning, as the profiles may well lack that region.
// A nil Names knows nothing, and accepts all.
func (n *Names) Check(selections ...calltree.Selection) (warnings []Warning, _ error) {
	if n == nil {
		return nil, nil
	}
	tests := nameTests(selections)
	for _, t := range tests {
		if t.text == "" || n.any(t.field, t.matcher()) {
			continue
		}
		// A spelling that is given too is no slip: the selection means to cover both.
		near := slices.DeleteFunc(n.near(t), func(text string) bool {
			return slices.Contains(tests, nameTest{label{t.field, text}, t.operator})
		})
		if len(near) > 0 {
			return warnings, misspelling(t.complaint() + "; did you mean " + suggest.Closest(t.text, near) + "?")
		}
		warnings = append(warnings, Warning{Message: t.complaint(), Count: 1})
	}
	return warnings, nil
}

func (n *Names) any(field string, matches func(string) bool) bool {
	for l := range n.set {
		if l.field == field && matches(l.text) {
			return true
		}
	}
	return false
}

// near returns texts like that of t with which it would match.
func (n *Names) near(t nameTest) (texts []string) {
	if t.operator == "=~" {
		if caseless := (nameTest{label{t.field, "(?i)" + t.text}, t.operator}); n.any(t.field, caseless.matcher()) {
			return []string{caseless.text}
		}
		return nil
	}
	// A list that was typed as one word is near each of its items.
	for _, item := range strings.FieldsFunc(t.text, func(r rune) bool { return r == ',' || r == '|' }) {
		for l := range n.set {
			if l.field != t.field {
				continue
			}
			for _, part := range suggest.Parts(strings.TrimSpace(item), l.text) {
				texts = append(texts, t.widen(l.text, part[0], part[1]))
			}
		}
	}
	return texts
}

// A nameTest is one comparison with a text in a selection.
type nameTest struct {
	label
	operator string
}

// textTest finds the tests in the text form of a selection, which has no other strings.
var textTest = regexp.MustCompile(`(\w+)(?: (\S+) |\()("(?:[^"\\]|\\.)*")`)

// nameTests returns the tests of some selections, each once.
func nameTests(selections []calltree.Selection) (tests []nameTest) {
	for _, s := range selections {
		for _, m := range textTest.FindAllStringSubmatch(s.String(), -1) {
			text, _ := strconv.Unquote(m[3])
			t := nameTest{label{m[1], text}, m[2]}
			if t.operator == "" { // It is metric(...) or has(...).
				t.field, t.operator = "metric", "=="
			}
			if !slices.Contains(tests, t) {
				tests = append(tests, t)
			}
		}
	}
	return tests
}

func (t nameTest) matcher() func(string) bool {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(t.text, "\ufffd"))
	pattern := map[string]string{"==": "^" + quoted + "$", "~": quoted, "^=": "^" + quoted, "$=": quoted + "$", "=~": t.text}
	return regexp.MustCompile(pattern[t.operator]).MatchString
}

// widen returns the least of a name around one of its parts that passes a test like t.
func (t nameTest) widen(name string, from, to int) string {
	if t.operator == "==" || t.operator == "^=" {
		from = 0
	}
	if t.operator == "==" || t.operator == "$=" {
		to = len(name)
	}
	return name[from:to]
}

func (t nameTest) complaint() string {
	verb := map[string]string{"==": "is", "~": "contains", "^=": "starts with", "$=": "ends with", "=~": "matches"}
	return fmt.Sprintf("no %s %s %q", t.field, verb[t.operator], t.text)
}
