package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/query/load"
)

const (
	fewBursts   = 20  // or no more than the threads, which then never change state
	enoughShare = 0.8 // of the time, in clusters
)

// checkBursts refuses a trace with no bursts to cluster, and says what may give more.
func (j *job) checkBursts(ctx context.Context, trace string, bursts *paraver.Bursts) error {
	f, env := j.f, j.env
	found := bursts.Len() + bursts.Filtered()
	switch {
	case found == 0 && (f.From != 0 || f.To != 0 || len(f.Tasks) > 0):
		return fmt.Errorf("%s has no bursts within --from, --to and --tasks", trace)
	case found == 0:
		return j.noBursts(ctx, trace)
	case bursts.Len() == 0:
		return fmt.Errorf("%s: the filters leave none of its %d bursts; lower --min-duration or --min-tot-ins", trace, found)
	case found < fewBursts || found <= len(bursts.Header.Threads):
		env.Notef("too few bursts for clusters to mean much: %d in %d threads%s", found, len(bursts.Header.Threads), suggestEvents(ctx, f, trace, found))
	case bursts.Len() < fewBursts:
		env.Notef("the filters leave only %d of %d bursts", bursts.Len(), found)
	}
	if f.MinInstructions > 0 {
		if _, err := feature.Resolve(bursts.Record.Schema(), "PAPI_TOT_INS"); err != nil {
			env.Notef("--min-tot-ins filters nothing, as the trace does not count instructions")
		}
	}
	return nil
}

func (j *job) noBursts(ctx context.Context, trace string) error {
	return fmt.Errorf("%s has no bursts%s", trace, suggestEvents(ctx, j.f, trace, 0))
}

// suggestEvents returns the end of a sentence, with event types that give more bursts than were found.
func suggestEvents(ctx context.Context, f *flags, trace string, found int) string {
	const most = 4
	if isForeign(ctx, trace) {
		return ""
	}
	delimiters, _ := paraver.SuggestEvents(ctx, trace, paraver.Options{KeepPartial: true, Limits: f.Limits()}) // advice may fail silently
	var choices []string
	for _, d := range delimiters {
		if d.Bursts > int64(found) && len(choices) < most {
			choices = append(choices, d.String())
		}
	}
	if choices == nil {
		return "; no event type would give more with --burst-events"
	}
	return "; delimit them by events, with --burst-events " + strings.Join(choices, " or ")
}

// isForeign reports whether a trace has another format than Paraver's, and so neither event types nor lines to split at.
func isForeign(ctx context.Context, trace string) bool {
	format, err := load.Identify(ctx, trace)
	if err != nil || format == load.Paraver || format == load.Pipe {
		return false
	}
	_, err = load.Trace(ctx, trace, load.Options{}, nil)
	return err == nil
}

// print prints the phases, and then how they were found. Either may be nil.
func (j *job) print(s *phase.Summary, result *pipeline.Result) error {
	if s != nil {
		if err := j.env.Write("-", s.WriteText); err != nil {
			return err
		}
		j.printShares(s)
	}
	if result == nil {
		return nil
	}
	if j.Model == nil && len(j.f.Features) == 0 && len(result.Original) == 1 {
		j.env.Notef("the bursts lack the counters for d_PAPI_TOT_INS and d_IPC, so the feature is Duration")
	}
	j.PrintStages(result)
	return nil
}

// printShares prints what became of the time of all bursts, and warns if clusters hold little of it.
func (j *job) printShares(s *phase.Summary) {
	shares, whole := s.Shares(), "Running time"
	if len(j.f.BurstEvents) > 0 {
		whole = "time in bursts"
	}
	j.env.Printf("\nShares of all %s:\n%s\n", whole, shares)
	if shares.Clustered >= enoughShare {
		return
	}
	advice := "is noise: try other --features, or another --eps"
	switch {
	case shares.Small > max(shares.Noise, shares.Filtered, shares.Missing):
		advice = "is in small clusters: lower --min-share"
	case shares.Missing > max(shares.Noise, shares.Filtered):
		advice = "lacks a counter, as when counter sets rotate: try --features Duration"
	case shares.Filtered > shares.Noise:
		advice = "is filtered out: lower --min-duration or --min-tot-ins"
	case j.f.Model != "":
		advice = "is unlike anything that the model has seen: give both traces to one command to track their phases"
	}
	j.env.Notef("warning: only %.1f%% of the %s is in clusters; most of the rest %s", 100*shares.Clustered, whole, advice)
}
