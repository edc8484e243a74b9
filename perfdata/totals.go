package perfdata

import (
	"cmp"
	"slices"
	"strings"
)

// A StackTotal is the cost of one path of function names.
type StackTotal struct {
	// Stack is one of the stacks with those names, or nil for the costs that have
	// no stack.
	Stack *Stack
	// Count is the number of samples or waits, and Weight the sum of their weights.
	Count, Weight uint64
}

// Stacks returns the cost of each path of function names in a view, the
// heaviest first.
func (r *Recording) Stacks(v View) ([]StackTotal, error) {
	exact, err := r.stackTotals(v)
	if err != nil {
		return nil, err
	}
	var totals []StackTotal
	index := make(map[string]int)
	for _, t := range exact {
		path := strings.Join(t.Stack.Names(), "\x00")
		if i, ok := index[path]; ok {
			totals[i].Count += t.Count
			totals[i].Weight = saturatingAdd(totals[i].Weight, t.Weight)
		} else {
			index[path], totals = len(totals), append(totals, t)
		}
	}
	slices.SortStableFunc(totals, func(a, b StackTotal) int { return cmp.Compare(b.Weight, a.Weight) })
	return totals, nil
}

// stackTotals sums a view by *Stack, in the order of first appearance.
func (r *Recording) stackTotals(v View) ([]StackTotal, error) {
	m, err := r.measure(v.Event)
	if err != nil {
		return nil, err
	}
	var totals []StackTotal
	var costs []Cost
	index, counted := make(map[*Stack]int), r.filter(v, m)
	for _, t := range r.threads(v) {
		costs = counted.appendCosts(costs[:0], t.Costs)
		for _, c := range costs {
			i, ok := index[c.Stack]
			if !ok {
				i = len(totals)
				index[c.Stack], totals = i, append(totals, StackTotal{Stack: c.Stack})
			}
			totals[i].Count++
			totals[i].Weight = saturatingAdd(totals[i].Weight, c.Weight)
		}
	}
	return totals, nil
}

// A LineTotal is the cost of one line of source.
type LineTotal struct {
	// File is the path that the compiler stored. It may name any file.
	File string
	Line int
	// Self is the weight of the stacks that end at the line. Total is that of all
	// that pass through it, each counted once.
	Self, Total uint64
}

// Lines returns the cost of each source line in a view, by file and line. It
// needs a recording that was read with [Options.SourceLines].
func (r *Recording) Lines(v View) ([]LineTotal, error) {
	stacks, err := r.stackTotals(v)
	if err != nil {
		return nil, err
	}
	var lines []LineTotal
	var countedFor []*Stack // A recursive stack passes a line many times, but counts for it once.
	index := make(map[LineTotal]int)
	for _, t := range stacks {
		for s := t.Stack; s != nil; s = s.caller {
			if s.frame.Line <= 0 {
				continue
			}
			key := LineTotal{File: s.frame.File, Line: s.frame.Line}
			i, ok := index[key]
			if !ok {
				i = len(lines)
				index[key], lines, countedFor = i, append(lines, key), append(countedFor, nil)
			}
			if s == t.Stack {
				lines[i].Self = saturatingAdd(lines[i].Self, t.Weight)
			}
			if countedFor[i] != t.Stack {
				lines[i].Total, countedFor[i] = saturatingAdd(lines[i].Total, t.Weight), t.Stack
			}
		}
	}
	slices.SortFunc(lines, func(a, b LineTotal) int {
		return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return lines, nil
}
