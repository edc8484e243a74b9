package insight

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/paraver"
)

// SeriesOptions adjust [AnalyzeSeries]. The zero value is the default.
type SeriesOptions struct {
	AnalyzeOptions
	Study Study
	// Track labels the bursts of several runs, from the smallest up, so that a phase has the same
	// label in each. Package fscm/phase has LabelSeries for it. Where it is nil or returns
	// nil, each run is clustered by itself, and the findings for the series go by site alone.
	Track func(ctx context.Context, runs []*paraver.Bursts) ([][]int32, error)
}

// A Series is the reports of one or more runs of a program, and what changes between them.
type Series struct {
	Runs []Run    // They are in the order of their traces.
	Gaps []string // These say what the comparison assumes or cannot tell, a sentence each.
	// Tracked tells that a cluster's number means the same phase in all runs.
	Tracked bool

	bySize []*Run // The first is the reference.
}

// A Run is one report of a series.
type Run struct {
	Path  string `json:"path"`
	Label string `json:"label"` // This heads its column.
	*Report
	Scaling
	Losses     []Loss   `json:"series_findings,omitempty"` // They are against the reference, the largest first.
	SeriesGaps []string `json:"series_gaps,omitempty"`     // These are the Gaps of the series.
	Warnings   []string `json:"warnings,omitempty"`

	compared   span  // Its Scaling is of this part of the run.
	iterations Ratio // That part has this many times the iterations of the reference's.
}

// AnalyzeSeries analyses some traces, and compares each with the reference, which
// has the fewest threads. Of several such, it is the first.
func AnalyzeSeries(ctx context.Context, traces []*Trace, opts SeriesOptions) (*Series, error) {
	order := make([]int, len(traces))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return bySize(traces[a].efficiency, traces[b].efficiency) })
	tracked, err := opts.track(ctx, traces, order)
	if err != nil {
		return nil, err
	}
	s := &Series{Runs: make([]Run, len(traces)), Tracked: tracked != nil}
	var whole []Efficiency // They are of all of each run, whatever the window.
	for k, i := range order {
		own, run := opts.AnalyzeOptions, &s.Runs[i]
		if tracked != nil {
			own.Cluster = func(context.Context, arrow.Record) ([]int32, error) { return tracked[k], nil }
		}
		run.Report, err = traces[i].Analyze(ctx, own)
		if err != nil {
			return nil, err
		}
		for _, w := range run.Report.Warnings {
			run.Warnings = append(run.Warnings, w.String())
		}
		s.bySize, whole = append(s.bySize, run), append(whole, traces[i].efficiency)
	}
	for k, label := range labels(whole) {
		s.bySize[k].Path, s.bySize[k].Label = whole[k].Name, label
	}
	s.scale(opts.Study.isWeak(whole), slices.ContainsFunc(whole, func(e Efficiency) bool { return opts.From > 0 || opts.To != 0 && opts.To.Seconds() < e.End }))
	if len(whole) > 1 {
		if opts.Study == Automatic && whole[len(whole)-1].Threads > whole[0].Threads {
			s.Gaps = append(s.Gaps, assumption(growth(whole), s.Runs[0].Weak))
		}
		s.compareFoci(opts.From != 0 || opts.To != 0)
		s.explain(tracked != nil)
	}
	return s, nil
}

func (o SeriesOptions) track(ctx context.Context, traces []*Trace, order []int) ([][]int32, error) {
	if o.Track == nil || len(traces) < 2 || slices.ContainsFunc(traces, func(t *Trace) bool { return t.labelled }) {
		return nil, nil
	}
	var runs []*paraver.Bursts
	for _, i := range order {
		runs = append(runs, traces[i].table)
	}
	labels, err := o.Track(ctx, runs)
	if err == nil && labels != nil && len(labels) != len(runs) {
		err = fmt.Errorf("insight: labels of %d runs for %d traces", len(labels), len(runs))
	}
	return labels, err
}

// scale compares each run with the reference. A window holds other work
// of a faster one, so the runs are then compared iteration with iteration.
func (s *Series) scale(weak, windowed bool) {
	ref, parts := s.bySize[0], make([]Efficiency, len(s.bySize))
	windowed = windowed && len(s.Runs) > 1
	for k, run := range s.bySize {
		parts[k], run.compared, run.iterations = run.Efficiency, run.trace.window, 1
		if windowed {
			parts[k] = run.compareCore(ref)
		}
		run.Scaling = compare(parts[k], parts[0], weak, run.iterations)
		run.Global, run.DeviceGlobal = run.Computation*run.Parallel, run.DeviceComputation*run.DeviceParallel
	}
	switch {
	case slices.ContainsFunc(s.bySize, func(r *Run) bool { return !r.iterations.Known() }):
		s.Gaps = append(s.Gaps, "The window holds different work in each run, and not just iterations of one loop, so the speedup and the computation scalability cannot be computed. Without a window, the table of the iterations leaves the start-up out.")
	case windowed:
		s.Gaps = append(s.Gaps, "The window holds other iterations of each run, so the speedup and the scalabilities are those of one iteration.")
	}
}

// compareCore chooses the whole iterations of the run's window to be compared with those of the reference,
// and returns their efficiency. The ratio of their numbers is unknown unless both runs have such iterations of one loop.
func (r *Run) compareCore(ref *Run) Efficiency {
	core, n := r.Focus.core()
	_, inRef := ref.Focus.core()
	if n == 0 || inRef == 0 || !r.Focus.loop.isLevelWith(ref.Focus.loop) {
		if r != ref {
			r.iterations = unknown
		}
		return r.Efficiency
	}
	r.compared, r.iterations = core, ratio(float64(n), float64(inRef))
	return r.trace.recorder.efficiency(core)
}

func assumption(growth Ratio, weak bool) string {
	switch {
	case !growth.Known():
		return "The traces count no instructions, so nothing in them shows whether the problem grows. The table is for strong scaling; if it does grow, choose weak scaling."
	case weak:
		return "The instructions grow with the threads, so the table is for weak scaling; if the problem stays the same, choose strong scaling."
	}
	return "The instructions do not grow with the threads, so the table is for strong scaling."
}

// compareFoci compares iteration with iteration, where the runs have the same loop.
func (s *Series) compareFoci(byHand bool) {
	ref := s.bySize[0]
	for _, run := range s.bySize {
		switch f := run.Focus; {
		case f == nil:
		case byHand:
			f.Scaling = run.Scaling
		default:
			s.compareIterations(run, ref)
		}
	}
}

// compareIterations sets the scaling of a run's focus. The counts of iterations alone are not trusted,
// since the loop that was found may be a solver in one run and the time loop around it in another.
func (s *Series) compareIterations(run, ref *Run) {
	const mostSuperlinear = 3 // No cache makes an iteration this much cheaper.
	note := func(format string, args ...any) { s.Gaps = append(s.Gaps, fmt.Sprintf(format, args...)) }
	f, other := run.Focus, ref.Focus
	switch {
	case other == nil:
	case f.Iterations == other.Iterations:
		f.Scaling = compare(f.Efficiency, other.Efficiency, run.Weak, 1)
		return
	case f.loop.repeats(other.loop, 1):
		f.Scaling = compare(f.Efficiency, other.Efficiency, run.Weak, 1)
		note("The loops of %s and of %s make the same calls equally often, so they are compared as wholes, though their iterations are counted differently.", run.Label, ref.Label)
		return
	case f.loop.isLevelWith(other.loop):
		f.Scaling = compare(f.Efficiency, other.Efficiency, run.Weak, ratio(float64(f.Iterations), float64(other.Iterations)))
		if !(f.Computation > mostSuperlinear) {
			note("%s has %d iterations and %s has %d, so the table of the iterations compares the time of one iteration, and that of the whole runs compares unequal work.",
				run.Label, f.Iterations, ref.Label, other.Iterations)
			return
		}
	}
	f.Scaling = compare(f.Efficiency, unknownEfficiency(), run.Weak, 1)
	note("The iterations of %s are not found in %s, so their scalabilities cannot be computed.", run.Label, ref.Label)
}

func (s *Series) explain(tracked bool) {
	ref := s.bySize[0]
	columns := s.columns()
	for k, run := range s.bySize {
		run.SeriesGaps = s.Gaps
		if run != ref {
			run.Losses = comparison{ref, run, tracked}.losses(hierarchy(columns, true), &columns[0], &columns[k])
		}
	}
}

func (s *Series) columns() (columns []column) {
	for _, run := range s.bySize {
		columns = append(columns, column{Efficiency: run.Efficiency, Scaling: run.Scaling})
	}
	return columns
}

// Sheets returns the table of the whole runs, by their size, and that of their iterations if
// they have any. For a single run, one sheet has both.
func (s *Series) Sheets() []Sheet {
	whole, foci, part := s.columns(), []column(nil), "whole run"
	var labels []string
	for _, run := range s.bySize {
		c := column{Efficiency: unknownEfficiency(), Scaling: compare(unknownEfficiency(), unknownEfficiency(), run.Weak, 1)}
		c.Runtime = math.NaN()
		if f := run.Focus; f != nil {
			c = column{f.Efficiency, f.Scaling, f.Iterations}
		}
		if run.chosen {
			part = "window"
		}
		labels, foci = append(labels, run.Label), append(foci, c)
	}
	found := slices.ContainsFunc(foci, func(c column) bool { return c.iterations > 0 })
	switch {
	case len(whole) == 0:
		return nil
	case part == "window":
		whole, found = foci, false
	}
	if title := sizeTitle + ": " + labels[0]; len(whole) == 1 && found {
		return []Sheet{{title, []string{part, "iterations"}, rowsOf(append(whole, foci...), false)}}
	} else if len(whole) == 1 {
		return []Sheet{{title, []string{part}, rowsOf(whole, false)}}
	}
	sheets := []Sheet{{capital(part) + ", by ranks × threads", labels, rowsOf(whole, true)}}
	if found {
		sheets = append(sheets, Sheet{"Iterations, by ranks × threads", labels, rowsOf(foci, true)})
	}
	return sheets
}

// WriteCSV writes the sheets as one table, with the columns "part" and "factor" and then one for
// each run. The part is "whole run", "iterations" or "window". Efficiencies are fractions, times
// are in seconds, and a cell that is not known is empty.
func (s *Series) WriteCSV(w io.Writer) error {
	header := []string{"part", "factor"}
	for _, run := range s.bySize {
		header = append(header, plain.Cell(run.Label))
	}
	records := [][]string{header}
	for _, sheet := range s.Sheets() {
		part, _, _ := strings.Cut(strings.ToLower(sheet.Title), ",")
		for first := 0; first < len(sheet.Labels); first += len(s.Runs) {
			if len(s.Runs) == 1 {
				part = sheet.Labels[first]
			}
			for _, row := range sheet.Rows {
				record := []string{part, row.Name}
				for _, v := range row.Values[first : first+len(s.Runs)] {
					record = append(record, strings.TrimSuffix(strconv.FormatFloat(float64(v), 'g', 9, 64), "NaN"))
				}
				records = append(records, record)
			}
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}
