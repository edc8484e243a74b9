package query

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query/internal/param"
)

// A Condition is a test of a run's metadata. Its text is a key, an operator and a value,
// as in "cluster=tioga" or "jobsize >= 64".
//
// The operators = and != compare text, except that a float equals its shortest form:
// 1048576 is 1048576.000000, but 7.2 is not 7.20. The operators <, <=, > and >= compare
// numbers, and ~ looks for a part of the text. A run that lacks the key passes none.
type Condition struct {
	Key, Operator, Value string
}

var conditionSyntax = regexp.MustCompile(`^\s*(.+?)\s*(==|!=|<=|>=|[=<>~])\s*(.*?)\s*$`)

// UnmarshalText reads the text of a condition, so that it can be a flag.
func (c *Condition) UnmarshalText(text []byte) error {
	m := conditionSyntax.FindStringSubmatch(string(text))
	if m == nil {
		return fmt.Errorf("%q is no condition such as cluster=tioga or 'jobsize>=64'", text)
	}
	*c = Condition{m[1], strings.Replace(m[2], "==", "=", 1), m[3]}
	if strings.ContainsAny(c.Operator, "<>") && math.IsNaN(param.Number(c.Value)) {
		return fmt.Errorf("%s compares numbers, and %q is none", c.Operator, c.Value)
	}
	return nil
}

// MarshalText returns the text of c.
func (c Condition) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

func (c Condition) String() string { return c.Key + c.Operator + c.Value }

func (c Condition) holds(metadata map[string]string) bool {
	text, ok := metadata[c.Key]
	have, want := param.Number(text), param.Number(c.Value)
	equal := param.Plain(text) == param.Plain(c.Value) ||
		strings.ContainsAny(c.Value, "eE") && param.Plain(text) == strconv.FormatFloat(want, 'f', -1, 64)
	return ok && map[string]bool{
		"=": equal, "!=": !equal, "~": strings.Contains(text, c.Value),
		"<": have < want, "<=": have <= want, ">": have > want, ">=": have >= want,
	}[c.Operator]
}

// Meets reports whether some metadata meets all conditions. Of several "=" on one key, one will do.
func Meets(metadata map[string]string, conditions ...Condition) bool {
	return !slices.ContainsFunc(conditions, func(c Condition) bool {
		return !slices.ContainsFunc(conditions, func(other Condition) bool {
			return (other == c || c.Operator == "=" && other.Operator == "=" && other.Key == c.Key) && other.holds(metadata)
		})
	})
}

// Meeting returns the ensemble of the profiles that meet all conditions. Of several "="
// on one key, one will do. If none is left, what needs a profile fails with that cause.
func (e *Ensemble) Meeting(conditions ...Condition) *Ensemble {
	kept := e.WhereFunc(func(p *calltree.Profile) bool { return Meets(p.Metadata, conditions...) })
	if len(kept.Profiles) == 0 && len(e.Profiles) > 0 {
		conditions = slices.Clone(conditions)
		kept.unmatched = func() error { return e.Catalog().noneMeets(conditions) }
	}
	return kept
}

// A Derivation is a metric that [calltree.Profile.Derive] adds to each profile. Its text
// is "NAME = FORMULA".
type Derivation struct {
	Name, Formula string
}

// UnmarshalText reads the text of a derivation, so that it can be a flag.
func (d *Derivation) UnmarshalText(text []byte) error {
	name, formula, ok := strings.Cut(string(text), "=")
	*d = Derivation{strings.Trim(strings.TrimSpace(name), `"'`), strings.TrimSpace(formula)}
	if !ok || d.Name == "" || d.Formula == "" {
		return fmt.Errorf("%q is no derived metric such as 'GB/s = Bytes / time / 1e9'", text)
	}
	return nil
}

// MarshalText returns the text of d.
func (d Derivation) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Derivation) String() string { return d.Name + " = " + d.Formula }

func derive(p *calltree.Profile, derivations []Derivation) (_ *calltree.Profile, err error) {
	for _, d := range derivations {
		if p, err = p.Derive(d.Name, d.Formula); err != nil {
			return nil, fmt.Errorf("the formula of %q: %w", d.Name, err)
		}
	}
	return p, nil
}

// Derive returns the ensemble with more metrics in each profile.
func (e *Ensemble) Derive(derivations ...Derivation) (*Ensemble, error) {
	return e.Map(func(p *calltree.Profile) (*calltree.Profile, error) { return derive(p, derivations) })
}
