package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/pprof"
)

// WritePprof writes a pprof profile, less that of the base if there is one. It has
// the cost of each source line if the recording was read with SourceLines. Like the
// page, it has no absolute paths and no command line. Warnings are its comments.
func (s *Stacks) WritePprof(w io.Writer) error {
	parts := []exported{{selected{Profile: s.costs}, 1}}
	if base := s.opts.Base; s.run.Recording != nil && (base == nil || base.Recording != nil) {
		parts = nil
		for i, r := range slices.DeleteFunc([]*Run{s.run, base}, func(r *Run) bool { return r == nil }) {
			part, err := r.byLine(s.opts, nil, false)
			if err != nil {
				return err
			}
			parts = append(parts, exported{part, float64(1 - 2*i)})
		}
	}
	p, err := join(parts, s.costs.Metrics, s.opts.SourceDirs)
	if err != nil {
		return err
	}
	p.Metadata = make(map[string]string)
	for key, value := range s.costs.Metadata {
		if slices.Contains(publicMetadata, key) {
			p.Metadata[key] = value
		}
	}
	for i, text := range s.run.publicWarnings(s.opts) {
		p.Metadata[warningKey(i)] = text
	}
	return pprof.Write(w, p)
}

func warningKey(i int) string { return fmt.Sprint("warning ", i+1) }

// storedWarnings returns those that [Stacks.WritePprof] has put into a file.
func storedWarnings(path string, p *calltree.Profile) (warnings []perfwarp.Warning) {
	for i := 0; p.Metadata[warningKey(i)] != ""; i++ {
		w := perfwarp.Warning{Count: 1, Message: p.Metadata[warningKey(i)]}
		w.File = path
		warnings = append(warnings, w)
	}
	return warnings
}

// An exported is a profile whose costs are added to the output, or taken from it.
type exported struct {
	selected
	sign float64
}

// join returns the trees side by side, with short paths. pprof adds up equal stacks.
func join(parts []exported, metrics []calltree.Metric, sourceDirs []string) (*calltree.Profile, error) {
	var paths []string
	for _, part := range parts {
		for node := range part.Tree.Len() {
			paths = append(paths, part.Tree.Frame(node).File, part.Tree.Frame(node).Binary)
		}
	}
	short := shortPaths(paths, append(baseFolders(sourceDirs), projectFolders()...))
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
				if part.keeps(node) {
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
		if e.keeps(node) {
			f := e.Tree.Frame(node)
			f.File, f.Binary = short[f.File], short[f.Binary]
			refs[node] = b.Append(refs[node], b.Frame(f))
		}
	}
	return refs
}
