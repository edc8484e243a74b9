package extrap

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// Starts reports whether a text begins as the text format does.
func Starts(head []byte) bool {
	for line := range bytes.Lines(head) {
		if words := bytes.Fields(line); len(words) > 0 && words[0][0] != '#' {
			return len(words) > 1 && strings.EqualFold(string(words[0]), "PARAMETER")
		}
	}
	return false
}

// Read reads the text format, in which each line starts with a keyword. PARAMETER names one or
// more parameters, and POINTS lists their values. METRIC and REGION choose a series, for which a
// DATA line then gives the repetitions at each point. A line that starts with # is a comment.
func Read(ctx context.Context, r io.Reader, name string, limits perfwarp.Limits) (*calltree.Profile, error) {
	text, err := input.Text(r, limits)
	if err != nil {
		return nil, diag.At(perfwarp.Place{File: name}, err)
	}
	p := parser{experiment: newExperiment(limits), series: map[[2]string]bool{}}
	lines := input.NewLines(text, name, limits)
	for lines.Scan() {
		if err := cmp.Or(ctx.Err(), p.take(strings.TrimSpace(input.String(lines.Bytes())))); err != nil {
			return nil, cmp.Or(ctx.Err(), diag.At(lines.Place(), err))
		}
	}
	switch err := lines.Err(); {
	case err != nil:
		return nil, err
	case len(p.metrics) == 0 || p.endSeries() != nil:
		return nil, diag.Indivisible(lines.Place(), diag.Truncatedf("it ends before each point has its DATA"))
	}
	return p.profile(name), nil
}

type parser struct {
	*experiment
	points [][]string
	series map[[2]string]bool // the metrics and regions that have had DATA

	metric, region string
	next           int // the point of the next DATA line
}

func (p *parser) take(line string) error {
	if line == "" || line[0] == '#' {
		return nil
	}
	keyword := strings.Fields(line)[0]
	rest := strings.TrimSpace(line[len(keyword):])
	switch strings.ToUpper(keyword) {
	case "PARAMETER":
		if len(p.points) > 0 {
			return errors.New("PARAMETER comes after POINTS")
		}
		p.parameters = append(p.parameters, strings.Fields(rest)...)
		return nil
	case "POINTS":
		return p.takePoints(rest)
	case "METRIC":
		err := p.endSeries()
		p.metric = rest
		return err
	case "REGION":
		err := p.endSeries()
		p.region = rest
		return err
	case "DATA":
		return p.takeData(strings.Fields(rest))
	}
	return fmt.Errorf("%.40q is none of PARAMETER, POINTS, METRIC, REGION and DATA", keyword)
}

func (p *parser) takePoints(text string) error {
	values, n := strings.Fields(strings.NewReplacer("(", " ", ")", " ").Replace(text)), len(p.parameters)
	if n == 0 || len(values)%n != 0 {
		return fmt.Errorf("POINTS has %d values, which are no whole points of %d parameters", len(values), n)
	}
	for i, text := range values {
		if _, err := number(text); err != nil {
			return err
		}
		if i%n == 0 {
			p.points = append(p.points, values[i:i+n])
		}
	}
	return nil
}

func number(text string) (float64, error) {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(v, 0) {
		return 0, fmt.Errorf("%.40q is no number", text)
	}
	return v, nil
}

func (p *parser) endSeries() error {
	if p.next != 0 && p.next < len(p.points) {
		return fmt.Errorf("the series before has DATA for %d of its %d points", p.next, len(p.points))
	}
	p.next = 0
	return nil
}

func (p *parser) takeData(repetitions []string) error {
	switch series := [2]string{p.metric, p.region}; {
	case p.next == len(p.points):
		return fmt.Errorf("there are more DATA lines than the %d POINTS", len(p.points))
	case p.next == 0 && p.series[series]:
		return fmt.Errorf("the region %.80q has a second series of %.40q", p.region, cmp.Or(p.metric, defaultMetric))
	default:
		p.series[series] = true
	}
	values := make([]float64, len(repetitions))
	for i, text := range repetitions {
		v, err := number(text)
		if err != nil {
			return err
		}
		values[i] = v
	}
	if err := p.add(p.points[p.next], p.metric, p.region, values); err != nil {
		return err
	}
	p.next++
	return nil
}
