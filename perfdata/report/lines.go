package report

import (
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/perfdata"
)

// A selected is a profile of which only some nodes count.
type selected struct {
	*calltree.Profile
	dropped []bool // by node, or nil
}

func (s selected) keeps(node int) bool { return s.dropped == nil || !s.dropped[node] }

// byLine returns some threads of the recording, or all for nil, with a node for each
// source line. A selection is of functions, so it is made in the tree of those.
func (r *Run) byLine(opts Options, threads []*perfdata.Thread, allEvents bool) (selected, error) {
	view := perfdata.View{Event: opts.Event, Threads: threads}
	lines, err := r.Recording.Profile(view, perfdata.ProfileOptions{ByThread: true, ByLine: true, AllEvents: allEvents, Limits: r.limits})
	if err != nil || opts.selectsAll() {
		return selected{Profile: lines}, err
	}
	functions, err := r.Recording.Profile(view, perfdata.ProfileOptions{ByThread: true, AllEvents: allEvents || len(opts.Select.Metrics()) > 0, Limits: r.limits})
	if err != nil {
		return selected{}, err
	}
	kept, err := functions.Select(opts.withThreads())
	if err != nil {
		return selected{}, err
	}
	type child struct {
		parent int
		name   string
	}
	index := make(map[child]int)
	for node := range functions.Tree.Len() {
		index[child{functions.Tree.Parent(node), functions.Tree.Name(node)}] = node
	}
	function, dropped := make([]int, lines.Tree.Len()), make([]bool, lines.Tree.Len())
	for node := range function {
		parent := lines.Tree.Parent(node)
		if parent >= 0 {
			parent = function[parent]
		}
		function[node] = index[child{parent, lines.Tree.Name(node)}]
		dropped[node] = !kept.Has(function[node])
	}
	return selected{Profile: lines, dropped: dropped}, nil
}
