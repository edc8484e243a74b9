// Package suggest finds the names that a user may have meant.
package suggest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Hint returns `; did you mean "a" or "b"?` with up to three of the names that
// are close to typed, or "" if none is.
func Hint(typed string, names []string) string {
	ranked := slices.DeleteFunc(rank(typed, names), func(c candidate) bool { return !c.close })
	if len(ranked) == 0 {
		return ""
	}
	return "; did you mean " + quote(ranked[:min(3, len(ranked))], " or ") + "?"
}

// Closest returns `"a" or "b"` with up to three of the names: those nearest to typed.
func Closest(typed string, names []string) string {
	ranked := rank(typed, names)
	ranked = slices.DeleteFunc(slices.Clone(ranked), func(c candidate) bool { return c.distance > ranked[0].distance })
	return quote(ranked[:min(3, len(ranked))], " or ")
}

// Nearest returns `; the nearest are "a", "b"` with up to five of the names,
// however far they are, or "" if there are none.
func Nearest(typed string, names []string) string {
	ranked := rank(typed, names)
	if len(ranked) == 0 {
		return ""
	}
	return "; the nearest are " + quote(ranked[:min(5, len(ranked))], ", ")
}

type candidate struct {
	name     string
	distance int
	close    bool
}

// longest bounds the characters compared, as a C++ name can fill a page.
const longest = 128

func fold(s string) []rune {
	r := []rune(strings.ToLower(s))
	return r[:min(len(r), longest)]
}

func rank(typed string, names []string) []candidate {
	want := fold(typed)
	var ranked []candidate
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		have := fold(name)
		d := distance(want, have)
		part := len(want) > 2 && strings.Contains(string(have), string(want))
		ranked = append(ranked, candidate{name, d, part || d <= max(1, len(want)/3)})
	}
	slices.SortStableFunc(ranked, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
	return ranked
}

func quote(list []candidate, between string) string {
	quoted := make([]string, len(list))
	for i, c := range list {
		quoted[i] = fmt.Sprintf("%.100q", c.name)
	}
	return strings.Join(quoted, between)
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			change := old[j]
			if a[i] != b[j] {
				change++
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				change = min(change, older[j-1]+1)
			}
			row[j+1] = min(change, row[j]+1, old[j+1]+1)
		}
	}
	return row[len(b)]
}
