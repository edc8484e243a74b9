package report

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/internal/page"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// A naming is what a page calls the traces of a series. A page is made to be passed
// on, so it has only the folders that tell the traces apart.
type naming struct {
	names  map[string]string // These go by the paths of the traces.
	labels *strings.Replacer // The label of a run may hold most of its path.
}

func newNaming(runs []insight.Run) naming {
	paths := make([]string, len(runs))
	for i, r := range runs {
		paths[i] = r.Path
	}
	names := fileNames(paths)
	long, short := plain.ShortPaths(paths), plain.ShortPaths(names)

	n := naming{names: make(map[string]string)}
	var changes [][]string
	for i, r := range runs {
		n.names[r.Path] = plain.Line(names[i])
		if size, found := strings.CutSuffix(r.Label, " "+long[i]); found {
			changes = append(changes, []string{r.Label, size + " " + short[i]})
		}
	}
	// One label may begin with another, and the replacer takes the first that matches.
	slices.SortFunc(changes, func(a, b []string) int { return len(b[0]) - len(a[0]) })
	n.labels = strings.NewReplacer(slices.Concat(changes...)...)
	return n
}

// public returns a text that may name runs or source files, as the page shows it.
func (n naming) public(text string) string { return page.WithoutFolders(n.labels.Replace(text)) }

func (n naming) allPublic(texts []string) (all []string) {
	for _, text := range texts {
		all = append(all, n.public(text))
	}
	return all
}

// fileNames returns the fewest last parts of each path that tell it from the others.
// Score-P calls every archive traces.otf2, so such a file always keeps its folder.
func fileNames(paths []string) []string {
	names := make([]string, len(paths))
	for i, p := range paths {
		own, kept := partsOf(p), 1
		if path.Base(filepath.ToSlash(p)) == "traces.otf2" {
			kept = 2
		}
		for _, other := range paths {
			theirs := partsOf(other)
			for !slices.Equal(own, theirs) && slices.Equal(last(own, kept), last(theirs, kept)) {
				kept++
			}
		}
		names[i] = path.Join(last(own, kept)...)
	}
	return names
}

func partsOf(file string) []string {
	return strings.Split(path.Clean("/" + filepath.ToSlash(file))[1:], "/")
}

func last(parts []string, n int) []string { return parts[max(len(parts)-n, 0):] }
