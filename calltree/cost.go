package calltree

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/internal/timeunit"
)

// Cost returns a metric as exclusive values that add up to the whole run, which is
// what a flame graph or a stacked bar needs. A mean over the ranks that entered a
// region becomes the mean over all ranks. The error matches [ErrCannotCombine] for a
// metric that does not add up. The empty name stands for the first that does.
func (p *Profile) Cost(metric string) (Metric, error) {
	m, err := p.find(metric)
	if err != nil {
		return Metric{}, err
	}
	if i := slices.IndexFunc(p.Metrics, func(m Metric) bool { return m.Adds() }); metric == "" && i >= 0 {
		m = &p.Metrics[i]
	}
	if !m.Adds() {
		return Metric{}, fmt.Errorf("%w%s", m.refuse("parts that add up"), p.meanInstead(m))
	}
	own, err := p.form(*m, false)
	return own.overAllRanks(), err
}

// meanInstead ends an error about m with the advice to take its mean over ranks.
func (p *Profile) meanInstead(m *Metric) string {
	if mean := p.sibling(m, Mean); mean != nil && mean.Adds() {
		return fmt.Sprintf("; %q has", mean.Name)
	}
	return ""
}

// Costs returns the profile with the [Profile.Cost] of each metric that has one, and
// once for twins. The named metric comes first. The empty name stands for
// [Profile.Time], or else for the first metric that adds up.
func (p *Profile) Costs(first string) (*Profile, error) {
	if time, err := p.Time(); first == "" && err == nil {
		first = time.Name
	}
	cost, err := p.Cost(first)
	if err != nil {
		return nil, err
	}
	q := p.withoutMetrics()
	q.Metrics = []Metric{cost}
	for _, m := range p.Metrics {
		if cost, err := p.Cost(m.Name); err == nil && q.Metric(cost.Name) == nil {
			q.Metrics = append(q.Metrics, cost)
		}
	}
	return q, nil
}

// Time returns the metric that is the run's time. Of the times that add up, it prefers
// the host's to a GPU's, then a mean over ranks, then the one called "time", and then
// the exclusive form. If there is none, the error matches [ErrNoMetric].
func (p *Profile) Time() (*Metric, error) {
	var best *Metric
	for i := range p.Metrics {
		if m := &p.Metrics[i]; m.Adds() && m.IsTime() && (best == nil || m.timePreference() > best.timePreference()) {
			best = m
		}
	}
	switch {
	case best == nil:
		return nil, fmt.Errorf("%w is a time, so choose one: the profile has %s", ErrNoMetric, p.metricNames())
	case best.Inclusive && p.twin(best) != nil:
		return p.twin(best), nil
	}
	return best, nil
}

// IsTime reports whether m is in a unit of time, or has no unit and is named like a time.
func (m *Metric) IsTime() bool {
	_, known := timeunit.Nanoseconds(m.Unit)
	return known || m.Unit == "" && (m.isPlainTime() || timeName.MatchString(m.Name))
}

var timeName = regexp.MustCompile(`(?i)time$|(time|host)\.duration$|time/rank`)

func (m *Metric) isPlainTime() bool {
	return slices.Contains([]string{"time", "time (inc)", "time (exc)", "time (i)", "time (e)"}, strings.ToLower(m.Name))
}

// gpuOperation matches HPCToolkit's times of kernels, copies and the like.
var gpuOperation = regexp.MustCompile(`^G(KER|MEM|MSET|XCOPY|ICOPY|SYNC)\b`)

// timePreference is greater the better a time stands for that of the run.
func (m *Metric) timePreference() (score int) {
	name := strings.ToLower(m.Name)
	onGPU := strings.Contains(name, "gpu") || strings.Contains(name, "activity")
	isPart := strings.Contains(name, "(work)") || strings.Contains(name, "(barrier)") // OpenMP's parts of the time
	onGPU = onGPU || gpuOperation.MatchString(m.Name)
	for _, good := range []bool{!onGPU && !isPart, m.OverRanks == Mean, m.isPlainTime(), m.OverRanks == Sum} {
		score *= 2
		if good {
			score++
		}
	}
	return score
}
