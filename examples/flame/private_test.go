package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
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
