package otf2

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// A process is the locations that share a rank.
type process struct {
	defined   bool   // If its group is not defined, it has one location.
	id        uint64 // This is the id of its group, or else of that location.
	mpiRank   int
	locations []*location
}

// arrange makes threads of the locations. Processes are in the order of their ranks in MPI, and each has
// first its main thread, then its other threads, and then the streams that it drives.
func (a *archive) arrange() error {
	a.locationOf = make(map[uint64]*location, len(a.locations))
	for _, l := range a.locations {
		if a.locationOf[l.id] != nil {
			return diag.Errorf(perfwarp.Place{File: a.stem + ".def"}, "the file is damaged: it defines location %d twice", l.id)
		}
		a.locationOf[l.id], l.thread, l.rank = l, -1, -1
	}
	mpiRanks := make(map[uint64]int)
	for rank, id := range a.worlds[paradigmMPI] {
		mpiRanks[id] = rank
	}
	rankOf := func(l *location) int {
		if rank, ok := mpiRanks[l.id]; ok {
			return rank
		}
		return len(a.worlds[paradigmMPI])
	}
	nodes := make(map[uint32]int)
	for rank, p := range a.processes(rankOf) {
		slices.SortFunc(p.locations, func(x, y *location) int {
			return cmp.Or(cmp.Compare(x.kind/streamLocation, y.kind/streamLocation), cmp.Compare(rankOf(x), rankOf(y)), cmp.Compare(x.id, y.id))
		})
		node := 0
		if id := a.locationGroups[uint32(p.id)].node; p.defined && id != undefined {
			node = cmp.Or(nodes[id], len(nodes)+1)
			nodes[id] = node
		}
		for index, l := range p.locations {
			l.thread, l.rank = len(a.threads), rank
			a.threads = append(a.threads, trace.Thread{Rank: rank, Index: index, Node: node, Device: a.device(l)})
			a.byThread = append(a.byThread, l)
		}
		a.ranks++
	}
	if a.ranks == 0 {
		return diag.Errorf(perfwarp.Place{File: a.path}, "the archive has no threads")
	}
	return nil
}

func (a *archive) processes(mpiRank func(*location) int) []*process {
	type key struct {
		defined bool
		id      uint64
	}
	all := make(map[key]*process)
	for _, l := range a.locations {
		if l.kind == metricLocation {
			continue
		}
		g, defined := a.locationGroups[l.group]
		k := key{defined, uint64(l.group)}
		if !defined {
			k.id = l.id
		} else if g.onDevice && g.creator != undefined {
			k.id = uint64(g.creator)
		}
		if all[k] == nil {
			all[k] = &process{defined: defined, id: k.id, mpiRank: mpiRank(l)}
		}
		p := all[k]
		p.mpiRank, p.locations = min(p.mpiRank, mpiRank(l)), append(p.locations, l)
	}
	return slices.SortedFunc(maps.Values(all), func(x, y *process) int {
		return cmp.Or(cmp.Compare(x.mpiRank, y.mpiRank), cmp.Compare(x.id, y.id), cmp.Compare(x.locations[0].id, y.locations[0].id))
	})
}

// streamName finds the device in the name of a stream, such as "CUDA[0:7]".
var streamName = regexp.MustCompile(`^(\w+)\[(\d+):`)

// device returns the name of a stream's device. Only version 3 tells which processes share one.
func (a *archive) device(l *location) string {
	if l.kind != streamLocation {
		return ""
	}
	g := a.locationGroups[l.group]
	node, known := a.systemNodes[g.node]
	if g.onDevice && known && g.node != a.locationGroups[g.creator].node {
		return fmt.Sprintf("%s %s of %s", a.strings[node.class], a.strings[node.name], a.strings[a.systemNodes[node.parent].name])
	}
	if m := streamName.FindStringSubmatch(a.strings[l.name]); m != nil {
		return fmt.Sprintf("%s device %s of rank %d", m[1], m[2], l.rank)
	}
	return fmt.Sprint("the device of rank ", l.rank)
}

// peer returns the process that has a rank in a communicator, as seen from a location, or -1.
// In an intercommunicator, ranks are those of the other group. The map remembers which that is.
func (a *archive) peer(from *location, comm int32, rank uint32, remote map[int32]uint32) int {
	if comm < 0 {
		return -1
	}
	c := a.communicators.list[comm]
	id := c.group
	if c.second != undefined {
		var known bool
		id, known = remote[comm]
		if !known {
			id = c.group
			first := a.groups[id]
			if slices.ContainsFunc(first.members, func(i uint64) bool { return a.rankInWorld(first.paradigm, i) == from.rank }) {
				id = c.second
			}
			remote[comm] = id
		}
	}
	switch g, ok := a.groups[id]; {
	case !ok:
		return -1
	case g.kind == selfGroup:
		return from.rank
	case g.global:
		return a.rankInWorld(g.paradigm, uint64(rank))
	case uint64(rank) < uint64(len(g.members)):
		return a.rankInWorld(g.paradigm, g.members[rank])
	}
	return -1
}

func (a *archive) rankInWorld(paradigm byte, index uint64) int {
	if world := a.worlds[paradigm]; index < uint64(len(world)) && a.locationOf[world[index]] != nil {
		return a.locationOf[world[index]].rank
	}
	return -1
}
