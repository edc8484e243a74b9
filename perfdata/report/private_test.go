package report

import (
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestShortPaths(t *testing.T) {
	want := map[string]string{
		"/home/u/app/main.c":      "main.c",
		"/home/u/app/io/util.c":   "io/util.c",
		"/home/u/app/net/util.c":  "net/util.c",
		"/home/ann/init.c":        "init.c",
		"/home/bo/init.c":         "init.c (2)",
		"/scratch/ann/src/grid.c": "grid.c",
		"/scratch/bo/src/grid.c":  "grid.c (2)",
		"/srv/lib/code/grid.h":    "grid.h",
		"/usr/include/grid.h":     "include/grid.h",
		"new/out/perf.data":       "new/out/perf.data",
		"old/out/perf.data":       "old/out/perf.data",
		filepath.Join(testenv.Must(filepath.Abs("..")), "client", "c.c"): "c.c",
		"/srv/lib/code/sub/b.c":                               "sub/b.c",
		"../../u/rank0.data":                                  "rank0.data",
		filepath.Join(testenv.Must(os.Getwd()), "src", "a.c"): "src/a.c",
	}
	if diff := cmp.Diff(want, shortPaths(slices.Collect(maps.Keys(want)), baseFolders([]string{"/srv/lib/code"}))); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyPprofLooksAboveTheWorkingFolder(t *testing.T) {
	top := t.TempDir()
	check(t, os.MkdirAll(filepath.Join(top, "solver", "build"), 0o700))
	check(t, os.WriteFile(filepath.Join(top, "solver", "CMakeLists.txt"), nil, 0o600))
	t.Chdir(filepath.Join(top, "solver", "build"))
	r := sampledAt("/a "+top+"/solver/kernels/a.c !", "/b "+top+"/client/b.c !")
	if page := string(html(t, r, Options{})); !strings.Contains(page, `"a.c"`) || strings.Contains(page, "kernels") || strings.Contains(page, "client/") {
		t.Error("the page has a folder outside the working one, or lacks the file")
	}
	var exported bytes.Buffer
	check(t, testenv.Must(r.Stacks(Options{})).WritePprof(&exported))
	if text := string(testenv.Must(io.ReadAll(testenv.Must(gzip.NewReader(&exported))))); !strings.Contains(text, "kernels/a.c") || strings.Contains(text, "client/") {
		t.Errorf("want the paths in the project and no other, in %q", text)
	}
}
