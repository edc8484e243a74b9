package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree/trace/chrome"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/parallel"
)

// ErrNoDevice is the cause of the error for a trace in which no device works.
var ErrNoDevice = errors.New("the trace has no work of a device, so there is no verdict; " +
	"record one with ProfilerActivity.CUDA, or look at the host's time in a flame graph")

// Diagnose reads a trace, and weighs the host against the device. It reads the files of a folder on all cores.
func Diagnose(ctx context.Context, t *chrome.Trace) (*Report, error) {
	files, warnings, err := t.Files()
	if err != nil {
		return nil, err
	}
	ranks, infos := make([]*summary, len(files)), make([]chrome.Info, len(files))
	err = parallel.Each(ctx, len(files), func(i int) (err error) {
		ranks[i], err = summarize(ctx, files[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, s := range ranks {
		infos[i], warnings = s.info, append(warnings, s.warnings...)
	}
	numbers, notes, err := chrome.Ranks(files, infos)
	if err != nil {
		return nil, err
	}
	for i, s := range ranks {
		s.Rank.Rank = numbers[i]
	}
	ranks = slices.DeleteFunc(ranks, func(s *summary) bool { return s.run == nil })
	switch {
	case len(ranks) == 0 && infos[0].Cut:
		return nil, diag.Errorf(perfwarp.Place{File: files[0].Name}, "the part that is whole has no work of a device, which PyTorch writes after the operators")
	case len(ranks) == 0:
		return nil, diag.At(perfwarp.Place{File: t.Name()}, ErrNoDevice)
	}
	slices.SortFunc(ranks, func(a, b *summary) int { return cmp.Compare(a.Rank.Rank, b.Rank.Rank) })
	r := combine(ranks)
	r.Warnings = slices.Concat(warnings, notes)
	return r, nil
}

// A summary is what remains of a rank once its file is read.
type summary struct {
	Rank
	info      chrome.Info
	run       *tally // It is nil if no device works.
	steps     []*tally
	inventory inventory
	warnings  []perfwarp.Warning
}

func summarize(ctx context.Context, f chrome.File) (*summary, error) {
	p, err := collect(ctx, f)
	if err != nil {
		return nil, err
	}
	s := &summary{info: p.info}
	if slices.ContainsFunc(p.work, func(w work) bool { return w.length() > 0 }) {
		s.steps = p.weigh()
	}
	if len(s.steps) == 0 {
		p.warnings.Addf(perfwarp.Place{File: f.Name}, "left out this rank, in which no device works")
		s.warnings = p.warnings.List()
		return s, nil
	}
	if err := p.follow(ctx); err != nil {
		return nil, err
	}
	measured := p.workOfSteps()
	s.run, s.inventory, s.warnings = blend(1, s.steps...), inventoryOf(measured), p.warnings.List()
	s.Rank = Rank{File: f.Name, Share: s.run.share(), GPU: timesOf(measured), Streams: streamsOf(measured), Devices: usagesOf(measured)}
	return s, nil
}

// workOfSteps leaves out, as Holistic Trace Analysis does where there are several steps, the work
// that was launched before the recording began or after the last step.
func (p *process) workOfSteps() []work {
	if len(p.steps) < 2 {
		return p.work
	}
	end := p.steps[len(p.steps)-1].end
	outside := func(w work) bool { return w.leftOver || w.launch != nil && w.launch.begin > end }
	if !slices.ContainsFunc(p.work, func(w work) bool { return !outside(w) }) {
		return p.work
	}
	kept := slices.DeleteFunc(p.work, outside)
	if len(kept) < len(p.work) {
		p.warnings.Addf(perfwarp.Place{File: p.file.Name},
			"%d kernels and copies were launched before the recording or after the last step; the verdict counts them, and the device's figures do not", len(p.work)-len(kept))
	}
	return kept
}

// combine makes the report of one or more ranks.
func combine(ranks []*summary) *Report {
	r := &Report{Breakdown: Breakdown{GPU: deviceOf(ranks), Steps: []Step{}}}
	for _, s := range ranks {
		r.Ranks = append(r.Ranks, s.Rank)
	}
	r.GPU.Times = meanTimes(r.Ranks)

	names, byName := stepsByName(ranks)
	run := blend(1)
	var stepLags float64
	for _, name := range names {
		t, lag := mean(paceSetters(ranks, byName[name])), lagOver(ranks, []string{name}, byName)
		run = blend(1, run, blend(float64(len(byName[name]))/float64(len(ranks)), t))
		if lag != nil {
			stepLags += lag.Seconds
		}
		if name != "" {
			r.Steps = append(r.Steps, Step{name, t.share(), t.compute / 1e9, t.exposed / 1e9, lag})
		}
	}
	judged, lagging := ranks, ""
	switch lag := lagOver(ranks, names, byName); {
	case lag != nil && 2*lag.Seconds >= stepLags:
		r.Lag, lagging = lag, lag.sentence()
		judged = slices.DeleteFunc(slices.Clone(ranks), func(s *summary) bool { return s.Rank.Rank != lag.Rank })
	case stepLags*1e9 > 2*leastLag*run.total:
		lagging = fmt.Sprintf("The rank that lags changes from step to step, and the lags add up to %s. ", duration(stepLags))
	}
	r.Diagnosis, r.Device = run.diagnose(), cmp.Or(judged[0].info.Device, "GPU")
	r.NextStep = lagging + turnTaking(judged) + advise(r.Diagnosis, run, deviceOf(judged)) + absentRanks(ranks, run)
	return r
}
