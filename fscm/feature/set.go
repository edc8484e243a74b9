package feature

import (
	"fmt"
	"slices"
	"strings"
)

var sets = []struct {
	name     string
	features []string
}{
	{"computational", []string{"d_IPC", "d_PAPI_TOT_INS"}},
	{"memory", []string{"d_PAPI_TOT_INS", "x_PAPI_L3_TCM"}},
	{"temporal", []string{"Duration", "TaskId"}},
	{"phase", []string{"Duration", "Begin_Time"}},
	{"speculation", []string{"d_IPC", "branch_miss_rate"}},
	{"stall", []string{"d_IPC", "stall_ratio"}},
	{"cache", []string{"d_IPC", "l3_miss_rate"}},
}

// Set returns the feature names of one of the spaces that GeeWarp recommends
// for CPU bursts:
//
//	computational  d_IPC, d_PAPI_TOT_INS
//	memory         d_PAPI_TOT_INS, x_PAPI_L3_TCM
//	temporal       Duration, TaskId
//	phase          Duration, Begin_Time
//	speculation    d_IPC, branch_miss_rate
//	stall          d_IPC, stall_ratio
//	cache          d_IPC, l3_miss_rate
func Set(name string) ([]string, error) {
	var known []string
	for _, s := range sets {
		if strings.EqualFold(s.name, name) {
			return slices.Clone(s.features), nil
		}
		known = append(known, s.name)
	}
	return nil, fmt.Errorf("unknown feature set %q: the sets are %s", name, strings.Join(known, ", "))
}
