package feature

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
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

// ForBursts returns the names of the features that tell CPU bursts apart best:
// d_PAPI_TOT_INS and d_IPC if some row has the counters for them, and otherwise
// Duration alone.
func ForBursts(bursts arrow.Record) []string {
	names := []string{"d_PAPI_TOT_INS", "d_IPC"}
	if features, err := Resolve(bursts.Schema(), names...); err == nil {
		ipc, _ := features[1].Values(bursts) // it needs both counters
		if slices.ContainsFunc(ipc, func(v float64) bool { return !math.IsNaN(v) }) {
			return names
		}
	}
	return []string{"Duration"}
}
