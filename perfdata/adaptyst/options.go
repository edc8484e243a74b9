package adaptyst

import (
	"github.com/perfwarp/perfwarp"
)

// ErrFormat means some other kind of folder, or one with an older layout.
var ErrFormat = perfwarp.ErrFormat

// Options adjust reading. The zero value is the default.
type Options struct {
	// Name is the folder's name in errors and warnings. It defaults to the path.
	Name string
	// KeepPartial skips the files that are cut or missing, with a warning.
	KeepPartial bool
	// Limits.DocumentBytes applies to each file, to all unpacked sources together, and to the
	// stacks in memory.
	Limits perfwarp.Limits
	// Progress is called with the trees read, and their total in the current module.
	Progress func(done, total int64)

	// SourceLines fills the offset, file and line of each frame, and [Result].Sources.
	SourceLines bool
	// Region keeps only the costs within the named code region.
	Region string
}
