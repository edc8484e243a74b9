package report

import (
	"regexp"

	"github.com/perfwarp/perfwarp/internal/page"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// A phase is an [insight.Cluster] with its counters.
type phase struct {
	Number   int           `json:"number"`
	Color    [3]int        `json:"color"`
	Bursts   int           `json:"bursts"`
	Time     int64         `json:"time"`
	Share    insight.Ratio `json:"share"`
	Balance  insight.Ratio `json:"balance"`
	Slowest  string        `json:"slowest"`
	Saving   int64         `json:"saving"`
	Blamed   int64         `json:"blamed"`
	Critical int64         `json:"critical"`

	// These are means over the bursts that have the counters.
	Instructions insight.Ratio `json:"instructions"`
	Cycles       insight.Ratio `json:"cycles"`
	IPC          insight.Ratio `json:"ipc"`
	GHz          insight.Ratio `json:"ghz"`

	Place     string     `json:"place"` // This is its main site in a few words.
	Sites     []siteTime `json:"sites"` // These are the heaviest few.
	MoreSites int        `json:"moreSites"`
	Longest   mark       `json:"longest"` // This is its longest burst.
}

type siteTime struct {
	Name string `json:"name"`
	Time int64  `json:"time"`
}

// A total sums up the activities of one ink.
type total struct {
	count   int
	seconds float64
	longest insight.Span

	counted                              int
	countedSeconds, instructions, cycles float64
}

// totals returns the total of each ink.
func (r *run) totals() []total {
	totals := make([]total, firstPhaseInk+len(r.report.Clusters))
	for a := range r.allActivities {
		t, seconds := &totals[r.ink(&a)], a.End-a.Begin
		t.count, t.seconds = t.count+1, t.seconds+seconds
		if seconds > t.longest.End-t.longest.Begin {
			t.longest = a.Span
		}
		if a.Instructions > 0 {
			t.counted, t.countedSeconds = t.counted+1, t.countedSeconds+seconds
			t.instructions, t.cycles = t.instructions+float64(a.Instructions), t.cycles+float64(a.Cycles)
		}
	}
	return totals
}

// allActivities yields those of the run, by thread and time.
func (r *run) allActivities(yield func(insight.Activity) bool) {
	for thread := range r.lanes {
		for a := range r.activities(thread) {
			if !yield(a) {
				return
			}
		}
	}
}

// signature matches a C++ function up to its template arguments or its parameters. Its group is the bare name.
var signature = regexp.MustCompile(`^(?:void )?(?:\w+::|\(anonymous namespace\)::)*(\w+)[<(]`)

// brief returns the part of a site that best tells it from others.
func brief(s insight.Site) string {
	const long = 40
	switch match := signature.FindStringSubmatch(s.Region); {
	case match != nil && len(s.Region) > long:
		return match[1]
	case s.Region != "":
		return s.Region
	case s.Line != "":
		return "before " + s.Line
	}
	return s.String()
}

func (r *run) phases(totals []total) (phases []phase) {
	const mostSites = 5
	for i, c := range r.report.Clusters {
		t := totals[firstPhaseInk+i]
		p := phase{
			Number: c.Number, Color: [3]int{int(c.Color.R), int(c.Color.G), int(c.Color.B)},
			Bursts: c.Bursts, Time: nanos(c.Seconds), Share: c.Share, Balance: c.LoadBalance, Slowest: c.Slowest.String(),
			Saving: nanos(c.Saving), Blamed: nanos(c.Blamed), Critical: nanos(c.Critical),
			Instructions: quotient(t.instructions, float64(t.counted)), Cycles: quotient(t.cycles, float64(t.counted)),
			IPC: quotient(t.instructions, t.cycles), GHz: quotient(t.cycles/1e9, t.countedSeconds),
			Place: page.WithoutFolders(brief(c.Sites[0].Site)), MoreSites: max(len(c.Sites)-mostSites, 0),
		}
		if t.count > 0 {
			p.Longest = r.mark(t.longest)
		}
		for _, s := range c.Sites[:len(c.Sites)-p.MoreSites] {
			p.Sites = append(p.Sites, siteTime{page.WithoutFolders(s.String()), nanos(s.Seconds)})
		}
		phases = append(phases, p)
	}
	return phases
}
