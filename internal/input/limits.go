package input

import "github.com/perfwarp/perfwarp"

// Share returns l with an nth of its DocumentBytes, for a document that takes
// several times its size once it is parsed.
func Share(l perfwarp.Limits, n int64) perfwarp.Limits {
	l = l.OrDefault()
	l.DocumentBytes = max(l.DocumentBytes/n, 1)
	return l
}

// Small is the [Share] of a summary or a report, each value of which becomes a
// Go value of its own.
func Small(l perfwarp.Limits) perfwarp.Limits { return Share(l, 32) }

// A Budget holds the memory of what is built from one input to DocumentBytes.
type Budget struct{ spent, bound int64 }

// NewBudget returns a budget of which nothing is spent.
func NewBudget(l perfwarp.Limits) Budget { return Budget{bound: l.OrDefault().DocumentBytes} }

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
func CheckExpansion(l perfwarp.Limits, compressed, expanded int64) error {
	if ratio := int64(l.OrDefault().Expansion); expanded > freeExpansion && expanded/ratio > compressed {
		return limitError("bytes of output for each compressed byte", ratio, "Expansion")
	}
	return nil
}
