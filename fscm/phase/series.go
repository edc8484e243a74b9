package phase

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/paraver"
)

// A Series is the phases of several runs, in which one id means one phase. See [Track].
type Series struct {
	// Runs are the phases of each run, and Summaries what [Phases.Write] would return for
	// them. A phase that a run lacks has no bursts there.
	Runs      []*Phases
	Summaries []*Summary
	// Changes go by run and then by phase.
	Changes []Change
}

// A Change is what happens to a phase between a run and the one before it.
type Change struct {
	Kind  ChangeKind
	Run   int // an index of [Series.Runs]
	Phase paraver.ClusterID
	// Other is the phase that it splits from or merges into.
	Other paraver.ClusterID
}

// A ChangeKind says how a phase comes or goes.
type ChangeKind int

// The kinds of change.
const (
	Appears ChangeKind = iota
	Vanishes
	Splits
	Merges
)

// String returns a sentence without its full stop, such as "Cluster 4 splits from Cluster 2".
func (c Change) String() string {
	other := c.Other.String()
	if c.Other == paraver.ThresholdFiltered {
		other = "a small cluster"
	}
	switch c.Kind {
	case Splits:
		return fmt.Sprintf("%v splits from %s", c.Phase, other)
	case Merges:
		return fmt.Sprintf("%v merges into %s", c.Phase, other)
	case Vanishes:
		return fmt.Sprintf("%v vanishes", c.Phase)
	}
	return fmt.Sprintf("%v appears", c.Phase)
}

// name returns that of a run, or its number if there is none.
func name(names []string, run int) string {
	if run < len(names) {
		return names[run]
	}
	return fmt.Sprint("run ", run+1)
}

// Table returns a row for each phase in each run that has it. The caller releases it.
//
//	trace         text     the run's name among the given ones
//	cluster       int32    n for "Cluster n"
//	bursts        int64
//	seconds       float64  summed over the bursts
//	instructions  float64  the mean, or null
//	ipc           float64  likewise
//	share         float64  of the time of all the run's bursts
//	ClusterID     int32    as in the trace and its tables, n + 5
//	site          text
func (s *Series) Table(names ...string) arrow.Record {
	var traces, sites []string
	var numbers, ids []int32
	var bursts []int64
	var seconds, instructions, ipcs, shares []float64
	for run, summary := range s.Summaries {
		for label, p := range summary.Phases {
			if p.Bursts == 0 {
				continue
			}
			traces, sites = append(traces, name(names, run)), append(sites, p.Site)
			numbers, ids, bursts = append(numbers, int32(label+1)), append(ids, int32(p.ID)), append(bursts, p.Bursts)
			seconds, shares = append(seconds, p.Seconds), append(shares, summary.Share(p.ID))
			instructions, ipcs = append(instructions, p.Instructions), append(ipcs, p.IPC)
		}
	}
	var t column.Table
	t.Add("trace", "", column.Strings(nil, traces, nil))
	t.Add("cluster", "", column.Wrap(arrow.PrimitiveTypes.Int32, numbers, nil))
	t.Add("bursts", "", column.Wrap(arrow.PrimitiveTypes.Int64, bursts, nil))
	t.Add("seconds", "s", column.WrapFloat64s(seconds))
	t.Add("instructions", "", column.WrapFloat64s(instructions))
	t.Add("ipc", "", column.WrapFloat64s(ipcs))
	t.Add("share", "", column.WrapFloat64s(shares))
	t.Add("ClusterID", "", column.Wrap(arrow.PrimitiveTypes.Int32, ids, nil))
	t.Add("site", "", column.Strings(nil, sites, nil))
	return t.Record(nil)
}

// WriteText writes the time of each phase in each run, under the runs' names, and then the changes.
func (s *Series) WriteText(w io.Writer, names ...string) error {
	names = plain.ShortPaths(names)
	var text strings.Builder
	fmt.Fprintln(&text, "Time in each phase, summed over all threads:")
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	for run := range s.Runs {
		fmt.Fprintf(table, "\t%s", name(names, run))
	}
	fmt.Fprint(table, "\t  site\n")
	phases := s.Summaries[0].Phases
	for label := range phases[:min(len(phases), mostPrinted)] {
		var heaviest Phase
		fmt.Fprint(table, phases[label].ID)
		for _, summary := range s.Summaries {
			p, cell := summary.Phases[label], "-"
			if p.Bursts > 0 {
				cell = fmt.Sprintf("%s %4.1f%%", plain.Quantity(p.Seconds*1e9, "ns"), 100*summary.Share(p.ID))
			}
			if p.Seconds > heaviest.Seconds {
				heaviest = p
			}
			fmt.Fprintf(table, "\t%s", cell)
		}
		fmt.Fprintf(table, "\t%s\n", strings.TrimRight("  "+heaviest.Site, " "))
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	if len(phases) > mostPrinted {
		fmt.Fprintf(&text, "%d more phases are in the table of the series.\n", len(phases)-mostPrinted)
	}

	if len(s.Changes) == 0 {
		fmt.Fprintln(&text, "\nEvery run has the same phases.")
	}
	for k, c := range s.Changes {
		if k == 0 || c.Run != s.Changes[k-1].Run {
			fmt.Fprintf(&text, "\nFrom %s to %s:\n", name(names, c.Run-1), name(names, c.Run))
		}
		fmt.Fprintf(&text, "  %v\n", c)
	}
	_, err := io.WriteString(w, text.String())
	return err
}
