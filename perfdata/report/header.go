package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/internal/page"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/timeunit"
	"github.com/perfwarp/perfwarp/perfdata"
)

// facts returns the labels and values under the title.
func (r *Run) facts(opts Options) []page.Fact {
	var facts []page.Fact
	add := func(label, value string) {
		if value != "" {
			facts = append(facts, page.Fact{Label: label, Value: plain.Line(value)})
		}
	}
	if opts.Base != nil {
		add("compared with", r.nameOfBase(opts.Base))
	}
	if rec := r.Recording; rec != nil {
		add("duration", duration(rec))
		if opts.Base != nil {
			add("duration of the base", duration(opts.Base.Recording))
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

// duration returns "" if that is not known.
func duration(rec *perfdata.Recording) string {
	if rec == nil || rec.End <= rec.Begin {
		return ""
	}
	return timeunit.Format(float64(rec.End - rec.Begin))
}

func (r *Run) nameOfBase(base *Run) string {
	short := shortPaths(slices.Concat(r.Files, base.Files), baseFolders(nil))
	names := make([]string, len(base.Files))
	for i, file := range base.Files {
		names[i] = short[file]
	}
	return cmp.Or(strings.Join(names, " "), "a base run")
}

// key returns what all the pages of one recording have in common while it grows. Its
// first time stamp is in nanoseconds, so only who has such a page knows the key.
func (r *Run) key() string {
	if r.Recording == nil || r.Recording.Begin == 0 {
		return ""
	}
	return strconv.FormatUint(r.Recording.Begin, 36)
}

func share(part, whole uint64) float64 { return 100 * float64(part) / float64(whole) }

// notes returns what a reader should know before trusting the page.
func (r *Run) notes(opts Options) []string {
	var notes []string
	if opts.Refresh > 0 {
		notes = append(notes, "The run goes on. This page shows it so far, and keeps itself up to date.")
	}
	return append(notes, r.publicWarnings(opts)...)
}

// publicWarnings returns those of the run and of its base. Every output that has room for
// them carries them, so that part of a run is not passed on as the whole.
func (r *Run) publicWarnings(opts Options) (texts []string) {
	for _, w := range r.Warnings() {
		texts = append(texts, page.Note(w))
	}
	if opts.Base != nil {
		for _, w := range opts.Base.Warnings() {
			texts = append(texts, "In the base: "+page.Note(w))
		}
	}
	return texts
}
