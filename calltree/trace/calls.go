package trace

import (
	"regexp"
	"strings"
)

// mpiCalls has the calls of MPI that may wait or be waited for, by their names in lower case.
var mpiCalls = byName(map[string]Region{
	"send ssend rsend":          {Role: Send},
	"sendrecv sendrecv_replace": {Role: Exchange},
	"recv mrecv":                {Role: Receive},
	"probe mprobe":              {Role: Probe},
	"wait waitall waitany waitsome test testall testany testsome": {Role: Complete},

	"barrier allreduce alltoall allgather reduce_scatter reducescat reduce_scatter_block": {Role: AllToAll},
	"bcast scatter scatterv": {Role: FromRoot},
	"reduce gather gatherv":  {Role: ToRoot},
	"scan exscan":            {Role: Prefix},
	`alltoallv alltoallw allgatherv init init_thread finalize
	neighbor_allgather neighbor_allgatherv neighbor_alltoall neighbor_alltoallv neighbor_alltoallw
	comm_create comm_create_group comm_dup comm_dup_with_info comm_split comm_split_type intercomm_create intercomm_merge
	cart_create cart_sub graph_create dist_graph_create dist_graph_create_adjacent
	win_create win_allocate win_free win_fence
	file_open file_close file_read_all file_write_all file_read_at_all file_write_at_all file_read_ordered file_write_ordered`: {Role: Loose},

	// A library may put off waiting for a window until the first access, or until the end of the epoch.
	"win_post":                  {Role: Local, Signals: Exposure},
	"win_start":                 {Role: Local, Awaits: Exposure},
	"win_complete":              {Role: Local, Awaits: Exposure, Signals: Access},
	"win_wait":                  {Role: Local, Awaits: Access},
	"win_unlock win_unlock_all": {Role: Local, Awaits: WindowUnlock, Signals: WindowUnlock},
	"win_lock win_lock_all win_flush win_flush_all win_flush_local win_flush_local_all": {Role: Local, Awaits: WindowUnlock},
	"put get accumulate get_accumulate fetch_and_op compare_and_swap":                   {Role: Local, Awaits: Exposure | WindowUnlock},
})

func byName(groups map[string]Region) map[string]Region {
	regions := make(map[string]Region)
	for names, r := range groups {
		for name := range strings.FieldsSeq(names) {
			regions[name] = r
		}
	}
	return regions
}

// MPICall returns the region of a call of MPI, given its name in any letter case.
func MPICall(name string) Region {
	short := strings.TrimPrefix(strings.ToLower(name), "mpi_")
	r, known := mpiCalls[short]
	if !known {
		r, known = mpiCalls[strings.TrimPrefix(short, "i")]
		r.Nonblocking = known && r.Role != Probe
	}
	if !known {
		r.Role = Local
	}
	r.Name, r.Model = name, MPI
	return r
}

var (
	blocksOnDevice = regexp.MustCompile(`(?i)synchronize|barrier$|finish|waitfor|free|memcpy|enqueue(read|write|map)`)
	feedsDevice    = regexp.MustCompile(`(?i)launch|enqueue|memcpy|memset`)
)

// DeviceCall returns the region of a call that a host makes to CUDA, HIP or OpenCL, given its name.
func DeviceCall(model Model, name string) Region {
	r := Region{Name: name, Model: model, Role: Local}
	if blocksOnDevice.MatchString(name) && !strings.Contains(strings.ToLower(name), "async") {
		r.Awaits = KernelEnd
	}
	if feedsDevice.MatchString(name) {
		r.Signals = Launch
	}
	return r
}
