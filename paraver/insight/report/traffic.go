package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/perfwarp/perfwarp/paraver/insight"
)

// A matrix is the traffic between ranks or between nodes.
type matrix struct {
	Names []string `json:"names"`
	// Group is how many neighbours count as one. It is 1 unless too many pairs have traffic.
	Group int `json:"group"`
	// Pairs has the columns from, to, messages, bytes and waiting. From and to are indices of groups.
	Pairs packed `json:"pairs"`
}

// traffic returns the matrices of a run, each with at most so many pairs.
func (r *run) traffic(most int) (ranks, nodes matrix) {
	lanes := r.report.Lanes
	rankOf, nodeOf := make([]int, len(lanes)), make([]int, len(lanes))
	var rankNames, nodeNames []string
	var numbers []int
	for _, i := range r.lanes {
		l := lanes[i]
		if beginsRank(lanes, i) {
			name := fmt.Sprint("rank ", l.Rank)
			if program(lanes[r.lanes[0]]) != program(lanes[r.lanes[len(r.lanes)-1]]) {
				name += " of application " + program(l)
			}
			rankNames, numbers = append(rankNames, name), append(numbers, l.Node)
		}
		rankOf[i] = len(rankNames) - 1
	}
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	for _, n := range numbers {
		nodeNames = append(nodeNames, nodeName(n))
	}
	for i, l := range lanes {
		nodeOf[i], _ = slices.BinarySearch(numbers, l.Node)
	}
	flows := r.report.Traffic()
	return newMatrix(flows, rankNames, rankOf, most), newMatrix(flows, nodeNames, nodeOf, most)
}

func nodeName(number int) string {
	if number == 0 {
		return "unknown node"
	}
	return fmt.Sprint("node ", number)
}

// newMatrix sums the flows by the index that each lane has among some names.
func newMatrix(flows []insight.Flow, names []string, indexOf []int, most int) matrix {
	m := matrix{Names: names, Group: 1}
	sums := sumFlows(flows, indexOf, m.Group)
	for len(sums) > max(most, 1) {
		m.Group *= 2
		sums = sumFlows(flows, indexOf, m.Group)
	}
	byPair := func(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) }
	for _, pair := range slices.SortedFunc(maps.Keys(sums), byPair) {
		f := sums[pair]
		m.Pairs.add(int64(pair[0]), int64(pair[1]), int64(f.Messages), f.Bytes, nanos(f.Waiting))
	}
	return m
}

func sumFlows(flows []insight.Flow, indexOf []int, group int) map[[2]int]insight.Flow {
	sums := make(map[[2]int]insight.Flow)
	for _, f := range flows {
		pair := [2]int{indexOf[f.From] / group, indexOf[f.To] / group}
		sum := sums[pair]
		sums[pair] = insight.Flow{Messages: sum.Messages + f.Messages, Bytes: sum.Bytes + f.Bytes, Waiting: sum.Waiting + f.Waiting}
	}
	return sums
}
