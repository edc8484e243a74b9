package layout

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

const root = "../.."

// blocks returns the README's code blocks in a language.
func blocks(t *testing.T, language string) (code []string) {
	t.Helper()
	if testing.Short() {
		t.Skip("builds programs")
	}
	readme := string(testenv.ReadFile(t, filepath.Join(root, "README.md")))
	for _, m := range regexp.MustCompile("(?s)```"+language+"\r?\n(.*?)```").FindAllStringSubmatch(readme, -1) {
		code = append(code, m[1])
	}
	if code == nil {
		t.Fatalf("the README has no %s block", language)
	}
	return code
}

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr = root, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %q: %v\n%s", args, err, &stderr)
	}
	return string(stdout)
}

func TestReadmeCommandsRun(t *testing.T) {
	word := regexp.MustCompile(`"[^"]*"|\S+`)
	for line := range strings.Lines(strings.Join(blocks(t, "sh"), "")) {
		args, out := word.FindAllString(line, -1), t.TempDir()
		if strings.Join(args, " ") == "go test ./..." { // which is what runs now
			continue
		}
		for i, arg := range args {
			if args[i] = strings.Trim(arg, `"`); arg == "out" || strings.HasPrefix(arg, "out/") {
				args[i] = out + arg[len("out"):]
			}
		}
		stdout := goCommand(t, args[1:]...)
		if files, _ := os.ReadDir(out); args[0] != "go" || stdout == "" && len(files) == 0 {
			t.Errorf("%s gave nothing", line)
		}
	}
}

func TestReadmeProgramRuns(t *testing.T) {
	const preamble = `package main
import ("context"; "log"; "os"; "` + module + `paraver"; "` + module + `fscm/phase")
func must[T any](v T, err error) T { if err != nil { log.Fatal(err) }; return v }
`
	for _, program := range blocks(t, "go") {
		if trace := goCommand(t, "run", testenv.WriteFile(t, "main.go", []byte(preamble+program))); !strings.Contains(trace, ":90000001:9\n") {
			t.Error("the program's output has no fourth cluster")
		}
	}
}

func TestReadmeNamesTheOldestGo(t *testing.T) {
	version := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindSubmatch(testenv.ReadFile(t, filepath.Join(root, "go.mod")))[1]
	if want := "Go " + string(version) + " or later"; !strings.Contains(string(testenv.ReadFile(t, filepath.Join(root, "README.md"))), want) {
		t.Errorf("the README does not say %q", want)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	link := regexp.MustCompile(`\]\(([^):#]+)[^):]*\)`)
	for _, page := range append(pages, filepath.Join(root, "README.md")) {
		for _, m := range link.FindAllSubmatch(testenv.ReadFile(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(m[1]))); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
