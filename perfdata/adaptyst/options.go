package adaptyst

import (
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

type (
	// An Error says which file of a folder is bad, where, and why.
	Error = diag.Error
	// A Warning tells of something that was skipped or assumed.
	Warning = diag.Warning
	// Limits bound what a folder may make the reader do. DocumentBytes applies to
	// each file, to the unpacked sources together, and to the stacks in memory.
	Limits = input.Limits
)

// The kinds of bad input, for errors.Is.
var (
	ErrTruncated = diag.ErrTruncated // a file ends early or is missing
	ErrLimit     = diag.ErrLimit     // it exceeds one of the [Limits]
	ErrFormat    = diag.ErrFormat    // it is some other kind of folder, or an older layout
)

// Options adjust reading. The zero value is the default.
type Options struct {
	// Name is the folder's name in errors and warnings. It defaults to the path.
	Name string
	// KeepPartial reads on without the files that are cut or missing, with a warning.
	KeepPartial bool
	Limits      Limits
	// Progress is called with the trees read, and their total in the current module.
	Progress func(done, total int64)

	// SourceLines fills the offset, file and line of each frame, and [Result].Sources.
	SourceLines bool
	// Region keeps only the costs within the named code region.
	Region string
}
