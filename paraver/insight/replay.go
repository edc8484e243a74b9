package insight

import (
	"math"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A pace says how long a replay takes before a call, and in it once the call has all that it needs.
type pace func(c *call) (before, own int64)

// replay returns how long the hosts would run if each call only waited for what it needs.
func (o *order) replay(pace pace) int64 {
	clocks, owns := make([]int64, len(o.lanes)), make([]int64, len(o.lanes))
	arrivals, gathered := scratch.Make[int64](o.space, len(o.calls)), scratch.Make[int64](o.space, len(o.meetings))
	defer scratch.Free(o.space, arrivals, gathered)
	for _, m := range o.moves {
		c := &o.calls[m.call]
		clock := &clocks[c.lane]
		if !m.leaves {
			var before int64
			before, owns[c.lane] = pace(c)
			*clock += before
			arrivals[m.call] = *clock
			if c.meeting >= 0 {
				gathered[c.meeting] = max(gathered[c.meeting], *clock)
			}
			continue
		}
		for send := range o.senders(m.call) {
			*clock = max(*clock, arrivals[send])
		}
		if c.cause >= 0 {
			*clock = max(*clock, arrivals[c.cause])
		}
		if c.meeting >= 0 {
			switch meeting := &o.meetings[c.meeting]; {
			case meeting.role == trace.AllToAll, meeting.role == trace.ToRoot && m.call == meeting.root:
				*clock = max(*clock, gathered[c.meeting])
			case meeting.role == trace.FromRoot:
				*clock = max(*clock, arrivals[meeting.root])
			}
		}
		*clock += owns[c.lane]
	}
	var end int64
	for i, clock := range clocks {
		if !o.lanes[i].isStream() {
			end = max(end, clock)
		}
	}
	return end
}

// onlyWork is the pace at which nothing takes time but the computation within a window.
func (o *order) onlyWork(w span) pace {
	worked, last := make([]int64, len(o.lanes)), make([]int64, len(o.lanes))
	for i, l := range o.lanes {
		worked[i], last[i] = overlap(l.log.bursts, span{0, w.begin}), l.useful-overlap(l.log.bursts, span{w.end, math.MaxInt64})
	}
	return func(c *call) (before, own int64) {
		before = max(min(c.worked, last[c.lane])-worked[c.lane], 0)
		worked[c.lane] += before
		return before, 0
	}
}

// allButMPI is the pace at which all within a window takes its time but the calls of MPI. A host
// waits for its streams as long as it did, since a trace need not show what launched their work.
func (o *order) allButMPI(w span) pace {
	left := make([]int64, len(o.lanes))
	return func(c *call) (before, own int64) {
		between := w.cut(span{left[c.lane], c.begin})
		left[c.lane] = c.end
		switch {
		case o.lanes[c.lane].isStream():
			return 0, 0
		case c.is(inMPI):
		case c.cause >= 0 && o.lanes[o.calls[c.cause].lane].isStream():
			own = w.cut(c.span).length()
		default:
			own = w.cut(span{c.begin + c.wait, c.end}).length()
		}
		return between.length() - overlap(o.lanes[c.lane].main.untraced, between), own
	}
}

// mostBlind is the share of the run in calls with unknown partners beyond which a replay says nothing.
const mostBlind = 0.005

// blindTime returns the time within a window of the calls that may hold unknown waiting.
func (t *Trace) blindTime(w span) float64 {
	var sum int64
	for i := range t.calls {
		if c := &t.calls[i]; c.is(blind) && !t.lanes[c.lane].isStream() {
			sum += w.cut(span{c.begin + c.wait, c.end}).length()
		}
	}
	return seconds(sum)
}

// addReplay divides the communication efficiencies of a window into their factors, if the trace allows.
func (a *analysis) addReplay(e *Efficiency, w span) {
	if !e.Parallel.Known() || a.isSummed() || e.untied || a.linked == 0 && e.Threads > 1 {
		return
	}
	if blind := a.blindTime(w); blind > mostBlind*float64(e.Threads)*e.Runtime && e.Threads > 1 {
		e.doubtf("Threads spend %s in calls whose partners the trace lacks, so serialisation and transfer cannot be computed.", duration(blind))
		return
	}
	divide := func(communication Ratio, pace pace) (serialisation, transfer Ratio) {
		transfer = min(max(ratio(seconds(a.replay(pace)), e.Runtime), communication), 1)
		return communication / transfer, transfer
	}
	e.Serialisation, e.Transfer = divide(e.Communication, a.onlyWork(w))
	if e.MPICommunication.Known() {
		e.MPISerialisation, e.MPITransfer = divide(e.MPICommunication, a.allButMPI(w))
	}
}
