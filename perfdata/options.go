package perfdata

import (
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/perfwarp/perfwarp"
)

// These are the types that all readers share. Package [perfwarp] describes their fields.
type (
	// An Error says where a recording is bad, and why.
	Error = perfwarp.Error
	// A Warning tells of something that was skipped or assumed, or that makes a
	// recording less trustworthy.
	Warning = perfwarp.Warning
	// Limits bound what a recording, and each file that it names, may make a
	// reader do.
	Limits = perfwarp.Limits
)

// The kinds of bad input, for [errors.Is].
var (
	ErrTruncated = perfwarp.ErrTruncated // the recording ends early
	ErrLimit     = perfwarp.ErrLimit     // it exceeds one of the [Limits]
	ErrFormat    = perfwarp.ErrFormat    // it is some other kind of file
)

// Options adjust reading. The zero value is the default.
type Options struct {
	// Name is the file's name in errors and warnings. It defaults to the path.
	Name string
	// KeepPartial keeps the whole records of a cut file, with a warning.
	KeepPartial bool
	Limits      Limits
	// Allocator provides the memory of [Reader.Batches].
	Allocator memory.Allocator
	// Progress is called with the bytes read, and their total or 0 if unknown.
	Progress func(done, total int64)

	// SymFS is a folder in which to look for binaries and debug files, in place of this machine's
	// root. A recorded path such as /opt/app/solver is tried whole below it, then as app/solver,
	// and then as solver. A recorded path cannot open a file outside the folder. The exception is
	// a folder that directly holds a binary: it is searched first, and this machine's files after
	// it.
	SymFS string
	// Kallsyms is a copy of /proc/kallsyms from the boot of the recording. By
	// default, and without SymFS, the running kernel's is used if the recording
	// is of that kernel.
	Kallsyms string
	// JITDir holds the files perf-PID.map and jit-PID.dump, which name generated
	// code. The default is to look under SymFS, beside the recording, and where the
	// program wrote them.
	JITDir string
	// NoDemangle keeps C++, Rust and Fortran names as the linker has them.
	NoDemangle bool
	// NoInline gives inlined calls no frames of their own.
	NoInline bool
	// SourceLines fills the file and line of each [Frame] from DWARF.
	SourceLines bool
}
