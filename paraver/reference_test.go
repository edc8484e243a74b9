package paraver

import (
	"encoding/json"
	"math/big"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// A census is what other programs counted in a trace.
type census struct {
	Lines struct {
		State, Event, Communication, Communicator int
		GlobalOp                                  int `json:"global_op"`
	}
	EventPairs    int                 `json:"event_pairs"`
	PairsPerType  map[uint32]int      `json:"pairs_per_type"`
	CounterSums   map[uint32]*big.Int `json:"counter_sums"`
	StateRecords  map[uint32]int      `json:"state_records"`
	StateTime     map[uint32]int64    `json:"state_time"`
	Bytes         int64               `json:"communication_bytes"`
	MaxTime       int64               `json:"max_time"`
	StepsBack     int                 `json:"time_steps_back"`
	MaxValue      uint64              `json:"max_event_value"`
	NegativeCount int                 `json:"negative_event_values"`
	Header        struct {
		Date, Unit   string
		End          int64 `json:"end_time"`
		Nodes        int
		CPUs         []int `json:"cpus_per_node"`
		Applications []application
	}
	PCF struct {
		States int
		Types  int `json:"distinct_event_types"`
	}
	Row map[string]int
}

type application struct {
	Threads []int `json:"threads_per_task"`
	Nodes   []int `json:"node_of_task"`
}

type reference struct {
	census
	File string
	POP  struct {
		Instructions int64 `json:"useful_instructions"`
		Cycles       int64 `json:"useful_cycles"`
	}
	Suite *struct {
		Settings struct {
			Duration     int64 `json:"duration_filter_us"`
			Instructions int64 `json:"min_instructions"`
			Features     []string
		}
		Events map[int]int64 `json:"events_per_value"`
	} `json:"clusteringsuite"`
}

// eachReference runs f on each trace of the reference data.
func eachReference(t *testing.T, f func(t *testing.T, name, path string, want reference)) {
	var all map[string]reference
	if err := json.Unmarshal(testenv.ReadFile(t, testenv.Data(t, "paraver", "expected.json")), &all); err != nil || len(all) == 0 {
		t.Fatal(len(all), err)
	}
	for name, want := range all {
		if !testing.Short() || want.EventPairs < 100_000 {
			t.Run(name, func(t *testing.T) { f(t, name, testenv.Data(t, "paraver", want.File), want) })
		}
	}
}

func TestReferenceCounts(t *testing.T) {
	eachReference(t, func(t *testing.T, name, path string, want reference) {
		if name == "mess_out" {
			want.PCF.Types-- // the reference takes the line "PRECISION 2" for a tenth type
		}
		r, err := Open(t.Context(), path, Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		got := takeCensus(r)
		if r.Err() != nil {
			t.Fatal(r.Err())
		}
		if diff := cmp.Diff(want.census, got, cmpopts.EquateEmpty(), cmp.Transformer("text", (*big.Int).String)); diff != "" {
			t.Error(diff)
		}
	})
}

func takeCensus(r *Reader) census {
	c := census{PairsPerType: map[uint32]int{}, CounterSums: map[uint32]*big.Int{}, StateRecords: map[uint32]int{}, StateTime: map[uint32]int64{}, Row: map[string]int{}}
	for previous := int64(0); r.Scan(); previous = r.Record().Time {
		rec := r.Record()
		if c.MaxTime = max(c.MaxTime, rec.End); rec.Time < previous {
			c.StepsBack++
		}
		switch rec.Kind {
		case State:
			c.Lines.State++
			c.StateRecords[rec.State]++
			c.StateTime[rec.State] += rec.End - rec.Time
		case Events:
			c.Lines.Event++
			c.countEvents(rec.Events)
		case Message:
			m := rec.Transfer
			c.Lines.Communication++
			c.Bytes += m.Bytes
			c.MaxTime = max(c.MaxTime, m.PhysicalSend, m.LogicalReceive, m.PhysicalReceive)
		case Collective:
			c.Lines.GlobalOp++
		}
	}
	h := r.Header()
	c.Lines.Communicator = len(h.Communicators)
	c.Header.Date, c.Header.Unit, c.Header.End, c.Header.Nodes, c.Header.CPUs = h.Date, h.unitName(), h.End, h.Nodes, h.CPUs
	for _, a := range h.Applications {
		var app application
		for _, task := range a.Tasks {
			app.Threads, app.Nodes = append(app.Threads, task.Threads), append(app.Nodes, task.Node)
		}
		c.Header.Applications = append(c.Header.Applications, app)
	}
	c.PCF.States, c.PCF.Types = len(r.PCF().States()), len(r.PCF().Types())
	for level, names := range r.Row().Names {
		c.Row[level] = len(names)
	}
	return c
}

func (c *census) countEvents(events []Event) {
	var value big.Int
	for _, e := range events {
		c.EventPairs++
		c.PairsPerType[e.Type]++
		if value.SetUint64(e.Value); e.Negative {
			value.SetInt64(int64(e.Value))
			c.NegativeCount++
		} else {
			c.MaxValue = max(c.MaxValue, e.Value)
		}
		if e.Type/1e6 == 42 {
			if c.CounterSums[e.Type] == nil {
				c.CounterSums[e.Type] = new(big.Int)
			}
			c.CounterSums[e.Type].Add(c.CounterSums[e.Type], &value)
		}
	}
}
