package paraver

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
)

// A storedSummary is what a summary holds beyond the trace's own header, .pcf and .row.
type storedSummary struct {
	Times    []tally
	Counters [][]tally
	Warnings []Warning `json:",omitempty"`
}

// Store returns the summary of a part as JSON, for [JoinSummaries].
func (s *Summary) Store() (json.RawMessage, error) {
	return json.Marshal(storedSummary{s.tallies, s.counts, s.Warnings})
}

// JoinSummaries returns the summary of the trace at path, given the stored ones that
// [LabelPart] gave for all its parts under the same options. It reads only the trace's start.
func JoinSummaries(ctx context.Context, path string, opts BurstOptions, parts []json.RawMessage) (*Summary, error) {
	source, err := openSource(ctx, path, opts.source())
	if err != nil {
		return nil, err
	}
	defer source.close()
	s := newSummary(source.header, source.pcf, source.row, opts.Allocator)
	s.columns = newCounters(source.pcf, opts).columns()
	for _, text := range parts {
		var part storedSummary
		if err := json.Unmarshal(text, &part); err != nil {
			return nil, err
		}
		misfit := func(counters []tally) bool { return counters != nil && len(counters) != len(s.columns) }
		if len(part.Counters) != len(part.Times) || slices.ContainsFunc(part.Counters, misfit) {
			return nil, errors.New("paraver: the summary of a part has other counters than the trace")
		}
		s.join(part)
	}
	s.total = joined(s.tallies).sum()
	return &s, nil
}

func (s *Summary) join(part storedSummary) {
	for id, time := range part.Times {
		counts := s.countsOf(ClusterID(id))
		s.tallies[id].join(time)
		for i, counter := range part.Counters[id] {
			counts[i].join(counter)
		}
	}
	for _, w := range part.Warnings {
		i := slices.IndexFunc(s.Warnings, func(known Warning) bool { return known.Message == w.Message })
		switch {
		case i < 0:
			s.Warnings = append(s.Warnings, w)
		case s.Warnings[i].Place != w.Place: // Every part warns of the header and of the .pcf.
			s.Warnings[i].Count += w.Count
		}
	}
}
