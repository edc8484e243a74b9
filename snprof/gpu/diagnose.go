package gpu

import (
	"cmp"
	"context"
	"errors"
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
	r.Lag = lagOver(ranks, names, byName)
	var judged []*summary
	var runs []*tally
	for _, s := range ranks {
		if r.Lag == nil || r.Lag.Rank == s.Rank.Rank {
			judged, runs = append(judged, s), append(runs, s.run)
		}
	}
	for _, name := range names {
		var steps []*tally
		for _, s := range judged {
			if step := byName[name][s]; step != nil {
				steps = append(steps, step)
			}
		}
		if name != "" && len(steps) > 0 {
			t := mean(steps)
			r.Steps = append(r.Steps, Step{name, t.share(), t.compute / 1e9, t.exposed / 1e9, lagOver(ranks, []string{name}, byName)})
		}
	}
	run := mean(runs)
	r.Diagnosis = run.diagnose()
	r.Device, r.NextStep = cmp.Or(judged[0].info.Device, "GPU"), advise(r.Diagnosis, run, deviceOf(judged))
	r.NextStep = turnTaking(judged) + r.NextStep + absentRanks(ranks, run)
	if r.Lag != nil {
		r.NextStep = r.Lag.sentence() + " " + r.NextStep
	}
	return r
}

// stepsByName returns the names of all steps as they first come, and each rank's step of each name.
func stepsByName(ranks []*summary) (names []string, byName map[string]map[*summary]*tally) {
	byName = map[string]map[*summary]*tally{}
	for _, s := range ranks {
		for _, step := range s.steps {
			if byName[step.name] == nil {
				names, byName[step.name] = append(names, step.name), map[*summary]*tally{}
			}
			if again := byName[step.name][s]; again != nil {
				byName[step.name][s] = blend(1, again, step)
			} else {
				byName[step.name][s] = step
			}
		}
	}
	return names, byName
}

// lagOver returns the rank that lags in those of the named steps that all ranks have, or nil.
func lagOver(ranks []*summary, names []string, byName map[string]map[*summary]*tally) *Lag {
	const least = 0.02 // This is a share of the run.
	if len(ranks) < 2 || slices.ContainsFunc(ranks, func(s *summary) bool { return s.info.Cut }) {
		return nil
	}
	own, host, compute, total := make([]float64, len(ranks)), make([]float64, len(ranks)), make([]float64, len(ranks)), make([]float64, len(ranks))
	for _, name := range names {
		if len(byName[name]) < len(ranks) {
			continue
		}
		for i, s := range ranks {
			t := byName[name][s]
			own[i], host[i], compute[i], total[i] = own[i]+t.total-t.exposed, host[i]+t.host, compute[i]+t.compute, total[i]+t.total
		}
	}
	slowest := slices.Index(own, slices.Max(own))
	excess := func(values []float64) float64 {
		others := slices.Delete(slices.Clone(values), slowest, slowest+1)
		slices.Sort(others)
		return values[slowest] - (others[len(others)/2]+others[(len(others)-1)/2])/2
	}
	if excess(own) <= least*total[slowest] {
		return nil
	}
	return &Lag{ranks[slowest].Rank.Rank, excess(own) / 1e9, excess(host) / 1e9, excess(compute) / 1e9}
}
