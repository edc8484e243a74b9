package phase

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/paraver"
)

// A Summary tells what became of the bursts of a trace.
type Summary struct {
	// Summary counts all bursts by id, and writes the .pcf and the .row.
	*paraver.Summary
	// Totals has the features of each cluster, by label.
	Totals pipeline.Totals
	// Phases describes each cluster, by label.
	Phases []Phase

	features []feature.Feature
}

// A Phase sums up the bursts of one cluster.
type Phase struct {
	ID      paraver.ClusterID
	Bursts  int64
	Seconds float64 // This is the time of all its bursts.
	// Instructions and IPC are the means over the bursts that have those counters, or NaN.
	Instructions, IPC float64
	// Site is where most of its time lies, as in [paraver.Bursts], and SiteShare how much of it.
	Site      string
	SiteShare float64
	Outliers  Outliers
}

// Outliers are the bursts of a phase that take far longer than its others, for each
// instruction if the features count those: by more than a tenth, and by more than five
// standard deviations, as the faster half of the bursts shows them. That takes 8 bursts.
type Outliers struct {
	Bursts int64
	// Seconds is the time that they would save at the phase's median pace.
	Seconds float64
	// Slowdown is how many times slower than that the slowest is. It lies on the given
	// task and thread, which count from 1, and begins at the given time.
	Slowdown     float64
	Task, Thread int
	Begin        time.Duration
}

// A tally gathers a summary from batches of bursts. Its fields are exported so that a [Part] can store them.
type tally struct {
	Totals   pipeline.Totals
	Phases   []phaseTally
	Misfit   misfit `json:",omitzero"`
	features []feature.Feature
	measure  func(*pipeline.Result) misfit // It is nil unless the model may be of another trace.
}

type phaseTally struct {
	Nanoseconds       float64
	Instructions, IPC mean
	Sites             map[string]float64 // It has the nanoseconds at each site.
	Paces             map[int32]paceBin
	Slowest           Outliers // Its Slowdown is the pace itself.
}

type mean struct{ Sum, Count float64 }

func (m *mean) add(v float64) {
	if !math.IsNaN(v) {
		m.join(mean{v, 1})
	}
}

func (m *mean) join(n mean) { m.Sum, m.Count = m.Sum+n.Sum, m.Count+n.Count }

// A paceBin holds the bursts whose pace, in nanoseconds for a unit of work, is equal to within a binWidth of its logarithm.
type paceBin struct {
	Bursts            int64
	Nanoseconds, Work float64
}

func (b paceBin) plus(c paceBin) paceBin {
	return paceBin{b.Bursts + c.Bursts, b.Nanoseconds + c.Nanoseconds, b.Work + c.Work}
}

const binWidth = 0.005

// A burstTable has the columns of some bursts that a summary or a series needs.
type burstTable struct {
	durations, instructions, ipcs []float64 // The last two are NaN where they are not known.
	begins                        []int64
	unit                          time.Duration // This is the unit of the begins.
	applications, tasks, threads  []int32
	befores, afters, sites        texts
}

// Texts are a column of repeated strings.
type texts struct {
	indices []int32
	names   []string
}

func (t texts) at(row int) string { return t.names[t.indices[row]] }

// newBurstTable borrows the columns of a record that package paraver made.
func newBurstTable(bursts arrow.Record) burstTable {
	values := func(name string) []float64 {
		if found, err := feature.Resolve(bursts.Schema(), name); err == nil {
			values, _ := found[0].Values(bursts)
			return values
		}
		return slices.Repeat([]float64{math.NaN()}, int(bursts.NumRows()))
	}
	ids := func(name string) []int32 { return column.Named(bursts, name).(*array.Int32).Int32Values() }
	text := func(name string) texts {
		d := column.Named(bursts, name).(*array.Dictionary)
		t := texts{indices: d.Indices().(*array.Int32).Int32Values()}
		for i := range d.Dictionary().Len() {
			t.names = append(t.names, d.Dictionary().ValueStr(i))
		}
		return t
	}
	times, _ := bursts.Schema().FieldsByName(timeColumn)
	unit, _ := time.ParseDuration("1" + column.Unit(times[0]))
	return burstTable{
		durations: values("Duration"), instructions: values("PAPI_TOT_INS"), ipcs: values("IPC"),
		begins: column.Named(bursts, timeColumn).(*array.Int64).Int64Values(), unit: unit,
		applications: ids("ApplId"), tasks: ids("TaskId"), threads: ids("ThreadId"),
		befores: text("Call_Before"), afters: text("Call_After"), sites: text("Site"),
	}
}

// add takes in a batch of bursts and their result.
func (t *tally) add(bursts arrow.Record, r *pipeline.Result) {
	t.Totals.Add(r)
	if t.measure != nil {
		t.Misfit = t.Misfit.plus(t.measure(r))
	}
	t.features = r.Model.Features()
	t.grow(len(r.Clusters))
	b, counted := newBurstTable(bursts), slices.ContainsFunc(t.features, feature.Feature.IsInstructions)
	for row, label := range r.Labels {
		if label < 0 {
			continue
		}
		p, duration, work := &t.Phases[label], b.durations[row], 1.0
		p.Nanoseconds += duration
		p.Sites[b.sites.at(row)] += duration
		p.Instructions.add(b.instructions[row])
		p.IPC.add(b.ipcs[row])
		if counted {
			work = max(b.instructions[row], 1)
		}
		pace := max(duration, 1) / work
		at := int32(math.Round(math.Log(pace) / binWidth))
		p.Paces[at] = p.Paces[at].plus(paceBin{1, duration, work})
		if pace > p.Slowest.Slowdown {
			p.Slowest = Outliers{Slowdown: pace, Task: int(b.tasks[row]) + 1, Thread: int(b.threads[row]) + 1, Begin: time.Duration(b.begins[row]) * b.unit}
		}
	}
}

func (t *tally) grow(phases int) {
	for len(t.Phases) < phases {
		t.Phases = append(t.Phases, phaseTally{Sites: map[string]float64{}, Paces: map[int32]paceBin{}})
	}
}

// join takes in the tally of later bursts.
func (t *tally) join(later *tally) {
	t.Totals.Add(&pipeline.Result{Clusters: later.Totals.Clusters, Noise: later.Totals.Noise, Minor: later.Totals.Minor})
	t.Misfit = t.Misfit.plus(later.Misfit)
	t.grow(len(later.Phases))
	for label, q := range later.Phases {
		p := &t.Phases[label]
		p.Nanoseconds += q.Nanoseconds
		p.Instructions.join(q.Instructions)
		p.IPC.join(q.IPC)
		for site, nanoseconds := range q.Sites {
			p.Sites[site] += nanoseconds
		}
		for at, bin := range q.Paces {
			p.Paces[at] = p.Paces[at].plus(bin)
		}
		if q.Slowest.Slowdown > p.Slowest.Slowdown {
			p.Slowest = q.Slowest
		}
	}
}

func (t *tally) summary(ids *paraver.Summary) *Summary {
	s := &Summary{Summary: ids, Totals: t.Totals, features: t.features}
	for label, p := range t.Phases {
		phase := Phase{
			ID: paraver.IDOf(int32(label)), Bursts: int64(t.Totals.Clusters[label].Rows), Seconds: p.Nanoseconds / 1e9,
			Instructions: p.Instructions.Sum / p.Instructions.Count, IPC: p.IPC.Sum / p.IPC.Count,
		}
		if phase.Bursts > 0 {
			phase.Site = slices.MaxFunc(slices.Sorted(maps.Keys(p.Sites)), func(a, b string) int { return cmp.Compare(p.Sites[a], p.Sites[b]) })
			phase.SiteShare, phase.Outliers = p.Sites[phase.Site]/max(p.Nanoseconds, 1), p.outliers(phase.Bursts)
		}
		s.Phases = append(s.Phases, phase)
	}
	return s
}

func (p *phaseTally) outliers(bursts int64) Outliers {
	const quartileInSigmas, fewest = 0.6745, 8
	if bursts < fewest {
		return Outliers{}
	}
	bins := slices.Sorted(maps.Keys(p.Paces))
	quantile := func(share float64) int32 {
		k, below := 0, p.Paces[bins[0]].Bursts
		for ; float64(below) < share*float64(bursts); below += p.Paces[bins[k]].Bursts {
			k++
		}
		return bins[k]
	}
	usual := quantile(0.5)
	fence := max(math.Log(1.1)/binWidth, 5*float64(usual-quantile(0.25))/quartileInSigmas)

	o, pace := p.Slowest, math.Exp(float64(usual)*binWidth)
	for _, at := range bins {
		if bin := p.Paces[at]; float64(at-usual) > fence {
			o.Bursts, o.Seconds = o.Bursts+bin.Bursts, o.Seconds+(bin.Nanoseconds-pace*bin.Work)/1e9
		}
	}
	if o.Bursts == 0 {
		return Outliers{}
	}
	o.Slowdown /= pace
	return o
}
