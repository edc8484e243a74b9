package load_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/query/load"
)

func TestEachKernelIsAPhaseOfItsOwn(t *testing.T) {
	// Two kernels take equally long on two streams, and a third runs on two sizes in turn.
	text := bytes.NewBufferString("[")
	for i := range 200 {
		for stream, k := range []struct {
			name   string
			length int
		}{{"left", 500}, {"right", 500}, {"sized", 100 + 700*(i%2)}} {
			fmt.Fprintf(text, `{"ph":"X","cat":"kernel","name":%q,"pid":0,"tid":%d,"ts":%d,"dur":%d},`, k.name, stream, 1000*i, k.length+i*7%9)
		}
	}
	events := testenv.Must(load.Trace(t.Context(), testenv.WriteFile(t, "trace", testenv.Gzip(append(text.Bytes(), ']'))), load.Options{}, nil))
	bursts := testenv.Must(paraver.BurstsOf(t.Context(), events, paraver.BurstOptions{}))
	defer bursts.Release()
	summary := testenv.Must(testenv.Must(phase.Find(t.Context(), bursts, phase.Options{})).Write(t.Context(), phase.Outputs{}))
	got := map[string][]int64{}
	for _, p := range summary.Phases {
		got[p.Site] = append(got[p.Site], p.Bursts)
	}
	if want := "map[left:[200] right:[200] sized:[100 100]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
