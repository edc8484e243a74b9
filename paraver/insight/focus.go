package insight

import (
	"cmp"
	"math"
	"slices"
	"strings"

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

	loop loop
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

// core returns the iterations of a window without the first and the last, which its edges may cut, and their
// number. That is 0 unless they can stand for the window: they must nearly fill it, and keep their pace.
func (f *Focus) core() (span, int) {
	if f.Iterations < fewestIterations {
		return span{}, 0
	}
	bounds := f.loop.bounds[1:f.Iterations]
	n, half := len(bounds)-1, (len(bounds)-1)/2
	length := seconds(bounds[n]-bounds[0]) / float64(n)
	rest := f.Bounds[0] - f.Begin + f.End - f.Bounds[f.Iterations]
	if rest > 2*length+(f.End-f.Begin)/5 || apart(bounds[half]-bounds[0], bounds[n]-bounds[n-half]) > 1.15 {
		return span{}, 0
	}
	return span{bounds[0], bounds[n]}, n
}

// A loop is some iterations of a thread.
type loop struct {
	bounds []int64        // Each iteration begins at one, and the last ends at the last.
	calls  map[string]int // These are its calls or functions, and how often each occurs in all.
	useful float64        // This is the time that all threads compute in it.
}

func (l loop) bounding() span { return span{l.bounds[0], l.bounds[len(l.bounds)-1]} }

// repeats reports whether some call occurs about so many times as often in one loop as in another.
func (l loop) repeats(other loop, times float64) bool {
	slack := 0.0
	if times == 1 && apart(int64(len(l.bounds)), int64(len(other.bounds))) > 2 {
		slack = 1 // An inner loop lacks the first or the last call of the loop around it.
	}
	for name, n := range l.calls {
		if min(n, other.calls[name]) >= fewestIterations && math.Abs(float64(n)-times*float64(other.calls[name])) <= max(0.03*float64(n), slack) {
			return true
		}
	}
	return false
}

// isLevelWith reports whether an iteration is the same thing in two loops, and not
// a time step in one and a solver's sweep in the other.
func (l loop) isLevelWith(other loop) bool {
	return l.repeats(other, float64(len(l.bounds)-1)/float64(len(other.bounds)-1))
}

// focus returns the run's main loop, or nil, and the other loops.
func (a *analysis) focus(whole Efficiency, byHand bool) (*Focus, []loop) {
	f, loops := &Focus{Efficiency: whole}, a.loops()
	if i := a.mainLoop(loops); i >= 0 {
		f.loop, f.Iterations = loops[i], len(loops[i].bounds)-1
		loops = slices.Delete(loops, i, i+1)
	}
	for _, time := range f.loop.bounds {
		f.Bounds = append(f.Bounds, seconds(time))
	}
	switch {
	case byHand:
	case f.Iterations == 0:
		return nil, loops
	default:
		f.Efficiency = a.recorder.efficiency(f.loop.bounding())
		a.addReplay(&f.Efficiency, f.loop.bounding())
	}
	f.Scaling = Scale(f.Efficiency)[0]
	return f, loops
}

// mainLoop returns the index of the time loop among some that are in the order of time, or -1. The set-up may
// well compute more than the time steps, but the shut-down does not compute much more. So it is the last loop
// that has a fair share of the computation, unless the bulk of that comes after it.
func (t *Trace) mainLoop(loops []loop) int {
	var most float64
	for _, l := range loops {
		most = max(most, l.useful)
	}
	for i, l := range slices.Backward(loops) {
		if 3*l.useful >= most && 20*l.useful >= t.usefulIn(t.window) && 2*l.useful >= t.usefulIn(span{l.bounding().end, t.window.end}) {
			return i
		}
	}
	return -1
}

// usefulIn returns the time that all threads and streams compute within a span.
func (t *Trace) usefulIn(s span) (sum float64) {
	for _, l := range t.lanes {
		sum += float64(overlap(l.log.bursts, s))
	}
	return sum
}

// loops returns those of the main thread that computes most, in the order of time. They are
// found in its calls, or else in its functions, or else in its bursts.
func (a *analysis) loops() []loop {
	var busiest *lane
	for i := range a.lanes {
		l := &a.lanes[i]
		if l.log == l.main && (busiest == nil || l.useful > busiest.useful) {
			busiest = l
		}
	}
	if busiest == nil {
		return nil
	}
	calls := a.callScript(busiest)
	loops := a.loopsOf(calls, busiest)
	if a.mainLoop(loops) < 0 {
		if others := a.loopsOf(a.functionScript(busiest), busiest); others != nil {
			loops = others
		}
	}
	switch {
	case loops != nil:
		return loops
	case 2*len(calls.steps) < len(busiest.log.bursts):
		return a.loopsOf(a.burstScript(busiest), busiest)
	}
	// Ranks that take turns to send repeat their calls too seldom to tell, but keep a steady beat.
	return slices.DeleteFunc(a.loopsOf(a.burstScript(busiest), busiest), func(l loop) bool { return !l.isSteady() || !calls.reuses(l.bounding()) })
}

// isSteady reports whether a loop has five iterations or more, and each takes nearly as long as the one before.
func (l loop) isSteady() bool {
	for k := 2; k < len(l.bounds); k++ {
		if apart(l.bounds[k]-l.bounds[k-1], l.bounds[k-1]-l.bounds[k-2]) > 1.1 {
			return false
		}
	}
	return len(l.bounds) > 5
}

func (a *analysis) loopsOf(s script, l *lane) (loops []loop) {
	s.off = l.log.untraced
	for _, c := range s.loops() {
		found := loop{bounds: s.times(c.bounds, a.isDelayed), calls: make(map[string]int)}
		for _, step := range s.steps[c.bounds[0]:c.bounds[c.count()]] {
			found.calls[s.names[step.value]]++
		}
		found.useful = a.usefulIn(found.bounding())
		loops = append(loops, found)
	}
	slices.SortFunc(loops, func(x, y loop) int { return cmp.Compare(x.bounds[0], y.bounds[0]) })
	return loops
}

// isDelayed reports whether a step takes longer than its twin because a few threads compute for longer, while most
// ranks work as usual. Start-up keeps most ranks busy, or none, or else rank 0 alone before the loop's first call.
func (a *analysis) isDelayed(step, twin span, opens bool) bool {
	excess := step.length() - twin.length()
	ranks, asUsual, late := 0, 0, false
	for i, l := range a.lanes {
		usual := overlap(l.log.bursts, twin)
		more := overlap(l.log.bursts, step) - usual
		late = late || 2*more > excess && (i > 0 || !opens)
		if l.log != l.main {
			continue
		}
		ranks++
		if more <= usual/4+excess/20 {
			asUsual++
		}
	}
	return late && 2*asUsual >= ranks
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
			site.After = ""
			if site.Call != "" {
				site.Region = ""
			}
			id = distinct.index(token{c.name, site})
			tokens[key] = id
			if c.role == trace.ToRoot || strings.HasPrefix(a.names.values[c.name], "MPI_File") {
				s.output |= setOf(id)
			} else if a.names.values[c.name] == "MPI_Barrier" {
				s.barriers |= setOf(id)
			}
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

// burstScript has a step for each burst, with the time after it. It leaves out the mere gaps between two calls.
func (a *analysis) burstScript(l *lane) script {
	s := script{begin: -1, names: []string{"a burst"}}
	for _, b := range l.log.bursts {
		if b.row == summedRow || 1000*b.length() < l.useful/int64(len(l.log.bursts)) {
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
