package snprof

import (
	"fmt"
	"math"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/column"
)

const (
	totalName    = "TOTAL"
	deviceName   = "RUN HW"
	unlistedName = "(not listed)"
)

// A Report is what SambaTune measured of one run. Times are in nanoseconds,
// which SambaTune writes with fractions.
type Report struct {
	Total  float64 // This is the run without the setup and teardown of its context. It is above 0.
	Device float64 // This is the step RUN HW.
	// Host has the other steps, in the manual's order and then the file's. If they
	// fall short of the total, as in a cut file, the last is the rest, "(not listed)".
	Host []Step
	// Unitless means that the file names no unit. The times are then its bare
	// numbers, of which only the shares mean something.
	Unitless bool
	Sections []Section // It is nil without a section report.
	Stages   []Stage   // It is nil without a stage report.
	Warnings []Warning
}

// text returns a time for a message.
func (r *Report) text(time float64) string {
	if r.Unitless {
		return fmt.Sprintf("%g", time)
	}
	return fmt.Sprintf("%.0f ns", time)
}

// A Step is one kind of work on the host.
type Step struct {
	Name string  // It is spelled as in the manual, such as "RUN SETUP".
	Time float64 // This is in nanoseconds.
}

// Record returns one row for the device and one for each step of the host:
//
//	step     string   such as RUN HW
//	side     string   device or host
//	time_ns  float64  null if the file names no unit
//	percent  float64  of the total
//
// The caller releases the record.
func (r *Report) Record() arrow.Record {
	steps, sides, times := []string{deviceName}, []string{"device"}, []float64{r.Device}
	for _, s := range r.Host {
		steps, sides, times = append(steps, s.Name), append(sides, "host"), append(times, s.Time)
	}
	percents := make([]float64, len(times))
	for i, time := range times {
		percents[i] = percent(time, r.Total)
		if r.Unitless {
			times[i] = math.NaN()
		}
	}
	var t column.Table
	t.Add("step", "", column.Strings(nil, steps, nil))
	t.Add("side", "", column.Strings(nil, sides, nil))
	t.Add("time_ns", "ns", column.WrapFloat64s(times))
	t.Add("percent", "%", column.WrapFloat64s(percents))
	return t.Record(nil)
}

// Profile returns the run as the tree TOTAL, with the children RUN HW and HOST,
// and the host's steps under the latter. Its one metric is the inclusive "time"
// in seconds, or "share" in percent if the file names no unit. Shares add up over
// steps, and are averaged over reports. Its metadata has the "verdict".
func (r *Report) Profile() *calltree.Profile {
	var b calltree.Builder
	metric, unit := calltree.Metric{Name: "time", Unit: "sec", Inclusive: true}, 1e9
	if r.Unitless {
		metric.Name, metric.Unit, metric.OverRanks, unit = "share", "%", calltree.Mean, r.Total/100
	}
	time := b.Metric(metric)
	b.Add(b.Path(totalName), time, r.Total/unit)
	b.Add(b.Path(totalName, deviceName), time, r.Device/unit)
	b.Add(b.Path(totalName, "HOST"), time, (r.Total-r.Device)/unit)
	for _, s := range r.Host {
		b.Add(b.Path(totalName, "HOST", s.Name), time, s.Time/unit)
	}
	p := b.Profile()
	p.Metadata = map[string]string{"verdict": string(r.Diagnose().Verdict)}
	p.Warnings = r.Warnings
	return p
}

// percent returns a part as a percentage of a whole, or 0 if the whole is 0.
func percent(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * (part / whole)
}
