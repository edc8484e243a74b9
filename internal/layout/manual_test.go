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

// pages returns the paths of the README and of the pages that match a pattern below docs.
func pages(t *testing.T, patterns ...string) []string {
	paths := []string{filepath.Join(root, "README.md")}
	for _, pattern := range patterns {
		found, _ := filepath.Glob(filepath.Join(root, "docs", pattern))
		if found == nil {
			t.Fatalf("no page is called %s", pattern)
		}
		paths = append(paths, found...)
	}
	return paths
}

func readPage(t *testing.T, path string) string {
	return strings.ReplaceAll(string(testenv.ReadFile(t, path)), "\r\n", "\n")
}

// A terminal runs the commands of one page in the root of the repository. The folder
// that the page calls "out" lies elsewhere.
type terminal struct {
	t   *testing.T
	out string
}

var outFolder = regexp.MustCompile(`(?m) out(/| |$)`)

// run returns all that a command prints, and whether it succeeds.
func (term terminal) run(command string) (string, bool) {
	cmd := exec.CommandContext(term.t.Context(), "sh", "-c", outFolder.ReplaceAllString(command, " "+term.out+"$1"))
	cmd.Dir = root
	printed, err := cmd.CombinedOutput()
	return strings.ReplaceAll(string(printed), term.out, "out"), err == nil
}

// check compares what was printed with what a page shows, in which a line of three dots
// stands for any lines.
func (term terminal) check(command, printed, shown string) {
	pattern := "^"
	for line := range strings.Lines(shown) {
		if line == "...\n" {
			pattern += `(?:.*\n)*`
		} else {
			pattern += regexp.QuoteMeta(strings.TrimRight(line, " \n")) + ` *\n`
		}
	}
	if !regexp.MustCompile(pattern + "$").MatchString(printed) {
		term.t.Errorf("%s\nprints:\n%s\nbut the page shows:\n%s", command, printed, shown)
	}
}

// TestTheManualCanBeFollowed runs what the README and the guides show: each command of a
// console block, each whole Go program against the text block after it, and each
// command that a line or a table gives on a sample.
func TestTheManualCanBeFollowed(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil || testing.Short() {
		t.Skip("builds programs, and runs them in a shell")
	}
	var (
		console = regexp.MustCompile("(?s)```console\n(.*?)```")
		prompt  = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n((?:[^$\n].*\n|\n)*)`)
		program = regexp.MustCompile("(?s)```go\n(package main\n.*?)```.*?```text\n(.*?)```")
		sample  = regexp.MustCompile("(?m)(?:^|`)(go run \\./examples/[^`\n#]*testdata[^`\n#]*)")
	)
	for _, path := range pages(t, "guides/*.md") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			page, term, steps := readPage(t, path), terminal{t, filepath.Join(t.TempDir(), "out")}, 0
			for _, block := range console.FindAllStringSubmatch(page, -1) {
				for _, m := range prompt.FindAllStringSubmatch(block[1], -1) {
					printed, _ := term.run(m[1]) // The go command prints any exit status but 0.
					term.check(m[1], printed, m[2])
					steps++
				}
			}
			for _, m := range program.FindAllStringSubmatch(page, -1) {
				printed, _ := term.run("go run " + testenv.WriteFile(t, "main.go", []byte(m[1])))
				term.check("the program", printed, m[2])
				steps++
			}
			for _, m := range sample.FindAllStringSubmatch(page, -1) {
				if printed, ok := term.run(m[1]); !ok || printed == "" {
					t.Errorf("%s fails, or gives nothing:\n%s", m[1], printed)
				}
				steps++
			}
			if steps == 0 {
				t.Error("the page shows nothing to run")
			}
		})
	}
}

func TestReadmeNamesTheOldestGo(t *testing.T) {
	version := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindSubmatch(testenv.ReadFile(t, filepath.Join(root, "go.mod")))[1]
	if want := "Go " + string(version) + " or later"; !strings.Contains(readPage(t, filepath.Join(root, "README.md")), want) {
		t.Errorf("the README does not say %q", want)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading := regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, page := range pages(t, "*.md", "guides/*.md") {
		for _, m := range link.FindAllStringSubmatch(readPage(t, page), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
				continue
			}
			if m[2] == "" {
				continue
			}
			found := false
			for _, h := range heading.FindAllStringSubmatch(readPage(t, target), -1) {
				found = found || strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == m[2]
			}
			if !found {
				t.Errorf("%s: %s has no heading %s", page, target, m[2])
			}
		}
	}
}
