package report

import (
	"fmt"
	"testing"

	"github.com/perfwarp/perfwarp/internal/browsertest"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// TestEPOCHInBrowser takes the steps of the analysis in docs/traces.md.
func TestEPOCHInBrowser(t *testing.T) {
	var traces []*insight.Trace
	for ranks := 1; ranks <= 16; ranks *= 2 {
		path := testenv.Data(t, "paraver", "public", fmt.Sprintf("epoch_%dproc.prv.gz", ranks))
		traces = append(traces, testenv.Must(insight.ReadFile(t.Context(), path, insight.Options{})))
	}
	b := browsertest.Start(t)
	b.Open(html(t, analyze(t, traces...), pageBudget))
	wantMatch(b, "#whole", `Global efficiency 99\.9% 94\.9% 89\.9% 77\.8% 58\.5%`) // These are BasicAnalysis's too.

	b.Click("#losses button")
	wantMatch(b, "#sites", `^100\.0% at before MPI_Init`)
	wantMatch(b, "#counters", `^Time 12\.45 s in 16 bursts.* IPC 0\.34`)
	b.Click("#whole button")
	wantMatch(b, "#counters", `^Time 351\.8 ms in 1 burst`)
	b.Back()
	b.Click("#parts [value=loop]")
	wantMatch(b, "#loop", `Global efficiency [\d.% ]+ 93\.\d% Parallel`)

	b.Click("#findings button")
	for rank, want := range map[int]string{8: `127\.3 ms .* 441,685,901 .* IPC 1\.66`, 1: `126\.9 ms .* IPC 1\.66`, 3: `109\.1 ms .* 417,244,310 .* IPC 1\.83`} {
		b.Hover(lane(b, "#physical", 0.5, rank, 16, len("rank 15")))
		wantMatch(b, "#tip", want)
	}
	b.Screenshot("epoch")
	b.TabTo("#measure")
	b.Press("ArrowDown")
	b.Want("#pairs tbody tr", "rank 0 → rank 15|10.96 MB|89.86 ms|309")
}
