package simulate

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The numbers that Extrae uses.
const (
	running, groupCommunication, sendReceive = 1, 13, 16 // states
	pointToPoint, collective                 = 50000001, 50000002
	sendrecv, allreduce                      = 41, 10 // their values
	sendSize, receiveSize, communicator      = 50100001, 50100002, 50100004
	haloBytes                                = 4096
)

// counters are in the order of the values that recorder.counters gives.
var counters = [...]struct {
	typ  int64
	name string
}{
	{42000050, "PAPI_TOT_INS"}, {42000059, "PAPI_TOT_CYC"}, {42000008, "PAPI_L3_TCM"},
	{42000055, "PAPI_BR_INS"}, {42000046, "PAPI_BR_MSP"}, {42001047, "RESOURCE_STALLS"},
}

// WriteTrace writes the .prv file. Its memory grows with the number of tasks, but not with the
// length of the run.
func WriteTrace(ctx context.Context, w io.Writer, opts Options) error {
	o, err := opts.complete()
	if err == nil && o.Steps == 0 {
		o.Steps, err = chooseSteps(ctx, o)
	}
	if err != nil {
		return err
	}
	if d := o.Delay; d.Duration > 0 && (d.Step < 0 || d.Step >= o.Steps) {
		return fmt.Errorf("simulate: the delayed step %d is not between 0 and %d", d.Step, o.Steps-1)
	}
	// The header states the run's length, so the run is timed before it is written.
	end, err := run(ctx, o, func(*round) error { return nil })
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 256<<10)
	writeHeader(out, o.Tasks, end)
	if err := writeRecords(ctx, out, o); err != nil {
		return err
	}
	return out.Flush()
}

func chooseSteps(ctx context.Context, o Options) (int, error) {
	if o.Bytes == 0 {
		return 200, nil
	}
	var size counter
	o.Steps = min(max(2400/o.Tasks/3, 1)*3, 300)
	err := writeRecords(ctx, &size, o)
	return int(math.Ceil(1.02 * float64(o.Bytes) * float64(o.Steps) / float64(max(size, 1)))), err
}

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

func writeHeader(w io.Writer, tasks int, end int64) {
	fmt.Fprintf(w, "#Paraver (01/01/2000 at 00:00):%d_ns:1(%d):1:%d(%s1:1),1\nc:1:1:%d", end, tasks, tasks, strings.Repeat("1:1,", tasks-1), tasks)
	for task := range tasks {
		fmt.Fprintf(w, ":%d", task+1)
	}
	fmt.Fprintln(w, "\n# This trace is simulated.")
}

// A moment is the lines of one task at one time. It is held until all earlier lines are written.
type moment struct {
	time       int64
	start, end int // in the text
}

// A recorder writes rounds as lines in time order, although tasks drift apart.
type recorder struct {
	w           io.Writer
	text, spare []byte
	moments     []moment
	last        []int64 // when each task left its last call
	lastType    int64   // of that call, or 0
}

func writeRecords(ctx context.Context, w io.Writer, o Options) error {
	rec := &recorder{w: w, last: make([]int64, o.Tasks)}
	_, err := run(ctx, o, func(r *round) error {
		p := o.Phases[r.phase]
		for task := range r.turns {
			rec.compute(r, task)
			rec.call(r, task, p)
			rec.last[task] = r.turns[task].leave
		}
		rec.lastType = pointToPoint
		if p.Collective {
			rec.lastType = collective
		}
		return rec.flush(slices.Min(rec.last))
	})
	if err != nil {
		return err
	}
	for task, time := range rec.last {
		start := len(rec.text)
		rec.line('2', task, time, rec.lastType, 0)
		rec.moments = append(rec.moments, moment{time, start, len(rec.text)})
	}
	return rec.flush(math.MaxInt64)
}

// compute records a burst, and the return from the call before it.
func (rec *recorder) compute(r *round, task int) {
	t, start := r.turns[task], len(rec.text)
	rec.line('1', task, t.begin, t.call, running)
	rec.line('2', task, t.begin, PhaseEvent, int64(r.phase+1))
	if r.first {
		rec.more(StepEvent, int64(r.step+1))
	}
	if rec.lastType != 0 {
		const spinCycles = latency * cyclesPerNanosecond
		rec.more(rec.lastType, 0)
		rec.counters(spinCycles/2, spinCycles, 1)
	}
	rec.moments = append(rec.moments, moment{t.begin, start, len(rec.text)})
}

// call records the call of MPI that ends a burst.
func (rec *recorder) call(r *round, task int, p Phase) {
	t, start := r.turns[task], len(rec.text)
	if p.Collective {
		rec.line('1', task, t.call, t.leave, groupCommunication)
		rec.line('2', task, t.call, collective, allreduce, sendSize, 8, receiveSize, 8, communicator, 1)
	} else {
		rec.line('1', task, t.call, t.leave, sendReceive)
		rec.line('2', task, t.call, pointToPoint, sendrecv)
	}
	rec.counters(t.instructions, t.cycles, t.misses/p.IPC)
	rec.more(PhaseEvent, 0, CallerEvent, int64(r.phase+1))
	if !p.Collective {
		next := (task + 1) % len(r.turns)
		id, to := int64(next+1), r.turns[next]
		rec.line('3', task, t.call, t.call, id, 1, id, 1, to.call, to.leave, haloBytes, int64(r.phase))
	}
	rec.moments = append(rec.moments, moment{t.call, start, len(rec.text)})
}

// counters adds readings in which misses and stalls grow with the given weight.
func (rec *recorder) counters(instructions, cycles int64, weight float64) {
	n := float64(instructions)
	branches := n * 0.12
	values := [len(counters)]int64{
		instructions, cycles, int64(n * min(0.002*weight*weight, 0.3)), int64(branches),
		int64(branches * min(0.01*weight, 0.5)), int64(float64(cycles) * weight / (1 + weight)),
	}
	for i, c := range counters {
		rec.more(c.typ, values[i])
	}
}

// line starts a record of a task, which runs on the CPU of its own number.
func (rec *recorder) line(kind byte, task int, fields ...int64) {
	rec.text = append(rec.text, kind, '\n')
	rec.more(int64(task+1), 1, int64(task+1), 1)
	rec.more(fields...)
}

// more adds fields to the last record.
func (rec *recorder) more(fields ...int64) {
	text := rec.text
	for _, f := range fields {
		text[len(text)-1] = ':'
		text = append(strconv.AppendInt(text, f, 10), '\n')
	}
	rec.text = text
}

// flush writes, in time order, the moments before a time that every task has reached.
func (rec *recorder) flush(before int64) error {
	slices.SortFunc(rec.moments, func(a, b moment) int { return cmp.Or(cmp.Compare(a.time, b.time), a.start-b.start) })
	kept, text := rec.moments[:0], rec.spare[:0]
	for _, m := range rec.moments {
		lines := rec.text[m.start:m.end]
		if m.time >= before {
			kept, text = append(kept, moment{m.time, len(text), len(text) + len(lines)}), append(text, lines...)
		} else if _, err := rec.w.Write(lines); err != nil {
			return err
		}
	}
	rec.moments, rec.text, rec.spare = kept, text, rec.text
	return nil
}
