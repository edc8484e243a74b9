package insight

import (
	"context"
	"os"

	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A Bound limits the memory in which traces are read and analysed. What grows with the length of
// a trace then lies in a scratch file. The same code does the work, so all results are the same.
type Bound struct {
	// Memory is the bytes that the whole process may have resident. To leave room for
	// garbage, also give half of it to runtime/debug.SetMemoryLimit.
	Memory int64
	// Scratch is an empty file on a local disk, open for reading and writing. It gets about as large as
	// the traces, and is left empty. Remove its name once it is open, so that it cannot outlive the program.
	Scratch *os.File
}

// Do calls work, which keeps the bound if it reads and analyses traces with the context that it is given.
// If the rest of the process needs too much memory, that context ends, and the error matches
// perfwarp.ErrLimit. Do needs Linux.
//
// The traces, and the reports made of them, must not be used once Do has returned. Only a report's
// Efficiency, and those of its fields that JSON has, stay valid.
func (b Bound) Do(ctx context.Context, work func(context.Context) error) error {
	return scratch.Do(ctx, b.Scratch, b.Memory, work)
}
