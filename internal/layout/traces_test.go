package layout

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/paraver/simulate"
	"github.com/perfwarp/perfwarp/query/load"
)

// sources returns the paths of a package's files, less its tests.
func sources(t *testing.T, dir string) []string {
	paths := testenv.Must(filepath.Glob(filepath.Join(root, dir, "*.go")))
	if paths == nil {
		t.Fatalf("%s has no files", dir)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") })
}

func TestOnlyParaverKnowsExtraesNumbers(t *testing.T) {
	eventType := regexp.MustCompile(`\b([3-9]\d{7}|600[01]\d)\b|paraver\.(ClusterEvent|Running|Record|Reader|Open|NewReader)\b`)
	for _, dir := range []string{"paraver/insight", "paraver/insight/chart", "calltree/trace"} {
		for _, path := range sources(t, dir) {
			if found := eventType.Find(testenv.ReadFile(t, path)); found != nil {
				t.Errorf("%s must go by the events of package trace, and has %s", path, found)
			}
		}
	}
}

func TestProgramsOpenTheirInputsByTheTableOfFormats(t *testing.T) {
	direct := regexp.MustCompile(`\b(paraver|insight|caliper|snprof|table|pprof|adaptyst)\.(Open|Read\w*File|FileSource)\(`)
	for _, program := range []string{"analyze", "cluster", "convert", "curvature", "flame", "hostdevice", "insight", "query"} {
		loads := false
		for _, path := range sources(t, "examples/"+program) {
			text := testenv.ReadFile(t, path)
			loads = loads || bytes.Contains(text, []byte(module+"query/load"))
			if found := direct.Find(text); found != nil {
				t.Errorf("%s must go through query/load, and calls %s", path, found)
			}
		}
		if !loads {
			t.Errorf("%s does not use query/load", program)
		}
	}
}

// A burst's counters are known by their names in the .pcf, whatever their numbers.
func TestRenumberedCountersGiveTheSamePhasesEverywhere(t *testing.T) {
	ctx, opts := t.Context(), simulate.Options{Tasks: 4, Steps: 40}
	var prv, pcf strings.Builder
	if err := errors.Join(simulate.WriteTrace(ctx, &prv, opts), simulate.WritePCF(&pcf, opts)); err != nil {
		t.Fatal(err)
	}
	texts := map[string][2]string{"simulated": {prv.String(), pcf.String()}}
	if data := os.Getenv("PERFWARP_TESTDATA"); data != "" {
		stem := filepath.Join(data, "paraver", "public", "prime_v0")
		texts["real"] = [2]string{string(testenv.ReadFile(t, stem+".prv")), string(testenv.ReadFile(t, stem+".pcf"))}
	}
	for name, text := range texts {
		var want map[int]int
		for _, numbers := range [][]string{nil, {"42000050", "42001077", "42000059", "44000003"}} {
			path, renumber := filepath.Join(t.TempDir(), "t"), strings.NewReplacer(numbers...)
			err := errors.Join(os.WriteFile(path+".prv", []byte(renumber.Replace(text[0])), 0o600), os.WriteFile(path+".pcf", []byte(renumber.Replace(text[1])), 0o600))
			if err != nil {
				t.Fatal(err)
			}
			sizes := phaseSizes(t, path+".prv")
			if want == nil {
				want = sizes["cluster"]
			}
			for program, got := range sizes {
				if len(got) < 2 || !maps.Equal(got, want) {
					t.Errorf("%s, %v: %s has the bursts %v by cluster, want %v", name, numbers, program, got, want)
				}
			}
		}
	}
}

// phaseSizes counts the bursts of each cluster, in the way of each program.
func phaseSizes(t *testing.T, path string) map[string]map[int]int {
	ctx, sizes := t.Context(), map[string]map[int]int{"cluster": {}, "insight": {}, "convert": {}}
	events := testenv.Must(load.Trace(ctx, path, load.Options{}, nil))
	bursts := testenv.Must(paraver.BurstsOf(ctx, events, paraver.BurstOptions{}))
	defer bursts.Release()
	for _, id := range testenv.Must(phase.Find(ctx, bursts, phase.Options{})).Clusters.IDs {
		if id >= paraver.FirstCluster {
			sizes["cluster"][int(id-paraver.Noise)]++
		}
	}
	for _, c := range testenv.Must(testenv.Must(insight.ReadSource(ctx, events)).Analyze(ctx, insight.AnalyzeOptions{Cluster: phase.Label})).Clusters {
		sizes["insight"][c.Number] = c.Bursts
	}
	timeline := testenv.Must(load.OpenTable(ctx, path, load.TableOptions{Table: "timeline", Cluster: phase.Learn}))
	defer timeline.Release()
	for timeline.Next() {
		names := column.Named(timeline.Record(), "name")
		for row := range names.Len() {
			if number, ok := strings.CutPrefix(names.ValueStr(row), "Cluster "); ok {
				sizes["convert"][testenv.Must(strconv.Atoi(number))]++
			}
		}
	}
	return sizes
}
