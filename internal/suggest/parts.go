package suggest

import (
	"slices"
	"strings"
	"unicode"
)

// Parts finds the parts of name that start at a word and are spelled nearly like typed.
// It returns the start and the end of each, in bytes.
//
// It is stricter than [Hint], since a near spelling turns a warning into an error:
// "mpi_" is near a part of "MPI_Send", but of neither "compile" nor "API_call", and
// "level2" is not near "level3".
func Parts(typed, name string) (near [][2]int) {
	want := fold(typed)
	slack := min(len(want)/4, 1+len(want)/16)
	edges := wordEdges(name)
	for i, from := range edges {
		if to := from + len(typed); to <= len(name) && strings.EqualFold(name[from:to], typed) {
			near = append(near, [2]int{from, to})
			continue
		}
		for _, to := range edges[i+1:] {
			if to-from > len(typed)+slack {
				break
			}
			if part := name[from:to]; len(part) >= len(typed)-slack && isSlip(want, fold(part), slack) {
				near = append(near, [2]int{from, to})
			}
		}
	}
	return near
}

// isSlip reports whether typed can be the word meant with at most slack typing errors.
// Short words that start differently, and words with different digits, never match.
func isSlip(typed, meant []rune, slack int) bool {
	digits := func(word []rune) []rune {
		return slices.DeleteFunc(slices.Clone(word), func(r rune) bool { return !unicode.IsDigit(r) })
	}
	if len(typed) == 0 || len(typed) < 6 && typed[0] != meant[0] {
		return false
	}
	return distance(typed, meant) <= slack && slices.Equal(digits(typed), digits(meant))
}

// wordEdges returns the offsets at which a word of a name starts or ends.
func wordEdges(name string) (edges []int) {
	previous := ' '
	for at, r := range name {
		if !unicode.IsLetter(previous) || !unicode.IsLetter(r) || unicode.IsLower(previous) && unicode.IsUpper(r) {
			edges = append(edges, at)
		}
		previous = r
	}
	return append(edges, len(name))
}
