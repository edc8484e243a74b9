package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// outputs runs flame, and returns the text of each output by its flag.
func outputs(t *testing.T, flags []string, args ...string) map[string]string {
	dir := t.TempDir()
	for _, flag := range flags {
		args = append([]string{flag, filepath.Join(dir, flag)}, args...)
	}
	if got := clitest.Run(t, run, args...); strings.Contains(got.Stderr, "cannot record") {
		t.Skip(got.Stderr)
	}
	texts := map[string]string{}
	for _, flag := range flags {
		content := testenv.ReadFile(t, filepath.Join(dir, flag))
		if unpacked, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
			content = testenv.Must(io.ReadAll(unpacked))
		}
		texts[flag] = string(content)
	}
	return texts
}

func TestOutputsHoldNothingPrivate(t *testing.T) {
	self := testenv.Must(os.Executable())
	t.Chdir(data("src")) // where the source is
	for name, args := range map[string][]string{
		"recording": recording("switch-stacks.data", "--diff", data("switch-stacks.data")),
		"Adaptyst":  {filepath.Join(repo, "perfdata/adaptyst/testdata/constructed")},
		"command":   {"--", self, "-test.run=^$", "-test.skip=hunter2"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "command" && testing.Short() {
				t.Skip("runs perf, and is not short")
			}
			texts := outputs(t, []string{"--html", "--svg", "--pprof", "--folded", "--threads-csv"}, args...)
			for flag, text := range texts {
				for _, private := range []string{repo, filepath.Dir(self), "/opt/demo", "/usr/lib", "hunter2", "--switch-events", `"text":`} {
					if at := strings.Index(text, private); at >= 0 {
						t.Errorf("%s has %q", flag, text[max(at-40, 0):at+len(private)])
					}
				}
			}
			if name != "command" && !strings.Contains(texts["--html"], "--source-dir") {
				t.Error("the page does not say how to add source")
			}
		})
	}
}

func TestSourceDirAddsOnlySampledFunctions(t *testing.T) {
	page := outputs(t, []string{"--html"}, recording("switch-stacks.data", "--source-dir", data("src"))...)["--html"]
	if !strings.Contains(page, "descend(") || strings.Contains(page, "#include") || strings.Contains(page, repo) {
		t.Error("want the source of descend, and neither the head of its file nor its folder")
	}
}

func TestPrivateSourceGivesAPrivatePage(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs the permissions of Unix")
	}
	// mode returns that of the page when one file in the source folder is private.
	mode := func(private string) os.FileMode {
		dir, page := t.TempDir(), filepath.Join(t.TempDir(), "page.html")
		source := testenv.ReadFile(t, data("src/demo.cpp"))
		for name, content := range map[string][]byte{"demo.cpp": source, "unused.cpp": source, "perf.data": testenv.ReadFile(t, data("switch-stacks.data"))} {
			perm := map[bool]os.FileMode{true: 0o600, false: 0o644}[name == private]
			if err := cmp.Or(os.WriteFile(filepath.Join(dir, name), content, perm), os.Chmod(filepath.Join(dir, name), perm)); err != nil {
				t.Fatal(err)
			}
		}
		clitest.OK(t, run, filepath.Join(dir, "perf.data"), "--symfs", data("symfs"), "--source-dir", dir, "--html", page)
		return testenv.Must(os.Stat(page)).Mode().Perm()
	}
	if open, unused, shown := mode(""), mode("unused.cpp"), mode("demo.cpp"); unused != open || shown != 0o600 {
		t.Errorf("the page is %v with open source, %v beside a private file, and %v with one in it", open, unused, shown)
	}
}
