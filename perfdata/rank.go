package perfdata

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// perf does not record the rank of a process. Package record adds it; otherwise
// it follows from the order in which a launcher starts processes, or from the
// names of one file for each rank.

// launchers are the programs that start the ranks of an MPI job on their node.
var launchers = []string{"mpirun", "mpiexec", "mpirun.openmpi", "mpiexec.openmpi", "orterun", "orted", "prterun", "prte", "prted", "hydra_pmi_proxy", "slurmstepd"}

func isMPI(library string) bool { return strings.HasPrefix(path.Base(library), "libmpi") }

func rankLabel(rank int) string { return "rank " + strconv.Itoa(rank) }

// labelRanks labels the threads of each rank, and of all that it starts.
func (p *replay) labelRanks() {
	labels := p.launchOrder()
	for _, t := range p.all {
		switch rank, recorded := p.header.Ranks[int32(t.PID)]; {
		case recorded:
			t.Label = rankLabel(rank)
		case labels[t.Thread] != "":
			t.Label = labels[t.Thread]
		case t.Parent != nil:
			t.Label = t.Parent.Label
		}
	}
}

// launchOrder gives a local rank to each child of a launcher that uses MPI, either itself or in a
// process that it starts. Ranks follow the order in which the children started. That order is
// meaningful only if one thread started them all; otherwise they are labelled by process id.
func (p *replay) launchOrder() map[*Thread]string {
	usesMPI := make(map[*Thread]bool)
	for _, t := range slices.Backward(p.all) {
		if t.process.mpi || usesMPI[t.Thread] {
			usesMPI[t.Thread], usesMPI[t.Parent] = true, true
		}
	}
	started := make(map[int][]*Thread) // by the launcher's PID
	for _, t := range p.all {
		if usesMPI[t.Thread] && t.Parent != nil && t.PID != t.Parent.PID && slices.Contains(launchers, t.Parent.Name()) && !slices.Contains(launchers, t.Name()) {
			started[t.Parent.PID] = append(started[t.Parent.PID], t.Thread)
		}
	}
	labels := make(map[*Thread]string)
	for _, ranks := range started {
		ordered := !slices.ContainsFunc(ranks, func(t *Thread) bool { return t.Parent != ranks[0].Parent })
		for i, t := range ranks {
			labels[t] = "local " + rankLabel(i)
			if !ordered {
				labels[t] = fmt.Sprint("process ", t.PID)
			}
		}
	}
	return labels
}

var (
	namedRank  = regexp.MustCompile(`(?i)^.*rank[-_.]?(\d+)`)
	lastNumber = regexp.MustCompile(`(\d+)\D*$`)
)

// labelFiles labels the threads of recordings that hold one rank each. It does so if each path has
// a number after "rank", or if the program uses MPI and the paths are numbered from 0 with no gap.
func labelFiles(paths []string, parts []*Recording) {
	ranks := numbersIn(paths, namedRank)
	if ranks == nil {
		ranks = numbersIn(paths, lastNumber)
		mpi := slices.ContainsFunc(parts[0].Binaries, func(b Binary) bool { return isMPI(b.Path) })
		if !mpi || ranks == nil || slices.Max(ranks) != len(paths)-1 {
			return
		}
	}
	for i, part := range parts {
		for _, t := range part.Threads {
			if t.Label == "" {
				t.Label = rankLabel(ranks[i])
			}
		}
	}
}

// numbersIn returns the number that a pattern finds in each path. It returns nil if a path has
// none, or if two have the same.
func numbersIn(paths []string, pattern *regexp.Regexp) []int {
	var numbers []int
	taken := make(map[int]bool)
	for _, path := range paths {
		match := pattern.FindStringSubmatch(path)
		if match == nil {
			return nil
		}
		n, err := strconv.Atoi(match[1])
		if err != nil || taken[n] {
			return nil
		}
		numbers, taken[n] = append(numbers, n), true
	}
	return numbers
}
