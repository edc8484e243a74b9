package input

import "github.com/perfwarp/perfwarp"

// Share returns l with DocumentBytes divided by n. Use it for a document that takes
// several times its size in memory once it is parsed.
func Share(l perfwarp.Limits, n int64) perfwarp.Limits {
	l = l.OrDefault()
	l.DocumentBytes = max(l.DocumentBytes/n, 1)
	return l
}

// Small returns the [Share] for a summary or a report, in which every value becomes a
// separate Go value.
func Small(l perfwarp.Limits) perfwarp.Limits { return Share(l, 32) }

// A Budget limits the memory of what is built from one input to DocumentBytes.
type Budget struct{ spent, bound int64 }

// NewBudget returns a budget of which nothing is spent.
func NewBudget(l perfwarp.Limits) Budget { return Budget{bound: l.OrDefault().DocumentBytes} }

// Spend accounts for an estimated number of bytes. Once the budget is exceeded, it
// returns an error in which what names the things that took the memory.
func (b *Budget) Spend(bytes int, what string) error {
	b.spent += int64(bytes)
	if b.spent > b.bound {
		return limitError("bytes of "+what, b.bound, "DocumentBytes")
	}
	return nil
}

// freeExpansion is the size to which any compressed input may expand, whatever the
// ratio, since small files can be very regular.
const freeExpansion = 64 << 20

// CheckExpansion returns an error if the ratio of expanded to compressed bytes exceeds
// Limits.Expansion.
func CheckExpansion(l perfwarp.Limits, compressed, expanded int64) error {
	if ratio := int64(l.OrDefault().Expansion); expanded > freeExpansion && expanded/ratio > compressed {
		return limitError("bytes of output for each compressed byte", ratio, "Expansion")
	}
	return nil
}
