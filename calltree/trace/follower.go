package trace

// Followers are the threads of a format that records no states.
// They share the regions that stand for those.
func Followers(h *Header, visit func(*Event)) []Follower {
	computing, idle := h.Define(Region{Name: "Running", Role: Computing}), h.Define(Region{Name: "Idle", Role: Idle})
	followers := make([]Follower, len(h.Threads))
	for i, t := range h.Threads {
		followers[i] = Follower{thread: i, visit: visit, computing: computing, outside: idle, born: -1}
		if t.Index == 0 && t.Device == "" {
			followers[i].outside = computing
		}
	}
	return followers
}

// A Follower takes the regions that one thread enters and leaves, and gives its events.
// The thread computes unless it is in a call. Outside all regions, only a main thread does.
// Any region but a Function ends a burst.
type Follower struct {
	// NoBursts spares the work for bursts, if none are wanted.
	NoBursts bool

	thread             int
	visit              func(*Event)
	computing, outside *Region

	stack            []opened
	born, since, now int64 // Its present state began at since.
	totals, before   []int64
	locator          Locator
	event            Event
	burst            BurstDetail
}

type opened struct {
	region      *Region
	code, state *Region // These are the innermost code and the thread's state inside the region.
	begin       int64
}

// Count gives the total of a counter since the thread began. Call it before the Enter or Leave at its time.
func (f *Follower) Count(counter int, total int64) {
	for len(f.totals) <= counter {
		f.totals, f.before = append(f.totals, -1), append(f.before, -1)
	}
	f.totals[counter] = total
}

// Begin tells that the thread exists from a time before it enters a region. It then computes outside all regions.
func (f *Follower) Begin(time int64) {
	f.outside = f.computing
	f.advance(time)
}

// Pause puts the thread in a state for a while, as when the tracer is switched off. Its regions stay open.
func (f *Follower) Pause(state *Region, begin, end int64) {
	f.advance(begin)
	f.endState(f.locator.Before)
	if end > f.now {
		f.visit(f.next(State, f.now, end, state))
		f.now, f.since, f.locator = end, end, Locate(end, f.locator.Before)
	}
}

// Enter enters a region.
func (f *Follower) Enter(time int64, r *Region) { f.EnterBelow(time, r, nil) }

// EnterBelow is Enter with the frames that lead to the region, for the Stack of its event.
func (f *Follower) EnterBelow(time int64, r *Region, frames []*Region) {
	f.advance(time)
	if r.Role != Function || f.top().state.Role == Idle {
		f.locator.Call(r, f.now, f.since, f.now)
		f.locator.Caller = f.top().code
		f.endState(r)
	}
	f.push(r, f.now)
	e := f.next(Enter, f.now, f.now, r)
	e.Stack = frames
	f.visit(e)
}

// Leave leaves the innermost open region that is r, if there is one.
func (f *Follower) Leave(time int64, r *Region) {
	const reach = 64 // Regions lie above the one that is left only where they overlap.
	i := len(f.stack) - 1
	for ; i >= 0 && f.stack[i].region != r; i-- {
		if len(f.stack)-i == reach {
			return
		}
	}
	if i < 0 {
		return
	}
	f.advance(time)
	if r.Role != Function || len(f.stack) == 1 && f.outside.Role == Idle {
		f.endState(f.locator.Before)
	}
	begin, inner := f.stack[i].begin, f.stack[i+1:]
	f.stack = f.stack[:i]
	for _, o := range inner { // Each moves down by one.
		f.push(o.region, o.begin)
	}
	e := f.next(Leave, begin, f.now, r)
	e.Depth = i
	f.visit(e)
}

// Depth returns the number of open regions.
func (f *Follower) Depth() int { return len(f.stack) }

// AppendStack appends the open regions to a slice, the outermost first.
func (f *Follower) AppendStack(regions []*Region) []*Region {
	for _, o := range f.stack {
		regions = append(regions, o.region)
	}
	return regions
}

// Finish leaves what is open at the thread's end. A thread that has entered nothing has no events.
func (f *Follower) Finish(time int64) {
	if f.born < 0 {
		return
	}
	for len(f.stack) > 0 {
		f.Leave(time, f.top().region)
	}
	f.advance(time)
	f.endState(nil)
	f.visit(f.next(Life, f.born, f.now, nil))
}

func (f *Follower) top() opened {
	if len(f.stack) == 0 {
		return opened{state: f.outside}
	}
	return f.stack[len(f.stack)-1]
}

func (f *Follower) push(r *Region, begin int64) {
	o := f.top()
	o.region, o.begin = r, begin
	switch {
	case !r.Role.IsCode():
		o.state = r
	case r.Role != Function || o.state.Role == Idle:
		o.code, o.state = r, f.computing
	default:
		o.code = r
	}
	f.stack = append(f.stack, o)
}

// advance moves the thread's clock, but never backwards.
func (f *Follower) advance(time int64) {
	if f.born < 0 {
		f.born, f.since, f.locator = time, time, Locate(time, nil)
		copy(f.before, f.totals)
	}
	f.now = max(f.now, time)
	if !f.NoBursts {
		f.locator.Dwell(f.top().code, f.now)
	}
}

// endState gives the present state, and starts the next after a call.
func (f *Follower) endState(call *Region) {
	state := f.top().state
	if f.now > f.since {
		f.visit(f.next(State, f.since, f.now, state))
	}
	if f.NoBursts {
		f.since = f.now
		return
	}
	if f.now > f.since && state == f.computing {
		f.burst = BurstDetail{Place: f.locator.Place, Counters: f.burst.Counters[:0]}
		for i, total := range f.totals {
			if f.before[i] < 0 {
				total = -2
			}
			f.burst.Counters = append(f.burst.Counters, total-f.before[i])
		}
		e := f.next(Burst, f.since, f.now, nil)
		e.Burst = &f.burst
		f.visit(e)
	}
	f.since, f.locator = f.now, Locate(f.now, call)
	copy(f.before, f.totals)
}

// next returns the thread's next event. Setting its few fields is much faster than copying a whole one.
func (f *Follower) next(kind Kind, time, end int64, r *Region) *Event {
	e := &f.event
	e.Kind, e.Thread, e.Time, e.End, e.Region = kind, f.thread, time, end, r
	e.Depth, e.Stack, e.Burst = 0, nil, nil
	return e
}
