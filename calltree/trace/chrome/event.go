package chrome

import (
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// An event has the text of the members that matter of one element of traceEvents. An absent one is nil.
type event struct {
	phase, category, name, process, thread, time, duration []byte
	correlation, stream, bytes                             []byte // These are among its args.
}

func (e *event) parse(p *parser) {
	*e = event{}
	for more := p.object(); more; more = p.more() {
		switch string(p.key()) {
		case "ph":
			e.phase = p.value()
		case "cat":
			e.category = p.value()
		case "name":
			e.name = p.name()
		case "pid":
			e.process = p.value()
		case "tid":
			e.thread = p.value()
		case "ts":
			e.time = p.value()
		case "dur":
			e.duration = p.value()
		case "args":
			e.parseArguments(p)
		default:
			p.value()
		}
	}
}

func (e *event) parseArguments(p *parser) {
	if p.peek() != '{' || string(e.category) == "cpu_op" { // An operator's args are skipped, since the shapes of tensors make up most of many files.
		p.value()
		return
	}
	for more := p.object(); more; more = p.more() {
		key := p.key()
		value := p.value()
		switch string(key) {
		case "correlation":
			e.correlation = value
		case "stream":
			e.stream = value
		case "bytes", "size":
			e.bytes = value
		}
	}
}

// interpret makes r.span of the event that was parsed, and reports whether that completes a wanted span.
func (r *Reader) interpret() (bool, error) {
	e := &r.event
	switch string(e.phase) {
	case "X", "B":
	case "E":
		return r.end()
	case "b", "S":
		r.warn("skipped an asynchronous span, which belongs to no thread")
		return false, nil
	case "":
		if e.time != nil {
			r.warn("skipped an event without a phase (ph)")
		}
		return false, nil
	default:
		return false, nil
	}
	class := classOf(e)
	if e.phase[0] == 'X' && class&r.categories == 0 {
		return false, nil
	}
	if err := r.begin(class); err != nil {
		return false, err
	}
	if e.phase[0] == 'B' {
		return false, r.push()
	}
	return r.complete()
}

// begin fills in all of r.span but its end.
func (r *Reader) begin(class Class) (err error) {
	e := &r.event
	r.span = Span{Correlation: max(count(e.correlation), 0), Bytes: count(e.bytes), paired: e.phase[0] == 'B'}
	if r.span.Begin, err = r.microseconds("time (ts)", e.time); err != nil {
		return err
	}
	if r.span.Activity, err = r.activity(class, e.name); err != nil {
		return err
	}
	thread := e.thread
	if class&Device != 0 && e.stream != nil {
		thread = e.stream
	}
	r.span.Track, err = r.track(class&Device != 0, e.process, thread)
	return err
}

func (r *Reader) complete() (bool, error) {
	s := &r.span
	if r.event.duration == nil {
		r.warn("skipped a span without a duration (dur)")
		return false, nil
	}
	duration, err := r.microseconds("duration (dur)", r.event.duration)
	s.End = s.Begin + duration
	if s.End == 0 && s.Begin == 0 && s.Track.Device && err == nil {
		r.warn("skipped device work whose times the profiler lost")
		return false, nil
	}
	return err == nil && r.accept(), err
}

// accept reports whether r.span is sound and wanted.
func (r *Reader) accept() bool {
	if r.span.End < r.span.Begin {
		r.warn("skipped a span that ends before it begins")
		return false
	}
	r.span.End = min(r.span.End, maxTime)
	r.latest = max(r.latest, r.span.End)
	return r.span.Class&r.opts.Classes != 0
}

// push keeps r.span until an event ends it. That event need not repeat the category, so the thread alone pairs them.
func (r *Reader) push() error {
	thread, err := r.track(false, r.event.process, r.event.thread)
	if err != nil {
		return err
	}
	if r.depth == r.opts.Limits.Depth {
		return diag.Limit("spans that are open at once", int64(r.depth), "Limits.Depth")
	}
	r.latest = max(r.latest, r.span.Begin)
	r.open[thread.ID] = append(r.open[thread.ID], r.span)
	r.depth++
	return nil
}

func (r *Reader) pop(thread int, end int64) {
	stack := r.open[thread]
	r.span, r.open[thread] = stack[len(stack)-1], stack[:len(stack)-1]
	r.span.End = end
	r.depth--
}

func (r *Reader) end() (bool, error) {
	time, err := r.microseconds("time (ts)", r.event.time)
	if err != nil {
		return false, err
	}
	thread, err := r.track(false, r.event.process, r.event.thread)
	if err != nil {
		return false, err
	}
	if len(r.open[thread.ID]) == 0 {
		r.warn("skipped the end of a span that has no beginning")
		return false, nil
	}
	r.pop(thread.ID, time)
	return r.accept(), nil
}

func (r *Reader) microseconds(what string, text []byte) (int64, error) {
	ns, ok := nanoseconds(text)
	switch {
	case ok:
		return ns, nil
	case text == nil:
		return 0, diag.Errorf(r.here(), "the event %.60q has no %s", unescape(r.event.name), what)
	}
	return 0, diag.Errorf(r.here(), "the %s of the event %.60q is %.40q, which is no number of microseconds within 146 years",
		what, unescape(r.event.name), input.String(text))
}

// entryBytes is about what an activity or a track takes beside its text.
const entryBytes = 160

func (r *Reader) activity(class Class, name []byte) (*Activity, error) {
	r.key = append(append(r.key[:0], byte(class), byte(class>>8)), name...)
	if class == Python {
		r.key = withoutAddress(r.key)
	}
	if a := r.activities[string(r.key)]; a != nil {
		return a, nil
	}
	text := "(no name)"
	if len(name) > 0 {
		text = unescape(r.key[2:])
	}
	a := &Activity{ID: len(r.activities), Name: text, Class: refine(class, text)}
	r.activities[string(r.key)] = a
	return a, r.budget.Spend(len(name)+len(text)+entryBytes, "names")
}

func (r *Reader) track(device bool, process, thread []byte) (*Track, error) {
	side := byte('h')
	if device {
		side = 'd'
	}
	r.key = append(append(append(append(r.key[:0], side), process...), '"'), thread...)
	if t := r.tracks[string(r.key)]; t != nil {
		return t, nil
	}
	if len(r.tracks) == r.opts.Limits.Threads {
		return nil, diag.Limit("threads and streams", int64(len(r.tracks)), "Limits.Threads")
	}
	t := &Track{ID: len(r.tracks), Process: unescape(process), Thread: unescape(thread), Device: device}
	r.tracks[string(r.key)], r.open = t, append(r.open, nil)
	return t, r.budget.Spend(2*len(r.key)+entryBytes, "names")
}
