package benchpark

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
)

// This file reproduces what benchpark computes with Thicket, without the union of
// all profiles that Thicket holds. One rule there spans profiles: a region
// matches only if every profile has it. Whatever lies below a match is kept, and
// a region is in every profile only if its ancestors are, so only the outermost
// matches matter. These are the anchors. Each profile reports what each of its
// anchors adds, and the table sums the anchors that all profiles report.

const (
	exclusiveMark = " (exc)"
	inclusiveMark = " (inc)"

	// rebuiltName names the Subtotal of a row whose metric is summed from another.
	rebuiltName = "rebuilt"
)

// upstreamMetric returns the metric that benchpark adds up, or nil. Thicket
// overwrites an inclusive column with the sums over the kept subtrees of its
// exclusive one, so that a value then counts at every level above it.
func upstreamMetric(p *calltree.Profile, name string) (m *calltree.Metric, everyLevel bool) {
	if m := p.Metric(name + exclusiveMark); m != nil {
		return m, true
	}
	if stem, ok := strings.CutSuffix(name, inclusiveMark); ok && p.Metric(stem) != nil {
		return p.Metric(stem), true
	}
	return addedUp(p.Metric(name)), false
}

// addedUp returns a metric with the sum of its ranks, whatever its own rule.
func addedUp(m *calltree.Metric) *calltree.Metric {
	if m == nil || m.OverRanks == calltree.Sum || len(m.ByRank) == 0 {
		return m
	}
	sum := *m
	sum.Values = make([]float64, len(m.Values))
	for _, v := range m.ByRank {
		sum.Values[v.Node] += v.Value
	}
	return &sum
}

// A nodeState says whether benchpark's selectors keep a node, and how it counts.
type nodeState struct {
	path   uint64 // This hashes the names down to the node or its anchor, without the excluded ones.
	inside bool   // The node is an anchor or lies below one.
	times  int32  // The node counts this often, which is 0 if it is dropped.
	level  int32  // This is the level in the kept tree, from 1, of the node or its nearest kept ancestor.
}

func (s nodeState) anchor() string { return strconv.FormatUint(s.path, 16) }

func (q Query) nodeStates(t *calltree.Tree) []nodeState {
	all := make([]nodeState, t.Len())
	var label []byte
	for node := range all {
		s, name := nodeState{inside: len(q.Regions) == 0}, t.Name(node)
		if parent := t.Parent(node); parent >= 0 {
			s = all[parent]
		}
		s.times = 0
		if name != calltree.Outside && !containsAny(name, q.Exclude) {
			if !s.inside {
				s.path, s.inside = extendHash(s.path, name), containsAny(name, q.Regions)
			}
			if s.inside {
				s.times, label = q.timesFiltered(name, label)
				s.level += min(s.times, 1)
			}
		}
		all[node] = s
	}
	return all
}

func containsAny(name string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}

// extendHash is FNV-1a over the length and bytes of a name. It must be the same in every process.
func extendHash(hash uint64, name string) uint64 {
	const prime = 1099511628211
	hash = (hash ^ uint64(len(name)+256)) * prime
	for i := range len(name) {
		hash = (hash ^ uint64(name[i])) * prime
	}
	return hash
}

// timesFiltered counts the filters that occur in the label that Hatchet prints
// for a region. It builds that in a buffer, which it returns.
func (q Query) timesFiltered(name string, label []byte) (int32, []byte) {
	if len(q.Filter) == 0 {
		return 1, label
	}
	label = append(appendPythonString(append(label[:0], "Node({'name': "...), name), ", 'type': 'function'})"...)
	var times int32
	for _, pattern := range q.Filter {
		if bytes.Contains(label, []byte(pattern)) {
			times++
		}
	}
	return times, label
}

// contributions returns what each anchor adds to the value of a profile, which
// is NaN if no region at or below it is kept. The metric may be nil.
func (q Query) contributions(t *calltree.Tree, m *calltree.Metric, everyLevel bool) []query.Subtotal {
	var subtotals []query.Subtotal
	if everyLevel {
		subtotals = append(subtotals, query.Subtotal{Name: rebuiltName})
	}
	index := map[uint64]int{}
	for node, s := range q.nodeStates(t) {
		if !s.inside {
			continue
		}
		i, ok := index[s.path]
		if !ok {
			i, index[s.path] = len(subtotals), len(subtotals)
			subtotals = append(subtotals, query.Subtotal{Name: s.anchor(), Value: math.NaN()})
		}
		sum, weight := &subtotals[i].Value, float64(s.times)
		if everyLevel {
			weight *= float64(s.level)
		}
		if weight > 0 && math.IsNaN(*sum) {
			*sum = 0
		}
		if weight > 0 && m != nil && !math.IsNaN(m.Values[node]) {
			*sum += float64(weight * m.Values[node]) // not fused, so that machines agree
		}
	}
	return subtotals
}

// sharedAnchors returns the anchors that count, and whether any row's metric is rebuilt.
func sharedAnchors(rows []query.Row) (anchors map[string]bool, rebuilt bool) {
	counts := map[string]int{}
	for _, row := range rows {
		for _, e := range row.Subtotals {
			counts[e.Name]++
		}
	}
	anchors = map[string]bool{nodeState{}.anchor(): true} // that of a query with no Regions
	for name, n := range counts {
		if n == len(rows) && name != rebuiltName {
			anchors[name] = true
		}
	}
	return anchors, counts[rebuiltName] > 0
}

// upstreamValues returns benchpark's value for each row, or nil where benchpark
// fails because it keeps no region.
func upstreamValues(rows []query.Row) []float64 {
	anchors, rebuilt := sharedAnchors(rows)
	values, kept := make([]float64, len(rows)), false
	for i, row := range rows {
		for _, e := range row.Subtotals {
			if anchors[e.Name] && !math.IsNaN(e.Value) {
				values[i], kept = values[i]+e.Value, true
			}
		}
		if rebuilt && (len(row.Subtotals) == 0 || row.Subtotals[0].Name != rebuiltName) {
			values[i] = 0 // its column is overwritten from a twin that it lacks
		}
	}
	if !kept {
		return nil
	}
	return values
}

// upstreamRegions returns benchpark's final tree, given the union of the whole trees.
func (q Query) upstreamRegions(r *query.Result) *calltree.Tree {
	anchors, _ := sharedAnchors(r.Rows)
	b := calltree.Builder{SortByName: true}
	refs := make([]calltree.Ref, r.Regions.Len())
	for node, s := range q.nodeStates(r.Regions) {
		if parent := r.Regions.Parent(node); parent >= 0 {
			refs[node] = refs[parent]
		}
		if s.times > 0 && anchors[s.anchor()] {
			refs[node] = b.Child(refs[node], b.Name(r.Regions.Name(node)))
		}
	}
	return b.Profile().Tree
}

// upstreamOrder returns the indices of the rows by Thicket's id of a profile,
// the first four bytes of the MD5 of its path.
func upstreamOrder(rows []query.Row) []int {
	ids, order := make([]uint32, len(rows)), make([]int, len(rows))
	for i, row := range rows {
		sum := md5.Sum([]byte(row.Path))
		ids[i], order[i] = binary.BigEndian.Uint32(sum[:]), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ids[a], ids[b]) })
	return order
}
