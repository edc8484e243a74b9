package paraver

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// DistinctStems returns a name for each of some traces, from which to make the names of their
// outputs: the base of its [Stem], and where two would be alike, its position among them too.
func DistinctStems(paths []string) []string {
	var stems []string
	for k, path := range paths {
		stem := baseStem(path)
		// Some file systems do not tell letter cases apart.
		for slices.ContainsFunc(stems, func(taken string) bool { return strings.EqualFold(taken, stem) }) {
			stem = fmt.Sprint(stem, "-", k+1)
		}
		stems = append(stems, stem)
	}
	return stems
}

// baseStem also serves the traces of other formats, which may be folders.
func baseStem(path string) string {
	if whole, err := filepath.Abs(path); err == nil { // It gives "." a name.
		path = whole
	}
	stem := filepath.Base(Stem(path))
	if suffix := filepath.Ext(stem); strings.EqualFold(suffix, ".otf2") || strings.EqualFold(suffix, ".json") {
		return strings.TrimSuffix(stem, suffix)
	}
	return stem
}
