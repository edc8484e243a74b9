package hpctoolkit

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/timeunit"
)

// A metric is stored in several scopes, of which two are read.
type metric struct {
	name string
	adds bool
	// The scope "execution" covers all below a context. "function" stops at calls.
	execution, function series
	// total is the value of the whole run, as the database gives it.
	total float64
}

// A series has the values of a metric in one scope.
type series struct {
	of     *metric // It is nil if the database lacks the scope.
	values []value
	latest []int32 // For each node, this counts the values up to its last.
}

// A value is that of one rank at a node.
type value struct {
	node calltree.Ref
	rank int32
	sum  float64
}

// readMetrics notes the series that each id in the profiles of threads stands for.
func (r *reader) readMetrics() {
	const executionScope, metricBytes = 2, 256
	section := r.meta.section(metricsSection, 0x0f, "the metrics")
	names, ids := map[string]bool{}, map[int]bool{}
	for d := range section.array(0, int(section.u32(0x08)), section.u8(0x0c), 0x1a, "the metrics") {
		m := &metric{name: r.text(d, 0x00)}
		m.adds = !noCost.MatchString(m.name)
		if names[m.name] || strings.HasSuffix(m.name, exclusiveMark) {
			d.failf("the name %q is taken for another metric", m.name)
		}
		r.meta.fail(d.at, r.budget.Spend(metricBytes, "metrics"))
		names[m.name], r.metrics = true, append(r.metrics, m)
		for instance := range d.array(0x08, d.u16(0x18), section.u8(0x0d), 0x0a, "the scopes of a metric") {
			scope, id := instance.follow(0x00, 0x09, "a scope"), instance.u16(0x08)
			if ids[id] {
				instance.failf("two metrics have the id %d", id)
			}
			ids[id] = true
			r.series = append(r.series, make([]*series, max(id+1-len(r.series), 0))...)
			switch {
			case scope.u8(0x08) == executionScope && m.execution.of == nil:
				m.execution.of, r.series[id] = m, &m.execution
			case r.text(scope, 0x00) == "function" && m.function.of == nil && (!r.Lines || !m.adds):
				m.function.of, r.series[id] = m, &m.function
			}
		}
		if m.execution.of == nil {
			r.warnings.Addf(r.meta.place(d.at), "the metric %q is left out, as it has no values for whole calls", m.name)
		}
	}
	// The order in the file differs from run to run.
	slices.SortFunc(r.metrics, func(a, b *metric) int {
		return cmp.Or(cmp.Compare(a.precedence(), b.precedence()), strings.Compare(a.name, b.name))
	})
}

// precedence orders the metrics. The host's time comes first, and then the time of all GPU operations.
func (m *metric) precedence() int {
	i := slices.IndexFunc([]string{"REALTIME ", "CPUTIME ", "GPUOP "}, func(start string) bool { return strings.HasPrefix(m.name, start) })
	if i < 0 {
		return math.MaxInt
	}
	return i
}

var (
	// noCost matches the sampling period, throughputs and percentages.
	noCost = regexp.MustCompile(`^GSAMP:(PER|UTIL)\b|^GXFER:\w+_TP\b|\(%\)$`)
	// clock matches the events of perf that count nanoseconds.
	clock = regexp.MustCompile(`(?i)(^|[:_])(cpu|task)[-_]clock($|[:@])`)
)

// unit returns the unit that ends a metric's name, as in "CPUTIME (sec)".
func (m *metric) unit() string {
	_, unit, _ := strings.Cut(strings.TrimSuffix(m.name, ")"), " (")
	_, isTime := timeunit.Nanoseconds(unit)
	switch {
	case isTime || unit == "%":
		return unit
	case unit == "B":
		return "bytes"
	case clock.MatchString(m.name):
		return "ns"
	}
	return ""
}

const exclusiveMark = " (exc)"

// addMetric declares the forms of a metric that has values, and hands them to the builder.
func (r *reader) addMetric(m *metric) {
	form := calltree.Metric{Name: m.name, Unit: m.unit(), NumRanks: r.ranks}
	inclusive, exclusive := form, form
	inclusive.Inclusive = true
	switch {
	case len(m.execution.values) == 0:
		return
	case !m.adds:
		form.OverRegions, form.OverRanks = calltree.Same, calltree.Same
		r.addSeries(r.builder.Metric(form), &m.function)
		return
	}
	if all := r.sumOfRoots(&m.execution); !isClose(all, m.total) {
		r.warnings.Addf(r.profiles.place(0), "the calls have %.6g of the %.6g in %q, so meta.db may be that of another run", all, m.total, m.name)
	}
	// Where the stored exclusive values are not all there, subtraction gives them.
	if !isClose(m.function.sum(), m.total) {
		r.addSeries(r.builder.Counter(inclusive), &m.execution)
		return
	}
	exclusive.Name += exclusiveMark
	inclusive.Twin, exclusive.Twin = exclusive.Name, inclusive.Name
	r.addSeries(r.builder.Counter(inclusive), &m.execution)
	r.addSeries(r.builder.Counter(exclusive), &m.function)
}

func isClose(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) }

func (s *series) sum() (sum float64) {
	for _, v := range s.values {
		sum += v.sum
	}
	return sum
}

func (r *reader) sumOfRoots(s *series) (sum float64) {
	for _, v := range s.values {
		if r.roots[v.node] {
			sum += v.sum
		}
	}
	return sum
}

func (r *reader) addSeries(metric int, s *series) {
	for _, v := range s.values {
		r.builder.AddRank(v.node, metric, int(v.rank), v.sum)
	}
	*s = series{} // The builder has its own copy.
}

// withLaunchMeans derives what hpcviewer shows in place of the sums over a kernel's launches.
func withLaunchMeans(p *calltree.Profile) *calltree.Profile {
	derive := func(name, formula string) {
		if derived, err := p.Derive(name, formula); err == nil { // A run may lack an operand.
			p = derived
		}
	}
	for _, m := range p.Metrics {
		if launchSum.MatchString(m.Name) {
			derive(strings.Replace(m.Name, "_ACUMU", "", 1), fmt.Sprintf(`%q / "GKER:COUNT"`, m.Name))
		}
	}
	derive("GKER:OCC_THR", `100 * "GKER:FGP_ACT_ACUMU" / "GKER:FGP_MAX_ACUMU"`)
	return p
}

var launchSum = regexp.MustCompile(`^GKER:(STMEM|DYMEM|LMEM|FGP_ACT|FGP_MAX|THR_REG|BLK_THR|BLK_SM|BLKS)_ACUMU( \(B\))?$`)
