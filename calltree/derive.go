package calltree

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/internal/suggest"
)

// Derive returns the profile with one more metric, computed at each node by a formula
// of numbers, metrics, numeric metadata, parentheses and + - * /.
//
//	Bytes/Rep * Reps / "Avg time/rank" / 1e9
//
// A name may hold any character. Without quotes, the longest name that fits is taken. A
// value is absent where an operand is, or where a divisor is 0. Totals, filters and
// merges compute the formula again from the combined operands, so a ratio stays right.
func (p *Profile) Derive(name, formula string) (*Profile, error) {
	if name == "" || p.Metric(name) != nil {
		return nil, fmt.Errorf("a derived metric needs a name of its own, not %q", name)
	}
	inclusive := true
	c := p.calculate(formula, p.Tree.Len(), func(m *Metric) ([]float64, error) {
		inclusive = inclusive && m.Inclusive
		return m.Values, nil
	})
	if c.err != nil {
		return nil, c.err
	}
	q := p.withoutMetrics()
	q.Metrics = append(slices.Clip(p.Metrics), Metric{
		Name: name, Inclusive: inclusive, OverRegions: Same, OverRanks: Same, Formula: c.plain.String(), Values: c.result,
	})
	return q, nil
}

// compute returns a derived metric with its values computed from a form of each operand.
func (p *Profile) compute(m Metric, form func(*Metric) (Metric, error)) (Metric, error) {
	c := p.before(&m).calculate(m.Formula, p.Tree.Len(), func(operand *Metric) ([]float64, error) {
		formed, err := form(operand)
		return formed.Values, err
	})
	return m.withValues(c.result), c.err
}

func (p *Profile) derivedTotal(m *Metric, s Selection) (float64, error) {
	c := p.before(m).calculate(m.Formula, 1, func(operand *Metric) ([]float64, error) {
		total, err := p.Total(operand.Name, s)
		return []float64{total}, err
	})
	if c.err != nil {
		return math.NaN(), c.err
	}
	return c.result[0], nil
}

// before returns the metrics that precede m. A formula sees only those, so none can
// depend on itself.
func (p *Profile) before(m *Metric) *Profile {
	i := slices.IndexFunc(p.Metrics, func(other Metric) bool { return other.Name == m.Name })
	return &Profile{Metrics: p.Metrics[:max(i, 0)]}
}

// rederive computes the derived metrics of a new profile, and drops those whose operands it lacks.
func (p *Profile) rederive() {
	for i := 0; i < len(p.Metrics); i++ {
		if p.Metrics[i].Formula == "" {
			continue
		}
		var err error
		if p.Metrics[i], err = p.compute(p.Metrics[i], func(m *Metric) (Metric, error) { return *m, nil }); err != nil {
			p.Metrics = slices.Delete(p.Metrics, i, i+1)
			i--
		}
	}
}

// A calculation evaluates a formula on columns while it reads it.
type calculation struct {
	scanner
	p       *Profile
	rows    int
	operand func(*Metric) ([]float64, error)

	plain  strings.Builder // the formula with its names in quotes and its metadata as numbers
	result []float64
}

func (p *Profile) calculate(formula string, rows int, operand func(*Metric) ([]float64, error)) *calculation {
	c := &calculation{scanner: scanner{text: formula, limit: 1024}, p: p, rows: rows, operand: operand}
	c.advance(0)
	c.result = c.terms()
	if c.peek() != "" {
		c.want("one of + - * / or the end")
	}
	return c
}

// sign consumes the next character if it is one of the given ones, and returns it or 0.
func (c *calculation) sign(signs string) byte {
	if c.at == len(c.text) || strings.IndexByte(signs, c.text[c.at]) < 0 {
		return 0
	}
	sign := c.text[c.at]
	c.plain.WriteByte(sign)
	c.advance(1)
	return sign
}

func (c *calculation) terms() []float64   { return c.chain("+-", c.factors) }
func (c *calculation) factors() []float64 { return c.chain("*/", c.factor) }

func (c *calculation) chain(signs string, part func() []float64) []float64 {
	values := part()
	for sign := c.sign(signs); sign != 0; sign = c.sign(signs) {
		for i, v := range part() {
			values[i] = apply(sign, values[i], v)
		}
	}
	return values
}

func apply(sign byte, a, b float64) float64 {
	switch {
	case sign == '+':
		return a + b
	case sign == '-':
		return a - b
	case sign == '*':
		return a * b
	case b == 0:
		return math.NaN()
	}
	return a / b
}

// factor returns a column that the caller may change.
func (c *calculation) factor() []float64 {
	c.spend(1)
	offset := c.at
	if c.atString() {
		return c.named(offset, c.str())
	}
	if name := c.longestName(); name != "" {
		c.advance(len(name))
		return c.named(offset, name)
	}
	switch c.sign("-(") {
	case '-':
		values := c.factor()
		for i, v := range values {
			values[i] = -v
		}
		return values
	case '(':
		values := c.terms()
		if c.sign(")") == 0 {
			c.want(`")"`)
		}
		return values
	}
	if c.atName() {
		return c.named(offset, c.name())
	}
	return c.constant(c.number())
}

// longestName returns the longest name of a metric or of metadata that the text goes on with.
func (c *calculation) longestName() (longest string) {
	for _, name := range c.names() {
		rest, ok := strings.CutPrefix(c.text[c.at:], name)
		rest = strings.TrimSpace(rest)
		if ok && len(name) > len(longest) && (rest == "" || strings.IndexByte("+-*/)", rest[0]) >= 0) {
			longest = name
		}
	}
	if numberSyntax.FindString(longest) == longest { // A number stays one, whatever a metric is called.
		return ""
	}
	return longest
}

func (c *calculation) names() (names []string) {
	for _, m := range c.p.Metrics {
		names = append(names, m.Name)
	}
	for key := range c.p.Metadata {
		names = append(names, key)
	}
	return names
}

func (c *calculation) named(offset int, name string) []float64 {
	m := c.p.Metric(name)
	if m == nil {
		v, err := strconv.ParseFloat(strings.TrimSpace(c.p.Metadata[name]), 64)
		if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
			names := c.names()
			slices.Sort(names)
			c.failf(offset, "%w or numeric metadata %q%s", ErrNoMetric, name, suggest.Hint(name, names))
		}
		return c.constant(v)
	}
	c.plain.WriteString(strconv.Quote(name))
	values, err := c.operand(m)
	if err != nil && c.err == nil {
		c.err, c.at = err, len(c.text)
	}
	if err != nil {
		return absent(c.rows)
	}
	return slices.Clone(values)
}

func (c *calculation) constant(v float64) []float64 {
	c.plain.WriteString(formatNumber(v))
	return slices.Repeat([]float64{v}, c.rows)
}
