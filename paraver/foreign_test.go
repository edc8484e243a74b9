package paraver_test

import (
	"bytes"
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// A stencil is a simulated run in a format that records only regions, one rank after another.
// In each step a rank runs smooth and then residual, each before a call, and the last rank is slow in smooth.
type stencil struct{ ranks, steps int }

func (s stencil) Read(_ context.Context, _ trace.Selection, h *trace.Header, visit func(*trace.Event)) error {
	const ms = int64(time.Millisecond)
	h.Ranks, h.Counters, h.End = []int{s.ranks}, []string{trace.Instructions, trace.Cycles}, int64(s.steps)*20*ms
	for rank := range s.ranks {
		h.Threads = append(h.Threads, trace.Thread{Rank: rank})
	}
	main, smooth, residual := h.Define(trace.Region{Name: "main", Line: "a.c:3"}), h.Define(trace.Region{Name: "smooth"}), h.Define(trace.Region{Name: "residual"})
	barrier, reduce := h.Define(trace.MPICall("MPI_Barrier")), h.Define(trace.MPICall("MPI_Allreduce"))
	for rank, f := range trace.Followers(h, visit) {
		var instructions, cycles int64
		compute := func(function, call *trace.Region, begin, end, met, ipc int64) {
			f.Enter(begin, function)
			f.Leave(end, function)
			instructions, cycles = instructions+ipc*(end-begin), cycles+end-begin
			f.Count(0, instructions)
			f.Count(1, cycles)
			f.Enter(end, call)
			visit(&trace.Event{Kind: trace.Operation, Thread: rank, Time: end, Operation: &trace.OperationDetail{Object: 1}})
			f.Leave(met, call)
		}
		f.Count(0, 0)
		f.Count(1, 0)
		f.Enter(0, main)
		for step := range int64(s.steps) {
			begin := step * 20 * ms
			compute(smooth, barrier, begin, begin+10*ms+5*ms*int64((rank+1)/s.ranks)+step, begin+16*ms, 2)
			compute(residual, reduce, begin+16*ms, begin+19*ms+step, begin+20*ms, 1)
		}
		f.Finish(h.End)
	}
	return nil
}

func TestAnySourceHasPhasesAndIsWrittenAsParaver(t *testing.T) {
	ctx, run := t.Context(), stencil{ranks: 4, steps: 30}
	bursts := testenv.Must(paraver.BurstsOf(ctx, run, paraver.BurstOptions{}))
	defer bursts.Release()
	var prv, pcf bytes.Buffer
	summary := testenv.Must(testenv.Must(phase.Find(ctx, bursts, phase.Options{})).Write(ctx, phase.Outputs{Trace: &prv}))
	if p := summary.Phases; len(p) != 2 || p[0].Site != "smooth, before MPI_Barrier in main (a.c:3)" || p[0].Bursts != 120 || p[0].IPC != 2 {
		t.Fatalf("got %+v", p)
	}
	if err := summary.WritePCF(&pcf); err != nil {
		t.Fatal(err)
	}

	opts := paraver.Options{PCF: testenv.Must(paraver.ReadPCF(ctx, &pcf, paraver.Options{}))}
	again := testenv.Must(paraver.ReadBursts(ctx, bytes.NewReader(prv.Bytes()), paraver.BurstOptions{Options: opts}))
	defer again.Release()
	if diff := cmp.Diff(rowsOf(bursts), rowsOf(again)); diff != "" || len(again.Warnings)+len(opts.PCF.Warnings) > 0 {
		t.Errorf("the written trace has other bursts: %s %v", diff, again.Warnings)
	}

	direct := testenv.Must(testenv.Must(insight.ReadSource(ctx, run)).Analyze(ctx, insight.AnalyzeOptions{Cluster: phase.Label}))
	written := testenv.Must(testenv.Must(insight.ReadSource(ctx, paraver.StreamSource(&prv, opts))).Analyze(ctx, insight.AnalyzeOptions{}))
	if f := direct.Findings[0]; f.Rank != 3 || f.Cluster != 1 || math.Abs(f.Waiting-3*30*0.005) > 1e-9 || f.Text != written.Findings[0].Text {
		t.Errorf("the source gives %q, and the written trace %q", f, written.Findings[0])
	}
}

// rowsOf returns the bursts as sorted text, without the columns that depend on the order of a file.
func rowsOf(b *paraver.Bursts) []string {
	rows := make([]string, b.Len())
	for i, values := range b.Record.Columns() {
		if name := b.Record.ColumnName(i); name != "Instance" && name != "Offset" {
			for row := range rows {
				rows[row] += " " + name + "=" + values.ValueStr(row)
			}
		}
	}
	slices.Sort(rows)
	return rows
}

func TestAnySourceIsFilteredAndTracked(t *testing.T) {
	opts := paraver.BurstOptions{MinDuration: 5 * time.Millisecond, Options: paraver.Options{To: 40 * time.Millisecond, Tasks: []int{2}}}
	few := testenv.Must(paraver.BurstsOf(t.Context(), stencil{4, 30}, opts))
	defer few.Release()
	if few.Len() != 2 || few.Filtered() != 2 {
		t.Errorf("%d bursts pass and %d do not, want 2 and 2", few.Len(), few.Filtered())
	}
	var runs []*paraver.Bursts
	for _, ranks := range []int{2, 8} {
		runs = append(runs, testenv.Must(paraver.BurstsOf(t.Context(), stencil{ranks, 30}, paraver.BurstOptions{})))
		defer runs[len(runs)-1].Release()
	}
	if series := testenv.Must(phase.Track(t.Context(), runs, phase.Options{})); len(series.Changes) > 0 || series.Summaries[1].Phases[1].Bursts != 240 {
		t.Errorf("got %v, %+v", series.Changes, series.Summaries[1].Phases)
	}
}
