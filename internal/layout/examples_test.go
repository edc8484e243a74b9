package layout

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func output(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, &stderr)
	}
	return string(out)
}

// otherModule returns the folder of an empty module that requires this one.
func otherModule(t *testing.T, root string) string {
	dir, self := t.TempDir(), strings.TrimSuffix(module, "/")
	for _, name := range []string{"go.mod", "go.sum"} { // so that nothing has to be looked up
		data, err := os.ReadFile(filepath.Join(root, name))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), data, 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	output(t, dir, "go", "mod", "edit", "-module=example.org/copies", "-require="+self+"@v0.0.0", "-replace="+self+"="+root)
	return dir
}

// The example beam is a module of its own, which .ci/run copies.
func TestCopiesOfTheExamplesWorkInAnotherModule(t *testing.T) {
	if testing.Short() {
		t.Skip("links every example")
	}
	root, _ := filepath.Abs("../..")
	dir := otherModule(t, root)
	mains := output(t, root, "go", "list", "-f", `{{if eq .Name "main"}}{{.Dir}}{{end}}`, "./examples/...")
	var names []string
	for line := range strings.Lines(mains) {
		folder := strings.TrimSpace(line)
		names = append(names, filepath.Base(folder))
		if err := os.CopyFS(filepath.Join(dir, filepath.Base(folder)), os.DirFS(folder)); err != nil {
			t.Fatal(err)
		}
	}
	if len(names) == 0 {
		t.Fatal("there are no examples")
	}
	bin := t.TempDir()
	output(t, dir, "go", "build", "-o", bin, "./...")
	for _, name := range names {
		program := filepath.Join(bin, name)
		if _, examples, _ := strings.Cut(output(t, dir, program, "--help"), "\nExample"); !strings.Contains(examples, "  "+name+" ") {
			t.Errorf("%s --help shows no example of its use", name)
		}
		if got, want := output(t, dir, program, "--version"), name+", perfwarp v0.0.0\n"; got != want {
			t.Errorf("--version gives %q, want %q", got, want)
		}
	}
}
