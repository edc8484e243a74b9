package insight

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/perfwarp/perfwarp/internal/plain"
)

// A Row is one line of the efficiency table.
type Row struct {
	Name   string
	Depth  int     // A row is the product of the deeper ones below it.
	Values []Ratio // There is one for each run.
	// Unit is "" for an efficiency, "s" for seconds, "count" for a whole number, and "ratio" for any other.
	Unit string
}

// Text returns a value as a reader should see it.
func (r Row) Text(run int) string {
	switch v := r.Values[run]; {
	case !v.Known() || r.Unit == "":
		return v.String()
	case r.Unit == "s":
		return duration(float64(v))
	case r.Unit == "count":
		return fmt.Sprintf("%.0f", float64(v))
	}
	return fmt.Sprintf("%.2f", float64(r.Values[run]))
}

// A Sheet is a table of efficiencies, and of the figures behind them.
type Sheet struct {
	Title  string
	Labels []string // These head the columns.
	Rows   []Row
}

// Table returns POP's hierarchy of efficiencies for some runs, less the rows
// that none of them knows. A single run has no scalabilities.
func Table(runs ...Efficiency) []Row {
	return slices.DeleteFunc(SheetOf(runs...).Rows, func(r Row) bool { return r.Unit != "" || !slices.ContainsFunc(r.Values, Ratio.Known) })
}

// SheetOf returns the sheet of some runs, in the given order. It has the rows of their programming models.
func SheetOf(runs ...Efficiency) Sheet {
	columns := make([]column, len(runs))
	for i, s := range Scale(runs...) {
		columns[i] = column{Efficiency: runs[i], Scaling: s}
	}
	return Sheet{sizeTitle, labels(runs), rowsOf(columns, len(runs) > 1)}
}

const sizeTitle = "Ranks × threads"

// labels returns the size of each run, and the name of its trace too if that tells runs apart.
func labels(runs []Efficiency) []string {
	sizes, names := make([]string, len(runs)), make([]string, len(runs))
	for i, e := range runs {
		sizes[i], names[i] = fmt.Sprintf("%d×%d", e.Tasks, e.Threads/max(e.Tasks, 1)), e.Name
		if e.Tasks == 0 || e.Threads%e.Tasks != 0 {
			sizes[i] = fmt.Sprintf("%d in %d", e.Threads, e.Tasks)
		}
		if e.Devices > 0 {
			sizes[i] += fmt.Sprintf("+%d dev", e.Devices)
		}
	}
	distinct := func(texts []string) bool {
		return len(slices.Compact(slices.Sorted(slices.Values(texts)))) == len(texts)
	}
	if distinct(sizes) {
		return sizes
	}
	names = plain.ShortPaths(names)
	for i, name := range names {
		if !distinct(names) {
			name = fmt.Sprint("#", i+1)
		}
		sizes[i] += " " + name
	}
	return sizes
}

// A column is one run, or one part of it.
type column struct {
	Efficiency
	Scaling
	iterations int
}

// A factor is the definition of a row.
type factor struct {
	name  string
	depth int
	value func(*column) Ratio
	unit  string
	// cause has the kinds of finding that lower the factor, unless it is made of others.
	cause []Kind
}

// orElse returns a run's own factor of MPI. A series may mix hybrid runs with others, which have
// no such factor: with one thread to a rank it is the plain factor, and without MPI it is 1.
func orElse(own Ratio, c *column, plain Ratio) Ratio {
	if c.MPIParallel.Known() || !c.Parallel.Known() {
		return own
	}
	if c.Threads > c.Tasks || c.Devices > 0 { // It has one rank, or no MPI.
		return 1
	}
	return plain
}

// inner returns a factor of the threads, which is the part of the plain factor that MPI does not explain.
func inner(own Ratio, c *column, plain Ratio) Ratio {
	if c.MPIParallel.Known() {
		return own
	}
	return plain / orElse(own, c, plain)
}

var (
	uneven  = []Kind{Imbalance, Underload, Serial, Straggler, StateTime}
	delayed = []Kind{Variation, Turns, Straggler, Imbalance}
	inCalls = []Kind{CallTime, StateTime}
	either  = []Kind{CallTime, Variation, Turns, StateTime, Straggler}

	flatFactors = []factor{
		{name: "Load balance", depth: 2, value: func(c *column) Ratio { return c.LoadBalance }, cause: uneven},
		{name: "Communication efficiency", depth: 2, value: func(c *column) Ratio { return c.Communication }, cause: either},
		{name: "Serialisation efficiency", depth: 3, value: func(c *column) Ratio { return c.Serialisation }, cause: delayed},
		{name: "Transfer efficiency", depth: 3, value: func(c *column) Ratio { return c.Transfer }, cause: inCalls},
	}
	mpiFactors = []factor{
		{name: "MPI parallel efficiency", depth: 2, value: func(c *column) Ratio { return orElse(c.MPIParallel, c, c.Parallel) }},
		{name: "MPI load balance", depth: 3, value: func(c *column) Ratio { return orElse(c.MPILoadBalance, c, c.LoadBalance) }, cause: []Kind{Imbalance, Underload, Straggler}},
		{name: "MPI communication efficiency", depth: 3, value: func(c *column) Ratio { return orElse(c.MPICommunication, c, c.Communication) }, cause: either},
		{name: "MPI serialisation efficiency", depth: 4, value: func(c *column) Ratio { return orElse(c.MPISerialisation, c, c.Serialisation) }, cause: delayed},
		{name: "MPI transfer efficiency", depth: 4, value: func(c *column) Ratio { return orElse(c.MPITransfer, c, c.Transfer) }, cause: inCalls},
	}
	threadFactors = []factor{
		{name: "OpenMP parallel efficiency", depth: 2, value: func(c *column) Ratio { return inner(c.OpenMPParallel, c, c.Parallel) }},
		{name: "OpenMP load balance", depth: 3, value: func(c *column) Ratio { return inner(c.OpenMPLoadBalance, c, c.LoadBalance) }, cause: uneven},
		{name: "OpenMP communication efficiency", depth: 3, value: func(c *column) Ratio { return inner(c.OpenMPCommunication, c, c.Communication) }, cause: either},
	}
	offloadFactor  = factor{name: "Device offload efficiency", depth: 2, value: func(c *column) Ratio { return c.Offload }, cause: []Kind{Offload, CallTime}}
	scalingFactors = []factor{
		{name: "Computation scalability", depth: 1, value: func(c *column) Ratio { return c.Computation }},
		{name: "IPC scalability", depth: 2, value: func(c *column) Ratio { return c.IPC }},
		{name: "Instruction scalability", depth: 2, value: func(c *column) Ratio { return c.Instruction }},
		{name: "Frequency scalability", depth: 2, value: func(c *column) Ratio { return c.Frequency }},
	}
	deviceFactors = []factor{
		{name: "Device global efficiency", value: func(c *column) Ratio { return c.DeviceGlobal }},
		{name: "Device parallel efficiency", depth: 1, value: func(c *column) Ratio { return c.DeviceParallel }},
		{name: "Device load balance", depth: 2, value: func(c *column) Ratio { return c.DeviceLoadBalance }, cause: []Kind{DeviceTime}},
		{name: "Device communication efficiency", depth: 2, value: func(c *column) Ratio { return c.DeviceCommunication }, cause: []Kind{DeviceTime}},
		{name: "Device orchestration efficiency", depth: 2, value: func(c *column) Ratio { return c.DeviceOrchestration }, cause: []Kind{DeviceTime}},
		{name: "Device computation scalability", depth: 1, value: func(c *column) Ratio { return c.DeviceComputation }},
	}
	regionFactors = []factor{
		{name: "Serial region efficiency", value: func(c *column) Ratio { return c.SerialRegion }},
		{name: "OpenMP region efficiency", value: func(c *column) Ratio { return c.OpenMPRegion }},
	}
)

// hierarchy returns the factors of the models that some runs use. Only a series has scalabilities.
func hierarchy(columns []column, series bool) []factor {
	some := func(test func(column) bool) bool { return slices.ContainsFunc(columns, test) }
	parallel := factor{name: "Parallel efficiency", depth: 1, value: func(c *column) Ratio { return c.Parallel }}
	global := factor{name: "Global efficiency", value: func(c *column) Ratio { return c.Global }}
	parts, devices := flatFactors, []factor(nil)
	switch {
	case some(func(c column) bool { return c.Devices > 0 }):
		global.name, parallel.name = "Host global efficiency", "Host parallel efficiency"
		parts, devices = []factor{offloadFactor}, deviceFactors
		if some(func(c column) bool { return !c.noMPI }) {
			parts = slices.Concat(mpiFactors, parts)
		}
	case some(func(c column) bool { return c.Tasks > 1 && !c.noMPI }) && some(func(c column) bool { return c.Threads > c.Tasks }):
		parts = slices.Concat(mpiFactors, threadFactors)
		if !some(func(c column) bool { return !c.noOpenMP }) {
			for i := range parts {
				parts[i].name = strings.Replace(parts[i].name, "OpenMP", "Thread", 1)
			}
		}
	}
	factors := slices.Concat([]factor{global, parallel}, parts, scalingFactors, devices)
	if !series {
		factors = slices.Concat([]factor{parallel}, parts, devices[min(1, len(devices)):max(len(devices)-1, 0)])
		for i := range factors {
			factors[i].depth--
		}
	}
	if some(func(c column) bool { return c.SerialRegion.Known() }) {
		factors = append(factors, regionFactors...)
	}
	return factors
}

// rowsOf returns the efficiencies of some columns, and below them the figures that any of them has.
func rowsOf(columns []column, series bool) (rows []Row) {
	speedup := "Speedup (strong scaling)"
	if len(columns) > 0 && columns[0].Weak {
		speedup = "Speedup (weak scaling)"
	}
	figures := []factor{
		{name: "Runtime", unit: "s", value: func(c *column) Ratio { return Ratio(c.Runtime) }},
		{name: "Iterations", unit: "count", value: func(c *column) Ratio { return ratio(float64(c.iterations), float64(min(c.iterations, 1))) }},
		{name: speedup, unit: "ratio", value: func(c *column) Ratio { return c.Speedup }},
		{name: "IPC", unit: "ratio", value: func(c *column) Ratio { return c.MeanIPC }},
		{name: "Frequency in GHz", unit: "ratio", value: func(c *column) Ratio { return c.MeanGHz }},
	}
	for _, f := range append(hierarchy(columns, series), figures...) {
		row := Row{Name: f.name, Depth: f.depth, Unit: f.unit}
		for i := range columns {
			row.Values = append(row.Values, f.value(&columns[i]))
		}
		if f.unit == "" || slices.ContainsFunc(row.Values, Ratio.Known) && (series || f.name != speedup) {
			rows = append(rows, row)
		}
	}
	return rows
}

// WriteText writes the sheet for a terminal.
func (s Sheet) WriteText(w io.Writer) error {
	names := utf8.RuneCountInString(s.Title)
	for _, row := range s.Rows {
		names = max(names, 2*row.Depth+len(row.Name))
	}
	var b strings.Builder
	line := func(name string, cell func(run int) string) {
		fmt.Fprintf(&b, "%-*s", names, name)
		for i, label := range s.Labels {
			fmt.Fprintf(&b, " %*s", max(1+utf8.RuneCountInString(label), 8), cell(i))
		}
		b.WriteString("\n")
	}
	line(s.Title, func(run int) string { return s.Labels[run] })
	for _, row := range s.Rows {
		line(strings.Repeat("  ", row.Depth)+row.Name, row.Text)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// WriteTable writes the [SheetOf] some runs for a terminal.
func WriteTable(w io.Writer, runs ...Efficiency) error { return SheetOf(runs...).WriteText(w) }
