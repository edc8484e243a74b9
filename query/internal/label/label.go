// Package label makes short names for the regions in a chart, and for its files.
package label

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Regions returns for each of some distinct call paths the shortest end that no other
// has, with slashes between its names.
func Regions(paths [][]string) []string {
	labels := make([]string, len(paths))
	open := make([]int, len(paths))
	for i := range open {
		open[i] = i
	}
	for length := 1; len(open) > 0; length++ {
		uses := map[string]int{}
		for _, i := range open {
			labels[i] = strings.Join(paths[i][max(len(paths[i])-length, 0):], "/")
			uses[labels[i]]++
		}
		open = slices.DeleteFunc(open, func(i int) bool { return uses[labels[i]] == 1 || len(paths[i]) <= length })
	}
	return labels
}

var unsafeInName = regexp.MustCompile(`^\.|[^\pL\pN.+-]`)

// Files hands out names of files, with no suffix. They are safe whatever the metadata
// holds, and differ by more than letter case. The zero value has given none.
type Files []string

// Next returns the name for a chart of some kind.
func (f *Files) Next(subject, kind string) string {
	name := fmt.Sprintf("%.50s-%s", unsafeInName.ReplaceAllString(cmp.Or(subject, "runs"), "_"), kind)
	for slices.ContainsFunc(*f, func(other string) bool { return strings.EqualFold(other, name) }) {
		name += "_"
	}
	*f = append(*f, name)
	return name
}
