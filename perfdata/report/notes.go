package report

import (
	"fmt"
	"strconv"

	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/timeunit"
)

// facts returns the labels and values under the title.
func (r *Run) facts(opts Options) [][2]string {
	var facts [][2]string
	add := func(label, value string) {
		if value != "" {
			facts = append(facts, [2]string{label, plain.Line(value)})
		}
	}
	if rec := r.Recording; rec != nil {
		if rec.End > rec.Begin {
			add("duration", timeunit.Format(float64(rec.End-rec.Begin)))
		}
		add("threads", strconv.Itoa(len(rec.Threads)))
		if q := rec.Quality; q.Stacks > 0 {
			add("stacks", fmt.Sprintf("%d (%.1f%% look broken, %.1f%% truncated)", q.Stacks, share(q.Broken, q.Stacks), share(q.Cut, q.Stacks)))
		}
		for _, key := range publicMetadata {
			add(key, rec.Metadata[key])
		}
	}
	if !opts.selectsAll() {
		add("selection", opts.Select.String())
	}
	return facts
}

func share(part, whole uint64) float64 { return 100 * float64(part) / float64(whole) }

// notes returns what a reader should know before trusting the page.
func (r *Run) notes(opts Options) []string {
	var notes []string
	if opts.Refresh > 0 {
		notes = append(notes, "The run goes on. This page shows it so far, and reloads itself.")
	}
	for _, w := range r.Warnings() {
		notes = append(notes, publicText(w))
	}
	if opts.Base != nil {
		for _, w := range opts.Base.Warnings() {
			notes = append(notes, "In the base: "+publicText(w))
		}
	}
	return notes
}
