package plain

import (
	"path/filepath"
	"slices"
	"strings"
)

// ShortPaths shortens the paths of some files for use as labels. It removes the leading
// folders and the extensions that all of them share, and escapes them as [Line] does.
func ShortPaths(paths []string) []string {
	names := make([]string, len(paths))
	for k, path := range paths {
		names[k] = Line(filepath.ToSlash(path))
	}
	for len(names) > 0 {
		folder, _, nested := strings.Cut(names[0], "/")
		trimmed := nested && trimAll(names, folder+"/", strings.CutPrefix) || trimAll(names, filepath.Ext(names[0]), strings.CutSuffix)
		if !trimmed {
			break
		}
	}
	return names
}

// trimAll removes part from every name, provided that each has it and would not become
// empty. It reports whether it did.
func trimAll(names []string, part string, cut func(s, part string) (string, bool)) bool {
	lacks := func(name string) bool {
		rest, found := cut(name, part)
		return !found || rest == ""
	}
	if part == "" || slices.ContainsFunc(names, lacks) {
		return false
	}
	for k := range names {
		names[k], _ = cut(names[k], part)
	}
	return true
}
