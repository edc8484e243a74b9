package phase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/paraver"
)

// Track finds the phases of several runs of one program, and gives a phase the same id in
// each, though its instructions and its IPC change with the scale or the input. Each run is
// compared with the one before it, so give them in the order of the series.
//
// Two phases are the same if they fall at the same points when the runs' sequences of
// bursts are aligned. Where a phase splits, or several merge, the heaviest keeps the id.
// A phase needs the options' MinShare in one run only. Ids go by the sum of the shares.
func Track(ctx context.Context, runs []*paraver.Bursts, opts Options) (*Series, error) {
	if len(runs) == 0 || opts.Model != nil || opts.NoDBSCAN || opts.Mask != nil {
		return nil, errors.New("tracking takes at least one run and finds its phases, so it takes no model or mask")
	}
	counted := !slices.ContainsFunc(runs, func(b *paraver.Bursts) bool { return len(feature.ForBursts(b.Record)) == 1 })
	if len(opts.Features) == 0 && !counted {
		opts.Features = []string{"Duration"}
	}
	t := &tracker{minShare: opts.forBursts(runs[0].Record, 0).MinShare}
	opts.MinShare = -1
	results := make([]*pipeline.Result, len(runs))
	for k, bursts := range runs {
		var err error
		if results[k], err = opts.run(ctx, bursts.Record); err != nil {
			return nil, &RunError{k, err}
		}
		var all tally
		all.add(bursts.Record, results[k])
		// A phase is followed some way below the share, so that it does not vanish by growing small.
		s := newScript(newBurstTable(bursts.Record), results[k].Labels, all.summary(nil).Phases, counted, cmp.Or(t.minShare, DefaultMinShare)/20)
		if err := t.add(ctx, s); err != nil {
			return nil, err
		}
	}
	return t.series(runs, results)
}

// A RunError tells which run of a series could not be clustered.
type RunError struct {
	Run int // an index of the runs
	Err error
}

func (e *RunError) Error() string { return fmt.Sprintf("run %d: %v", e.Run+1, e.Err) }

// Unwrap returns the cause.
func (e *RunError) Unwrap() error { return e.Err }

// A tracker follows phases from run to run. A track is one phase through all of them.
type tracker struct {
	minShare float64
	scripts  []*script
	tracks   [][]int // by run and label
	count    int     // of tracks
	changes  []change
}

// A change is a [Change] between tracks.
type change struct {
	kind         ChangeKind
	run          int
	track, other int
}

const untracked = -1

// add gives each phase of the next run its track.
func (t *tracker) add(ctx context.Context, s *script) error {
	run, tracks := len(t.scripts), slices.Repeat([]int{untracked}, len(s.phases))
	var last *alignment
	// A phase that the run before lacks may be one that comes back.
	for earlier := run - 1; earlier >= 0 && (last == nil || t.lacksTrack(s, tracks)); earlier-- {
		al, err := align(ctx, t.scripts[earlier], s)
		if err != nil {
			return err
		}
		last = cmp.Or(last, al)
		for _, pair := range al.matches() {
			track := t.tracks[earlier][pair[0]]
			if tracks[pair[1]] == untracked && !slices.Contains(tracks, track) {
				tracks[pair[1]] = track
			}
		}
	}
	for label := range tracks {
		if tracks[label] == untracked {
			tracks[label], t.count = t.count, t.count+1
		}
	}
	t.scripts, t.tracks = append(t.scripts, s), append(t.tracks, tracks)
	if last != nil {
		t.noteChanges(run, last)
	}
	return nil
}

// lacksTrack reports whether a phase that matters has no track yet.
func (t *tracker) lacksTrack(s *script, tracks []int) bool {
	return slices.ContainsFunc(points.Indices(len(tracks)), func(label int) bool {
		return tracks[label] == untracked && s.phases[label].share >= t.minShare
	})
}

// noteChanges explains each track that only a run or only the one before it has.
func (t *tracker) noteChanges(run int, al *alignment) {
	sides, matches := [2][]int{t.tracks[run-1], t.tracks[run]}, al.matches()
	kinds := [2]struct{ alone, related ChangeKind }{{Vanishes, Merges}, {Appears, Splits}}
	for side, tracks := range sides {
		for label, track := range tracks {
			if slices.Contains(sides[1-side], track) {
				continue
			}
			c := change{kinds[side].alone, run, track, untracked}
			at := slices.IndexFunc(matches, func(pair [2]int32) bool { return int(pair[side]) == label && al.close(pair) })
			if at >= 0 {
				c.kind, c.other = kinds[side].related, sides[1-side][matches[at][1-side]]
			}
			t.changes = append(t.changes, c)
		}
	}
}

// ids returns the label of each track, and how many are not minor.
func (t *tracker) ids() ([]int32, int) {
	sums, peaks := make([]float64, t.count), make([]float64, t.count)
	for run, tracks := range t.tracks {
		for label, track := range tracks {
			share := t.scripts[run].phases[label].share
			sums[track], peaks[track] = sums[track]+share, max(peaks[track], share)
		}
	}
	order := points.Indices(t.count)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sums[b], sums[a]) })
	ids, next := slices.Repeat([]int32{pipeline.Minor}, t.count), 0
	for _, track := range order {
		if peaks[track] >= t.minShare || next == 0 {
			ids[track], next = int32(next), next+1
		}
	}
	return ids, next
}

func (t *tracker) series(runs []*paraver.Bursts, results []*pipeline.Result) (*Series, error) {
	ids, count := t.ids()
	s := new(Series)
	for run, bursts := range runs {
		own := make([]int32, len(t.tracks[run]))
		for label, track := range t.tracks[run] {
			own[label] = ids[track]
		}
		result, err := results[run].Renumber(own, count)
		if err != nil {
			return nil, err
		}
		phases, err := newPhases(bursts, result)
		if err != nil {
			return nil, err
		}
		var all tally
		all.add(bursts.Record, result)
		s.Runs, s.Summaries = append(s.Runs, phases), append(s.Summaries, all.summary(&phases.Clusters.Summary))
	}
	for _, c := range t.changes {
		change := Change{Kind: c.kind, Run: c.run, Phase: paraver.IDOf(ids[c.track])}
		if c.other != untracked {
			change.Other = paraver.IDOf(ids[c.other])
		}
		if ids[c.track] != pipeline.Minor {
			s.Changes = append(s.Changes, change)
		}
	}
	slices.SortStableFunc(s.Changes, func(a, b Change) int { return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.Phase, b.Phase)) })
	return s, nil
}
