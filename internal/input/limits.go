package input

import "cmp"

// Limits bound what an input may make a reader do. A field left at zero takes
// its default, which lies well above real use.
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

// Share returns l with an nth of its DocumentBytes, for a document that takes
// several times its size once it is parsed.
func Share(l Limits, n int64) Limits {
	l = l.OrDefault()
	l.DocumentBytes = max(l.DocumentBytes/n, 1)
	return l
}

// Small is the [Share] of a summary or a report, each value of which becomes a
// Go value of its own.
func Small(l Limits) Limits { return Share(l, 32) }

// A Budget holds the memory of what is built from one input to DocumentBytes.
type Budget struct{ spent, bound int64 }

// NewBudget returns a budget of which nothing is spent.
func NewBudget(l Limits) Budget { return Budget{bound: l.OrDefault().DocumentBytes} }

// Spend accounts for about so many bytes of memory, and names them if they are too many.
func (b *Budget) Spend(bytes int, what string) error {
	if b.spent += int64(bytes); b.spent > b.bound {
		return limitError("bytes of "+what, b.bound, "DocumentBytes")
	}
	return nil
}

// freeExpansion is the output that any compressed input may have: small files
// can be very regular.
const freeExpansion = 64 << 20

// CheckExpansion reports whether compressed bytes may yield expanded bytes.
func CheckExpansion(l Limits, compressed, expanded int64) error {
	if ratio := int64(l.OrDefault().Expansion); expanded > freeExpansion && expanded/ratio > compressed {
		return limitError("bytes of output for each compressed byte", ratio, "Expansion")
	}
	return nil
}
