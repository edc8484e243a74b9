package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// monitored returns a constructed trace. In one of two applications, rank 1 waits for rank 0 and rank 2
// idles. The other application has only events, if it has any records.
func monitored(working int, hasEvents bool) string {
	prv := "#Paraver (01/01/2026 at 00:00):70000:2(3,3):2:3(1:1,1:1,1:1):3(1:1,1:1,1:1)\n" + strings.ReplaceAll(`1:1:A:1:1:0:60000:1
1:2:A:2:1:0:20000:1
2:3:A:3:1:0:70000:1
2:2:A:2:1:20000:50000001:2
2:1:A:1:1:60000:50000001:1
3:1:A:1:1:60000:60000:2:A:2:1:20000:62000:2000:0
2:1:A:1:1:61000:50000001:0
1:1:A:1:1:61000:70000:1
2:2:A:2:1:62000:50000001:0
1:2:A:2:1:62000:69000:1
`, "A", fmt.Sprint(working))
	for task := 1; hasEvents && task <= 3; task++ {
		prv += fmt.Sprintf("2:%d:%d:%d:1:69000:94000001:7\n", 3+task, 3-working, task)
	}
	return prv
}

func TestAMonitorChangesNothingInThePage(t *testing.T) {
	for working := 1; working <= 2; working++ {
		for _, budget := range []int{pageBudget, 1} {
			var drawn [2]string
			for i, hasEvents := range []bool{false, true} {
				r := runOf(t, analyze(t, read(t, "run.prv", monitored(working, hasEvents), "")), budget)
				if len(r.Threads) != 3 || len(r.report.Lanes) != 3+3*i {
					t.Errorf("of %d lanes, the page has %q", len(r.report.Lanes), r.Threads)
				}
				r.Gaps = nil
				drawn[i] = string(testenv.Must(json.Marshal(r)))
			}
			if drawn[0] != drawn[1] {
				t.Errorf("application %d alone:\n%s\nbeside a monitor:\n%s", working, drawn[0], drawn[1])
			}
		}
	}
}
