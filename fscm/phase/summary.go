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
	Seconds float64 // of all its bursts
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

// A tally gathers a summary from batches of bursts.
type tally struct {
	totals   pipeline.Totals
	phases   []phaseTally
	features []feature.Feature
}

type phaseTally struct {
	nanoseconds       float64
	instructions, ipc mean
	sites             map[string]float64 // nanoseconds at each
	paces             map[int32]paceBin
	slowest           Outliers // Its Slowdown is the pace itself.
}

type mean struct{ sum, count float64 }

func (m *mean) add(v float64) {
	if !math.IsNaN(v) {
		m.sum, m.count = m.sum+v, m.count+1
	}
}

// A paceBin holds the bursts whose pace, in nanoseconds for a unit of work, is equal to within a binWidth of its logarithm.
type paceBin struct {
	bursts            int64
	nanoseconds, work float64
}

const binWidth = 0.005

// A burstTable has the columns of some bursts that a summary or a series needs.
type burstTable struct {
	durations, instructions, ipcs []float64 // The last two are NaN where they are not known.
	begins                        []int64
	unit                          time.Duration // of the begins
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
	t.totals.Add(r)
	t.features = r.Model.Features()
	for len(t.phases) < len(r.Clusters) {
		t.phases = append(t.phases, phaseTally{sites: map[string]float64{}, paces: map[int32]paceBin{}})
	}
	b, counted := newBurstTable(bursts), slices.ContainsFunc(t.features, feature.Feature.IsInstructions)
	for row, label := range r.Labels {
		if label < 0 {
			continue
		}
		p, duration, work := &t.phases[label], b.durations[row], 1.0
		p.nanoseconds += duration
		p.sites[b.sites.at(row)] += duration
		p.instructions.add(b.instructions[row])
		p.ipc.add(b.ipcs[row])
		if counted {
			work = max(b.instructions[row], 1)
		}
		pace := max(duration, 1) / work
		at := int32(math.Round(math.Log(pace) / binWidth))
		bin := p.paces[at]
		p.paces[at] = paceBin{bin.bursts + 1, bin.nanoseconds + duration, bin.work + work}
		if pace > p.slowest.Slowdown {
			p.slowest = Outliers{Slowdown: pace, Task: int(b.tasks[row]) + 1, Thread: int(b.threads[row]) + 1, Begin: time.Duration(b.begins[row]) * b.unit}
		}
	}
}

func (t *tally) summary(ids *paraver.Summary) *Summary {
	s := &Summary{Summary: ids, Totals: t.totals, features: t.features}
	for label, p := range t.phases {
		phase := Phase{
			ID: paraver.IDOf(int32(label)), Bursts: int64(t.totals.Clusters[label].Rows), Seconds: p.nanoseconds / 1e9,
			Instructions: p.instructions.sum / p.instructions.count, IPC: p.ipc.sum / p.ipc.count,
		}
		if phase.Bursts > 0 {
			phase.Site = slices.MaxFunc(slices.Sorted(maps.Keys(p.sites)), func(a, b string) int { return cmp.Compare(p.sites[a], p.sites[b]) })
			phase.SiteShare, phase.Outliers = p.sites[phase.Site]/max(p.nanoseconds, 1), p.outliers(phase.Bursts)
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
	bins := slices.Sorted(maps.Keys(p.paces))
	quantile := func(share float64) int32 {
		k, below := 0, p.paces[bins[0]].bursts
		for ; float64(below) < share*float64(bursts); below += p.paces[bins[k]].bursts {
			k++
		}
		return bins[k]
	}
	usual := quantile(0.5)
	fence := max(math.Log(1.1)/binWidth, 5*float64(usual-quantile(0.25))/quartileInSigmas)

	o, pace := p.slowest, math.Exp(float64(usual)*binWidth)
	for _, at := range bins {
		if bin := p.paces[at]; float64(at-usual) > fence {
			o.Bursts, o.Seconds = o.Bursts+bin.bursts, o.Seconds+(bin.nanoseconds-pace*bin.work)/1e9
		}
	}
	if o.Bursts == 0 {
		return Outliers{}
	}
	o.Slowdown /= pace
	return o
}
