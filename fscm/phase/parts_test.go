package phase

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

func textOf(t *testing.T, write func(io.Writer) error) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestSurveysAndPartsOfEachVersionOpen(t *testing.T) {
	ctx := t.Context()
	plan := testenv.Must(NewPlan(ctx, "../../paraver/testdata/phases.prv", PlanOptions{}))
	model := testenv.Must(pipeline.ReadModelFile(ctx, "testdata/part-model.arrow", pipeline.ReadOptions{}))
	var want, got bytes.Buffer
	whole := testenv.Must(plan.Write(ctx, Outputs{Trace: &want}, model))
	survey := testenv.Must(plan.ReadSurvey("testdata/survey-v1.json"))
	for i := range 3 {
		testenv.Must(plan.WritePart(ctx, Outputs{Trace: &got}, model, survey, Shard{Index: i, Count: 3}))
	}
	if !bytes.Equal(got.Bytes(), want.Bytes()) {
		t.Error("the parts make another trace")
	}
	merged, _, err := plan.MergeParts(ctx, model, []string{"testdata/part-v1.json"})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := textOf(t, merged.WriteText), textOf(t, whole.WriteText); !bytes.Equal(got, want) || merged.Shares() != whole.Shares() {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestSomePartNoticesAnEditAfterTheSurvey(t *testing.T) {
	ctx := t.Context()
	text := textOf(t, func(w io.Writer) error { return simulate.WriteTrace(ctx, w, simulate.Options{Steps: 10}) })
	path := testenv.WriteFile(t, "t.prv", text)
	plan := testenv.Must(NewPlan(ctx, path, PlanOptions{}))
	var stored bytes.Buffer
	testenv.Must(plan.WriteSample(ctx, &stored, Shard{}))
	sample, survey, err := plan.MergeShards(ctx, []string{testenv.WriteFile(t, "sample.arrow", stored.Bytes())})
	if err != nil {
		t.Fatal(err)
	}
	model := testenv.Must(plan.Fit(ctx, sample)).Model
	if err := os.WriteFile(path, bytes.Replace(text, []byte("42000050"), []byte("42000059"), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := plan.WritePart(ctx, Outputs{}, model, survey, Shard{Count: 2}); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("got %v", err)
	}
}
