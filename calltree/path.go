package calltree

import "slices"

// Unbounded is the upper bound of a [Repeat] that allows any number of nodes.
const Unbounded = -1

// A Step is a stretch of a path pattern: some number of nodes, each the child
// of the one before, that are all in one selection.
type Step struct {
	test        Selection
	least, most int
}

// One returns the step that takes exactly one node of s.
func One(s Selection) Step { return Step{s, 1, 1} }

// Repeat returns the step that takes from least to most nodes of s. A negative most is
// Unbounded, and any other that is below least is taken as least.
func Repeat(s Selection, least, most int) Step {
	least = max(least, 0)
	if most < 0 {
		return Step{s, least, Unbounded}
	}
	return Step{s, least, max(least, most)}
}

// Path selects every node of every chain from parent to child that the steps
// match. A chain may start and end anywhere. The time is linear in the tree.
func Path(steps ...Step) Selection { return Selection{op: opPath, steps: slices.Clone(steps)} }

// A state of the automaton of a pattern takes one node that passes its test.
type state struct {
	test            Set
	optional, loops bool
}

// states spells out the counts of the steps. No chain is longer than the tree
// is high, which bounds what a large count costs.
func (e *evaluation) states(steps []Step) []state {
	height := 0
	for _, depth := range e.p.Tree.depth {
		height = max(height, int(depth)+1)
	}
	var states []state
	for _, step := range steps {
		test := e.eval(&step.test)
		states = append(states, slices.Repeat([]state{{test: test}}, min(step.least, height+1))...)
		if step.most == Unbounded || step.most >= height {
			states = append(states, state{test: test, optional: true, loops: true})
		} else {
			states = append(states, slices.Repeat([]state{{test: test, optional: true}}, step.most-step.least)...)
		}
	}
	return states
}

// chains runs the automaton on all chains at once. A sweep down finds the nodes
// that each state can take after a match of the states before it. A sweep up
// keeps those from which the states after it match too.
func (t *Tree) chains(states []state) Set {
	taken := make([]Set, len(states))
	ready := t.all() // the nodes on offer to the next state
	for i, s := range states {
		taken[i] = ready.clone().apply(opIntersect, s.test)
		if s.loops {
			t.descend(taken[i], s.test)
		}
		ready = s.orSkipped(t.childrenOf(taken[i]), ready)
	}

	matched := t.none()
	onward := t.all() // the nodes after which the remaining states match
	for i, s := range slices.Backward(states) {
		kept := onward.clone().apply(opIntersect, taken[i])
		if s.loops {
			t.ascend(kept, taken[i])
		}
		matched.apply(opUnion, kept)
		onward = s.orSkipped(t.parentsOf(kept), onward)
	}
	return matched
}

// orSkipped returns the nodes reached through s, and around it if it is optional.
func (s state) orSkipped(through, around Set) Set {
	if s.optional {
		return through.apply(opUnion, around)
	}
	return through
}
