package report

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

func TestFileNames(t *testing.T) {
	for paths, want := range map[string]string{
		"/home/u/a.prv":                      "a.prv",
		"/home/u/a.prv /home/u/a.prv":        "a.prv a.prv",
		"/home/u/old/a.prv new/a.prv b.prv":  "old/a.prv new/a.prv b.prv",
		"/home/u/new/a.prv a.prv":            "new/a.prv a.prv",
		"/home/u/scorep-halo/traces.otf2":    "scorep-halo/traces.otf2",
		"/u/4/out/a.prv ../../u/8/out/a.prv": "4/out/a.prv 8/out/a.prv",
	} {
		if got := strings.Join(fileNames(strings.Fields(paths)), " "); got != want {
			t.Errorf("%s are called %s, want %s", paths, got, want)
		}
	}
}

// TestAPageNamesNoPrivateFolder has two runs of one size, whose labels are made of their paths.
func TestAPageNamesNoPrivateFolder(t *testing.T) {
	var traces []*insight.Trace
	for i, path := range []string{"/home/hidden/old/run.prv", "/scratch/hidden/new/run.prv"} {
		opts := delayed(4, 20, 2, 7)
		opts.Delay.Duration *= 1 + 9*time.Duration(i)
		opts.Phases[0].Name = "push@/home/hidden/src/push.c"
		var prv, pcf strings.Builder
		check(t, simulate.WriteTrace(t.Context(), &prv, opts))
		check(t, simulate.WritePCF(&pcf, opts))
		traces = append(traces, read(t, path, prv.String(), pcf.String()))
	}
	_, data, _ := bytes.Cut(html(t, analyze(t, traces...), pageBudget), []byte(`"data":`))
	data, _, _ = bytes.Cut(data, []byte("</script>"))
	if at := bytes.Index(data, []byte("hidden")); at >= 0 {
		t.Errorf("the page has %s", data[max(at-100, 0):at+6])
	}
	for _, want := range []string{`"labels":["4×1 old/run","4×1 new/run"]`, `in 4×1 new/run`, `"name":"new/run.prv"`, `push@push.c`} {
		if !bytes.Contains(data, []byte(want)) {
			t.Errorf("the page lacks %s", want)
		}
	}
}
