package record

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/perfdata/internal/wire"
)

// A rankFinder reads the MPI ranks of the recorded processes from their
// environments, since perf records none.
type rankFinder struct {
	found   map[int]bool
	records bytes.Buffer
}

// search looks at a process and all that descend from it. It stops at a rank,
// whose children belong to it.
func (f *rankFinder) search(pid int) {
	if f.found[pid] {
		return
	}
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // the process may have ended
	if rank, ok := rankIn(strings.Split(string(environment), "\x00")); ok {
		if f.found == nil {
			f.found = make(map[int]bool)
		}
		f.found[pid] = true
		f.records.Write(wire.RankRecord(pid, rank))
		return
	}
	for child := range children(pid) {
		f.search(child.pid)
	}
}

// rankVariables are the environment variables that hold a rank in Open MPI, in MPICH and its
// derivatives, and under PMIx and Cray launchers.
var rankVariables = []string{"OMPI_COMM_WORLD_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "PMIX_RANK", "PALS_RANKID"}

func rankIn(environment []string) (rank int, ok bool) {
	values := make(map[string]string)
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	for _, name := range rankVariables {
		if rank, err := strconv.Atoi(values[name]); err == nil {
			return rank, true
		}
	}
	// A batch script has a SLURM_PROCID too, so that counts only in a step of several tasks.
	tasks, _ := strconv.Atoi(values["SLURM_STEP_NUM_TASKS"])
	rank, err := strconv.Atoi(values["SLURM_PROCID"])
	return rank, err == nil && tasks > 1
}
