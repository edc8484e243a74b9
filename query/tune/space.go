package tune

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Parameter is one thing to tune, with the values that it may take.
type Parameter struct {
	name     string
	min, max float64
	whole    bool
	log      bool
	choices  []string
}

// Int returns a parameter that takes the integers from lo to hi.
func Int(name string, lo, hi int64) Parameter {
	return Parameter{name: name, min: float64(lo), max: float64(hi), whole: true}
}

// Real returns a parameter that takes the numbers from lo to hi.
func Real(name string, lo, hi float64) Parameter { return Parameter{name: name, min: lo, max: hi} }

// Choice returns a parameter that takes one of some values, which have no order.
func Choice(name string, values ...string) Parameter {
	return Parameter{name: name, max: float64(len(values) - 1), whole: true, choices: append([]string{}, values...)}
}

// Log returns p searched by ratios and not by differences, as suits a size or a
// rate. Its bounds must be positive.
func (p Parameter) Log() Parameter {
	p.log = true
	return p
}

// Name returns the name of p.
func (p Parameter) Name() string { return p.name }

// ParseParameter reads NAME=LO..HI, NAME=LO..HI:log or NAME=A,B,C. A range is of
// integers if both bounds are written as integers.
func ParseParameter(text string) (Parameter, error) {
	name, values, ok := strings.Cut(text, "=")
	if !ok {
		return Parameter{}, fmt.Errorf("parameter %q: write NAME=LO..HI, NAME=LO..HI:log or NAME=A,B,C", text)
	}
	p := Choice(name, strings.Split(values, ",")...)
	bounds, log := strings.CutSuffix(values, ":log")
	if from, to, isRange := strings.Cut(bounds, ".."); isRange && len(p.choices) == 1 {
		lo, loErr := strconv.ParseFloat(from, 64)
		hi, hiErr := strconv.ParseFloat(to, 64)
		if loErr != nil || hiErr != nil {
			return Parameter{}, fmt.Errorf("parameter %s: the bounds in %q are not numbers", name, values)
		}
		p = Parameter{name: name, min: lo, max: hi, log: log, whole: !strings.ContainsAny(from+to, ".eE")}
	}
	return p, p.check()
}

// UnmarshalText is [ParseParameter], for flags and configuration files.
func (p *Parameter) UnmarshalText(text []byte) (err error) {
	*p, err = ParseParameter(string(text))
	return err
}

// String returns p as [ParseParameter] reads it.
func (p Parameter) String() string {
	if p.choices != nil {
		return p.name + "=" + strings.Join(p.choices, ",")
	}
	text := p.name + "=" + formatNumber(p.min) + ".." + formatNumber(p.max)
	if !p.whole && p.max == math.Trunc(p.max) {
		text += ".0"
	}
	if p.log {
		text += ":log"
	}
	return text
}

func (p Parameter) check() error {
	fault := ""
	switch {
	case p.name == "" || slices.Contains(runColumns, p.name):
		fault = fmt.Sprintf("its name must not be empty or one of %q", runColumns)
	case p.choices != nil && (len(p.choices) == 0 || slices.Contains(p.choices, "")):
		fault = "a value is empty"
	case len(slices.Compact(slices.Sorted(slices.Values(p.choices)))) < len(p.choices):
		fault = "a value is given twice"
	case !(p.min <= p.max) || math.IsInf(p.max-p.min, 0) || math.IsNaN(p.max-p.min):
		fault = "its bounds must be finite, the lower one first"
	case p.whole && max(-p.min, p.max) > 1<<52:
		fault = "its bounds must lie within ±2^52"
	case p.log && p.min <= 0:
		fault = "a log scale needs positive bounds"
	default:
		return nil
	}
	return fmt.Errorf("parameter %q: %s", p.name, fault)
}

// span returns the ends of p's axis. Each integer owns a stretch of length 1.
func (p Parameter) span() (lo, hi float64) {
	lo, hi = p.min, p.max
	if p.whole {
		lo, hi = lo-0.5, hi+0.5
	}
	if p.log {
		return math.Log(lo), math.Log(hi)
	}
	return lo, hi
}

// value returns the allowed value nearest to the place u in [0, 1] on p's axis.
func (p Parameter) value(u float64) float64 {
	lo, hi := p.span()
	v := lo + u*(hi-lo)
	if p.log {
		v = math.Exp(v)
	}
	if p.whole {
		v = math.Floor(v + 0.5)
	}
	return min(max(v, p.min), p.max)
}

// place returns the position of a value on p's axis, from 0 to 1. It is the inverse of value.
func (p Parameter) place(v float64) float64 {
	lo, hi := p.span()
	if p.log {
		v = math.Log(v)
	}
	if lo == hi {
		return 0
	}
	return (v - lo) / (hi - lo)
}

func (p Parameter) format(u float64) string {
	v := p.value(u)
	switch {
	case p.choices != nil:
		return p.choices[int(v)]
	case p.whole:
		return strconv.FormatInt(int64(v), 10)
	}
	// The fewest digits that keep the place: a person reads these, and types them.
	for digits := 1; digits < 17; digits++ {
		short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
		if p.min <= short && short <= p.max && math.Abs(p.place(short)-p.place(v)) < 1e-5 {
			v = short
			break
		}
	}
	return formatNumber(v)
}

func formatNumber(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// parse returns the place of a value. One that lies outside the bounds, as after
// they were narrowed, still tells of its neighbours inside; an unknown choice does not.
func (p Parameter) parse(text string) (u float64, ok bool) {
	if p.choices != nil {
		i := slices.Index(p.choices, text)
		return p.place(float64(i)), i >= 0
	}
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	u = p.place(v)
	return u, err == nil && math.Abs(u) < 1e6
}

// A Space is the parameters of one search.
type Space []Parameter

// A Setting gives each parameter's value by name, as text: the form in which a
// command line and a profile's metadata hold it.
type Setting map[string]string

// Format returns a setting as "name=value name=value", in the order of s.
func (s Space) Format(setting Setting) string {
	pairs := make([]string, len(s))
	for i, p := range s {
		pairs[i] = p.name + "=" + setting[p.name]
	}
	return strings.Join(pairs, " ")
}

func (s Space) check() error {
	if len(s) == 0 {
		return errors.New("there is no parameter to tune")
	}
	for i, p := range s {
		if err := p.check(); err != nil {
			return err
		}
		if slices.ContainsFunc(s[:i], func(q Parameter) bool { return q.name == p.name }) {
			return fmt.Errorf("parameter %q is given twice", p.name)
		}
	}
	return nil
}

// contains reports whether each parameter may take its value in a setting.
func (s Space) contains(setting Setting) bool {
	return !slices.ContainsFunc(s, func(p Parameter) bool {
		if p.choices != nil {
			return !slices.Contains(p.choices, setting[p.name])
		}
		v, err := strconv.ParseFloat(strings.TrimSpace(setting[p.name]), 64)
		return err != nil || !(p.min <= v && v <= p.max) || p.whole && v != math.Trunc(v)
	})
}

// A point is a setting as its place on each parameter's axis.
type point []float64

func (s Space) point(setting Setting) (point, bool) {
	x := make(point, len(s))
	for i, p := range s {
		var ok bool
		if x[i], ok = p.parse(setting[p.name]); !ok {
			return nil, false
		}
	}
	return x, true
}

func (s Space) setting(x point) Setting {
	setting := make(Setting, len(s))
	for i, p := range s {
		setting[p.name] = p.format(x[i])
	}
	return setting
}

// snap moves x to the nearest allowed setting.
func (s Space) snap(x point) point {
	for i, p := range s {
		x[i] = p.place(p.value(x[i]))
	}
	return x
}

// gap returns the squared distance of a and b along parameter i.
func (s Space) gap(a, b point, i int) float64 {
	d := a[i] - b[i]
	if s[i].choices != nil && d != 0 {
		return 1
	}
	return d * d
}

// same reports whether a and b differ by no more than the digits that format drops.
func (s Space) same(a, b point) bool {
	for i, p := range s {
		if d := math.Abs(a[i] - b[i]); d > 2e-5 || d > 0 && p.whole {
			return false
		}
	}
	return true
}
