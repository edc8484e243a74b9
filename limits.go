package perfwarp

import (
	"cmp"
	"fmt"
)

// Limits bound what an input may make a reader do. A field left at zero takes
// its default, which lies well above real use. The page docs/limits.md says what
// each format counts against them.
type Limits struct {
	// LineBytes bounds one line of text. The default is 64 MiB.
	LineBytes int
	// Threads bounds the threads or ranks of one input. The default is 1,048,576.
	Threads int
	// Depth bounds the nesting of a call path or a document. The default is 1,048,576.
	Depth int
	// DocumentBytes bounds an input that must be held whole, such as JSON or a
	// table, after decompression. The default is 256 MiB.
	DocumentBytes int64
	// Expansion bounds the ratio of decompressed to compressed size, once the
	// output is past 64 MiB. The default is 250.
	Expansion int
}

// OrDefault returns l with each unset field at its default.
func (l Limits) OrDefault() Limits {
	return Limits{
		LineBytes:     cmp.Or(max(l.LineBytes, 0), 64<<20),
		Threads:       cmp.Or(max(l.Threads, 0), 1<<20),
		Depth:         cmp.Or(max(l.Depth, 0), 1<<20),
		DocumentBytes: cmp.Or(max(l.DocumentBytes, 0), 256<<20),
		Expansion:     cmp.Or(max(l.Expansion, 0), 250),
	}
}

// A LimitError is the cause of an [Error] for an input that exceeds a limit. It matches [ErrLimit].
type LimitError struct {
	// What names the things of which there are more than Bound.
	What  string
	Bound int64
	// Option names the field that raises the bound, such as "Limits.Threads".
	Option string
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("more than %d %s (the limit %s)", e.Bound, e.What, e.Option)
}

// Unwrap returns [ErrLimit].
func (e *LimitError) Unwrap() error { return ErrLimit }
