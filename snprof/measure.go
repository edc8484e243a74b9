package snprof

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/internal/diag"
)

// A measure is a column of numbers in a breakdown.
type measure struct {
	col   int
	title string
	nanos float64 // This is the nanoseconds in its unit, or 0 if it names no unit of time.
}

var (
	percentTitle = regexp.MustCompile(`percent|pct|share|%`)
	timeTitle    = regexp.MustCompile(`time|duration|elapsed|latency`)
	countTitle   = regexp.MustCompile(`calls|count|samples|bytes|\bper\b|/\s*s|^(id|index|step|rank)$`)
	unitTitles   = []struct {
		pattern *regexp.Regexp
		nanos   float64
	}{
		{regexp.MustCompile(`nanos|nsec|\bns\b|timens$`), 1},
		{regexp.MustCompile(`micros|usec|\bus\b|[µμ]s`), 1e3},
		{regexp.MustCompile(`millis|msec|\bms\b`), 1e6},
		{regexp.MustCompile(`second|secs?\b|\bs\b`), 1e9},
	}
)

// measures returns the columns that have a number for the device, under the words
// that they have in the rows without numbers.
func (b *breakdown) measures() []measure {
	headings := slices.DeleteFunc(slices.Clone(b.grid), func(cells []cell) bool {
		return slices.ContainsFunc(cells, cell.isValue) || documentedStep(cells[b.labels].text) >= 0
	})
	var all []measure
	for col, c := range b.grid[b.device] {
		var words []string
		for _, cells := range headings {
			words = append(words, cells[col].text)
		}
		m := measure{col: col, title: strings.ToLower(strings.TrimSpace(strings.ReplaceAll(strings.Join(words, " "), "_", " ")))}
		for _, u := range unitTitles {
			if m.nanos == 0 && u.pattern.MatchString(m.title) {
				m.nanos = u.nanos
			}
		}
		// A column that is headed as a time is kept even so, so that the error can name its bad cell.
		if col != b.labels && (c.isValue() || m.nanos > 0) {
			all = append(all, m)
		}
	}
	return all
}

// findMeasures chooses the times, the finest first. Columns that might each be the
// times must agree, as the same run does in two units.
func (b *breakdown) findMeasures() error {
	var others []measure
	for _, m := range b.measures() {
		switch {
		case percentTitle.MatchString(m.title):
			b.percents = append(b.percents, m)
		case countTitle.MatchString(m.title) && !timeTitle.MatchString(m.title):
		case m.nanos > 0 || timeTitle.MatchString(m.title):
			b.times = append(b.times, m)
		default:
			others = append(others, m)
		}
	}
	if b.times == nil {
		b.times = others
	}
	if b.times == nil {
		return diag.Errorf(b.file, `the steps have no times, such as a column "Time in nsec"`)
	}
	slices.SortStableFunc(b.times, func(x, y measure) int {
		return cmp.Or(cmp.Compare(cmp.Or(x.nanos, math.Inf(1)), cmp.Or(y.nanos, math.Inf(1))), cmp.Compare(b.largest(y), b.largest(x)))
	})
	for _, m := range b.times[1:] {
		if err := b.agree(b.times[0], m); err != nil {
			return err
		}
	}
	if b.times[0].nanos == 0 {
		b.times = b.times[:1]
		b.warnings.Addf(b.file, `no unit of time is named, as in "Time in sec", so only the shares are known`)
	} else {
		b.times = slices.DeleteFunc(b.times, func(m measure) bool { return m.nanos == 0 })
	}
	return nil
}

func (b *breakdown) largest(m measure) (most float64) {
	for _, cells := range b.grid {
		if c := cells[m.col]; c.isValue() {
			most = max(most, c.value)
		}
	}
	return most
}

// agree returns an error unless the column other is the column fine, rounded in another unit.
func (b *breakdown) agree(fine, other measure) error {
	scale, slack := fine.nanos/other.nanos, b.precision(other)/2
	if other.nanos == 0 { // The largest numbers give the scale, so their rounding adds to the slack.
		scale, slack = b.largest(other)/b.largest(fine), 2*slack
	}
	if 0.1 < scale && scale < 10 { // The unit is the same, so no rounding excuses a difference.
		scale, slack = 1, 0
	}
	for _, cells := range b.grid {
		x, y := cells[fine.col], cells[other.col]
		slack := slack
		if documentedStep(cells[b.labels].text) == 0 { // A total may be the sum of rounded parts.
			slack *= float64(len(b.grid))
		}
		if x.isValue() && y.isValue() && x.value >= 0 && !math.IsInf(x.value, 0) && math.Abs(x.value*scale-y.value) > slack+1e-6*y.value {
			return diag.Errorf(y.place, "%.60q has two times that differ, %s under %.60q and %s under %.60q; give each run a file of its own, with one column of times",
				cells[b.labels].text, x.text, fine.title, y.text, other.title)
		}
	}
	return nil
}

// precision returns the value of the last decimal place that a column uses.
func (b *breakdown) precision(m measure) float64 {
	decimals := 0
	for _, cells := range b.grid {
		_, fraction, _ := strings.Cut(strconv.FormatFloat(cells[m.col].value, 'f', -1, 64), ".")
		decimals = max(decimals, len(fraction))
	}
	return math.Pow10(-decimals)
}
