package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A factor is x^(numerator/denominator) * log2(x)^logs.
type factor struct {
	numerator, denominator, logs int
	prior                        float64 // Those of all factors but the first add up to 1.
}

// factors has every factor that a law may use. The first is the number 1.
var factors = listFactors()

func listFactors() []factor {
	list, total := []factor{{0, 1, 0, 0}}, 0.0
	for _, family := range []struct {
		exponents [][2]int
		weights   []float64 // by the number of logarithms
	}{
		{[][2]int{{0, 1}}, []float64{0, 16, 3}},
		{[][2]int{{1, 1}}, []float64{24, 8, 1}},
		{[][2]int{{2, 1}}, []float64{12, 2, 0.3}},
		{[][2]int{{1, 2}, {3, 2}, {3, 1}}, []float64{5, 0.6, 0.1}},
		{[][2]int{{1, 3}, {2, 3}}, []float64{2, 0.2, 0.05}},
		{[][2]int{{1, 4}, {3, 4}, {5, 4}, {4, 3}, {5, 2}}, []float64{0.5, 0.1}},
		{[][2]int{{5, 3}, {7, 4}, {9, 4}, {7, 3}, {8, 3}, {11, 4}, {4, 1}}, []float64{0.2}},
		{[][2]int{{-1, 1}}, []float64{24, 2}},
		{[][2]int{{-1, 2}, {-2, 3}}, []float64{3}},
		{[][2]int{{-1, 4}, {-1, 3}, {-3, 4}, {-5, 4}, {-3, 2}, {-2, 1}, {-3, 1}}, []float64{0.6}},
	} {
		for _, e := range family.exponents {
			for logs, weight := range family.weights {
				if weight > 0 {
					list, total = append(list, factor{e[0], e[1], logs, weight}), total+weight
				}
			}
		}
	}
	for i := range list {
		list[i].prior /= total
	}
	return list
}

func (f factor) at(x float64) float64 {
	return math.Pow(x, float64(f.numerator)/float64(f.denominator)) * math.Pow(math.Log2(x), float64(f.logs))
}

func (f factor) format(x string) (parts []string) {
	switch {
	case f.numerator == 0:
	case f.denominator > 1:
		parts = append(parts, fmt.Sprintf("%s^(%d/%d)", x, f.numerator, f.denominator))
	case f.numerator == 1:
		parts = append(parts, x)
	case f.numerator < 0:
		parts = append(parts, fmt.Sprintf("%s^(%d)", x, f.numerator))
	default:
		parts = append(parts, fmt.Sprintf("%s^%d", x, f.numerator))
	}
	switch {
	case f.logs == 1:
		parts = append(parts, fmt.Sprintf("log2(%s)", x))
	case f.logs > 1:
		parts = append(parts, fmt.Sprintf("log2(%s)^%d", x, f.logs))
	}
	return parts
}

const (
	// MaxParameters is the most parameters that a model may have.
	MaxParameters = 3
	maxTerms      = 3 // A law has this many only with three parameters, and else two.
)

// A term is a product of one factor of each parameter, given by their indices. The zero
// value is the number 1.
type term [MaxParameters]uint8

func (t term) at(point []float64) float64 {
	product := 1.0
	for k, x := range point {
		if t[k] != 0 {
			product *= factors[t[k]].at(x)
		}
	}
	return product
}

// trends reports whether the term grows with some parameter, and whether it falls with some.
func (t term) trends() (grows, falls bool) {
	for _, i := range t {
		grows, falls = grows || i != 0 && factors[i].numerator >= 0, falls || factors[i].numerator < 0
	}
	return grows, falls
}

// A form is a law without its coefficients.
type form struct {
	terms    [maxTerms]term // in descending order, so the unused ones come last
	constant bool
}

// with returns the form with one term replaced.
func (f form) with(i int, t term) form {
	f.terms[i] = t
	slices.SortFunc(f.terms[:], func(a, b term) int { return slices.Compare(b[:], a[:]) })
	for i := 1; i < maxTerms; i++ {
		if f.terms[i] == f.terms[i-1] && f.terms[i] != (term{}) {
			return f.with(i, term{})
		}
	}
	f.constant = f.constant || f.terms[0] == term{}
	return f
}

// used returns the terms of the form, with the constant first.
func (f form) used() []term {
	var terms []term
	if f.constant {
		terms = append(terms, term{})
	}
	for _, t := range f.terms {
		if t != (term{}) {
			terms = append(terms, t)
		}
	}
	return terms
}

// logPrior returns how plausible a form is before any measurement.
func (f form) logPrior(parameters int) float64 {
	const unused, repeated, noConstant = 0.4, 0.4, 0.4
	count, prior := 0, 1.0
	for ; count < maxTerms && f.terms[count] != (term{}); count++ {
		for k, i := range f.terms[count][:parameters] {
			switch {
			case i == 0:
				prior *= unused
			case slices.ContainsFunc(f.terms[:count], func(t term) bool { return t[k] == i }):
				prior *= repeated
			default:
				prior *= factors[i].prior
			}
		}
	}
	if !f.constant {
		prior *= noConstant
	}
	return math.Log(prior * [...]float64{0.4, 1, 0.3, 0.2}[count])
}

// formatLaw writes a sum of terms, given the coefficient of each and the names of the parameters.
func formatLaw(names []string, terms []term, coefficients []float64) string {
	var text strings.Builder
	for i, t := range terms {
		c := coefficients[i]
		switch {
		case i > 0 && c < 0:
			text.WriteString(" - ")
			c = -c
		case i > 0:
			text.WriteString(" + ")
		}
		parts := []string{fmt.Sprintf("%.5g", c)}
		for k, name := range names {
			parts = append(parts, factors[t[k]].format(name)...)
		}
		text.WriteString(strings.Join(parts, " * "))
	}
	return cmp.Or(text.String(), "0")
}
