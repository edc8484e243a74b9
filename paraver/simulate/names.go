package simulate

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/perfwarp/perfwarp/internal/plain"
)

// WritePCF writes the .pcf that names the trace's states, counters, calls and phases.
func WritePCF(w io.Writer, opts Options) error {
	o, err := opts.complete()
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprint(out, "DEFAULT_OPTIONS\n\nLEVEL THREAD\nUNITS NANOSEC\n\n")
	fmt.Fprintf(out, "STATES\n0 Idle\n%d Running\n%d Group Communication\n%d Send Receive\n\n", running, groupCommunication, sendReceive)
	fmt.Fprintf(out, "EVENT_TYPE\n9 %d MPI Point-to-point\nVALUES\n0 Outside MPI\n%d MPI_Sendrecv\n\n", pointToPoint, sendrecv)
	fmt.Fprintf(out, "EVENT_TYPE\n9 %d MPI Collective Comm\nVALUES\n0 Outside MPI\n%d MPI_Allreduce\n\n", collective, allreduce)
	fmt.Fprintf(out, "EVENT_TYPE\n1 %d Send Size in MPI Global OP\n1 %d Recv Size in MPI Global OP\n", sendSize, receiveSize)
	fmt.Fprintf(out, "1 %d Communicator in MPI Global OP\n\nEVENT_TYPE\n", communicator)
	for _, c := range counters {
		fmt.Fprintf(out, "7 %d %s [simulated]\n", c.typ, c.name)
	}
	fmt.Fprintf(out, "\nEVENT_TYPE\n0 %d Simulated step\n\n", StepEvent)
	fmt.Fprintf(out, "EVENT_TYPE\n0 %d Simulated phase\n0 %d Caller at level 1\nVALUES\n0 End\n", PhaseEvent, CallerEvent)
	for i, p := range o.Phases {
		fmt.Fprintln(out, i+1, plain.Line(cmp.Or(p.Name, fmt.Sprint("phase ", i+1))))
	}
	return out.Flush()
}

// WriteRow writes the .row that names the trace's node and threads.
func WriteRow(w io.Writer, opts Options) error {
	o, err := opts.complete()
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "LEVEL NODE SIZE 1\nsimulated\n\nLEVEL THREAD SIZE %d\n", o.Tasks)
	for task := range o.Tasks {
		fmt.Fprintf(out, "THREAD 1.%d.1\n", task+1)
	}
	return out.Flush()
}
