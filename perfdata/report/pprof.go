package report

import (
	"io"
	"maps"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/pprof"
	"github.com/perfwarp/perfwarp/perfdata"
)

// WritePprof writes a pprof profile, less that of the base if there is one. It has
// the cost of each source line if the recording was read with SourceLines. Like the
// page, it has no absolute paths and no command line.
func (s *Stacks) WritePprof(w io.Writer) error {
	parts := []exported{{Profile: s.costs, sign: 1}}
	if base := s.opts.Base; s.run.Recording != nil && (base == nil || base.Recording != nil) {
		parts = nil
		for i, r := range slices.DeleteFunc([]*Run{s.run, base}, func(r *Run) bool { return r == nil }) {
			part, err := r.byLine(s.opts)
			if err != nil {
				return err
			}
			part.sign = float64(1 - 2*i)
			parts = append(parts, part)
		}
	}
	p, err := join(parts, s.costs.Metrics, s.opts.SourceDirs)
	if err != nil {
		return err
	}
	p.Metadata = maps.Clone(s.costs.Metadata)
	maps.DeleteFunc(p.Metadata, func(key, _ string) bool { return !slices.Contains(publicMetadata, key) })
	return pprof.Write(w, p)
}

// An exported is a profile whose costs are added to the output, or taken from it.
type exported struct {
	*calltree.Profile
	sign    float64
	dropped []bool // by node, or nil
}

// byLine returns the recording with a node for each source line. A selection is of
// functions, so it is made in the tree of those.
func (r *Run) byLine(opts Options) (exported, error) {
	view := perfdata.View{Event: opts.Event}
	lines, err := r.Recording.Profile(view, perfdata.ProfileOptions{ByThread: true, ByLine: true, Limits: r.limits})
	if err != nil || opts.selectsAll() {
		return exported{Profile: lines}, err
	}
	functions, err := r.Recording.Profile(view, perfdata.ProfileOptions{ByThread: true, AllEvents: len(opts.Select.Metrics()) > 0, Limits: r.limits})
	if err != nil {
		return exported{}, err
	}
	kept, err := functions.Select(opts.withThreads())
	if err != nil {
		return exported{}, err
	}
	type call struct {
		parent int
		name   string
	}
	index := make(map[call]int)
	for node := range functions.Tree.Len() {
		index[call{functions.Tree.Parent(node), functions.Tree.Name(node)}] = node
	}
	function, dropped := make([]int, lines.Tree.Len()), make([]bool, lines.Tree.Len())
	for node := range function {
		parent := lines.Tree.Parent(node)
		if parent >= 0 {
			parent = function[parent]
		}
		function[node] = index[call{parent, lines.Tree.Name(node)}]
		dropped[node] = !kept.Has(function[node])
	}
	return exported{Profile: lines, dropped: dropped}, nil
}

// join returns the trees side by side, with short paths. pprof adds up equal stacks.
func join(parts []exported, metrics []calltree.Metric, sourceDirs []string) (*calltree.Profile, error) {
	var paths []string
	for _, part := range parts {
		for node := range part.Tree.Len() {
			paths = append(paths, part.Tree.Frame(node).File, part.Tree.Frame(node).Binary)
		}
	}
	short := shortPaths(paths, sourceDirs)
	var b calltree.Builder
	columns := make(map[string]int)
	for _, part := range parts {
		refs := part.graft(&b, short)
		for _, wanted := range metrics {
			m, err := part.Exclusive(wanted.Name)
			if err != nil {
				return nil, err
			}
			if m.Name != wanted.Name && part.Metric(m.Name) != nil { // its twin stands for it
				continue
			}
			if _, declared := columns[m.Name]; !declared {
				columns[m.Name] = b.Counter(calltree.Metric{Name: m.Name, Unit: m.Unit})
			}
			for node, v := range m.Values {
				if part.dropped == nil || !part.dropped[node] {
					b.Add(refs[node], columns[m.Name], part.sign*v)
				}
			}
		}
	}
	return b.Profile(), nil
}

// graft adds the nodes that are kept, and returns where each node's children went.
func (e exported) graft(b *calltree.Builder, short map[string]string) []calltree.Ref {
	refs := make([]calltree.Ref, e.Tree.Len())
	for node := range refs {
		if parent := e.Tree.Parent(node); parent >= 0 {
			refs[node] = refs[parent]
		}
		if e.dropped == nil || !e.dropped[node] {
			f := e.Tree.Frame(node)
			f.File, f.Binary = short[f.File], short[f.Binary]
			refs[node] = b.Append(refs[node], b.Frame(f))
		}
	}
	return refs
}
