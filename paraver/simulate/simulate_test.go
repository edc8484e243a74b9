package simulate_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

func trace(t *testing.T, opts simulate.Options) []byte {
	var b bytes.Buffer
	if err := simulate.WriteTrace(t.Context(), &b, opts); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func Example() {
	ctx, opts := context.Background(), simulate.Options{Seed: 1, Tasks: 4, Steps: 30}
	var prv bytes.Buffer
	if err := simulate.WriteTrace(ctx, &prv, opts); err != nil {
		log.Fatal(err)
	}
	bursts, err := paraver.ReadBursts(ctx, &prv, paraver.BurstOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer bursts.Release()
	fmt.Println(bursts.Len(), "simulated bursts")
	// Output: 520 simulated bursts
}

func TestSeedDecides(t *testing.T) {
	first := trace(t, simulate.Options{Steps: 5})
	if !bytes.Equal(first, trace(t, simulate.Options{Steps: 5})) || bytes.Equal(first, trace(t, simulate.Options{Steps: 5, Seed: 1})) {
		t.Error("the trace does not follow the seed")
	}
}

func TestTraceIsWellFormed(t *testing.T) {
	for _, tasks := range []int{1, 5} {
		r := testenv.Must(paraver.NewReader(t.Context(), bytes.NewReader(trace(t, simulate.Options{Tasks: tasks, Steps: 20})), paraver.Options{}))
		ends, clock := make([]int64, tasks), int64(0)
		for ; r.Scan(); clock = r.Record().Time {
			switch rec := r.Record(); {
			case rec.Time < clock:
				t.Fatalf("time steps back at byte %d", rec.Offset)
			case rec.Kind == paraver.Message && rec.Transfer.PhysicalReceive <= max(rec.Time, rec.Transfer.LogicalReceive):
				t.Fatalf("the message at byte %d arrives too early", rec.Offset)
			case rec.Kind == paraver.State && rec.Time != ends[rec.Thread]:
				t.Fatalf("the state at byte %d does not touch the one before", rec.Offset)
			case rec.Kind == paraver.State:
				ends[rec.Thread] = rec.End
			}
		}
		if err := errors.Join(r.Err(), r.Close()); err != nil || len(r.Warnings()) > 0 || clock != r.Header().End {
			t.Errorf("%v, %v, and the end at %d of %d", err, r.Warnings(), clock, r.Header().End)
		}
	}
}

func TestPhasesAreAsAsked(t *testing.T) {
	opts := simulate.Options{Steps: 300, Phases: []simulate.Phase{
		{Name: "tight", Instructions: 1e6, IPC: 2, Spread: 0.01},
		{Instructions: 1e7, IPC: 0.5, Spread: 0.1, Every: 3, Collective: true},
	}}
	var pcf, row bytes.Buffer
	if err := errors.Join(simulate.WritePCF(&pcf, opts), simulate.WriteRow(&row, opts)); err != nil {
		t.Fatal(err)
	}
	names := testenv.Must(paraver.ReadPCF(t.Context(), &pcf, paraver.Options{}))
	if threads := testenv.Must(paraver.ReadRow(t.Context(), &row, paraver.Options{})).Names["THREAD"]; len(threads) != 8 || names.ValueName(simulate.PhaseEvent, 2) != "phase 2" {
		t.Errorf("the threads are %v, or a phase has no name", threads)
	}
	read := paraver.BurstOptions{Counters: []uint32{42000050, 42000059, simulate.CallerEvent}, Options: paraver.Options{PCF: names}}
	bursts := testenv.Must(paraver.ReadBursts(t.Context(), bytes.NewReader(trace(t, opts)), read))
	defer bursts.Release()
	values := func(name string) []float64 { return testenv.Must(column.Float64s(column.Named(bursts.Record, name))) }
	instructions, cycles := values("x_PAPI_TOT_INS"), values("x_PAPI_TOT_CYC")
	for i, p := range opts.Phases {
		var logIPC []float64
		for row, phase := range values("x_70000001") {
			if int(phase) == i+1 {
				logIPC = append(logIPC, math.Log(instructions[row]/cycles[row]))
			}
		}
		mean, spread := stat.MeanStdDev(logIPC, nil)
		if len(logIPC) != 2400/max(p.Every, 1) || math.Abs(mean-math.Log(p.IPC)) > p.Spread/5 || math.Abs(spread/p.Spread-1) > 0.1 {
			t.Errorf("phase %d has %d bursts, an IPC of %v and a spread of %v", i+1, len(logIPC), math.Exp(mean), spread)
		}
	}
}

func TestDelayLengthensOneBurst(t *testing.T) {
	opts := simulate.Options{Tasks: 3, Steps: 4, Phases: []simulate.Phase{{Instructions: 2500, IPC: 1}}}
	opts.Delay = simulate.Delay{Task: 2, Step: 3, Duration: time.Millisecond}
	bursts := testenv.Must(paraver.ReadBursts(t.Context(), bytes.NewReader(trace(t, opts)), paraver.BurstOptions{MinDuration: 1001}))
	defer bursts.Release()
	if b := bursts.At(0); bursts.Len() != 1 || b.Thread != 1 || b.Begin != 3*3000 || b.End-b.Begin != 1001000 {
		t.Errorf("%d bursts are long, the first %+v", bursts.Len(), b)
	}
}

func TestBytesSetsTheSize(t *testing.T) {
	if size := len(trace(t, simulate.Options{Bytes: 3e6})); size < 3e6 || size > 3.3e6 {
		t.Errorf("the trace has %d bytes", size)
	}
}

func TestBadOptions(t *testing.T) {
	for _, opts := range []simulate.Options{
		{Tasks: -1}, {Phases: []simulate.Phase{{}}}, {Phases: []simulate.Phase{{Instructions: 1, IPC: math.NaN()}}},
		{Delay: simulate.Delay{Duration: 1}}, {Delay: simulate.Delay{Task: 1, Step: 200, Duration: 1}}, {Delay: simulate.Delay{Task: 1, Duration: math.MaxInt64}},
	} {
		if simulate.WriteTrace(t.Context(), io.Discard, opts) == nil {
			t.Errorf("%+v passes", opts)
		}
	}
}

func BenchmarkWriteTrace(b *testing.B) {
	opts := simulate.Options{Tasks: 64, Bytes: 50e6}
	b.SetBytes(opts.Bytes)
	for b.Loop() {
		if err := simulate.WriteTrace(b.Context(), io.Discard, opts); err != nil {
			b.Fatal(err)
		}
	}
}
