package adaptyst

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/perfdata"
)

// A node is a node of a call tree as Adaptyst stores it in JSON. Its values include those of its
// children.
type node struct {
	Name  string
	Value uint64
	hotCold
	Offsets  map[string]hotCold // the same values, by the place in the node's code
	Children []*node
}

// A hotCold is a value in Adaptyst's two parts: hot is on the CPU, and cold is off it.
type hotCold struct {
	Hot  uint64 `json:"hot_value"`
	Cold uint64 `json:"cold_value"`
}

// A flow is the weight that enters a node, divided among the stacks that it comes from. The first
// list is for time on the CPU, and the second for time off it.
type flow [2][]share

type share struct {
	stack  *perfdata.Stack
	weight uint64
}

// take removes up to h from the front of f, and returns it.
func (f *flow) take(h hotCold) (taken flow) {
	for part, want := range [2]uint64{h.Hot, h.Cold} {
		for want > 0 && len(f[part]) > 0 {
			first := &f[part][0]
			weight := min(first.weight, want)
			taken[part] = append(taken[part], share{first.stack, weight})
			want, first.weight = want-weight, first.weight-weight
			if first.weight == 0 {
				f[part] = f[part][1:]
			}
		}
	}
	return taken
}

// readTree adds to t the costs in one file.
func (m *module) readTree(dir *folder, file string, t *perfdata.Thread, kind *metric) error {
	var root node
	if err := dir.readJSON(file, &root); err != nil {
		return err
	}
	at, event := dir.place(file), &m.Recording.Events[kind.event]
	switch {
	case root.Name == "":
		return diag.At(at, diag.Formatf("this JSON is not a call tree"))
	case !kind.wall && root.Cold != 0:
		return diag.Errorf(at, "only wall time can have a cold part")
	case root.Hot > math.MaxUint64-event.Weight, kind.wall && root.Value > uint64(math.MaxInt64-t.OnCPU-t.Blocked):
		return diag.Errorf(at, "the value %d is too large to add up", root.Value)
	}
	w := treeWalk{module: m, metric: kind, thread: t}
	if err := w.distribute(&root, flow{{{nil, root.Hot}}, {{nil, root.Cold}}}); err != nil {
		if errors.Is(err, m.ctx.Err()) {
			return err
		}
		return diag.At(at, err)
	}
	event.Weight += root.Hot
	if kind.wall {
		t.OnCPU += time.Duration(root.Hot)
		t.Blocked += time.Duration(root.Cold)
	}
	return nil
}

// A treeWalk turns a tree into costs. JSON's own limit bounds its recursion.
type treeWalk struct {
	*module
	*metric
	thread *perfdata.Thread
	pushed int64 // This counts frames. With offsets at every level, it can reach the square of the file's size.
}

// distribute passes the weight that flows through n on to its children, and stores the rest as the
// cost of n itself.
func (w *treeWalk) distribute(n *node, through flow) error {
	if n.Hot > n.Value || n.Cold != n.Value-n.Hot {
		return fmt.Errorf("the value %d of node %q is not its hot part plus its cold part", n.Value, n.Name)
	}
	own := n.hotCold
	for _, child := range n.Children {
		if child == nil || child.Hot > own.Hot || child.Cold > own.Cold {
			return fmt.Errorf("the children of node %q are null, or add up to more than it has", n.Name)
		}
		own = hotCold{own.Hot - child.Hot, own.Cold - child.Cold}
		entered, err := w.enter(child, through.take(child.hotCold))
		if err != nil {
			return err
		}
		if err := w.distribute(child, entered); err != nil {
			return err
		}
	}
	for part, state := range [2]perfdata.State{perfdata.Running, perfdata.Blocked} {
		for _, s := range through[part] {
			if s.weight > 0 {
				w.thread.Costs = append(w.thread.Costs, perfdata.Cost{Weight: s.weight, Stack: s.stack, Event: w.event, State: state})
			}
		}
	}
	return w.ctx.Err()
}

// enter returns the flow with the frame of n pushed on each stack. With source
// lines, each offset of n gets its part of the flow.
func (w *treeWalk) enter(n *node, in flow) (out flow, err error) {
	frame, err := w.symbols.frame(n.Name)
	if err != nil {
		return out, err
	}
	push := func(f perfdata.Frame, some flow) {
		for part, shares := range some {
			for i := 0; i < len(shares) && err == nil; i++ {
				shares[i].stack, err = w.stacks.push(shares[i].stack, f)
			}
			out[part] = append(out[part], shares...)
		}
	}
	if w.opts.SourceLines {
		for _, offset := range slices.Sorted(maps.Keys(n.Offsets)) {
			push(w.locate(frame, offset), in.take(n.Offsets[offset]))
		}
	}
	push(frame, in)
	w.pushed += int64(len(out[0]) + len(out[1]))
	if most := w.opts.Limits.DocumentBytes / 32; w.pushed > most {
		return out, diag.Limit("frames in the stacks of a tree", most, "Limits.DocumentBytes")
	}
	return out, err
}
