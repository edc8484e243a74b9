//go:build unix

package tune

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestATimeoutEndsAllThatTheCommandStarted(t *testing.T) {
	// The pipe ends when the last process that holds it does.
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	held := testenv.Must(os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0))
	defer held.Close()
	c := Command{Args: []string{"sh", "-c", `sleep 60 >"$0" 2>&1 & wait`, pipe}, Timeout: 200 * time.Millisecond}
	if run, err := c.Run(t.Context(), nil); err != nil || !run.Failed() {
		t.Fatalf("got %v, %v", run, err)
	}
	_ = held.SetReadDeadline(time.Now().Add(20 * time.Second))
	if _, err := io.ReadAll(held); err != nil {
		t.Errorf("a process is left: %v", err)
	}
}

func TestARebuiltProgramIsAnotherOrigin(t *testing.T) {
	t.Chdir(t.TempDir())
	dir := testenv.Must(os.Getwd())
	t.Setenv("PATH", filepath.Join(dir, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("HOME", dir)
	write := func(path, content string) {
		mode := map[bool]os.FileMode{true: 0o700, false: 0o600}[filepath.Ext(path) == ""]
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), mode)); err != nil {
			t.Fatal(err)
		}
	}
	write("wrapper", "#!/bin/sh\nexec ./app \"$@\"\n")
	for _, c := range []struct {
		file    string
		args    []string
		changes bool
	}{
		{"app", []string{"./app", "{n}"}, true},
		{"app", []string{"sh", "-c", "time ./app {n}|tail"}, true},
		{"app", []string{"mpirun", "-n", "2", "app"}, true},
		{"app", []string{"./wrapper", "{n}"}, true},
		{"app", []string{"sh", "-c", "$HOME/app"}, true},
		{"app", []string{"sh", "-c", "~/app"}, true},
		{"bin/solver", []string{"env", "A=1", "solver", "{n}"}, true},
		{"my build/app", []string{"sh", "-c", `"./my build/app" {n}`}, true},
		{"build/other", []string{"sh", "-c", "cd build && ./other"}, true},
		{"app_O2", []string{"./app_{flag}"}, true},
		{"bench.py", []string{"python3", "bench.py"}, true},
		{"libm.so.1", []string{"env", "LD_PRELOAD=a.so:./libm.so.1", "true"}, true},
		{"log.txt", []string{"sh", "-c", "./app >log.txt"}, false},
		{"unrelated", []string{"./app", "{n}"}, false},
	} {
		origin := func(content string) Origin {
			write(c.file, content)
			return Command{Args: c.args}.Origin(Options{})
		}
		if old := origin("old"); old.Check(origin("old")) != nil || (old.Check(origin("new")) != nil) != c.changes {
			t.Errorf("%q and %s: got %v", c.args, c.file, old.facts)
		}
	}
}

func TestACommandThatBuildsItsProgramResumes(t *testing.T) {
	t.Chdir(t.TempDir())
	c, space := Command{Args: []string{"sh", "-c", "echo 'exit 0 # {n}' >app; chmod +x app; ./app"}}, Space{Int("n", 1, 9)}
	table := Table{Origin: c.Origin(Options{})}
	var written bytes.Buffer
	for _, n := range []string{"1", "22"} {
		table.Runs = append(table.Runs, testenv.Must(c.Run(t.Context(), Setting{"n": n})))
		written.Reset()
		if err := table.Write(&written, space); err != nil {
			t.Fatal(err)
		}
	}
	if err := c.Origin(Options{}).Check(testenv.Must(ReadRuns(t.Context(), &written, space, ReadOptions{})).Origin); err != nil {
		t.Error(err)
	}
}
