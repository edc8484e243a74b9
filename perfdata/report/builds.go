package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/perfdata"
)

// Two builds of one program give the same work different stacks. The C library's functions
// have other names if it is linked statically or lacks its symbols, and only a build with
// debug information shows inlined calls. This file keeps that out of a comparison.

// matchBuilds rewrites the stacks of those of two runs that are recordings. Both are copies.
func matchBuilds(run, base *Run) {
	moved, fixed := base, run
	if base.Recording == nil {
		moved, fixed = run, base
	}
	if moved.Recording == nil {
		return
	}
	if fixed.Recording == nil {
		moved.takeProgramName(fixed.Profile.Tree)
	}
	own, other := moved.outline(fixed), fixed.outline(moved)
	starts, names := own.startsIn(other), own.aliasesIn(other)
	if len(starts)+len(names) > 0 {
		moved.rewrite(own, func(caller, s *perfdata.Stack, f perfdata.Frame) *perfdata.Stack {
			f.Name = cmp.Or(names[f.Name], f.Name)
			return cmp.Or(starts[s], caller).Push(&f)
		})
		own = moved.outline(fixed)
	}
	foldedOwn, foldedOther := moved.foldInlined(own, other), fixed.foldInlined(other, own)
	if !foldedOwn && !foldedOther {
		return
	}
	note := []perfwarp.Warning{{Count: 1, Message: "some code has debug information in only one of the runs, so its inlined calls count as their callers"}}
	if run.Recording != nil {
		run.Recording.Warnings = slices.Concat(run.Recording.Warnings, note)
	} else {
		run.Profile.Warnings = slices.Concat(run.Profile.Warnings, note)
	}
}

// takeProgramName is [matchThreads] against the export of an earlier run. If that has one
// thread that the recording lacks, the threads that it lacks itself get that name.
func (r *Run) takeProgramName(t *calltree.Tree) {
	roots, own := make(map[string]bool), make(map[string]bool)
	for _, thread := range r.Recording.Threads {
		own[thread.Name()] = true
	}
	var unmatched []string
	for root := 0; root < t.Len(); root = t.End(root) {
		name, isThread := t.Name(root), false
		for child := root + 1; child < t.End(root); child = t.End(child) {
			isThread = isThread || startUp.MatchString(t.Name(child))
		}
		roots[name] = true
		if isThread && !own[name] && !startUp.MatchString(name) && !strings.HasPrefix(name, "[") {
			unmatched = append(unmatched, name)
		}
	}
	if len(unmatched) != 1 {
		return
	}
	r.Recording = perfdata.Align(r.Recording)[0] // That is a copy with its own threads.
	for _, thread := range r.Recording.Threads {
		if !roots[thread.Name()] {
			thread.Names = append(thread.Names, unmatched[0])
		}
	}
}

// An outline is the shape of a run's stacks, without their costs.
type outline struct {
	stacks []*perfdata.Stack // Each comes after its caller.
	calls  map[call]bool
	names  map[string]bool
	// outlined has the calls that are not inlined somewhere.
	outlined map[call]bool
	// bare has the functions without debug information. It is nil for a profile, which does not tell.
	bare map[string]bool
}

type call struct{ caller, callee string }

func callOf(s *perfdata.Stack) call { return call{s.Caller().Leaf().Name, s.Leaf().Name} }

// outline returns that of r. If r is a profile, the other run is a recording.
func (r *Run) outline(other *Run) outline {
	o := outline{calls: make(map[call]bool), names: make(map[string]bool), outlined: make(map[call]bool)}
	if r.Recording != nil {
		o.stacks, o.bare = distinctStacks(r.Recording), make(map[string]bool)
	} else {
		o.stacks = stacksOfTree(r.Profile.Tree, rootsAreThreads(r.Profile.Tree, other.Recording))
	}
	for _, s := range o.stacks {
		f := s.Leaf()
		o.calls[callOf(s)], o.names[f.Name] = true, true
		if f.Inlined {
			continue
		}
		o.outlined[callOf(s)] = true
		if o.bare != nil && !f.HasDebugInfo {
			o.bare[f.Name] = true
		}
	}
	return o
}

// distinctStacks returns each stack and each of its callers once, the callers first.
func distinctStacks(rec *perfdata.Recording) (all []*perfdata.Stack) {
	seen := make(map[*perfdata.Stack]bool)
	for _, t := range rec.Threads {
		for _, cost := range t.Costs {
			first := len(all)
			for s := cost.Stack; s != nil && !seen[s]; s = s.Caller() {
				all, seen[s] = append(all, s), true
			}
			slices.Reverse(all[first:])
		}
	}
	return all
}

func stacksOfTree(t *calltree.Tree, skipRoots bool) []*perfdata.Stack {
	stacks := make([]*perfdata.Stack, t.Len())
	for node := range stacks {
		var caller *perfdata.Stack
		if parent := t.Parent(node); parent >= 0 {
			caller = stacks[parent]
		} else if skipRoots {
			continue
		}
		stacks[node] = caller.Push(&perfdata.Frame{Name: t.Name(node)})
	}
	return slices.DeleteFunc(stacks, func(s *perfdata.Stack) bool { return s == nil })
}

// rewrite gives the recording, whose outline is o, new stacks. Push returns the one for s,
// given the new one for its caller and its innermost frame.
func (r *Run) rewrite(o outline, push func(caller, s *perfdata.Stack, f perfdata.Frame) *perfdata.Stack) {
	made := make(map[*perfdata.Stack]*perfdata.Stack, len(o.stacks))
	for _, s := range o.stacks {
		made[s] = push(made[s.Caller()], s, s.Leaf())
	}
	r.Recording = perfdata.Align(r.Recording)[0] // That is a copy with its own threads.
	for _, t := range r.Recording.Threads {
		t.Costs = slices.Clone(t.Costs)
		for i := range t.Costs {
			t.Costs[i].Stack = made[t.Costs[i].Stack]
		}
	}
}

// startUp matches the frames in which the C library starts a process or a thread.
var startUp = regexp.MustCompile(`^(_start|_*(GI_+)?(libc_start_\w+|generic_start_main|clone3?|start_thread|thread_start)|\[lib(c|pthread)[-.].*\])$`)

// entries returns the stacks of main and of the functions of threads: those whose callers
// are all start-up frames. The root may also be code without a name.
func (o outline) entries() (entries []*perfdata.Stack) {
	starting := map[*perfdata.Stack]bool{nil: true}
	for _, s := range o.stacks {
		switch name := s.Leaf().Name; {
		case !starting[s.Caller()]:
		case startUp.MatchString(name), s.Depth() == 1 && strings.HasPrefix(name, "["):
			starting[s] = true
		case startUp.MatchString(s.Caller().Leaf().Name):
			entries = append(entries, s)
		}
	}
	return entries
}

// startsIn returns, for each entry whose start-up frames differ, those that it has in another run.
func (o outline) startsIn(other outline) map[*perfdata.Stack]*perfdata.Stack {
	known, callers := make(map[string]bool), make(map[string]*perfdata.Stack)
	for _, s := range other.entries() {
		known[s.String()], callers[s.Leaf().Name] = true, cmp.Or(callers[s.Leaf().Name], s.Caller())
	}
	starts, alike, entries := make(map[*perfdata.Stack]*perfdata.Stack), make(map[string]*perfdata.Stack), o.entries()
	for _, s := range entries {
		if caller := callers[s.Leaf().Name]; caller != nil && !known[s.String()] {
			starts[s], alike[s.Caller().String()] = caller, caller
		}
	}
	for _, s := range entries { // An entry that the other run lacks goes with those that start as it does.
		start := s.Caller().String()
		if callers[s.Leaf().Name] == nil && alike[start] != nil && !strings.HasPrefix(start, perfdata.Truncated) {
			starts[s] = alike[start]
		}
	}
	return starts
}

// aliasMarks matches what the C library adds to a function's name in its aliases.
var aliasMarks = regexp.MustCompile(`^_+(GI_+)?(libc_)?`)

// aliasesIn maps the names that another run lacks to the aliases that only it has.
func (o outline) aliasesIn(other outline) map[string]string {
	theirs, aliases := make(map[string]string), make(map[string]string)
	for name := range other.names {
		if plain := aliasMarks.ReplaceAllString(name, ""); !o.names[name] {
			theirs[plain] = max(theirs[plain], name)
		}
	}
	for name := range o.names {
		if alias := theirs[aliasMarks.ReplaceAllString(name, "")]; alias != "" && !other.names[name] {
			aliases[name] = alias
		}
	}
	return aliases
}

// foldInlined drops the inlined calls that another run cannot show, and reports whether
// there were any. A call that the other run has not inlined stays.
func (r *Run) foldInlined(own, other outline) (folded bool) {
	// A profile shows the inlined calls of a binary if it has any of them.
	shown := make(map[string]bool)
	for _, s := range own.stacks {
		if c := callOf(s); s.Leaf().Inlined && other.calls[c] && !own.outlined[c] {
			shown[s.Leaf().Binary] = true
		}
	}
	hidden := make(map[*perfdata.Stack]bool)
	for _, s := range own.stacks {
		f, caller := s.Leaf(), s.Caller().Leaf()
		bare := other.bare[caller.Name] || other.bare == nil && other.names[caller.Name] && !shown[f.Binary]
		if f.Inlined && (hidden[s.Caller()] || !caller.Inlined && bare) {
			hidden[s] = true
		}
	}
	if len(hidden) == 0 {
		return false
	}
	r.rewrite(own, func(caller, s *perfdata.Stack, f perfdata.Frame) *perfdata.Stack {
		// A call that is inlined only in part, as in recursion, is in the other run either way.
		if c := (call{caller.Leaf().Name, f.Name}); hidden[s] && (!other.calls[c] || own.outlined[c]) {
			folded = true
			return caller
		}
		return caller.Push(&f)
	})
	return folded
}
