package snprof

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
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
	return slices.Index(documentedKeys, sheet.Key(label))
}

var documentedKeys = func() (keys []string) {
	for _, s := range documented {
		keys = append(keys, sheet.Key(s.name))
	}
	return keys
}()

// A breakdown is a grid with the steps as rows, on its way to a Report.
type breakdown struct {
	grid
	labels   int // This column names the steps.
	device   int // This is the row of RUN HW.
	first    int // This is the first row that is a step.
	times    []measure
	percents []measure
	file     perfwarp.Place
	warnings diag.Warnings
}

// findBreakdown returns nil unless g has RUN HW in line with another step, and
// a number for it.
func findBreakdown(g grid) *breakdown {
	if b := stepsAsRows(g); b != nil {
		return b
	}
	return stepsAsRows(g.transposed())
}

func stepsAsRows(g grid) *breakdown {
	row, col := g.findDevice()
	if row < 0 {
		return nil
	}
	b := &breakdown{grid: g, labels: col, device: row, first: -1}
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
	if steps < 2 {
		return nil
	}
	return b
}

// checkOneRun refuses a second RUN HW, wherever it stands.
func (b *breakdown) checkOneRun() error {
	for row, cells := range b.grid {
		for col, c := range cells {
			if (row != b.device || col != b.labels) && isDevice(c.text) {
				return diag.Errorf(c.place, twiceFormat, deviceName)
			}
		}
	}
	return nil
}

const twiceFormat = "the step %.60q comes twice; give each run a file of its own"

// time returns the nanoseconds of a row from the finest unit that has them, or NaN.
// If no unit is named, it returns the number as it is.
func (b *breakdown) time(cells []cell) (float64, error) {
	name := cells[b.labels].text
	for i, m := range b.times {
		switch c := cells[m.col]; {
		case c.err != nil:
			return 0, c.err
		case math.IsNaN(c.value):
		case c.value < 0 || c.value*max(m.nanos, 1) > math.MaxInt64:
			return 0, diag.Errorf(c.place, "the time of %.60q is %s, which is no duration", name, c.text)
		default:
			if i > 0 {
				b.warnings.Addf(c.place, "%.60q has its time only in a coarser unit", name)
			}
			return c.value * max(m.nanos, 1), nil
		}
	}
	return math.NaN(), nil
}

func (b *breakdown) report() (*Report, error) {
	if err := b.checkOneRun(); err != nil {
		return nil, err
	}
	if err := b.findMeasures(); err != nil {
		return nil, err
	}
	r := &Report{Total: math.NaN(), Device: math.NaN(), Unitless: b.times[0].nanos == 0}
	seen := make(map[string]bool)
	var gap error
	times := make(map[int]float64) // The key is the row.
	for row := b.first; row < len(b.grid); row++ {
		label := b.grid[row][b.labels]
		time, err := b.time(b.grid[row])
		name := plain.Line(strings.TrimSpace(label.text))
		if i := documentedStep(name); i >= 0 {
			name = documented[i].name
		} else if !slices.ContainsFunc(b.grid[row], cell.isValue) {
			continue // In a table with the steps as columns, this one names the units.
		}
		switch {
		case err != nil:
			return nil, err
		case name == "" || math.IsNaN(time):
			gap = diag.Errorf(label.place, "the step %.60q lacks a name or a time, and there is no TOTAL to make up for it", name)
			b.warnings.Addf(label.place, "skipped the step %.60q, which lacks a name or a time", name)
			continue
		case seen[name] && name == totalName && row == len(b.grid)-1:
			b.warnings.Addf(label.place, "skipped a second total below the steps")
			continue
		case seen[name]:
			return nil, diag.Errorf(label.place, twiceFormat, name)
		case name == totalName:
			r.Total = time
		case name == deviceName:
			r.Device = time
		default:
			r.Host = append(r.Host, Step{name, time})
		}
		seen[name], times[row] = true, time
	}
	if gap != nil && math.IsNaN(r.Total) {
		return nil, gap
	}
	slices.SortStableFunc(r.Host, func(x, y Step) int { // Compared as unsigned numbers, the unknown steps come last.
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
	case r.Total == 0:
		return diag.Errorf(b.file, "the run took no time, so it has no shares")
	case r.Device > r.Total:
		return diag.Errorf(b.file, "RUN HW (%s) is longer than TOTAL (%s)", r.text(r.Device), r.text(r.Total))
	case sum-r.Total > 0.01*r.Total+b.rounding(len(r.Host)+2):
		return diag.Errorf(b.file, "the steps overlap: their sum is %s, but TOTAL is %s", r.text(sum), r.text(r.Total))
	case math.Abs(sum-r.Total) > 1e-6*r.Total:
		b.warnings.Addf(b.file, "the steps do not add up: their sum is %s, but TOTAL is %s; the host's time is TOTAL less RUN HW", r.text(sum), r.text(r.Total))
		if sum < r.Total {
			r.Host = append(r.Host, Step{unlistedName, r.Total - sum})
		}
	}
	return nil
}

// rounding returns how far the rounding of n times can move their sum.
func (b *breakdown) rounding(n int) float64 {
	return float64(n) * b.precision(b.times[0]) / 2 * max(b.times[0].nanos, 1)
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
