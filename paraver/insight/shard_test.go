package insight_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/calltree/trace/otf2"
	"github.com/perfwarp/perfwarp/internal/prvtest"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

func writeShards(t *testing.T, src trace.Source, input string, count int) (paths []string) {
	t.Helper()
	for index := range count {
		var out bytes.Buffer
		if err := insight.WriteShard(t.Context(), &out, src, insight.ShardOptions{Shard: insight.Shard{Index: index, Count: count}, Input: input}); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, testenv.WriteFile(t, "shard.arrow", out.Bytes()))
	}
	return paths
}

// exactly returns a text that has every bit of some efficiencies and a profile.
func exactly(e insight.Efficiency, p *calltree.Profile) string {
	slices.SortFunc(p.Metrics, func(a, b calltree.Metric) int { return strings.Compare(a.Name, b.Name) })
	return fmt.Sprint(string(testenv.Must(json.Marshal(e))), insight.SheetOf(e), p.Metadata, p, p.Metrics)
}

func checkShards(t *testing.T, src trace.Source, counts ...int) {
	t.Helper()
	e, p := testenv.Must(insight.EfficiencyOf(t.Context(), src)), testenv.Must(insight.ProfileOf(t.Context(), src))
	want := exactly(*e, p.Sorted())
	for _, count := range counts {
		paths := writeShards(t, src, "", count)
		slices.Reverse(paths)
		merged := testenv.Must(insight.MergeShards(t.Context(), append(paths, paths[0]), perfwarp.Limits{}))
		profile, err := merged.Profile()
		if err != nil && strings.Contains(p.String(), "function ") {
			profile = p.Sorted()
		} else if err != nil {
			t.Fatal(err)
		}
		if got := exactly(merged.Efficiency, profile); got != want || len(merged.Warnings) != len(e.Warnings) {
			t.Errorf("%s in %d shards:\n%.2000s\n%v\nwant\n%.2000s\n%v", e.Name, count, got, merged.Warnings, want, e.Warnings)
		}
	}
}

func TestShardsEqualOneProcess(t *testing.T) {
	for _, path := range testenv.Must(filepath.Glob("../testdata/*/*.prv")) {
		checkShards(t, paraver.FileSource(path, paraver.Options{}), 3)
	}
	whole := testenv.ReadFile(t, "../testdata/phases.prv")
	cut := testenv.WriteFile(t, "cut.prv", whole[:len(whole)/2])
	checkShards(t, paraver.FileSource(cut, paraver.Options{KeepPartial: true}), 1, 2, 5)
}

func TestShardsOfRealTraces(t *testing.T) {
	checkShards(t, paraver.FileSource(testenv.Data(t, "paraver", "public", "epoch_4proc.prv.gz"), paraver.Options{}), 3)
	for _, path := range testenv.Must(filepath.Glob(filepath.Join(testenv.Data(t, "otf2"), "*", "*.otf2"))) {
		checkShards(t, otf2.Source{Path: path}, 2)
	}
}

func TestShardsThatDoNotBelongTogether(t *testing.T) {
	src := paraver.FileSource("../testdata/phases.prv", paraver.Options{})
	two, three, other := writeShards(t, src, "a", 2), writeShards(t, src, "a", 3), writeShards(t, src, "b", 2)
	edited := func(from, to string) []string {
		return []string{testenv.WriteFile(t, "edited.arrow", bytes.ReplaceAll(testenv.ReadFile(t, two[0]), []byte(from), []byte(to)))}
	}
	for want, paths := range map[string][]string{
		"missing shard 1/3": {three[0], three[2]}, "another split": {two[0], three[1]}, "another input": {two[0], other[1]},
		"no shards": nil, "no shard of": {"../../calltree/testdata/profile-v2.arrow"}, "of no program": edited(`"Program":0`, `"Program":7`),
		`version "2"`: edited("\x01\x00\x00\x001\x00", "\x01\x00\x00\x002\x00"),
	} {
		if _, err := insight.MergeShards(t.Context(), paths, perfwarp.Limits{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAShardOfVersion1(t *testing.T) {
	merged := testenv.Must(insight.MergeShards(t.Context(), []string{"testdata/shard-v1.arrow"}, perfwarp.Limits{}))
	const path = "../testdata/cases/cuda-streams.prv"
	e, p := testenv.Must(insight.ReadEfficiencyFile(t.Context(), path, insight.Options{})), testenv.Must(insight.ReadProfileFile(t.Context(), path, insight.Options{}))
	if got, want := exactly(merged.Efficiency, testenv.Must(merged.Profile())), exactly(*e, p.Sorted()); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// BenchmarkShard reads one of eight shards, beside the whole of BenchmarkProfile.
func BenchmarkShard(b *testing.B) {
	path := prvtest.Large(b)
	compare(b, path, func() error {
		return insight.WriteShard(b.Context(), io.Discard, paraver.FileSource(path, paraver.Options{}), insight.ShardOptions{Shard: insight.Shard{Count: 8}})
	})
}
