package insight

import (
	"slices"

	"github.com/perfwarp/perfwarp/calltree/trace"
)

// A Focus is the part of a run that matters: its iterations, without start-up and
// shut-down, or the window that was chosen.
type Focus struct {
	Efficiency
	Scaling        // It compares the focus with itself, until [AnalyzeSeries] compares it with the reference's.
	Iterations int `json:"iterations"`
	// Bounds has the second at which each iteration begins, and then that at which the last ends.
	Bounds []float64 `json:"-"`

	steps []string // These are the calls or functions that an iteration has, in the order of their names.
}

// partOf says where a span lies if that is outside the iterations, and is otherwise "".
func (f *Focus) partOf(s Span) string {
	switch middle := (s.Begin + s.End) / 2; {
	case f == nil || f.Iterations == 0:
	case middle < f.Bounds[0]:
		return "before the iterations"
	case middle > f.Bounds[f.Iterations]:
		return "after the iterations"
	}
	return ""
}

// iterationsOver returns how many times as many iterations a window holds as another. It is
// unknown unless both are filled by one loop.
func (f *Focus) iterationsOver(other *Focus) Ratio {
	if !slices.Equal(f.steps, other.steps) {
		return unknown
	}
	return f.filling() / other.filling()
}

// filling returns the number of iterations in a window, with the parts of those that its edges cut.
func (f *Focus) filling() Ratio {
	if f.Iterations < fewestIterations {
		return unknown
	}
	inner := f.Iterations - 2 // The first and the last may be cut.
	length := (f.Bounds[inner+1] - f.Bounds[1]) / float64(inner)
	if max(f.Bounds[0]-f.Begin, f.End-f.Bounds[f.Iterations]) > 1.1*length {
		return unknown
	}
	return ratio(f.End-f.Begin, length)
}

// focus finds the iterations of the thread that computes most among the main ones.
func (a *analysis) focus(whole Efficiency, byHand bool) *Focus {
	f := &Focus{Efficiency: whole}
	var busiest *lane
	for i := range a.lanes {
		if l := &a.lanes[i]; l.log == l.main && (busiest == nil || l.useful > busiest.useful) {
			busiest = l
		}
	}
	var bounds []int64
	if busiest != nil {
		bounds, f.steps = a.iterations(busiest)
	}
	for _, time := range bounds {
		f.Bounds = append(f.Bounds, seconds(time))
	}
	f.Iterations = max(len(bounds)-1, 0)
	switch {
	case byHand:
	case bounds == nil:
		return nil
	default:
		w := span{bounds[0], bounds[f.Iterations]}
		f.Efficiency = a.recorder.efficiency(w)
		a.addReplay(&f.Efficiency, w)
	}
	f.Scaling = Scale(f.Efficiency)[0]
	return f
}

// iterations returns the bounds of a thread's iterations, or nil, and the names of their steps.
func (a *analysis) iterations(l *lane) ([]int64, []string) {
	type attempt struct {
		script func(*lane) script
		fewest int
	}
	attempts := []attempt{{a.callScript, fewestIterations}, {a.functionScript, fewestIterations}}
	switch {
	case a.isSummed():
		attempts = append(attempts, attempt{a.burstScript, fewestIterations})
	case len(l.log.forks) == 0: // Where the calls do not repeat, the times alone need more evidence.
		attempts = append(attempts, attempt{a.burstScript, fewestIterations + 2})
	}
	for _, try := range attempts {
		s := try.script(l)
		s.off = l.log.untraced
		if at := s.loop(); len(at) > try.fewest {
			return s.times(at), s.namesBetween(at[0], at[len(at)-1])
		}
	}
	return nil, nil
}

// callScript has a step for each call, with the computation before it. The locks
// of an OpenMP program lie in its innermost loops, and say nothing of the iterations.
func (a *analysis) callScript(l *lane) script {
	type token struct {
		name int32
		site Site
	}
	s := script{begin: l.log.life.begin}
	tokens := make(map[[2]int32]int32)
	distinct := newTable[token]()
	for i, c := range l.log.calls {
		if a.isSummed() || c.is(unchosen) || c.name == unnamed || c.awaits|c.signals == trace.Unlock && len(l.log.forks) > 0 {
			continue
		}
		key := [2]int32{c.name}
		if c.burst > l.bursts.first && (i == 0 || l.log.calls[i-1].burst < c.burst) {
			key[1] = a.bursts[c.burst-1].site
		}
		id, known := tokens[key]
		if !known {
			// The longest region of a burst may vary by chance, unless the burst ends with its region.
			site := a.sites.values[key[1]]
			if site.After = ""; site.Call != "" {
				site.Region = ""
			}
			id = distinct.index(token{c.name, site})
			tokens[key] = id
		}
		s.steps = append(s.steps, change{c.end, id})
	}
	for _, t := range distinct.values {
		s.names = append(s.names, a.names.values[t.name])
	}
	return s
}

// functionScript has a step for each entering and each leaving of a function.
func (a *analysis) functionScript(l *lane) script {
	s := script{begin: l.log.life.begin}
	for _, m := range l.log.marks {
		if a.window.clamp(m.time) == m.time {
			s.steps = append(s.steps, m)
		}
	}
	for _, r := range a.header.Regions {
		s.names = append(s.names, r.Name, r.Name)
	}
	return s
}

// burstScript has a step for each burst, with the time after it.
func (a *analysis) burstScript(l *lane) script {
	s := script{begin: -1, names: []string{"a burst"}}
	for _, b := range l.log.bursts {
		if b.row == summedRow {
			continue
		}
		if s.begin < 0 {
			s.begin = b.begin
		} else {
			s.steps = append(s.steps, change{time: b.begin})
		}
	}
	s.steps = append(s.steps, change{time: l.log.life.end})
	return s
}
