package snprof

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/sheet"
)

// documented holds the manual's steps in its order. The advice is our own.
var documented = []struct{ name, advice string }{
	{totalName, ""},
	{"SAMBA", "profile the application's Python code, such as its data loading"},
	{"PYTHON TO C", "cross from Python to C less often, with more work in each call"},
	{"RUN SETUP", "prepare fewer runs, with a larger batch in each"},
	{deviceName, ""},
	{"XFER", "move fewer or smaller tensors, and keep on the device those that stay the same"},
	{"ARGINS", "pass fewer arguments to each run, or change them less often"},
	{"CONV FUNC", "hand over tensors in the type and layout that the device takes"},
}

// documentedStep returns the index of a label in documented, or -1.
func documentedStep(label string) int {
	key := sheet.Key(label)
	return slices.IndexFunc(documented, func(s struct{ name, advice string }) bool { return sheet.Key(s.name) == key })
}

// A measure is a column of a breakdown.
type measure struct {
	col   int
	nanos float64 // in one of its units; 0 for a percentage
}

var unitNames = []struct {
	pattern *regexp.Regexp
	nanos   float64
}{
	{regexp.MustCompile(`percent|pct|share|%`), 0},
	{regexp.MustCompile(`nanos|nsec|\bns\b|timens$`), 1},
	{regexp.MustCompile(`micros|usec|\bus\b|µs`), 1e3},
	{regexp.MustCompile(`millis|msec|\bms\b`), 1e6},
	{regexp.MustCompile(`second|secs?\b|\bs\b`), 1e9},
}

// A breakdown is a grid with the steps as rows, on its way to a Report.
type breakdown struct {
	grid
	labels   int // the column that names the steps
	first    int // the first row that is a step
	times    []measure
	percents []measure
	file     diag.Place
	warnings diag.Warnings
}

// findBreakdown returns nil unless g has RUN HW in line with another step, and
// a number for it.
func findBreakdown(g grid) *breakdown {
	for _, g := range []grid{g, g.transposed()} {
		row, col := g.find(deviceName)
		if row < 0 || !slices.ContainsFunc(g[row], cell.isValue) {
			continue
		}
		b := &breakdown{grid: g, labels: col, first: -1}
		steps := 0
		for i, cells := range g {
			known := documentedStep(cells[col].text) >= 0
			if known {
				steps++
			}
			if b.first < 0 && (known || cells[col].text != "" && i > 0 && slices.ContainsFunc(cells, cell.isValue)) {
				b.first = i
			}
		}
		if steps > 1 {
			return b
		}
	}
	return nil
}

// title returns the words of a column that stand in rows without numbers.
func (b *breakdown) title(col int) string {
	var words string
	for _, cells := range b.grid {
		if !slices.ContainsFunc(cells, cell.isValue) && documentedStep(cells[b.labels].text) < 0 {
			words += " " + cells[col].text
		}
	}
	return strings.ToLower(strings.ReplaceAll(words, "_", " "))
}

// findMeasures tells the columns apart by their titles.
func (b *breakdown) findMeasures() error {
	device, _ := b.find(deviceName)
	unnamed := -1
columns:
	for col := range b.grid[0] {
		if col == b.labels {
			continue
		}
		title := b.title(col)
		for _, u := range unitNames {
			switch {
			case !u.pattern.MatchString(title):
				continue
			case u.nanos == 0:
				b.percents = append(b.percents, measure{col, 0})
			default:
				b.times = append(b.times, measure{col, u.nanos})
			}
			continue columns
		}
		if c := b.grid[device][col]; c.isValue() && (unnamed < 0 || c.value > b.grid[device][unnamed].value) {
			unnamed = col
		}
	}
	slices.SortStableFunc(b.times, func(x, y measure) int { return cmp.Compare(x.nanos, y.nanos) })
	switch {
	case len(b.times) > 1 && b.times[0].nanos == b.times[1].nanos:
		b.warnings.Addf(b.file, "the steps have several times in one unit; the first is read")
	case len(b.times) > 0:
	case unnamed >= 0:
		b.times = []measure{{unnamed, 1}}
		b.warnings.Addf(b.file, "no unit is named, so the largest numbers are read as nanoseconds")
	default:
		return diag.Errorf(b.file, `the steps have no times, such as a column "Time in nsec"`)
	}
	return nil
}

// time returns the nanoseconds of a row from the finest unit that has them, or NaN.
func (b *breakdown) time(cells []cell) (float64, error) {
	name := cells[b.labels].text
	for i, m := range b.times {
		switch c := cells[m.col]; {
		case c.err != nil:
			return 0, c.err
		case math.IsNaN(c.value):
		case c.value < 0 || c.value*m.nanos > math.MaxInt64:
			return 0, diag.Errorf(c.place, "the time of %.60q is %s, which is no duration", name, c.text)
		default:
			if i > 0 {
				b.warnings.Addf(c.place, "%.60q has its time only in a coarser unit", name)
			}
			return c.value * m.nanos, nil
		}
	}
	return math.NaN(), nil
}

func (b *breakdown) report() (*Report, error) {
	if err := b.findMeasures(); err != nil {
		return nil, err
	}
	r := &Report{Total: math.NaN(), Device: math.NaN()}
	seen := make(map[string]bool)
	times := make(map[int]float64) // by row
	for row := b.first; row < len(b.grid); row++ {
		label := b.grid[row][b.labels]
		time, err := b.time(b.grid[row])
		name := plain.Line(strings.TrimSpace(label.text))
		if i := documentedStep(name); i >= 0 {
			name = documented[i].name
		} else if !slices.ContainsFunc(b.grid[row], cell.isValue) {
			continue // in a table with the steps as columns, the one that names the units
		}
		switch {
		case err != nil:
			return nil, err
		case name == "" || math.IsNaN(time):
			b.warnings.Addf(label.place, "skipped the step %.60q, which lacks a name or a time", name)
			continue
		case seen[name] && name == totalName && row == len(b.grid)-1:
			b.warnings.Addf(label.place, "skipped a second total below the steps")
			continue
		case seen[name]:
			return nil, diag.Errorf(label.place, "the step %.60q comes twice; give each run a file of its own", name)
		case name == totalName:
			r.Total = time
		case name == deviceName:
			r.Device = time
		default:
			r.Host = append(r.Host, Step{name, time})
		}
		seen[name], times[row] = true, time
	}
	slices.SortStableFunc(r.Host, func(x, y Step) int { // as unsigned, the unknown come last
		return cmp.Compare(uint(documentedStep(x.Name)), uint(documentedStep(y.Name)))
	})
	if err := b.checkTotal(r); err != nil {
		return nil, err
	}
	b.checkPercents(times, r.Total)
	r.Warnings = b.warnings.List()
	return r, nil
}

func (b *breakdown) checkTotal(r *Report) error {
	sum := r.Device
	for _, s := range r.Host {
		sum += s.Time
	}
	isTotal := func(s Step) bool { return documentedStep(s.Name) < 0 && math.Abs(sum-2*s.Time) <= 1e-3*s.Time }
	if i := slices.IndexFunc(r.Host, isTotal); i >= 0 && math.IsNaN(r.Total) {
		b.warnings.Addf(b.file, "there is no TOTAL, so %.60q stands for it, being the sum of the other steps", r.Host[i].Name)
		r.Total, sum = r.Host[i].Time, sum-r.Host[i].Time
		r.Host = slices.Delete(r.Host, i, i+1)
	}
	if math.IsNaN(r.Total) {
		r.Total = sum
		b.warnings.Addf(b.file, "there is no TOTAL, so the sum of the steps stands for it")
	}
	switch {
	case math.IsNaN(r.Device):
		return diag.Errorf(b.file, "RUN HW has no time")
	case r.Total < 1:
		return diag.Errorf(b.file, "the run took no time, so it has no shares")
	case r.Device > r.Total:
		return diag.Errorf(b.file, "RUN HW (%.0f ns) is longer than TOTAL (%.0f ns)", r.Device, r.Total)
	case math.Abs(sum-r.Total) > 1e-6*r.Total:
		b.warnings.Addf(b.file, "the steps do not add up: their sum is %.0f ns, but TOTAL is %.0f ns; the host's time is TOTAL less RUN HW", sum, r.Total)
	}
	return nil
}

func (b *breakdown) checkPercents(times map[int]float64, total float64) {
	for _, m := range b.percents {
		for row, cells := range b.grid {
			time, ok := times[row]
			if c := cells[m.col]; ok && c.isValue() && math.Abs(c.value-percent(time, total)) > 0.5 {
				b.warnings.Addf(c.place, "%.60q is stated as %g%% but its time makes %.2f%%, which is used", cells[b.labels].text, c.value, percent(time, total))
			}
		}
	}
}
