package metricname

import (
	"fmt"
	"testing"
)

// The names are those that Caliper 2.15 and its recipes make.
func TestMeanings(t *testing.T) {
	for name, want := range map[string]string{
		"sum#sum#time.duration":                "sum sum false",
		"count":                                "sum sum false",
		"max#inclusive#sum#time.duration":      "sum max true",
		"avg#scale#sum#time.duration.ns":       "sum mean false",
		"sum#avg#inclusive#sum#time.duration":  "sum mean true",
		"min#scount":                           "sum min false",
		"max#time.duration.ns":                 "max max false",
		"min#min#min#mpi.recv.size":            "min min false",
		"imax#ump.hwm":                         "max max true",
		"imin#x":                               "min min true",
		"avg#imax#ump.size":                    "max mean true",
		"ipercent_total#report.t":              "sum mean true",
		"iratio#t.omp.work/t.omp.total":        "mean mean true",
		"sum#ratio#mem.bytes.read/mrb.time":    "mean sum false",
		"avg#loop.iterations/time.duration":    "mean mean false",
		"any#topdown.l3_bound":                 "mean mean false",
		"any#any#max#Bytes/Rep":                "same same false",
		"variance#inclusive#sum#time.duration": "sum same true",
		"alloc.region.highwatermark":           "max max false",
		"variorum.power_node_watts":            "mean mean false",
		"Max time/rank":                        "sum max true",
		"Avg time/rank (exc)":                  "sum mean false",
		"Msg size (min)":                       "min min false",
		"Calls/rank (max)":                     "sum max false",
		"Mem HWM MB":                           "max max false",
		"L3 bound":                             "mean mean false",
		"Iter/s":                               "mean mean false",
		"cpu/topdown-retiring/":                "sum sum false",
		"inuse_space":                          "sum sum false",
	} {
		m := Parse(name, "", false)
		if got := fmt.Sprint(m.OverRegions, " ", m.OverRanks, " ", m.Inclusive); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestAnOperatorOnRecordsWithRanksIsNotOverRanks(t *testing.T) {
	if m := Parse("max#sum#time.duration", "", true); m.OverRegions != "max" || m.Quantity != "" {
		t.Errorf("got %+v", m)
	}
}
