package paraver

import (
	"fmt"
	"io"
	"math"
	"math/bits"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/perfwarp/perfwarp/internal/column"
)

// A Summary tells what became of all the bursts of a trace, and writes the files
// that go beside the clustered .prv.
type Summary struct {
	Warnings []Warning // They come from reading the trace.

	header  *Header
	pcf     *PCF
	row     *Row
	mem     memory.Allocator
	columns []counterColumn
	tallies []tally   // They sum up the nanoseconds of the bursts, by id.
	counts  [][]tally // They sum up the counters, by id and column.
	total   float64   // This is the nanoseconds of all bursts.
}

// A tally is the count and the sum of some numbers, none of which is negative. The
// sum has 128 bits and so is exact, in whichever order the numbers come.
type tally struct {
	Count     int64
	High, Low uint64
}

func (t *tally) add(v int64) { t.join(tally{Count: 1, Low: uint64(v)}) }

func (t *tally) join(u tally) {
	low, carry := bits.Add64(t.Low, u.Low, 0)
	*t = tally{t.Count + u.Count, t.High + u.High + carry, low}
}

func (t tally) sum() float64 { return float64(t.High)*0x1p64 + float64(t.Low) }

// mean returns the mean as a whole number, or NaN if there are no numbers.
func (t tally) mean() float64 { return math.Round(t.sum() / float64(t.Count)) }

func joined(tallies []tally) (all tally) {
	for _, t := range tallies {
		all.join(t)
	}
	return all
}

func newSummary(h *Header, pcf *PCF, row *Row, mem memory.Allocator) Summary {
	return Summary{header: h, pcf: pcf, row: row, mem: mem, tallies: make([]tally, FirstCluster), counts: make([][]tally, FirstCluster)}
}

// label turns the labels of a batch's rows into ids, and adds the batch to s. It
// calls set with the id of each burst, filtered ones too, and returns those of the rows.
func (s *Summary) label(b *batch, labels []int32, needs []string, set func(serial int64, id ClusterID)) ([]ClusterID, error) {
	ids, err := toIDs(labels, len(b.threads))
	if err != nil {
		return nil, err
	}
	classIDs, err := b.classIDs(needs)
	if err != nil {
		return nil, err
	}
	for i, c := range b.classes {
		s.tallies[classIDs[i]].join(c.tally)
	}
	for _, f := range b.filtered {
		set(f.serial, classIDs[f.class])
	}
	s.columns = b.columns
	for row, id := range ids {
		counts := s.countsOf(id)
		s.tallies[id].add(b.durations[row])
		for i := range counts {
			if v := b.values[i][row]; v >= 0 {
				counts[i].add(v)
			}
		}
		set(b.serials[row], id)
	}
	s.total = joined(s.tallies).sum()
	return ids, nil
}

// countsOf makes room for an id, and returns the tallies of its counters.
func (s *Summary) countsOf(id ClusterID) []tally {
	for int(id) >= len(s.tallies) {
		s.tallies, s.counts = append(s.tallies, tally{}), append(s.counts, nil)
	}
	if s.counts[id] == nil {
		s.counts[id] = make([]tally, len(s.columns))
	}
	return s.counts[id]
}

func toIDs(labels []int32, rows int) ([]ClusterID, error) {
	if len(labels) != rows {
		return nil, fmt.Errorf("paraver: there are %d labels for %d bursts", len(labels), rows)
	}
	ids := make([]ClusterID, rows)
	for row, label := range labels {
		if label < -3 || int(label) >= max(rows, 1<<20) { // Each id up to the last costs a line of the .pcf.
			return nil, fmt.Errorf("paraver: the label %d is not -3, -2, -1 or a cluster counted from 0", label)
		}
		ids[row] = IDOf(label)
	}
	return ids, nil
}

// NumClusters returns the number of clusters. Their ids start at [FirstCluster].
func (s *Summary) NumClusters() int { return len(s.tallies) - int(FirstCluster) }

func (s *Summary) tally(id ClusterID) tally {
	if id < 0 || int(id) >= len(s.tallies) {
		return tally{}
	}
	return s.tallies[id]
}

// Count returns the number of bursts with an id.
func (s *Summary) Count(id ClusterID) int64 { return s.tally(id).Count }

// Duration returns the total time of the bursts with an id, or the largest
// Duration if it is more than that.
func (s *Summary) Duration(id ClusterID) time.Duration {
	t := s.tally(id)
	if t.High > 0 {
		return math.MaxInt64
	}
	return time.Duration(min(t.Low, math.MaxInt64))
}

// Share returns the fraction of all bursts' time that has an id, or 0 if there is no time.
func (s *Summary) Share(id ClusterID) float64 { return s.tally(id).sum() / max(s.total, 1) }

// Shares say what became of the time of all bursts. They add up to 1.
type Shares struct{ Clustered, Small, Noise, Filtered, Missing float64 }

// Shares returns those of all bursts.
func (s *Summary) Shares() Shares {
	shares := Shares{
		Small: s.Share(ThresholdFiltered), Noise: s.Share(Noise), Missing: s.Share(MissingData),
		Filtered: s.Share(DurationFiltered) + s.Share(RangeFiltered),
	}
	for id := FirstCluster; int(id) < len(s.tallies); id++ {
		shares.Clustered += s.Share(id)
	}
	return shares
}

// String returns a line for each share.
func (s Shares) String() string {
	return fmt.Sprintf("in clusters   %6.2f%%\ntoo small     %6.2f%%\nnoise         %6.2f%%\nfiltered      %6.2f%%\nMissing Data  %6.2f%%\n",
		100*s.Clustered, 100*s.Small, 100*s.Noise, 100*s.Filtered, 100*s.Missing)
}

// Info returns the table of ClusteringSuite's clusters_info.csv. The text column
// "Cluster Name" names the rows, and NOISE, "Cluster 1" and so on are float64.
// The rows are Density (the number of bursts), Total Duration and Avg. Duration
// in nanoseconds, % Total Duration (a fraction of the time in noise and clusters),
// and the mean of each counter over the bursts that have it. Means are rounded to
// whole numbers, and null where there is nothing to average.
func (s *Summary) Info() arrow.Record {
	names := array.NewStringBuilder(column.Allocator(s.mem))
	defer names.Release()
	names.AppendValues([]string{"Density", "Total Duration", "Avg. Duration", "% Total Duration"}, nil)
	for _, c := range s.columns {
		names.Append(c.name)
	}
	clustered := joined(s.tallies[Noise:]).sum()
	var table column.Table
	table.Add("Cluster Name", "", names.NewArray())
	for id := Noise; int(id) < len(s.tallies); id++ {
		t := s.tallies[id]
		values := []float64{float64(t.Count), t.sum(), t.mean(), t.sum() / max(clustered, 1)}
		for i := range s.columns {
			var counter tally
			if s.counts[id] != nil {
				counter = s.counts[id][i]
			}
			values = append(values, counter.mean())
		}
		name := id.String()
		if id == Noise {
			name = "NOISE"
		}
		table.Add(name, "", column.WrapFloat64s(values))
	}
	return table.Record(nil)
}

// WritePCF writes the trace's .pcf with a name and a colour for each id, in place
// of those of an earlier clustering.
func (s *Summary) WritePCF(w io.Writer) error {
	return s.pcf.writeClustered(w, ClusterID(len(s.tallies)-1))
}

// WriteRow writes the trace's .row in UTF-8, or names for its threads if it has none.
func (s *Summary) WriteRow(w io.Writer) error { return s.row.write(w, s.header) }
