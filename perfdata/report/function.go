package report

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/flame"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/perfdata"
)

// A function is what the page lists, colours and finds the source of.
type function struct {
	Name  string `json:"name"`
	Label string `json:"label,omitempty"` // for its boxes, if that is not the name
	// Home is set only where it is needed to tell functions of one name apart.
	Home string `json:"home,omitempty"`
	// Lines are those of File at which the function was sampled.
	File  string `json:"file,omitempty"`
	Lines []int  `json:"lines,omitempty"`
}

// An identity tells functions apart. Two programs may each have a main, and two files
// each a static init. The home is the source file, or else the name of the binary.
type identity struct{ name, home string }

// A site is a name in one binary and one source file. A function has several if code
// from other files is inlined into it.
type site struct{ name, binary, file string }

// A siteFacts has what the stacks of a recording tell of one site.
type siteFacts struct {
	declares bool // The file is known to hold the function's definition.
	stacks   int
	lines    map[int]bool
}

// A catalog knows the functions of a run. The zero value, which serves for a profile,
// knows them by name alone.
type catalog struct {
	of    map[site]identity
	lines map[identity][]int // in its home, if that is a source file
}

func newCatalog(rec *perfdata.Recording) catalog {
	sites := make(map[site]*siteFacts)
	for _, s := range distinctStacks(rec) {
		f := s.Leaf()
		at := site{f.Name, f.Binary, f.File}
		if sites[at] == nil {
			sites[at] = &siteFacts{lines: map[int]bool{}}
		}
		facts := sites[at]
		facts.declares, facts.stacks, facts.lines[f.Line] = facts.declares || f.FirstLine > 0, facts.stacks+1, true
	}

	// A site that defines nothing belongs to the likeliest one of its name and binary.
	likeliest := make(map[site]string)
	for _, at := range slices.SortedFunc(maps.Keys(sites), func(a, b site) int {
		return cmp.Or(compareBools(sites[a].declares, sites[b].declares), sites[a].stacks-sites[b].stacks, strings.Compare(a.file, b.file))
	}) {
		if at.file != "" {
			likeliest[site{name: at.name, binary: at.binary}] = at.file
		}
	}
	c := catalog{of: make(map[site]identity), lines: make(map[identity][]int)}
	for at, facts := range sites {
		file := at.file
		if !facts.declares {
			file = likeliest[site{name: at.name, binary: at.binary}]
		}
		id := identity{at.name, cmp.Or(file, binaryName(at.binary))}
		c.of[at] = id
		if file != "" && file == at.file {
			c.lines[id] = slices.AppendSeq(c.lines[id], maps.Keys(facts.lines))
		}
	}
	return c
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func binaryName(binary string) string {
	if strings.HasPrefix(binary, "[kernel.") {
		return "kernel"
	}
	_, name := path.Split(binary)
	return name
}

func (c catalog) identify(f calltree.Frame) identity {
	return cmp.Or(c.of[site{f.Name, f.Binary, f.File}], identity{name: f.Name})
}

// homes returns those of each name, in order.
func (c catalog) homes() map[string][]string {
	homes := make(map[string][]string)
	for _, id := range c.of {
		homes[id.name] = append(homes[id.name], id.home)
	}
	for name, all := range homes {
		homes[name] = slices.Compact(slices.Sorted(slices.Values(all)))
	}
	return homes
}

// matchTo gives the functions of a base the identities that they have in a later run.
// Files and programs get renamed, so any two homes of a name may match, the most alike first.
func (c catalog) matchTo(run catalog) {
	type pair struct {
		old, now string
		alike    int
	}
	matches, runHomes := make(map[identity]identity), run.homes()
	for name, homes := range c.homes() {
		var pairs []pair
		for _, old := range homes {
			for _, now := range runHomes[name] {
				pairs = append(pairs, pair{old, now, likeness(old, now)})
			}
		}
		slices.SortStableFunc(pairs, func(a, b pair) int { return b.alike - a.alike })
		taken := make(map[string]bool)
		for _, p := range pairs {
			if _, matched := matches[identity{name, p.old}]; !matched && !taken[p.now] {
				matches[identity{name, p.old}], taken[p.now] = identity{name, p.now}, true
			}
		}
	}
	for at, id := range c.of {
		c.of[at] = cmp.Or(matches[id], id)
	}
}

// describe returns the functions that have the given identities.
func (c catalog) describe(ids []identity) []function {
	namesakes := make(map[string]int)
	for _, id := range ids {
		namesakes[id.name]++
	}
	functions := make([]function, len(ids))
	for i, id := range ids {
		f := function{Name: plain.Line(id.name)}
		if label := flame.Label(f.Name); label != f.Name {
			f.Label = label
		}
		if namesakes[id.name] > 1 {
			f.Home = id.home
		}
		if lines := c.lines[id]; lines != nil {
			f.File, f.Lines = id.home, slices.Compact(slices.Sorted(slices.Values(lines)))
		}
		functions[i] = f
	}
	return functions
}
