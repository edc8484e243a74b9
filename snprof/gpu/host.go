package gpu

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree/trace/chrome"
)

// These name the host's time that lies in no span of the trace.
const (
	betweenOperators = "(between operators)"
	launchLatency    = "(launch latency)"
	unknownLaunch    = "(no launch recorded)"
	otherSteps       = "(all others)"
)

// A thread is a thread of the host. Its spans are replayed in the order of time, to find
// what it does while the device waits for it, and which operator makes each call.
type thread struct {
	track   *chrome.Track
	matters bool       // It launches work, or the device waits for it.
	active  extent     // It lasts from the first operator or annotation to the last.
	held    []hostSpan // These calls and annotations are still to be replayed.
	waits   []wait     // These are still to be charged to a label.

	operators  []hostSpan // These are read, and still to be replayed.
	unread     int        // This counts the operators that the second pass must read.
	last       int64      // At this time the last operator of the first pass begins.
	disordered bool       // The operators do not come in the order of their beginnings, so all must be held.

	stack []frame
	now   int64
}

// A wait is a time in which the device waits for a thread. It belongs to one step.
type wait struct {
	extent
	step *tally
}

// A frame is a span that is open.
type frame struct {
	end      int64
	label    string           // The time goes to this name.
	absorbs  bool             // The time of all spans within goes to the label too.
	operator *chrome.Activity // This is the innermost operator, or else the innermost annotation.
}

// follow is the second pass over a file. It ends with the last operator that matters, which PyTorch writes early.
func (p *process) follow(ctx context.Context) error {
	threads, unread := map[[2]string]*thread{}, 0
	for _, t := range p.threads {
		t.now = math.MinInt64
		if t.matters {
			threads[[2]string{t.track.Process, t.track.Thread}] = t
			unread += t.unread
		}
	}
	if unread > 0 && !p.file.Once {
		if err := p.streamOperators(ctx, threads, unread); err != nil {
			return err
		}
	}
	for _, t := range p.threads {
		if t.matters {
			t.finish()
		}
	}
	return nil
}

func (p *process) streamOperators(ctx context.Context, threads map[[2]string]*thread, unread int) error {
	r, err := p.file.Open(ctx, chrome.Operator)
	if err != nil {
		return err
	}
	defer r.Close()
	for unread > 0 && r.Scan() {
		s := r.Record()
		t := threads[[2]string{s.Track.Process, s.Track.Thread}]
		if t == nil {
			continue
		}
		unread--
		if !t.disordered && len(t.operators) > 0 && t.operators[0].begin < s.Begin {
			t.passOperators()
		}
		t.operators = append(t.operators, hostSpan{extent: extent{s.Begin, s.End}, Activity: s.Activity})
	}
	return r.Err()
}

// passOperators enters the operators that are read, and the held spans among them.
func (t *thread) passOperators() {
	slices.SortStableFunc(t.operators, hostSpan.order)
	for i, operator := range t.operators {
		for ; len(t.held) > 0 && t.held[0].order(operator) < 0; t.held = t.held[1:] {
			t.enter(&t.held[0])
		}
		t.enter(&t.operators[i])
	}
	t.operators = t.operators[:0]
}

func (t *thread) finish() {
	t.passOperators()
	for i := range t.held {
		t.enter(&t.held[i])
	}
	t.advance(math.MaxInt64)
}

func (t *thread) enter(s *hostSpan) {
	t.advance(s.begin)
	var f frame
	if len(t.stack) > 0 {
		f = t.stack[len(t.stack)-1]
	}
	inOperator := f.operator != nil && f.operator.Class == chrome.Operator
	if !f.absorbs && (s.Class == chrome.Call || !inOperator) {
		f.label, f.absorbs = strings.TrimPrefix(s.Name, "autograd::engine::evaluate_function: "), isLoader(s.Name) || isOptimizer(s.Name)
	}
	switch {
	case s.Class == chrome.Call:
		s.operator = f.operator
	case s.Class == chrome.Operator || !inOperator:
		f.operator = s.Activity
	}
	f.end = s.end
	t.stack = append(t.stack, f)
}

func isLoader(name string) bool    { return strings.HasPrefix(name, "enumerate(DataLoader)") }
func isOptimizer(name string) bool { return strings.HasPrefix(name, "Optimizer.") }

// advance moves to a time, and leaves the spans that have ended.
func (t *thread) advance(time int64) {
	for len(t.stack) > 0 {
		top := &t.stack[len(t.stack)-1]
		t.charge(top.label, min(top.end, time))
		if top.end > time {
			return
		}
		t.stack = t.stack[:len(t.stack)-1]
	}
	t.charge(betweenOperators, time)
}

// charge adds the device's waiting, from now until a time, to a label.
func (t *thread) charge(label string, until int64) {
	if until <= t.now {
		return
	}
	for len(t.waits) > 0 && t.waits[0].begin < until {
		w := t.waits[0]
		w.step.hostSteps[label] += float64(min(w.end, until) - max(w.begin, t.now))
		if w.end > until {
			break
		}
		t.waits = t.waits[1:]
	}
	t.now = until
}
