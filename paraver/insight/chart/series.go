package chart

import (
	"iter"

	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// Figures yields the pictures of a series with names for their files: efficiencies.png, and for
// each run that allows it STEM.timeline.png and STEM.lateness.png, after the name of its trace.
func Figures(s *insight.Series) iter.Seq2[string, *Figure] {
	return func(yield func(string, *Figure) bool) {
		var paths []string
		known := false
		for _, run := range s.Runs {
			paths, known = append(paths, run.Path), known || run.Useful > 0
		}
		if known && !yield("efficiencies.png", Sheets(s.Sheets()...)) {
			return
		}
		for i, stem := range paraver.DistinctStems(paths) {
			r, opts := s.Runs[i].Report, Options{Title: stem}
			if r.Steps > 0 && !yield(stem+".lateness.png", Lateness(r, opts)) || r.Useful > 0 && !yield(stem+".timeline.png", Timeline(r, opts)) {
				return
			}
		}
	}
}
