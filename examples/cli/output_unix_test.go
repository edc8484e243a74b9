//go:build unix

package cli_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/perfwarp/perfwarp/calltree/flame"
	"github.com/perfwarp/perfwarp/calltree/pprof"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/perfdata/report"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/table"
)

// With CLI_TEST_OUTPUT set, the test binary is a program that has finished one file
// and is writing another, until its input ends.
func TestMain(m *testing.M) {
	path := os.Getenv("CLI_TEST_OUTPUT")
	if path == "" {
		syscall.Umask(0o022)
		os.Exit(m.Run())
	}
	cli.Main(func(ctx context.Context, env *cli.Env, _ *struct{}) error {
		return errors.Join(env.Write(path, text("first")), env.Write(path+"2", func(io.Writer) error {
			context.AfterFunc(ctx, func() { _, _ = os.Stdout.WriteString("cancelled\n") })
			_, _ = os.Stdout.WriteString("writing\n")
			_, _ = io.ReadAll(env.Stdin)
			return ctx.Err()
		}))
	})
}

func TestSignalsLeaveNoFile(t *testing.T) {
	for name, c := range map[string]struct {
		shell         string
		signals       []os.Signal
		status, files int
	}{
		"hangup":       {"", []os.Signal{syscall.SIGHUP}, 130, 0},
		"two hangups":  {"", []os.Signal{syscall.SIGHUP, syscall.SIGHUP}, 130, 0},
		"Ctrl-C twice": {"", []os.Signal{os.Interrupt, os.Interrupt}, 130, 0},
		"nohup":        {"trap '' HUP;", []os.Signal{syscall.SIGHUP}, 0, 2},
	} {
		dir := t.TempDir()
		cmd := exec.CommandContext(t.Context(), "sh", "-c", c.shell+`exec "$0"`, os.Args[0])
		cmd.Env = append(os.Environ(), "CLI_TEST_OUTPUT="+dir+"/out", "GORACE=atexit_sleep_ms=0")
		stdin, lines := testenv.Must(cmd.StdinPipe()), bufio.NewScanner(testenv.Must(cmd.StdoutPipe()))
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		lines.Scan()
		for i, s := range c.signals {
			if _ = cmd.Process.Signal(s); c.status != 0 && (i == 0 || s == os.Interrupt) {
				lines.Scan() // It says that it is cancelled, or it ends.
			}
		}
		_, _ = stdin.Close(), cmd.Wait()
		if files, _ := os.ReadDir(dir); cmd.ProcessState.ExitCode() != c.status || len(files) != c.files {
			t.Errorf("%s: %v, %v", name, cmd.ProcessState, files)
		}
	}
}

func TestAnOutputReplacesOnlyItsOwnKind(t *testing.T) {
	sample := func(pattern string) string {
		return string(testenv.ReadFile(t, testenv.Must(filepath.Glob("../../" + pattern))[0]))
	}
	written := func(write func(io.Writer) error) string {
		var b strings.Builder
		if err := write(&b); err != nil {
			t.Fatal(err)
		}
		return b.String()
	}
	p := testenv.Must(load.ReadFile(t.Context(), "../../caliper/testdata/own/ragged/base/profile.cali", load.Options{}))
	rec := p.Record()
	defer rec.Release()
	outputs := map[string]string{
		"trace": sample("paraver/testdata/phases.prv"), "pcf": sample("paraver/testdata/phases.pcf"),
		"recording": sample("perfdata/testdata/switch-stacks.data"), "runs": sample("query/tune/testdata/runs-v2.csv"),
		"exported": sample("query/load/testdata/steps-v1.arrow"), "threads": sample("examples/flame/testdata/threads.csv"),
		"folded": "main;solve 3\n", "table": "a,b\n1,2\n", "timeline": `{"displayTimeUnit":"ns","traceEvents":[]}`,
		"pprof":  written(func(w io.Writer) error { return pprof.Write(w, p) }),
		"stored": written(func(w io.Writer) error { return table.WriteIPC(w, rec) }),
		"svg":    written(func(w io.Writer) error { return flame.WriteSVG(w, p, flame.Options{}) }),
		"page":   written(func(w io.Writer) error { return (&report.Run{Profile: p}).WriteHTML(t.Context(), w, report.Options{}) }),
	}
	others := map[string]string{
		"cali": sample("caliper/testdata/own/ragged/base/profile.cali"), "json-split": sample("caliper/testdata/own/json-split/*.json"),
		"report": sample("snprof/testdata/run/reports/snprof/summary.csv"), "polars' table": sample("internal/arrowipc/testdata/polars.arrow"),
		"program": sample("perfdata/testdata/symfs/opt/demo/bin/demo"), "source": sample("perfdata/testdata/src/demo.cpp"),
		"script": "#!/bin/sh\nexec ./solver a,b\n", "deck": "steps 100\ndt 0.5\n", "saved table": "a,b\r\n1,2\r\n",
		"settings": `{"steps":100}`, "XML": "<?xml version=\"1.0\"?>\n<ClusteringDefinition/>\n", "other page": "<!DOCTYPE html>\n<p>Notes",
	}
	path := filepath.Join(t.TempDir(), "out")
	try := func(name, old, next string, replaced bool) {
		if err := os.WriteFile(path, []byte(old), 0o600); err != nil {
			t.Fatal(err)
		}
		stderr, status := execute(t.Context(), io.Discard, func(env *cli.Env) error { return env.Write(path, text(next)) })
		if want := map[bool]string{true: next, false: old}[replaced]; (status == 0) != replaced || string(testenv.ReadFile(t, path)) != want {
			t.Errorf("%s: status %d, %s", name, status, stderr)
		}
	}
	for name, next := range outputs {
		for other, old := range outputs {
			try(name+" over "+other, old, next, name == other)
		}
		for other, old := range others {
			try(name+" over "+other, old, next, false)
		}
		try(name+" over an empty file", "", next, true)
		try("nothing over "+name, next, "", name == "folded")
	}
	try("a table over a gzipped trace", string(testenv.Gzip([]byte(outputs["trace"]))), outputs["table"], false)
	try("a table over another", "x,y,z\n", outputs["table"], true)
	try("a table over one with a single column", "x\n1\n", "x\n2\n", true)
	try("runs over those that were typed", "n;objective\r\n1;2\r\n", outputs["runs"], true)
	try("a report over an input deck", others["deck"], "solve  97%\n", false)
	path += ".txt"
	try("a report over another", "main   3%\n", "solve  97%\n", true)
	try("a profile over a cut one", outputs["pprof"][:len(outputs["pprof"])-9], outputs["pprof"], true) // Its end is not read.
}

func TestAReadOnlyFileStays(t *testing.T) {
	path := testenv.WriteFile(t, "out", []byte("old"))
	if err := os.Chmod(path, 0o444); err != nil {
		t.Fatal(err)
	}
	if err := cli.WriteFile(t.Context(), path, nil, text("new")); err == nil || string(testenv.ReadFile(t, path)) != "old" {
		t.Errorf("got %v", err)
	}
}

func TestAnOutputIsNoMoreReadableThanItsInputs(t *testing.T) {
	file := func(mode fs.FileMode) string {
		path := testenv.WriteFile(t, "file", nil)
		if err := os.Chmod(path, mode); err != nil {
			t.Fatal(err)
		}
		return path
	}
	foreign, ofForeign := file(0o640), fs.FileMode(0o600)
	if os.Chown(foreign, -1, os.Getegid()+1) != nil { // Only the superuser may.
		ofForeign = 0o640
	}
	for name, c := range map[string]struct {
		inputs        []string
		path, content string
		want          fs.FileMode
	}{
		"public":           {inputs: []string{file(0o444), os.DevNull}, want: 0o644},
		"one is private":   {inputs: []string{file(0o644), file(0o600)}, want: 0o600},
		"for the group":    {inputs: []string{file(0o640)}, want: 0o640},
		"another group":    {inputs: []string{foreign}, want: ofForeign},
		"within a folder":  {inputs: []string{filepath.Dir(file(0o600))}, want: 0o600},
		"over a public":    {inputs: []string{file(0o600)}, path: file(0o666), want: 0o600},
		"over a private":   {inputs: []string{file(0o644)}, path: file(0o600), want: 0o600},
		"a perf recording": {content: "PERFILE2", want: 0o600},
	} {
		if c.path == "" {
			c.path = filepath.Join(t.TempDir(), "out")
		}
		if err := cli.WriteFile(t.Context(), c.path, c.inputs, text(c.content)); err != nil {
			t.Fatal(err)
		}
		if got := testenv.Must(os.Stat(c.path)).Mode(); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestLock(t *testing.T) {
	path := testenv.WriteFile(t, "table", nil)
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(path, link); err != nil {
		t.Fatal(err)
	}
	unlock := testenv.Must(cli.Lock(path))
	if _, err := cli.Lock(link); err == nil {
		t.Error("two hold the lock")
	}
	unlock()
	testenv.Must(cli.Lock(link))()
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("left %v", files)
	}
}
