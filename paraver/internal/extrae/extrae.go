// Package extrae knows the event types that the tracer Extrae writes, and how it spells their labels.
package extrae

import (
	"fmt"
	"strings"

	"github.com/perfwarp/perfwarp/internal/plain"
)

// The event types that mark where in its program a thread is.
const (
	FirstTracerEvent = 30000000 // Types below it are the user's own.
	BarrierEvent     = 60000005
	OutlinedEvent    = 60000018 // Each thread has it around its part of an OpenMP region.
	FunctionEvent    = 60000019
	TaskEvent        = 60000023
	CallerEvent      = 70000001
	CallerLineEvent  = 80000001
)

// IsMPI reports whether a type marks calls of MPI: point-to-point, collective, other, one-sided or I/O.
func IsMPI(t uint32) bool { return 50000001 <= t && t <= 50000005 }

// IsFunction reports whether the values of a type are functions of the program.
func IsFunction(t uint32) bool { return t == OutlinedEvent || t == FunctionEvent || t == TaskEvent }

// IsCall reports whether a type marks calls of a parallel runtime: MPI, OpenSHMEM, OpenMP,
// pthreads, CUDA, OpenCL, OpenACC or GASPI. The types further up in each million hold their arguments.
func IsCall(t uint32) bool {
	switch t / 1e6 {
	case 52, 60, 61, 63, 64, 66, 69:
		return t%1e6 < 30 && t != FunctionEvent
	}
	return IsMPI(t)
}

// mpiNames serve a trace without its .pcf.
var mpiNames = map[uint64]string{
	1: "Send", 2: "Recv", 3: "Isend", 4: "Irecv", 5: "Wait", 6: "Waitall", 7: "Bcast", 8: "Barrier", 9: "Reduce",
	10: "Allreduce", 11: "Alltoall", 12: "Alltoallv", 13: "Gather", 14: "Gatherv", 15: "Scatter", 16: "Scatterv",
	17: "Allgather", 18: "Allgatherv", 19: "Comm_rank", 20: "Comm_size", 22: "Comm_dup", 25: "Comm_free",
	31: "Init", 32: "Finalize", 41: "Sendrecv", 43: "Cart_create",
}

// FrameName names what an event enters, given the label of its value. It returns "" for a
// user's event whose value has no label, and so is a measure rather than a place.
func FrameName(t uint32, value uint64, label string) string {
	name := functionName(label)
	switch {
	case t == BarrierEvent:
		return "OpenMP barrier"
	case name != "" || t < FirstTracerEvent:
		return name
	case !IsMPI(t):
		return fmt.Sprint("function ", value)
	case mpiNames[value] != "":
		return "MPI_" + mpiNames[value]
	}
	return fmt.Sprint("MPI_call_", value)
}

// functionName returns the whole of a name that Extrae wrote as "sho..rt [whole]".
func functionName(label string) string {
	if short, whole, ok := strings.Cut(label, " ["); ok && strings.Contains(short, "..") {
		label = strings.TrimSuffix(whole, "]")
	}
	return plain.Line(label)
}

// CallerName returns "" for a caller that Extrae could not resolve.
func CallerName(label string) string {
	if label == "Unresolved" || label == "_NOT_Found" {
		return ""
	}
	name := functionName(label)
	if _, procedure, ok := strings.Cut(name, "_MOD_"); ok && strings.HasPrefix(name, "__") {
		return procedure // This is how gfortran writes a procedure of a module.
	}
	return name
}

// SourceLine turns "71 (balance.F90, program)" into "balance.F90:71".
func SourceLine(label string) string {
	if _, whole, ok := strings.Cut(label, " ["); ok {
		label = strings.TrimSuffix(whole, "]")
	}
	line, rest, ok := strings.Cut(label, " (")
	if !ok || line == "0" {
		return ""
	}
	file, _, _ := strings.Cut(strings.TrimSuffix(rest, ")"), ", ")
	return plain.Line(file + ":" + line)
}
