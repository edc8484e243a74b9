package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// These event types record the true phase and step of each simulated burst.
const (
	// PhaseEvent has the phase, counted from 1, where a burst begins, and 0 where it ends.
	PhaseEvent = 1000
	// StepEvent has the step plus 1 where the step's first burst begins.
	StepEvent = 1001
	// CallerEvent has the phase, counted from 1, where a burst ends in a call of
	// MPI. Summed as a counter, it gives each burst's phase as a column.
	CallerEvent = 70000001
)

// Options describe the simulated run. The zero value is a run of 8 tasks and 200
// steps through five phases.
type Options struct {
	Seed  uint64
	Tasks int
	Steps int
	// Bytes, if Steps is 0, chooses as many steps as give a .prv of about that size or a little more.
	Bytes int64
	// Phases run in order in each step. The default has two tight phases side by
	// side and three looser ones, so that no one radius suits them all.
	Phases []Phase
	Delay  Delay
}

// A Phase is a burst on each task, and then a call of MPI.
type Phase struct {
	Name         string
	Instructions float64 // the median of a burst
	IPC          float64 // the median, at a clock of 2.5 GHz
	// Spread is the standard deviation of log IPC, and half that of log Instructions.
	Spread float64
	// If Every is above 1, the phase runs only in the steps that are multiples of it.
	Every int
	// Collective makes the phase end in MPI_Allreduce, which waits for all tasks. Otherwise it
	// ends in MPI_Sendrecv, which sends to the next task and waits for the one before.
	Collective bool
}

// A Delay holds up one task in the first burst of one step. Its counters do not
// show it, as when the system takes the core away.
type Delay struct {
	Task     int // from 1, as in the trace
	Step     int // from 0
	Duration time.Duration
}

func defaultPhases() []Phase {
	return []Phase{
		{Name: "flux x", Instructions: 20e6, IPC: 2.00, Spread: 0.006},
		{Name: "flux y", Instructions: 22e6, IPC: 2.10, Spread: 0.006},
		{Name: "pack", Instructions: 2e6, IPC: 0.8, Spread: 0.03},
		{Name: "particles", Instructions: 6e6, IPC: 1.5, Spread: 0.09, Every: 3},
		{Name: "solve", Instructions: 50e6, IPC: 1.1, Spread: 0.06, Collective: true},
	}
}

// complete checks the options, and fills in the defaults of all but Steps.
func (o Options) complete() (Options, error) {
	o.Tasks = cmp.Or(o.Tasks, 8)
	if len(o.Phases) == 0 {
		o.Phases = defaultPhases()
	}
	if o.Tasks < 0 || o.Steps < 0 || o.Bytes < 0 || o.Delay.Duration < 0 {
		return o, errors.New("simulate: Tasks, Steps, Bytes and the delay must not be negative")
	}
	if d := o.Delay; d.Duration > 0 && (d.Task < 1 || d.Task > o.Tasks) {
		return o, fmt.Errorf("simulate: the delayed task %d is not between 1 and %d", d.Task, o.Tasks)
	}
	for i, p := range o.Phases {
		if ok := 1 <= p.Instructions && p.Instructions <= 1e13 && 0.01 <= p.IPC && p.IPC <= 100 && 0 <= p.Spread && p.Spread <= 1; !ok {
			return o, fmt.Errorf("simulate: phase %d needs 1 to 1e13 instructions, an IPC of 0.01 to 100 and a spread of 0 to 1", i+1)
		}
	}
	return o, nil
}
