package report

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestShortPaths(t *testing.T) {
	want := map[string]string{
		"/home/u/app/main.c":                                  "main.c",
		"/home/u/app/io/util.c":                               "io/util.c",
		"/home/u/app/net/util.c":                              "net/util.c",
		"/srv/lib/code/sub/b.c":                               "sub/b.c",
		"../../u/rank0.data":                                  "rank0.data",
		filepath.Join(testenv.Must(os.Getwd()), "src", "a.c"): "src/a.c",
	}
	if diff := cmp.Diff(want, shortPaths(slices.Collect(maps.Keys(want)), []string{"/srv/lib/code"})); diff != "" {
		t.Error(diff)
	}
}

func TestWarningsLoseTheirFolders(t *testing.T) {
	w := perfwarp.Warning{Count: 1, Message: `no symbols for "/home/a b/app": open /srv/x/y: use -e cs/period=1/`}
	w.File = "/home/u/perf.data"
	if got, want := publicText(w), `perf.data: no symbols for "app": open y: use -e cs/period=1/`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
