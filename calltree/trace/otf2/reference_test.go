package otf2

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// A printed is what otf2-print shows of an archive.
type printed struct {
	TicksPerSecond float64        `json:"ticks_per_second"`
	Events         map[string]int `json:"events_by_kind"`
	Messages       map[string]float64
	Pairs          [][3]float64       `json:"top_pairs_from_to_bytes"`
	MPISeconds     map[uint64]float64 `json:"mpi_seconds_first_locations"`
	Samples        map[string]int     `json:"metric_samples"`
	LastValues     [][3]any           `json:"metric_last_values"`
	Regions        []struct {
		Name   string
		Visits float64
		Ticks  float64 `json:"exclusive_ticks"`
	} `json:"top_regions"`
}

func TestRealArchivesAreAsOTF2PrintShowsThem(t *testing.T) {
	var expected struct{ Files map[string]printed }
	if err := json.Unmarshal(testenv.ReadFile(t, testenv.Data(t, "otf2", "expected.json")), &expected); err != nil {
		t.Fatal(err)
	}
	for name, want := range expected.Files {
		t.Run(name, func(t *testing.T) {
			s := Source{Path: testenv.Data(t, "otf2", name)}
			if folder, packed := strings.CutSuffix(name, ".tar.gz"); packed {
				s.Path = filepath.Join(testenv.Untar(t, s.Path), folder)
			}
			checkRegions(t, s, want)
			checkMessages(t, s, want)
			checkCounters(t, s, want)
		})
	}
}

func checkRegions(t *testing.T, s Source, want printed) {
	p := profileOf(t, s)
	sum := func(metric, region string) (total float64) {
		for node := range p.Tree.Len() {
			if m := p.Metric(metric); m != nil && (region == "" || p.Tree.Name(node) == region) {
				total += m.Values[node]
			}
		}
		return total
	}
	tick, unit := 1/want.TicksPerSecond, "sec"
	if want.TicksPerSecond == 0 {
		tick, unit = 1, "ticks"
	}
	for _, r := range want.Regions {
		// The reference leaves out the visits of EZTrace's outermost region that overlap another.
		if r.Name == "Working" || r.Name == "EZTrace finalize" {
			continue
		}
		// Each time is rounded to a nanosecond.
		if got := sum("time", r.Name); math.Abs(got-r.Ticks*tick) > 2e-9*sum("calls", "") || sum("calls", r.Name) != r.Visits || p.Metric("time").Unit != unit {
			t.Errorf("%s: got %v in %v visits, want %v in %v", r.Name, got, sum("calls", r.Name), r.Ticks*tick, r.Visits)
		}
	}
	if got := sum("calls", ""); got != float64(want.Events["ENTER"]) {
		t.Errorf("got %v visits, want %d", got, want.Events["ENTER"])
	}
	for _, metric := range []string{"bytes_sent", "bytes_received"} {
		if got, want := sum(metric, ""), want.Messages[metric]+want.Messages["collective_"+metric]; got != want {
			t.Errorf("%s: got %v, want %v", metric, got, want)
		}
	}
	a, inMPI := testenv.Must(s.open(t.Context())), map[int]float64{}
	err := s.Read(t.Context(), trace.Selection{Kinds: trace.State}, new(trace.Header), func(e *trace.Event) {
		if e.Kind == trace.State && e.Region.Model == trace.MPI {
			inMPI[e.Thread] += float64(e.End-e.Time) / 1e9
		}
	})
	for id, seconds := range want.MPISeconds {
		if got := inMPI[a.locationOf[id].thread]; err != nil || math.Abs(got-seconds) > 1e-6 {
			t.Errorf("location %d: got %v s in MPI, want %v; %v", id, got, seconds, err)
		}
	}
}

func floats(rec arrow.Record, name string) []float64 {
	return testenv.Must(column.Float64s(column.Named(rec, name)))
}

func checkMessages(t *testing.T, s Source, want printed) {
	a, table := testenv.Must(s.open(t.Context())), testenv.Must(s.Messages(t.Context(), 0, 0))
	defer table.Release()
	from, to, between, total := floats(table, "rank"), floats(table, "receiver_rank"), map[[2]int]float64{}, 0.0
	for row, bytes := range floats(table, "bytes") {
		between[[2]int{int(from[row]), int(to[row])}] += bytes
		total += bytes
	}
	if float64(table.NumRows()) != want.Messages["sent"] || total != want.Messages["bytes_sent"] {
		t.Errorf("got %d messages of %v bytes, want %v", table.NumRows(), total, want.Messages)
	}
	if len(a.communicators.list) == 0 {
		return
	}
	if joined := int(table.NumRows()) - column.Named(table, "physical_receive").NullN(); float64(joined) != want.Messages["received"] {
		t.Errorf("%d messages are received, want %v", joined, want.Messages["received"])
	}
	for _, pair := range want.Pairs {
		if got := between[[2]int{a.locationOf[uint64(pair[0])].rank, a.locationOf[uint64(pair[1])].rank}]; got != pair[2] {
			t.Errorf("got %v bytes, want %v", got, pair)
		}
	}
}

func checkCounters(t *testing.T, s Source, want printed) {
	a, table := testenv.Must(s.open(t.Context())), testenv.Must(s.Counters(t.Context(), 0, 0))
	defer table.Release()
	scales, samples, last := map[string]float64{}, map[string]int{}, map[string]float64{}
	for _, m := range a.members.list {
		scales[a.strings[m.name]] = m.scale()
	}
	names, locations := column.Named(table, "counter"), floats(table, "location")
	for row, value := range floats(table, "value") {
		samples[names.ValueStr(row)]++
		last[fmt.Sprint(names.ValueStr(row), locations[row])] = value
	}
	for name, n := range want.Samples {
		if samples[name] != n {
			t.Errorf("%s: got %d readings, want %d", name, samples[name], n)
		}
	}
	for _, v := range want.LastValues {
		// otf2-print shows six digits of a number that is not whole.
		value := testenv.Must(strconv.ParseFloat(v[2].(string), 64)) * scales[v[0].(string)]
		if got := last[fmt.Sprint(v[0], v[1])]; math.Abs(got-value) > 1e-5*value {
			t.Errorf("got %v, want %v", got, v)
		}
	}
}
