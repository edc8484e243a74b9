package phase

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/query/table"
)

// written holds the outputs of a clustering.
type written struct{ trace, original, normalized, warped bytes.Buffer }

func (w *written) outputs(opts pipeline.Options) Outputs {
	out := Outputs{Normalized: table.NewCSVWriter(&w.normalized), Warped: table.NewCSVWriter(&w.warped)}
	if !opts.NoDBSCAN {
		out.Trace, out.Original = &w.trace, table.NewCSVWriter(&w.original)
	}
	return out
}

func (w *written) texts() []string {
	return []string{w.trace.String(), w.original.String(), w.normalized.String(), w.warped.String()}
}

func TestPassesWriteWhatFindWrites(t *testing.T) {
	testenv.CheckGoroutines(t)
	ctx, path := t.Context(), unevenTrace(t, 300).path
	reading := paraver.BurstOptions{MinDuration: 2, Options: paraver.Options{Allocator: testenv.Allocator(t)}}
	bursts := testenv.Must(paraver.ReadBurstsFile(ctx, path, reading))
	defer bursts.Release()
	for _, opts := range []pipeline.Options{{}, {NoDBSCAN: true}, {Mode: pipeline.None, Features: []string{"Duration", "TaskId"}}} {
		var want, got written
		testenv.Must(testenv.Must(Find(ctx, bursts, Options{Options: opts})).Write(ctx, want.outputs(opts)))

		plan := testenv.Must(NewPlan(ctx, path, PlanOptions{Options: Options{Options: opts}, Bursts: reading}))
		plan.rows = 64
		sample, _, err := plan.Sample(ctx, Shard{})
		if err != nil {
			t.Fatal(err)
		}
		testenv.Must(plan.Write(ctx, got.outputs(opts), testenv.Must(plan.Fit(ctx, sample)).Model))
		if !slices.Equal(want.texts(), got.texts()) || strings.Count(want.warped.String(), "\n") != 1+bursts.Len() {
			t.Errorf("%+v: the outputs differ, or lack bursts", opts)
		}
	}
}

func TestTablesLeaveOutBurstsThatLackAFeature(t *testing.T) {
	const text = "#Paraver (d):9_ns:1:1:1(1:1)\n1:1:1:1:1:0:1:1\n2:1:1:1:1:1:42000050:7\n1:1:1:1:1:1:3:1\n1:1:1:1:1:3:9:1\n2:1:1:1:1:9:42000050:7\n"
	bursts := testenv.Must(paraver.ReadBursts(t.Context(), strings.NewReader(text), paraver.BurstOptions{}))
	defer bursts.Release()
	const counter = "x_PAPI_TOT_INS"
	found := testenv.Must(Find(t.Context(), bursts, Options{Options: pipeline.Options{Features: []string{counter}}}))
	var csv strings.Builder
	s := testenv.Must(found.Write(t.Context(), Outputs{Normalized: table.NewCSVWriter(&csv)}))
	if want := "Instance," + counter + ",ClusterID\n0,0,6\n2,0,6\n"; csv.String() != want || s.Count(paraver.MissingData) != 1 {
		t.Errorf("got %d missing and\n%swant\n%s", s.Count(paraver.MissingData), &csv, want)
	}
}

func TestMistakesAreErrors(t *testing.T) {
	ctx, plan := t.Context(), unevenTrace(t, 30)
	bursts := testenv.Must(paraver.ReadBurstsFile(ctx, plan.path, paraver.BurstOptions{}))
	defer bursts.Release()
	warped, model := testenv.Must(Find(ctx, bursts, Options{Options: pipeline.Options{NoDBSCAN: true}})), testenv.Must(Find(ctx, bursts, Options{})).Result.Model
	failure := func(_ any, err error) string { return fmt.Sprint(err) }
	for _, c := range []struct{ got, want string }{
		{failure(plan.Write(ctx, Outputs{}, nil)), "no model"},
		{failure(plan.Write(ctx, Outputs{}, warped.Result.Model)), "no model with clusters"},
		{failure(plan.WriteLabels(ctx, io.Discard, nil, Shard{})), "no model"},
		{failure(plan.MergeLabels(ctx, Outputs{}, model, nil)), "no shards"},
		{failure(warped.Write(ctx, Outputs{Trace: io.Discard})), "no clusters for the trace"},
		{failure(NewPlan(ctx, plan.path, PlanOptions{Options: Options{Options: pipeline.Options{Features: []string{"nought"}}}})), "nought"},
	} {
		if !strings.Contains(c.got, c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

// A sample of version 1 has neither the calls nor the threads of its bursts.
func TestASampleWithNoOrderIsFitted(t *testing.T) {
	plan := testenv.Must(NewPlan(t.Context(), "../../paraver/testdata/phases.prv", PlanOptions{}))
	old := *plan
	old.fitting.Groups, old.fitting.Keep = nil, nil
	sample, _, err := old.Sample(t.Context(), Shard{})
	var file bytes.Buffer
	if err = cmp.Or(err, sample.WriteShard(&file, plan.source, Shard{Count: 1})); err != nil {
		t.Fatal(err)
	}
	merged := testenv.Must(plan.MergeSamples(t.Context(), []string{testenv.WriteFile(t, "sample.arrow", file.Bytes())}))
	if r := testenv.Must(plan.Fit(t.Context(), merged)); merged.Rows() != 992 || len(r.Clusters) < 4 {
		t.Errorf("%d bursts gave %+v", merged.Rows(), r.Clusters)
	}
}

func TestAStoredSampleIsFittedWithOrWithoutItsPlan(t *testing.T) {
	plan := testenv.Must(NewPlan(t.Context(), "../../paraver/testdata/phases.prv", PlanOptions{}))
	sample, _, err := plan.Sample(t.Context(), Shard{})
	var file bytes.Buffer
	if err = cmp.Or(err, sample.Write(&file)); err != nil {
		t.Fatal(err)
	}
	stored := testenv.Must(pipeline.ReadSample(t.Context(), &file, pipeline.ReadOptions{}))
	if testenv.Must(plan.Fit(t.Context(), stored)).Model.Digest() != testenv.Must(sample.Fit(t.Context())).Digest() {
		t.Error("the plan gives the stored sample another model")
	}
	if alone := testenv.Must(stored.Fit(t.Context())); alone.NumClusters() > 8 || !strings.Contains(alone.Notes()[0], "Density alone") {
		t.Errorf("alone it gives %d clusters: %q", alone.NumClusters(), alone.Notes())
	}
}
