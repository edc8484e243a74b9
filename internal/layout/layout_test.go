// Package layout holds the tests of the module as a whole.
package layout

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/perfwarp/perfwarp/"

var (
	readers = []string{"caliper", "paraver", "perfdata", "snprof"}
	named   = append([]string{"calltree", "query", "gsom", "fscm", "dbscan"}, readers...)
)

// A node is a package of this module, named without the module's path.
type node struct {
	path          string
	imports, deps []string // direct; direct and indirect
}

func importGraph(t *testing.T) []node {
	t.Helper()
	const format = `{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}`
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", format, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	var graph []node
	for line := range strings.Lines(string(out)) {
		f := strings.Split(line, "|")
		graph = append(graph, node{strings.TrimPrefix(f[0], module), strings.Fields(f[1]), strings.Fields(f[2])})
	}
	return graph
}

func top(path string) string {
	first, _, _ := strings.Cut(path, "/")
	return first
}

// mayImport holds the arrows of docs/architecture.md.
func mayImport(from, to string) bool {
	family, target := top(from), top(to)
	switch {
	case from+"/" == module: // Every package may import the root, so it imports next to nothing.
		return to == "internal/plain"
	case from == "examples/cli" && to == "internal/plain": // An example imports this package, and does not copy it.
		return true
	case family == "examples":
		return to == "examples/cli" || to == "examples/clustering" || target != "internal" && target != "examples"
	case target == "examples":
		return from == "internal/clitest"
	case from == "internal/prvtest" && target == "paraver":
		return true
	case target == "internal":
		return true
	case from == "calltree/trace": // The model of traces knows no format.
		return to == "calltree"
	case family == target:
		return from != family || strings.HasPrefix(to, family+"/internal/") // no parent imports its child
	case slices.Contains(readers, family):
		return target == "calltree"
	case from == "query/load":
		return target == "calltree" || slices.Contains(readers, target)
	case family == "query":
		return to == "calltree"
	case from == "fscm/results":
		return to == "paraver" || to == "query/table"
	case from == "fscm/phase":
		return to == "paraver"
	case family == "fscm":
		return to == "gsom" || to == "dbscan" && from != "fscm"
	}
	return false
}

func TestImportsFlowOneWay(t *testing.T) {
	for _, n := range importGraph(t) {
		for _, path := range n.imports {
			if to, ours := strings.CutPrefix(path, module); ours && !mayImport(n.path, to) {
				t.Errorf("%s must not import %s", n.path, to)
			}
		}
	}
}

func TestHeavyDependenciesStayInLeaves(t *testing.T) {
	parquet := []string{"google.golang.org/grpc", "github.com/apache/arrow/go/v17/parquet"}
	all := append([]string{"gonum.org/v1/plot", "github.com/google/pprof", "github.com/alexflint", "golang.org/x/term", "testing"}, parquet...)
	for _, n := range importGraph(t) {
		var banned []string
		switch {
		case slices.Contains(named, n.path), n.path == "fscm/pipeline":
			banned = all
			if slices.Contains(n.imports, "flag") { // as an indirect import it comes with Arrow
				t.Errorf("%s must not import flag", n.path)
			}
		case n.path != "examples/convert" && !strings.HasSuffix(n.path, "/parquet"):
			banned = parquet
		}
		for _, dep := range n.deps {
			if slices.ContainsFunc(banned, func(b string) bool { return strings.HasPrefix(dep+"/", b+"/") }) {
				t.Errorf("%s must not depend on %s", n.path, dep)
			}
		}
	}
}

func TestTopLevelNames(t *testing.T) {
	tracked, err := exec.CommandContext(t.Context(), "git", "-C", "../..", "ls-files").Output()
	if _, statErr := os.Stat("../../.git"); err != nil || statErr != nil {
		t.Skip("not a git checkout")
	}
	allowed := append([]string{"doc.go", "error.go", "limits.go", "go.mod", "go.sum", "README.md", "CHANGELOG.md", "examples", "internal", "docs"}, named...)
	for path := range strings.FieldsSeq(string(tracked)) {
		if name := top(path); name[0] != '.' && !slices.Contains(allowed, name) {
			t.Errorf("%s does not belong at the top level", path)
		}
	}
}
