package insight_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/paraver/insight"
)

// TestActivitiesAddUpToTheLanes goes through the recorded traces, whole and in a window.
func TestActivitiesAddUpToTheLanes(t *testing.T) {
	paths, _ := filepath.Glob("../testdata/recorded/*.prv")
	for _, path := range append(paths, "../testdata/phases.prv") {
		trace, err := insight.ReadFile(t.Context(), path, insight.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var opts insight.AnalyzeOptions
		for range 2 {
			r, err := trace.Analyze(t.Context(), opts)
			if err != nil {
				t.Fatal(err)
			}
			for lane := range r.Lanes {
				checkActivities(t, path, r, lane)
			}
			opts.From, opts.To = time.Duration(0.55e9*r.End), time.Duration(0.9e9*r.End)
		}
	}
}

func checkActivities(t *testing.T, path string, r *insight.Report, lane int) {
	all := slices.Collect(r.Activities(insight.Span{Lane: lane, Begin: r.Begin, End: r.End}))
	sums, now := map[insight.Occupation]float64{}, r.Begin
	for _, a := range all {
		if a.Begin < now || a.End <= a.Begin || a.End > r.End || a.Lane != lane {
			t.Fatalf("%s: %+v follows %v", path, a, now)
		}
		sums[a.Occupation], now = sums[a.Occupation]+a.End-a.Begin, a.End
	}
	l := r.Lanes[lane]
	if math.Abs(sums[insight.Computing]-l.Useful) > 1e-9 || math.Abs(sums[insight.Waiting]-l.Waiting) > 1e-9 {
		t.Errorf("%s from %v on: %+v has the activities %v", path, r.Begin, l, sums)
	}

	// A part of the run has the same activities as the whole has there.
	for i := 0; i < len(all); i += 1 + len(all)/20 {
		part := insight.Span{Lane: lane, Begin: all[i].Begin, End: all[min(i+3, len(all)-1)].End}
		if got := slices.Collect(r.Activities(part)); !slices.Equal(got, all[i:min(i+4, len(all))]) {
			t.Fatalf("%s: %+v has %+v", path, part, got)
		}
	}
}
