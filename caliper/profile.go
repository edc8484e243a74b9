package caliper

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// Read returns the call tree of a .cali or JSON file, with its globals as
// metadata. Memory grows with the tree and not with the number of records.
//
// A record's region is its [Record.Path], as in Hatchet, with one more level for a GPU
// kernel or copy, or for the function that a sample fell in. Records with no region go
// to the root [calltree.Outside]. Those of a spot file's other channels are left out;
// see [Options.Snapshots].
//
// Each numeric attribute is a metric under its [Attribute.Column], except for globals,
// the rank and the node order, and each text is a [calltree.Attribute]. Records that
// share a region combine by the rules that the metric's name tells, over time and over
// ranks. So the "time.duration.ns" of an event trace becomes exclusive time. The part
// of each rank is kept too, also if the file is of one rank and its globals say which.
// A value that the records lack is absent, but an exclusive sum is 0 in a region that
// has no record.
//
// A global that occurs several times is written as ['first', 'second'].
// [Reader.Globals] keeps its values apart.
func Read(ctx context.Context, r io.Reader, opts Options) (*calltree.Profile, error) {
	p := profilers.Get().(*profiler)
	defer p.recycle()
	if err := p.reset(ctx, r, opts); err != nil {
		return nil, err
	}
	for p.next() {
		if err := p.add(); err != nil {
			p.fail(err)
		} else if p.lines.Place().Line > bulkAfter {
			p.readBulk()
		}
	}
	if err := p.failure(); err != nil {
		return nil, err
	}
	if opts.Snapshots && p.tree.Len() == 0 {
		return nil, diag.Errorf(perfwarp.Place{File: opts.Name}, "it is no time series: no record has any of %s", strings.Join(snapshotAttributes, ", "))
	}
	return p.profile(), nil
}

// ReadFile calls [Read] on the file at path.
func ReadFile(ctx context.Context, path string, opts Options) (*calltree.Profile, error) {
	f, err := open(path, &opts)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(ctx, f, opts)
}

// profilers keeps buffers from one file to the next. They are several times the
// size of a usual profile, of which an ensemble has thousands.
var profilers = sync.Pool{New: func() any { return &profiler{metrics: map[string]int{}} }}

// A profiler combines records by region and rank.
type profiler struct {
	decoder
	tree          calltree.Builder
	regions       int // This counts the regions of all files so far, whose names the builder keeps.
	sums          sums
	roles         []role                        // by attribute
	chains        []chain                       // by node
	notes         []int32                       // the nodes that chains list
	continuations map[continuation]calltree.Ref // regions whose path runs through several chains
	metrics       map[string]int                // index in tree, by name
	bulk          *bulk                         // nil until the file proves long
	recorded      []bool                        // by region
	records       int64                         // so far
	texts         int                           // the number of attributes that describe regions

	stack   []int32
	scratch []byte
	measure measure
}

func (p *profiler) reset(ctx context.Context, r io.Reader, opts Options) error {
	p.tree.Reset()
	p.tree.SortByName = opts.Snapshots
	p.sums.reset()
	clear(p.metrics)
	p.texts = 0
	p.roles, p.chains, p.notes, p.recorded, p.continuations = p.roles[:0], p.chains[:0], p.notes[:0], p.recorded[:0], nil
	return p.decoder.reset(ctx, r, opts)
}

// recycle offers p for another file, unless it has grown large.
func (p *profiler) recycle() {
	p.regions += p.tree.Len()
	if p.regions < 1<<16 && p.bytes < 1<<20 && p.bulk == nil {
		p.ctx, p.text, p.json, p.opts = nil, nil, nil, Options{}
		p.lines.Reset(nil, "", Limits{})
		profilers.Put(p)
	}
}

// add counts the current record.
func (p *profiler) add() error {
	m, err := p.interpret()
	if err != nil || m.region == calltree.Top {
		return err
	}
	for int(m.region) >= len(p.recorded) {
		p.recorded = append(p.recorded, false)
	}
	p.recorded[m.region] = true
	p.sums.setRank(m.rank, &p.tree)
	for _, v := range m.values {
		role := &p.roles[v.attribute]
		if role.metric == none {
			role.metric = p.declare(&p.attributes[v.attribute])
			if err := p.checkSize(); err != nil {
				return err
			}
		}
		if c := &p.sums.columns[role.metric]; c.direct {
			p.tree.AddWeighted(m.region, role.metric, m.rank, v.value, p.weight(&c.meaning))
		} else {
			p.sums.add(m.region, role.metric, v.value)
		}
	}
	for _, t := range m.texts {
		p.tree.SetAttribute(m.region, p.attributes[t.attribute].Column(), t.value)
	}
	return nil
}

// declare returns the metric of an attribute. Of two attributes with one alias,
// the later keeps its own name.
func (p *profiler) declare(a *Attribute) int {
	m, meaning := a.metric(p.measure.rank != none)
	if p.opts.Hatchet {
		m.OverRegions, m.OverRanks, m.Quantity = calltree.Sum, calltree.Sum, ""
	}
	if i, taken := p.metrics[m.Name]; taken && p.sums.columns[i].attribute != a.Name {
		m.Name = a.Name
	}
	i, ok := p.metrics[m.Name]
	if !ok {
		i = p.tree.Metric(m)
		p.metrics[m.Name] = i
		p.sums.declare(a.Name, m, meaning)
	}
	return i
}

// checkSize bounds the table of regions by metrics, which a short file could
// make vast. A value is held three times over until the profile is done, and a
// region costs as much as eight values.
func (p *profiler) checkSize() error {
	if 3*8*int64(p.tree.Len())*int64(8+len(p.metrics)+p.texts) > p.limits.DocumentBytes {
		return tooLarge("regions and their values", p.limits)
	}
	return nil
}

func (p *profiler) profile() *calltree.Profile {
	p.sums.flush(&p.tree)
	for region := 1; region <= p.tree.Len(); region++ {
		if region < len(p.recorded) && p.recorded[region] {
			continue
		}
		for metric, c := range p.sums.columns {
			if c.filled || p.opts.Hatchet {
				p.tree.Add(calltree.Ref(region), metric, 0)
			}
		}
	}
	if p.tree.Len() == 0 {
		p.warnings.Addf(perfwarp.Place{File: p.opts.Name}, "no record lies in a region, so the call tree is empty")
	}
	profile := p.tree.Profile()
	pairTwins(profile.Metrics, p.metrics)
	profile.Metadata, profile.Warnings = metadata(p.globals), p.warnings.List()
	if p.opts.Snapshots {
		profile.Metadata[calltree.PartsKey] = "snapshots"
	}
	takeGlobalRank(profile)
	p.countSummedRanks(profile)
	return profile
}

// countSummedRanks notes how many ranks the sums of an MPI run cover if the file names no
// rank. Caliper aggregates once within each rank and once more across them, so the name of
// such a sum has at least two operators.
func (p *profiler) countSummedRanks(profile *calltree.Profile) {
	size, err := strconv.Atoi(profile.Metadata["mpi.world.size"])
	if err != nil || size < 2 || size > p.limits.Threads || profile.Metadata[rankAttribute] != "" || len(profile.Ranks()) > 0 {
		return
	}
	for i := range profile.Metrics {
		m := &profile.Metrics[i]
		if m.NumRanks == 0 && m.Adds() && m.OverRanks == calltree.Sum && strings.Count(p.sums.columns[i].attribute, "#") >= 2 {
			m.NumRanks = size
		}
	}
}

// takeGlobalRank makes the values of a file that one rank wrote the values of that rank.
func takeGlobalRank(p *calltree.Profile) {
	rank, err := strconv.Atoi(p.Metadata[rankAttribute])
	if err != nil || rank < 0 || slices.ContainsFunc(p.Metrics, func(m calltree.Metric) bool {
		return len(m.ByRank) > 0 || m.Quantity != "" && m.OverRanks != calltree.Sum
	}) {
		return
	}
	for i := range p.Metrics {
		m := &p.Metrics[i]
		m.NumRanks, m.Quantity = 1, ""
		for node, v := range m.Values {
			value := calltree.RankValue{Node: node, Rank: rank, Value: v}
			if m.OverRegions == calltree.Mean {
				value.Weight = math.NaN()
			}
			if m.Weights != nil {
				value.Weight = m.Weights[node]
			}
			if !math.IsNaN(v) {
				m.ByRank = append(m.ByRank, value)
			}
		}
	}
}

func metadata(globals []Entry) map[string]string {
	texts := make(map[string]string, len(globals))
	for _, g := range globals {
		texts[g.Attribute.Name] = g.Text
	}
	if len(texts) == len(globals) {
		return texts
	}
	lists := map[string][]string{}
	for _, g := range globals {
		lists[g.Attribute.Name] = append(lists[g.Attribute.Name], g.Text)
	}
	for name, list := range lists {
		if len(list) > 1 {
			texts[name] = fmt.Sprintf("['%s']", strings.Join(list, "', '"))
		}
	}
	return texts
}
