package insight

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/perfwarp/perfwarp/calltree/trace"
)

// String returns the finding's text.
func (f Finding) String() string { return f.Text }

func (f *Finding) describe() string {
	place := place(f.Site, f.Cluster)
	own, others := contrast(f.Own, f.Others)
	who, spends, peer := fmt.Sprint(f.Thread), "it spends", "thread"
	if f.ofRanks {
		who, spends, peer = fmt.Sprint("rank ", f.Rank, " as a whole"), "its average thread spends", "rank"
	}
	var text string
	switch {
	case f.Kind == Imbalance && f.Waiting == 0:
		text = fmt.Sprintf("%s computes for %s, and the others for %s on average.", f.Thread, own, others)
		if f.Cluster > 0 {
			text += fmt.Sprintf(" It is furthest behind in %s.", place)
		}
	case f.Kind == Imbalance:
		against := "against " + others + " on the others"
		if f.alone {
			against = "while the others compute for " + others + " on average"
		}
		blame := fmt.Sprintf(", %.0f%% of it because of this one", 100*float64(f.ThreadShare))
		if f.Alike > 0 {
			blame = fmt.Sprintf("; it is about as slow on %s", count(f.Alike, "other "+peer))
		}
		text = fmt.Sprintf("%s is slow in %s: %s %s there in %s, %s. Threads wait %s for this code%s.",
			who, place, spends, own, count(f.Count, "burst"), against, duration(f.Waiting), blame)
	case f.Kind == Underload:
		text = fmt.Sprintf("%s has too little work in %s: %s %s there, against %s on the others.", who, place, spends, own, others)
		if f.Alike > 0 {
			text += fmt.Sprintf(" It is much the same on %s.", count(f.Alike, "other "+peer))
		}
		text += fmt.Sprintf(" Threads wait %s for the rest to finish this code.", duration(f.Waiting))
	case f.Kind == Turns:
		text = fmt.Sprintf("The threads take turns: while one computes in %s, others wait for it, though it has no more work than they have. They wait %s for this code.",
			place, duration(f.Waiting))
	case f.Kind == Variation:
		text = fmt.Sprintf("The time of %s varies from step to step. Threads wait %s for whichever is slowest; %s has the largest part, %.0f%%.",
			place, duration(f.Waiting), f.Thread, 100*float64(f.ThreadShare))
	case f.Kind == Straggler:
		text = fmt.Sprintf("%s falls behind at logical step %d, %s into the run: one burst in %s takes %s", f.Thread, f.Step, duration(f.Begin), place, own)
		if f.Others > 0 {
			text += fmt.Sprintf(", against %s on the others", others)
		}
		text += fmt.Sprintf(". Threads wait %s for this code.", duration(f.Waiting))
	case f.Kind == Serial && f.Alike > 0:
		text = fmt.Sprintf("%s and %s compute in %s, while the workers have nothing to do and idle for %s in all.",
			f.Thread, count(f.Alike, "other main thread"), place, duration(f.Waiting))
	case f.Kind == Serial:
		text = fmt.Sprintf("%s computes in %s, while the workers have nothing to do and idle for %s in all.", f.Thread, place, duration(f.Waiting))
	case f.Kind == Offload:
		text = fmt.Sprintf("The hosts wait %s for the kernel %s. On %s it takes %s in %s", duration(f.Waiting), place, f.Thread, own, count(f.Count, "run"))
		if f.Others > 0 && f.Own > 1.1*f.Others {
			text += fmt.Sprintf(", against %s on the others", others)
		}
		text += "."
	case f.Kind == DeviceTime && f.Unexplained:
		text = fmt.Sprintf("Even the busiest device does not compute for %s. The trace does not show how much of that is waiting for other ranks.", duration(f.Seconds))
	case f.Kind == DeviceTime && f.state == trace.Idle:
		text = fmt.Sprintf("Even the busiest device has nothing to do for %s, as its host gives it no work.", duration(f.Seconds))
	case f.Kind == DeviceTime && f.state == trace.Transfer:
		text = fmt.Sprintf("The busiest device spends %s on transfers that no kernel hides.", duration(f.Seconds))
	case f.Kind == DeviceTime:
		text = fmt.Sprintf("The busiest device computes for %s, and the devices for %s on average.", own, others)
	case f.Kind == CallTime && f.Unexplained:
		text = fmt.Sprintf("The time in %s is %s. The trace does not show how much of that is waiting, or for whom.", f.Site.Call, duration(f.Own))
	case f.Kind == StateTime && f.State == "":
		text = fmt.Sprintf("Threads wait %s for others that start late, or are held up outside computation and calls, as by I/O or locks.", duration(f.Waiting))
	case f.Kind == CallTime:
		text = fmt.Sprintf("The call %s itself takes %s in %s", f.Site.Call, duration(f.Own), count(f.Count, "call"))
		if f.waits {
			text += ", besides the time in which it waits for other threads to arrive"
		}
		text += "."
		if f.Waiting > 0.01*f.Own {
			text += fmt.Sprintf(" That makes some threads late, and others then wait %s for them.", duration(f.Waiting))
		}
	case f.state == trace.Absent:
		text = fmt.Sprintf("Threads start late: on average each does not exist for %s of the run.", duration(f.Seconds))
	case f.state == trace.Idle:
		text = fmt.Sprintf("Threads idle, or end while others go on, for %s each on average.", duration(f.Seconds))
	default:
		text = fmt.Sprintf("Threads spend %s each on average in the state %q, outside any call.", duration(f.Seconds), f.State)
	}
	return capital(text)
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// String tells where the delay began, in a sentence.
func (d Delay) String() string {
	return fmt.Sprintf("%s loses %s at logical step %d, %s into the run, in %s.", d.Thread, duration(d.Seconds), d.Step, duration(d.Begin), origin(d.Site, d.Cluster, d.Stalled))
}

// String tells who caused how much waiting and where, in a sentence.
func (b Blame) String() string {
	return fmt.Sprintf("%s causes %s of waiting in %s.", b.Thread, duration(b.Seconds), origin(b.Site, b.Cluster, b.Stalled))
}

func origin(s Site, cluster int, stalled bool) string {
	if stalled {
		return cmp.Or(s.Call, "a state outside computation")
	}
	return place(s, cluster)
}

// place names computation at a site, to follow "in".
func place(s Site, cluster int) string {
	var details []string
	if cluster > 0 {
		details = append(details, fmt.Sprint("cluster ", cluster))
	}
	name, rest := s.Region, s
	rest.Region = ""
	if rest.Caller == name {
		rest.Caller = ""
	}
	if file, _, _ := strings.Cut(rest.Line, ":"); rest.Caller == "" && strings.Contains(rest.Call, "@"+file) {
		rest.Line = "" // The name of the call has its line.
	}
	switch {
	case rest != Site{} && name == "":
		name = "the code " + rest.String()
	case rest != Site{}:
		details = append(details, rest.String())
	case name == "":
		name = "unnamed code"
	}
	if details == nil {
		return name
	}
	return name + " [" + strings.Join(details, ", ") + "]"
}

// duration writes seconds with three digits, in the unit that suits them.
func duration(s float64) string { return withDigits(s, 3) }

// contrast writes two durations with as many digits as it takes to tell them apart.
func contrast(a, b float64) (string, string) {
	for digits := 3; digits <= 6; digits++ {
		if x, y := withDigits(a, digits), withDigits(b, digits); x != y {
			return x, y
		}
	}
	return duration(a), duration(b)
}

func withDigits(s float64, digits int) string {
	switch {
	case s >= 999.5 || s == 0:
		return fmt.Sprintf("%.*f s", digits-3, s)
	case s >= 0.9995:
		return fmt.Sprintf("%.*g s", digits, s)
	case s >= 0.9995e-3:
		return fmt.Sprintf("%.*g ms", digits, s*1e3)
	}
	return fmt.Sprintf("%.*g µs", digits, s*1e6)
}
