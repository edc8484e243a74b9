package cli_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

type flags struct {
	cli.Reading
	Names []string `arg:"--names"`
}

func execute(ctx context.Context, stdout io.Writer, body func(*cli.Env) error, args ...string) (stderr string, status int) {
	var notes strings.Builder
	env := &cli.Env{Name: "demo", Args: args, Stdout: stdout, Stderr: &notes}
	status = cli.Run(ctx, env, func(_ context.Context, env *cli.Env, _ *flags) error { return body(env) })
	return notes.String(), status
}

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func TestStatusAndMessages(t *testing.T) {
	for _, c := range []struct {
		args           []string
		err            error
		stdout, stderr string
		status         int
	}{
		{args: []string{"--names", "a", "b"}, stdout: `red\x1b[0m`},
		{args: []string{"--help"}, stdout: "--keep-partial"},
		{args: []string{"--version"}, stdout: "demo, perfwarp "},
		{args: []string{"--nonsense"}, stderr: "demo --help", status: 2},
		{err: diag.Limit("threads", 4, "Limits.Threads"), stderr: "--raise-limits N", status: 1},
		{err: io.ErrUnexpectedEOF, stderr: "--keep-partial", status: 1},
	} {
		var stdout strings.Builder
		stderr, status := execute(t.Context(), &stdout, func(env *cli.Env) error {
			env.Printf("red\x1b[0m\n")
			return c.err
		}, c.args...)
		if status != c.status || !strings.Contains(stdout.String(), c.stdout) || !strings.Contains(stderr, c.stderr) {
			t.Errorf("%q: got %d, %q, %q", c.args, status, &stdout, stderr)
		}
	}
}

func TestOutputsAreWholeOrAbsent(t *testing.T) {
	for _, c := range []struct {
		name   string
		then   func(env *cli.Env, old string, cancel func()) error
		want   string
		status int
	}{
		{"success", func(*cli.Env, string, func()) error { return nil }, "new,table\n", 0},
		{"full disk", func(env *cli.Env, old string, _ func()) error {
			return env.Write(old+"2", func(io.Writer) error { return syscall.ENOSPC })
		}, "old,table\n", 1},
		{"Ctrl-C", func(env *cli.Env, old string, cancel func()) error {
			cancel()
			return env.Write(old+"2", text("late"))
		}, "old,table\n", 130},
		{"over an input", func(env *cli.Env, old string, _ func()) error {
			env.Protect(filepath.Dir(old) + "/./out")
			return env.Write(old, text("lost"))
		}, "old,table\n", 1},
		{"must be new", func(env *cli.Env, old string, _ func()) error {
			if err := env.WriteNew(old, text("lost")); errors.Is(err, fs.ErrExist) {
				return err
			}
			return nil
		}, "old,table\n", 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			old := filepath.Join(t.TempDir(), "out")
			if err := os.WriteFile(old, []byte("old,table\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			_, status := execute(ctx, io.Discard, func(env *cli.Env) error {
				return errors.Join(env.Write(old, text("new,table\n")), c.then(env, old, cancel))
			})
			got, _ := os.ReadFile(old)
			files, _ := os.ReadDir(filepath.Dir(old))
			if status != c.status || string(got) != c.want || len(files) != 1 {
				t.Errorf("got status %d, content %q, files %v", status, got, files)
			}
		})
	}
}

func TestClosedPipeFails(t *testing.T) {
	r, w := io.Pipe()
	_ = r.Close()
	if stderr, status := execute(t.Context(), w, func(env *cli.Env) error { env.Printf("x"); return nil }); status != 1 {
		t.Errorf("got %d, %q", status, stderr)
	}
}

func TestKeepPartialIsNamedOnlyWhereItHelps(t *testing.T) {
	file := perfwarp.Place{File: "f"}
	cut := diag.At(file, perfwarp.ErrTruncated)
	for name, c := range map[string]struct {
		stderr string
		want   bool
	}{
		"a cut trace":        {failWith[cli.Reading](t, cut), true},
		"given already":      {failWith[cli.Reading](t, cut, "--keep-partial"), false},
		"no such flag":       {failWith[struct{}](t, cut), false},
		"only of use if all": {failWith[cli.Reading](t, diag.Indivisible(file, perfwarp.ErrTruncated)), false},
	} {
		if strings.Contains(c.stderr, "--keep-partial") != c.want {
			t.Errorf("%s: %q", name, c.stderr)
		}
	}
}

func failWith[Flags any](t *testing.T, err error, args ...string) string {
	var stderr strings.Builder
	cli.Run(t.Context(), &cli.Env{Args: args, Stderr: &stderr}, func(context.Context, *cli.Env, *Flags) error { return err })
	return stderr.String()
}

func TestDataInAnInputFolderIsProtected(t *testing.T) {
	for name, want := range map[string]int{"summary.csv": 1, "picture.png": 0} {
		path := testenv.WriteFile(t, name, []byte("old,table\n"))
		stderr, status := execute(t.Context(), io.Discard, func(env *cli.Env) error {
			env.Protect(filepath.Dir(filepath.Dir(path)))
			return env.Write(path, text("new,table\n"))
		})
		if status != want {
			t.Errorf("%s: status %d, %q", name, status, stderr)
		}
	}
}
