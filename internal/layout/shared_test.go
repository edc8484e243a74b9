package layout

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/table"
	"github.com/perfwarp/perfwarp/snprof"
)

// Each use starts on a value that nothing has read yet, so that the race detector
// sees any cache that a first use fills.
func TestFinishedValuesServeManyGoroutines(t *testing.T) {
	ctx, show := t.Context(), func(v any, err error) string { return fmt.Sprint(v, err) }
	selection := testenv.Must(calltree.Parse(`path(name =~ "^m", *, leaf) - subtree(name ^= "MPI_")`))
	ensemble := testenv.Must(load.Ensemble(ctx, []string{root + "/caliper/testdata/own/wkp"}, load.Options{}))
	recording := testenv.Must(perfdata.ReadFile(ctx, root+"/perfdata/testdata/switch-stacks.data", perfdata.Options{SymFS: root + "/perfdata/testdata/symfs", SourceLines: true}))
	report := testenv.Must(snprof.ReadFile(ctx, root+"/snprof/testdata/run", snprof.Options{}))
	trace := testenv.Must(insight.ReadFile(ctx, root+"/paraver/testdata/phases.prv", insight.Options{}))
	bursts := testenv.Must(paraver.ReadBurstsFile(ctx, root+"/paraver/testdata/phases.prv", paraver.BurstOptions{}))
	defer bursts.Release()
	found := testenv.Must(phase.Find(ctx, bursts, phase.Options{}))
	jobs := testenv.Must(table.ReadFile(ctx, root+"/fscm/pipeline/testdata/simulated-jobs.csv", table.Options{}))
	defer jobs.Release()

	for name, use := range map[string]func(w io.Writer) error{
		"profile": func(w io.Writer) error {
			p := ensemble.Profiles[0]
			rec := p.Callers(0).Record()
			defer rec.Release()
			_, err := fmt.Fprint(w, show(p.Filter(selection)), show(p.Total("Avg time/rank", selection)), rec)
			return err
		},
		"ensemble": func(w io.Writer) error { _, err := io.WriteString(w, show(ensemble.Mean())); return err },
		"recording": func(w io.Writer) error {
			_, err := fmt.Fprint(w, show(recording.Profile(perfdata.View{}, perfdata.ProfileOptions{AllEvents: true})), show(recording.Lines(perfdata.View{})))
			return err
		},
		"report": func(w io.Writer) error { return json.NewEncoder(w).Encode(report.Diagnose()) },
		"trace": func(w io.Writer) error {
			return json.NewEncoder(w).Encode(testenv.Must(trace.Analyze(ctx, insight.AnalyzeOptions{Cluster: phase.Label})))
		},
		"model": func(w io.Writer) error {
			fmt.Fprint(w, show(found.Result.Model.Label(ctx, bursts.Record, nil)))
			return found.Result.Model.Write(w)
		},
		"clusters": func(w io.Writer) error { return cmp.Or(found.Clusters.WritePCF(w), found.Clusters.WriteTrace(ctx, w)) },
		"table":    func(w io.Writer) error { return table.WriteCSV(w, jobs) },
	} {
		var group errgroup.Group
		results := make([]strings.Builder, 4)
		for i := range results {
			group.Go(func() error { return use(&results[i]) })
		}
		if err := group.Wait(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for i := range results {
			if results[i].Len() == 0 || results[i].String() != results[0].String() {
				t.Errorf("%s: goroutine %d got another result", name, i)
			}
		}
	}
}
