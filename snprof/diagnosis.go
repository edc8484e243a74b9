package snprof

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// A Verdict says which side limits a run.
type Verdict string

// The verdict follows from the host's share of the time.
const (
	DeviceBound     Verdict = "device-bound"                    // The share is below 5%.
	MildlyHostBound Verdict = "mildly to moderately host-bound" // It is from 5 to 20%.
	HostBound       Verdict = "host-bound"                      // It is above 20%.
)

// A Diagnosis says what limits a run, with the evidence.
type Diagnosis struct {
	Verdict Verdict `json:"verdict"`
	// Device is the model of a traced run's device. It is "" for SambaTune, whose device has the step RUN HW.
	Device string `json:"device,omitempty"`
	// Unitless means that the report names no unit. All seconds are then unknown,
	// which is 0 here and absent in JSON.
	Unitless      bool    `json:"unitless,omitzero"`
	TotalSeconds  float64 `json:"total_seconds,omitzero"`
	DeviceSeconds float64 `json:"device_seconds,omitzero"`
	HostSeconds   float64 `json:"host_seconds,omitzero"` // This is all time that is not on the device.
	HostPercent   float64 `json:"host_percent"`
	// TopHostStep names the first of HostSteps, or is "" if none takes time.
	TopHostStep string `json:"top_host_step"`
	HostSteps   []Cost `json:"host_steps"` // The heaviest comes first.
	// SlowestSection and its SlowestStage are set for a device-bound run that has
	// their reports. With no section report, the stage is the slowest of all.
	SlowestSection *Section `json:"slowest_section,omitempty"`
	SlowestStage   *Stage   `json:"slowest_stage,omitempty"`
	NextStep       string   `json:"next_step"` // This is advice on what to look at next.
}

// A Cost is the weight of one step of the host.
type Cost struct {
	Step          string  `json:"step"`
	Seconds       float64 `json:"seconds"`
	Percent       float64 `json:"percent"` // This is its share of the run.
	PercentOfHost float64 `json:"percent_of_host"`
}

// MarshalJSON leaves out the seconds if they are unknown.
func (c Cost) MarshalJSON() ([]byte, error) {
	type fields Cost // This type lacks the method, so encoding it does not recurse.
	if c.Seconds > 0 || c.Percent == 0 {
		return json.Marshal(fields(c))
	}
	return json.Marshal(struct {
		fields
		Seconds float64 `json:"seconds,omitzero"`
	}{fields: fields(c)})
}

// Diagnose weighs the host against the device.
func (r *Report) Diagnose() Diagnosis {
	host := r.Total - r.Device
	seconds := func(time float64) float64 {
		if r.Unitless {
			return 0
		}
		return time / 1e9
	}
	d := Diagnosis{
		Unitless: r.Unitless, TotalSeconds: seconds(r.Total), DeviceSeconds: seconds(r.Device), HostSeconds: seconds(host),
		HostPercent: percent(host, r.Total), HostSteps: []Cost{},
	}
	for _, s := range r.Host {
		d.HostSteps = append(d.HostSteps, Cost{s.Name, seconds(s.Time), percent(s.Time, r.Total), percent(s.Time, host)})
	}
	slices.SortStableFunc(d.HostSteps, func(a, b Cost) int { return cmp.Compare(b.Percent, a.Percent) })
	if len(d.HostSteps) > 0 && d.HostSteps[0].Percent > 0 {
		d.TopHostStep = d.HostSteps[0].Step
	}
	const rounding = 1e-9 // With this slack, exactly 5% and 20% lie inside the band.
	switch {
	case d.HostPercent < 5-rounding:
		d.Verdict = DeviceBound
		d.SlowestSection, d.SlowestStage = r.slowest()
		d.NextStep = d.deviceAdvice()
	case d.HostPercent <= 20+rounding:
		d.Verdict, d.NextStep = MildlyHostBound, d.hostAdvice()
	default:
		d.Verdict, d.NextStep = HostBound, d.hostAdvice()
	}
	return d
}

func (r *Report) slowest() (section *Section, stage *Stage) {
	for _, s := range r.Sections {
		if section == nil || cmp.Or(cmp.Compare(s.Seconds, section.Seconds), cmp.Compare(s.Cycles, section.Cycles)) > 0 {
			section = &s
		}
	}
	for _, s := range r.Stages {
		if (section == nil || s.Section == section.ID) && (stage == nil || s.Cycles > stage.Cycles) {
			stage = &s
		}
	}
	return section, stage
}

func (d *Diagnosis) deviceAdvice() string {
	switch {
	case d.SlowestStage != nil:
		return fmt.Sprintf("Speed up or split stage %s of section %s: its stages form a pipeline, which the slowest one paces.",
			d.SlowestStage.ID, d.SlowestStage.Section)
	case d.SlowestSection != nil:
		return fmt.Sprintf("Look in the stage report (reports/stage_report.csv) for the slowest stage of section %s.", d.SlowestSection.ID)
	}
	return "Look in the section report (reports/section_report.csv) for the slowest section of the graph."
}

func (d *Diagnosis) hostAdvice() string {
	if d.TopHostStep == "" || d.TopHostStep == unlistedName {
		return "Profile the host: the report does not say which step takes its time."
	}
	advice := "find out what it does"
	if i := documentedStep(d.TopHostStep); i >= 0 {
		advice = documented[i].advice
	}
	top := d.HostSteps[0]
	if d.Unitless {
		return fmt.Sprintf("Start with %s, which costs %.3g%% of the run: %s.", top.Step, top.Percent, advice)
	}
	return fmt.Sprintf("Start with %s, which costs %.3g s (%.3g%% of the run): %s.", top.Step, top.Seconds, top.Percent, advice)
}
