package otf2

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/perfwarp/perfwarp/calltree/trace"
)

// These are the paradigms of regions and groups that must be told apart.
const (
	paradigmCompiler = 2
	paradigmOpenMP   = 3
	paradigmMPI      = 4
	paradigmSampling = 21
)

// deviceModels has the paradigms whose regions on a host are calls of a device's runtime.
var deviceModels = map[byte]trace.Model{5: "CUDA", 18: "OpenACC", 19: "OpenCL", 23: "HIP", 25: "OpenMP target"}

// otherModels has the paradigms of one-sided communication, whose calls are no computation either.
var otherModels = map[byte]trace.Model{11: "GASPI", 12: "UPC", 13: "OpenSHMEM"}

// These are the roles that the format gives to regions.
const (
	roleParallel        = 5
	roleCritical        = 12
	roleCriticalBlock   = 13
	roleBarrier         = 15
	roleImplicitBarrier = 16
	roleOrdered         = 18
	roleOrderedBlock    = 19
	roleTask            = 20
	roleTaskCreate      = 21
	roleTaskWait        = 22
	roleDataTransfer    = 30
	roleArtificial      = 31
	roleUntiedTask      = 34
)

var (
	part    = trace.Region{Role: trace.Part}
	task    = trace.Region{Role: trace.Task}
	barrier = trace.Region{Role: trace.TeamBarrier}
	lock    = trace.Region{Role: trace.Local, Awaits: trace.Unlock}
	unlock  = trace.Region{Role: trace.Local, Signals: trace.Unlock}
	spawn   = trace.Region{Role: trace.Local, Signals: trace.TaskStart}
	reap    = trace.Region{Role: trace.Local, Awaits: trace.TaskEnd}
	// A guard waits for its turn, runs a block within itself, and then lets the next thread in.
	guard = trace.Region{Role: trace.Local, Awaits: trace.Unlock, Signals: trace.Unlock}
)

// openMPRoles has the constructs that are more than a stretch of the program's code.
var openMPRoles = map[byte]trace.Region{
	roleParallel: part, roleBarrier: barrier, roleImplicitBarrier: barrier,
	roleCritical: guard, roleOrdered: guard, roleCriticalBlock: part, roleOrderedBlock: part,
	roleTask: task, roleUntiedTask: task, roleTaskCreate: spawn, roleTaskWait: reap,
}

// namedRoles gives a role by name where a region's own says too little, as for calls of libraries, EZTrace and version 1.0.
var namedRoles = []struct {
	name   *regexp.Regexp
	model  trace.Model
	region trace.Region
}{
	{regexp.MustCompile(`^(OpenMP Parallel|OpenMP implicit task|!\$omp parallel @.*)$`), trace.OpenMP, part},
	{regexp.MustCompile(`^(OpenMP|!\$omp) (implicit )?barrier( @.*)?$`), trace.OpenMP, barrier},
	{regexp.MustCompile(`^OpenMP ((Untied +)?Task run|task)$`), trace.OpenMP, task},
	{regexp.MustCompile(`^OpenMP (Untied +)?Task create$`), trace.OpenMP, spawn},
	{regexp.MustCompile(`^OpenMP Task wait$`), trace.OpenMP, reap},
	{regexp.MustCompile(`^(omp_set_(nest_)?lock|OpenMP Set (Nest )?Lock|OpenMP acquire mutex)$`), trace.OpenMP, lock},
	{regexp.MustCompile(`^(omp_unset_(nest_)?lock|OpenMP Unset (Nest )?Lock)$`), trace.OpenMP, unlock},
	{regexp.MustCompile(`^pthread_create$`), "pthread", spawn},
	{regexp.MustCompile(`^pthread_join$`), "pthread", reap},
	{regexp.MustCompile(`^pthread_barrier_wait$`), "pthread", barrier},
	{regexp.MustCompile(`^pthread_(mutex_|spin_|rwlock_rd|rwlock_wr)lock$`), "pthread", lock},
	{regexp.MustCompile(`^pthread_(mutex|spin|rwlock)_unlock$`), "pthread", unlock},
	{regexp.MustCompile(`^pthread_cond_(signal|broadcast)$`), "pthread", trace.Region{Role: trace.Local, Signals: trace.Wake}},
	{regexp.MustCompile(`^pthread_cond_(timed)?wait$`), "pthread", trace.Region{Role: trace.Local, Awaits: trace.Wake, Signals: trace.Unlock}},
}

// mpiName matches a call of MPI in C or in Fortran. EZTrace marks those as the user's regions.
var mpiName = regexp.MustCompile(`^(MPI_[A-Z][a-z0-9_]*|mpi_[a-z0-9_]*[a-z0-9])(_|\(\) *)?$`)

// mpiCall returns the name that MPI has for a region, or "".
func (a *archive) mpiCall(r region) string {
	name := a.strings[r.name]
	if r.paradigm == paradigmCompiler || r.paradigm == paradigmSampling {
		return ""
	}
	if m := mpiName.FindStringSubmatch(name); m != nil && (name[0] == 'M' || m[2] != "") {
		return m[1]
	}
	if r.paradigm == paradigmMPI && strings.HasPrefix(strings.ToUpper(name), "MPI_") {
		return name
	}
	return ""
}

// A setting is the kind of thread that a region is on, which decides what the region means.
type setting uint8

const (
	onHost setting = iota
	onWorker
	onStream
	numSettings
)

// describe returns a region in the terms of package trace.
func (a *archive) describe(r region, where setting) trace.Region {
	described := a.classify(r, where)
	described.Name = a.strings[r.name]
	if described.Name == "" {
		described.Name = "an unnamed region"
	}
	if file := a.strings[r.file]; file != "" && r.line != 0 && r.line != undefined {
		described.Line = fmt.Sprint(file[strings.LastIndexAny(file, `/\`)+1:], ":", r.line)
	}
	return described
}

func (a *archive) classify(r region, where setting) trace.Region {
	name := a.strings[r.name]
	if call := a.mpiCall(r); call != "" {
		return trace.MPICall(call)
	}
	switch {
	case where == onStream && r.role == roleDataTransfer:
		return trace.Region{Model: deviceModels[r.paradigm], Role: trace.Transfer}
	case where == onStream && r.role == roleArtificial, where == onWorker && name == "Working":
		// Score-P can mark the time without a kernel, and EZTrace wraps the whole life of a thread.
		return trace.Region{Role: trace.Idle}
	case where == onStream && strings.HasPrefix(name, "nccl"):
		return trace.Region{Model: deviceModels[r.paradigm], Role: trace.Transfer, Remote: true}
	case where == onStream:
		return trace.Region{Model: deviceModels[r.paradigm], Role: trace.Kernel}
	case r.paradigm == paradigmCompiler || r.paradigm == paradigmSampling:
		return trace.Region{}
	case deviceModels[r.paradigm] != "":
		return trace.DeviceCall(deviceModels[r.paradigm], name)
	case otherModels[r.paradigm] != "" && r.role != roleArtificial:
		return trace.Region{Model: otherModels[r.paradigm], Role: trace.Local}
	}
	if known, ok := openMPRoles[r.role]; ok && r.paradigm == paradigmOpenMP {
		known.Model = trace.OpenMP
		return known
	}
	for _, n := range namedRoles {
		if n.name.MatchString(name) {
			n.region.Model = n.model
			return n.region
		}
	}
	return trace.Region{}
}
