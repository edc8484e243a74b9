package trace

import "strings"

// A Place is where in its program a burst lies. What the trace does not tell is nil.
// Any region but a Function counts as a call here.
type Place struct {
	Region *Region // This is the innermost code for the longest stretch of the burst.
	Before *Region // This is the last call that was entered before it.
	After  *Region // This is the call that is entered as it ends.
	Caller *Region // This is the function and the line that make that call.
}

// A Locator finds the Place of one burst from what its thread does.
type Locator struct {
	Place
	since   int64 // At this time the present stretch in one region began.
	longest int64
}

// Locate returns the locator of a burst that begins at a time, after a call that may be nil.
func Locate(begin int64, before *Region) Locator {
	return Locator{Place: Place{Before: before}, since: begin}
}

// Dwell tells that the thread's innermost code has been a region, or nil, until a time.
func (l *Locator) Dwell(region *Region, until int64) {
	if until-l.since > l.longest {
		l.Region, l.longest = region, until-l.since
	}
	l.since = max(l.since, until)
}

// Call tells that the thread enters a call at a time, given the burst's beginning and end.
func (l *Locator) Call(call *Region, time, begin, end int64) {
	if time == end && l.After == nil {
		l.After = call
	} else if time != end && time == begin {
		l.Before = call
	}
}

// A Site is a Place in words. What the trace does not tell is "".
type Site struct {
	Region string `json:"region,omitempty"` // the innermost user function or named event
	Call   string `json:"call,omitempty"`   // the call, or the one that ends the burst
	Caller string `json:"caller,omitempty"` // the function that makes the call
	Line   string `json:"line,omitempty"`   // of the call, as file:line
	After  string `json:"after,omitempty"`  // the call before the burst, if nothing else is known
}

// Site returns the place in words.
func (p Place) Site() Site {
	s := Site{Region: p.Region.name(), Call: p.After.name()}
	if p.Caller != nil && s.Call != "" {
		s.Caller, s.Line = p.Caller.Name, p.Caller.Line
	}
	if s == (Site{}) {
		s.After = p.Before.name()
	}
	return s
}

// String describes the site of a burst, as in "solve, before MPI_Bcast in main (a.c:7)".
func (s Site) String() string {
	var parts []string
	if s.Region != "" {
		parts = append(parts, s.Region)
	}
	if s.Call != "" {
		call := "before " + s.Call
		if s.Caller != "" && s.Caller != s.Region {
			call += " in " + s.Caller
		}
		if s.Line != "" {
			call += " (" + s.Line + ")"
		}
		parts = append(parts, call)
	}
	if s.After != "" {
		parts = append(parts, "after "+s.After)
	}
	if parts == nil {
		return "an unnamed place"
	}
	return strings.Join(parts, ", ")
}
