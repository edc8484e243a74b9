package trace_test

import (
	"testing"

	"github.com/perfwarp/perfwarp/calltree/trace"
)

func TestCallsAreKnownByName(t *testing.T) {
	for name, want := range map[string]trace.Region{
		"MPI_Init": {Role: trace.Loose}, "mpi_irecv": {Role: trace.Receive, Nonblocking: true}, "MPI_Iprobe": {Role: trace.Probe},
		"MPI_Ibcast": {Role: trace.FromRoot, Nonblocking: true}, "MPI_Info_set": {Role: trace.Local},
	} {
		if got := trace.MPICall(name); got.Role != want.Role || got.Nonblocking != want.Nonblocking {
			t.Errorf("%s is %+v", name, got)
		}
	}
	for name, blocks := range map[string]bool{"cudaMemcpy": true, "cudaMemcpyAsync": false, "hipStreamSynchronize": true, "cudaLaunchKernel": false, "clFinish": true} {
		if got := trace.DeviceCall("", name); (got.Awaits == trace.KernelEnd) != blocks {
			t.Errorf("%s is %+v", name, got)
		}
	}
}
