package cube

import (
	"errors"
	"fmt"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// A system says which rank each column of the data belongs to.
type system struct {
	rank    []int // This is indexed by location.
	ranks   int
	threads int // This counts the CPU threads of the process that has the most.

	// guessed names a device whose process the file does not tell, if there is one.
	guessed string
}

// newSystem assigns each location to a rank. The locations of a device go to the process that uses it.
func newSystem(groups []group, limits perfwarp.Limits) (*system, error) {
	s, locations := new(system), 0
	processes, ranks := map[string]int{}, map[int]bool{}
	latest := 0 // Going backward leaves the first process here, for the devices before it.
	for _, g := range slices.Backward(groups) {
		locations += len(g.Locations)
		if g.isProcess() {
			processes[g.Name], ranks[g.Rank], latest = g.Rank, true, g.Rank
			s.threads = max(s.threads, g.threads())
		}
	}
	switch {
	case locations == 0:
		return nil, errors.New("it defines no location")
	case locations > limits.Threads:
		return nil, diag.Limit("locations", int64(limits.Threads), "Limits.Threads")
	}
	s.rank, s.ranks = slices.Repeat([]int{-1}, locations), max(len(ranks), 1)
	for _, g := range groups {
		rank, known := g.owner(processes)
		switch {
		case g.isProcess():
			rank, latest = g.Rank, g.Rank
		case !known && s.ranks > 1:
			rank, s.guessed = latest, g.Name
		case !known:
			rank = latest
		}
		if rank < 0 || rank >= 1<<31-1 {
			return nil, fmt.Errorf("%q has the rank %d", g.Name, rank)
		}
		for _, l := range g.Locations {
			if l.ID < 0 || l.ID >= locations || s.rank[l.ID] >= 0 {
				return nil, fmt.Errorf("the location id %d is repeated, or is none of 0 to %d", l.ID, locations-1)
			}
			s.rank[l.ID] = rank
		}
	}
	return s, nil
}

func (g *group) isProcess() bool { return g.Type == "process" || g.Type == "" }

func (g *group) threads() (n int) {
	for _, l := range g.Locations {
		if l.Type == "thread" || l.Type == "" {
			n++
		}
	}
	return n
}

// owner returns the rank of the process that an attribute of a device's group names.
func (g *group) owner(processes map[string]int) (rank int, known bool) {
	for _, a := range g.Attributes {
		if rank, ok := processes[a.Value]; ok {
			return rank, true
		}
	}
	return 0, false
}
