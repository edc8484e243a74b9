package main

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

type memoryFlags struct {
	Memory  cli.Size `arg:"--memory" placeholder:"SIZE" help:"stay within this much memory, such as 1GB, by keeping the trace in a scratch file; the results are the same"`
	Scratch string   `arg:"--scratch" placeholder:"DIR" help:"a folder on a local disk for that file, which gets about as large as the trace [default: $TMPDIR or /tmp]"`
}

// within calls work within the bound on memory, if there is one.
func (f memoryFlags) within(ctx context.Context, work func(context.Context) error) error {
	if f.Memory == 0 {
		return work(ctx)
	}
	file, err := os.CreateTemp(f.Scratch, "insight") // Only its owner can read it.
	if err != nil {
		return fmt.Errorf("cannot make a scratch file, so choose another folder with --scratch: %w", err)
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil { // With no name, it ends with the program, however that ends.
		return err
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(int64(f.Memory) / 2))
	return insight.Bound{Memory: int64(f.Memory), Scratch: file}.Do(ctx, work)
}
