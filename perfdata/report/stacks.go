package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/flame"
	"github.com/perfwarp/perfwarp/perfdata"
)

// Stacks are the selected part of a run, ready to be drawn or exported.
type Stacks struct {
	// Profile has the chosen event as its first metric. The roots of a recording are
	// the names of its threads.
	Profile *calltree.Profile

	base  *calltree.Profile // or nil
	costs *calltree.Profile // Profile less base
	title string

	run  *Run
	opts Options
}

// Stacks returns the part of the run, and of its base, that the options choose.
func (r *Run) Stacks(opts Options) (*Stacks, error) {
	r, err := r.prepare(&opts)
	if err != nil {
		return nil, err
	}
	p, err := r.stacks(opts, nil, perfdata.ProfileOptions{ByThread: true, Ordered: opts.Ordered})
	if err != nil {
		return nil, err
	}
	opts.Event = p.Metrics[0].Name
	s := &Stacks{Profile: p, costs: p, title: opts.Event + " of " + cmp.Or(opts.Title, "the run"), run: r, opts: opts}
	if opts.Base == nil {
		return s, nil
	}
	if s.base, err = opts.Base.stacks(opts, nil, perfdata.ProfileOptions{ByThread: true}); err != nil {
		return nil, fmt.Errorf("the base: %w", err)
	}
	if s.costs, err = calltree.Difference(p, s.base); err != nil {
		return nil, err
	}
	return s, nil
}

// Empty reports whether no stack has a cost.
func (s *Stacks) Empty() bool {
	return !slices.ContainsFunc(s.Profile.Metrics[0].Values, func(v float64) bool { return v > 0 })
}

// WriteSVG draws the flame graph, coloured by the change from the base if there is
// one. Otherwise wall time is shaded by its share off the CPU. Warnings stand below the title.
func (s *Stacks) WriteSVG(w io.Writer) error {
	p, opts := s.Profile, flame.Options{Title: s.title, Warnings: s.run.publicWarnings(s.opts)}
	if s.base != nil {
		return flame.WriteDiffSVG(w, p, s.base, opts)
	}
	for _, part := range []string{perfdata.BlockedTime, perfdata.PreemptedTime} {
		if p.Metrics[0].Name == perfdata.WallTime && p.Metric(part) != nil {
			opts.OffCPU = append(opts.OffCPU, part)
		}
	}
	return flame.WriteSVG(w, p, opts)
}

// WriteFolded writes folded stacks, less those of the base if there is one.
func (s *Stacks) WriteFolded(w io.Writer) error { return flame.WriteFolded(w, s.costs, "") }
