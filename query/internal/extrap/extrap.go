// Package extrap reads the measurements of Extra-P in its text format.
//
// Each line starts with a keyword. PARAMETER names one or more parameters, and POINTS
// lists their values. METRIC and REGION choose a series, for which a DATA line then gives
// the repetitions at each point. A line that starts with # is a comment.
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

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// Starts reports whether a text begins as the format does.
func Starts(head []byte) bool {
	for line := range bytes.Lines(head) {
		if words := bytes.Fields(line); len(words) > 0 && words[0][0] != '#' {
			return len(words) > 1 && strings.EqualFold(string(words[0]), "PARAMETER")
		}
	}
	return false
}

// Read returns a profile with a root for each point and repetition, which
// [calltree.Profile.Split] takes apart. Values are exclusive, as in Extra-P.
func Read(ctx context.Context, r io.Reader, name string, limits input.Limits) (*calltree.Profile, error) {
	text, err := input.Text(r, limits)
	if err != nil {
		return nil, diag.At(diag.Place{File: name}, err)
	}
	p := parser{metric: "value", metrics: map[string]int{}, series: map[[2]string]bool{}, limits: limits.OrDefault()}
	p.builder.SortByName = true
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
	profile := p.builder.Profile()
	profile.Metadata = map[string]string{calltree.PartsKey: "runs"}
	return profile, nil
}

type parser struct {
	builder    calltree.Builder
	limits     input.Limits
	parameters []string
	points     [][]string
	metrics    map[string]int     // the index in builder
	series     map[[2]string]bool // the metrics and regions that have had DATA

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
		p.metric = cmp.Or(rest, "value")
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
		return fmt.Errorf("the region %.80q has a second series of %.40q", p.region, p.metric)
	default:
		p.series[series] = true
	}
	metric, ok := p.metrics[p.metric]
	if !ok {
		metric = p.builder.Metric(calltree.Metric{Name: p.metric})
		p.metrics[p.metric] = metric
	}
	for i, text := range repetitions {
		v, err := number(text)
		if err != nil {
			return err
		}
		node := p.builder.Path(fmt.Sprintf("point %4d, repetition %3d", p.next+1, i+1))
		for k, name := range p.parameters {
			p.builder.SetAttribute(node, name, p.points[p.next][k])
		}
		for name := range strings.SplitSeq(cmp.Or(p.region, "root"), "->") {
			node = p.builder.Child(node, p.builder.Name(strings.TrimSpace(name)))
		}
		if cells := int64(p.builder.Len()) * int64(8+len(p.metrics)+2*len(p.parameters)); 16*cells > p.limits.DocumentBytes {
			return diag.Limit("bytes of regions and their values", p.limits.DocumentBytes, "Limits.DocumentBytes")
		}
		p.builder.Add(node, metric, v)
	}
	p.next++
	return nil
}
