package cli_test

import (
	"context"
	"testing"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/internal/clitest"
)

type primed struct {
	Inputs []string `arg:"positional,required" placeholder:"FILE" help:"what to read"`
	Seed   int      `arg:"--seed" help:"rarely needed"`
	Long   []string `arg:"--a-name-that-fills-its-line" placeholder:"[K=]X" help:"on a line of its own"`
	Outdir string   `arg:"--outdir" placeholder:"DIR" help:"often needed"`
}

func (primed) Description() string   { return "Read files." }
func (primed) Epilogue() string      { return "Example:\n  example --seed 1 a.prv" }
func (primed) CommonFlags() []string { return []string{"--outdir", "--a-name-that-fills-its-line"} }

func TestHelpShowsTheCommonFlagsFirst(t *testing.T) {
	const want = `Read files.

Usage: example [OPTIONS] FILE [FILE ...]

Positional arguments:
  FILE                   what to read

Common options:
  --outdir DIR           often needed
  --a-name-that-fills-its-line [K=]X
                         on a line of its own

Other options:
  --seed SEED            rarely needed
  --help, -h             display this help and exit
  --version              display version and exit

Example:
  example --seed 1 a.prv
`
	run := func(context.Context, *cli.Env, *primed) error { return nil }
	if got := clitest.OK(t, run, "--help").Stdout; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
