package paraver

import (
	"bytes"
	"context"
	"os"
	"testing"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// offloading is a host with streams on two devices, which run kernels and copy memory.
type offloading struct{}

func (offloading) Read(_ context.Context, _ trace.Selection, h *trace.Header, visit func(*trace.Event)) error {
	h.Ranks, h.End = []int{1}, 4000
	h.Threads = []trace.Thread{{}, {Index: 1, Device: "a"}, {Index: 2, Device: "b"}, {Index: 3, Device: "a"}}
	regions := []*trace.Region{h.Define(trace.Region{Name: "kernel", Role: trace.Kernel}), h.Define(trace.Region{Name: "copy", Role: trace.Transfer})}
	for thread, f := range trace.Followers(h, visit)[1:] {
		for i := range int64(40) {
			f.Enter(100*i, regions[i%2])
			f.Leave(100*i+50+int64(thread), regions[i%2])
		}
		f.Finish(h.End)
	}
	return nil
}

func exported(t *testing.T, mostLines int) (*Clusters, []byte) {
	bursts := testenv.Must(BurstsOf(t.Context(), offloading{}, BurstOptions{}))
	defer bursts.Release()
	clusters := testenv.Must(bursts.Label(make([]int32, bursts.Len())))
	var prv bytes.Buffer
	if err := clusters.export(t.Context(), &prv, mostLines); err != nil {
		t.Fatal(err)
	}
	return clusters, prv.Bytes()
}

func TestAnExportIsTheSameInAnyNumberOfStretches(t *testing.T) {
	_, whole := exported(t, mostExportedLines)
	for _, most := range []int{1, 7, 100} {
		if _, got := exported(t, most); !bytes.Equal(got, whole) {
			t.Errorf("with %d lines at a time, got %d bytes and not those %d", most, len(got), len(whole))
		}
	}
}

func TestExportedStreamsKeepTheirDevices(t *testing.T) {
	clusters, prv := exported(t, mostExportedLines)
	path := testenv.WriteFile(t, "run.prv", prv)
	var pcf, row bytes.Buffer
	if clusters.WritePCF(&pcf) != nil || clusters.WriteRow(&row) != nil {
		t.Fatal("the names cannot be written")
	}
	for suffix, text := range map[string][]byte{".pcf": pcf.Bytes(), ".row": row.Bytes()} {
		if err := os.WriteFile(Stem(path)+suffix, text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var h trace.Header
	seen := map[string]trace.Role{}
	err := FileSource(path, Options{}).Read(t.Context(), trace.Selection{Kinds: trace.Enter | trace.Leave}, &h, func(e *trace.Event) {
		if e.Kind == trace.Enter {
			seen[e.Region.Name] = e.Region.Role
		}
	})
	if a, b := h.Threads[1].Device, h.Threads[2].Device; err != nil || h.Threads[0].Device != "" || a == "" || a == b || h.Threads[3].Device != a {
		t.Errorf("got %+v, %v", h.Threads, err)
	}
	if role, named := seen["copy"]; !named || role.IsCall() || seen["kernel"] != trace.Kernel {
		t.Errorf("got %v", seen)
	}
}
