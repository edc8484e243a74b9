package feature

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/plain"
)

// ErrUnknown means that a feature needs a numeric column which the record lacks.
var ErrUnknown = errors.New("unknown feature")

// A Feature is one coordinate of the space that is clustered: a column, or the
// ratio of two.
type Feature struct {
	Name    string // as the user wrote it, without any formula or scale
	Column  string
	Divisor string // a column, or ""
	Unit    string // or ""
	Log     bool   // whether it is scaled logarithmically
}

type ratio struct{ name, column, divisor, unit string }

var derived = []ratio{
	{"IPC", "PAPI_TOT_INS", "PAPI_TOT_CYC", "instructions/cycle"},
	{"CPI", "PAPI_TOT_CYC", "PAPI_TOT_INS", "cycles/instruction"},
	{"branch_miss_rate", "PAPI_BR_MSP", "PAPI_BR_INS", "misses/branch"},
	{"stall_ratio", "RESOURCE_STALLS", "PAPI_TOT_CYC", "stalls/cycle"},
	{"l3_miss_rate", "PAPI_L3_TCM", "PAPI_TOT_INS", "misses/instruction"},
}

// Resolve returns the features with the given names, whose syntax is in the
// package comment. If the schema cannot supply one, the error matches
// [ErrUnknown] and lists those that it can.
func Resolve(schema *arrow.Schema, names ...string) ([]Feature, error) {
	features := make([]Feature, len(names))
	for i, name := range names {
		f, err := resolve(schema, name)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(features[:i], func(g Feature) bool { return g.Name == f.Name }) {
			return nil, fmt.Errorf("feature %q is named twice", f.Name)
		}
		features[i] = f
	}
	return features, nil
}

func resolve(schema *arrow.Schema, text string) (Feature, error) {
	// Native counters hold colons, and a CSV header may hold anything.
	if _, isColumn := find(schema, text); !isColumn {
		for _, suffix := range []string{":log", ":linear"} {
			if rest, ok := strings.CutSuffix(text, suffix); ok {
				f, err := define(schema, rest)
				f.Log = suffix == ":log"
				return f, err
			}
		}
	}
	return define(schema, text)
}

// define reads a column's name, a derived feature's name, or NAME=A/B.
func define(schema *arrow.Schema, text string) (Feature, error) {
	known := slices.IndexFunc(derived, func(r ratio) bool { return bare(r.name) == bare(text) })
	if field, ok := find(schema, text); ok {
		f := Feature{Name: text, Column: field.Name, Unit: column.Unit(field), Log: spansDecades(field.Name)}
		if f.Unit == "" && known >= 0 {
			f.Unit = derived[known].unit
		}
		return f, nil
	}
	if known >= 0 {
		r := derived[known]
		r.name = text
		return r.bind(schema)
	}
	name, formula, ok := strings.Cut(text, "=")
	if !ok {
		return Feature{}, unknown(schema, text, "")
	}
	a, b, ok := strings.Cut(formula, "/")
	r := ratio{name: strings.TrimSpace(name), column: strings.TrimSpace(a), divisor: strings.TrimSpace(b)}
	if !ok || r.name == "" || r.column == "" || r.divisor == "" {
		return Feature{}, fmt.Errorf("feature %q is not of the form NAME=A/B", text)
	}
	return r.bind(schema)
}

func (r ratio) bind(schema *arrow.Schema) (Feature, error) {
	a, ok := find(schema, r.column)
	if !ok {
		return Feature{}, unknown(schema, r.name, r.column)
	}
	b, ok := find(schema, r.divisor)
	if !ok {
		return Feature{}, unknown(schema, r.name, r.divisor)
	}
	if ua, ub := column.Unit(a), column.Unit(b); r.unit == "" && ua != "" && ub != "" && ua != ub {
		r.unit = ua + "/" + ub
	}
	return Feature{Name: r.name, Column: a.Name, Divisor: b.Name, Unit: r.unit}, nil
}

func unknown(schema *arrow.Schema, name, needs string) error {
	switch {
	case schema.HasField(cmp.Or(needs, name)):
		needs = fmt.Sprintf(" (column %q is not numeric)", cmp.Or(needs, name))
	case needs != "":
		needs = fmt.Sprintf(" (it needs %q)", needs)
	}
	have := "there is no numeric column"
	if names := Available(schema); len(names) > 0 {
		have = "the features here are " + plain.Line(strings.Join(names, ", "))
	}
	return fmt.Errorf("%w %q%s: %s", ErrUnknown, name, needs, have)
}

// Available returns the numeric columns of a schema, and then the derived
// features that they allow.
func Available(schema *arrow.Schema) []string {
	var names []string
	for _, field := range schema.Fields() {
		if column.Numeric(field.Type) {
			names = append(names, field.Name)
		}
	}
	has := func(name string) bool {
		_, ok := find(schema, name)
		return ok
	}
	for _, r := range derived {
		if !has(r.name) && has(r.column) && has(r.divisor) {
			names = append(names, r.name)
		}
	}
	return names
}

// find returns the numeric column with exactly that name, or else the first whose name
// differs only in case or prefix.
func find(schema *arrow.Schema, name string) (found arrow.Field, ok bool) {
	want := bare(name)
	for _, field := range schema.Fields() {
		switch {
		case !column.Numeric(field.Type):
		case field.Name == name:
			return field, true
		case !ok && bare(field.Name) == want:
			found, ok = field, true
		}
	}
	return found, ok
}

// bare returns a name in lower case, without ClusteringSuite's prefix.
func bare(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	if strings.HasPrefix(name, "d_") || strings.HasPrefix(name, "x_") {
		return name[2:]
	}
	return name
}

func spansDecades(name string) bool {
	name = bare(name)
	return name == "duration" || strings.HasPrefix(name, "papi_") && strings.HasSuffix(name, "_ins")
}
