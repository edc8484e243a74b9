package cli_test

import (
	"context"
	"os"

	"github.com/perfwarp/perfwarp/examples/cli"
)

// A program is its flags and one function. Its main would be cli.Main(run).
func Example() {
	type flags struct {
		Ranks int `arg:"--ranks" default:"1" help:"processes of the run"`
	}
	run := func(_ context.Context, env *cli.Env, f *flags) error {
		if f.Ranks < 1 {
			return cli.Usagef("--ranks must be positive")
		}
		env.Printf("%d ranks\n", f.Ranks)
		return nil
	}
	cli.Run(context.Background(), &cli.Env{Name: "count", Args: []string{"--ranks", "8"}, Stdout: os.Stdout, Stderr: os.Stderr}, run)
	// Output: 8 ranks
}
