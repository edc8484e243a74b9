package report

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
)

// Reports are made to be passed on. This file keeps out of them what is private
// to the person who made the run: folders, and the arguments of the command.

// publicMetadata are the keys that describe only the machine.
var publicMetadata = []string{"host", "cpu", "kernel"}

// shortPaths maps each path to its part below a source folder or near the working
// folder, where pprof looks for source. Any other path gets its shortest end that
// tells it from the rest.
func shortPaths(paths, sourceDirs []string) map[string]string {
	short, holders := make(map[string]string), make(map[string]int)
	for _, p := range paths {
		if _, seen := short[p]; !seen && p != "" {
			short[p] = ""
			for _, end := range ends(p) {
				holders[end]++
			}
		}
	}
	bases, near, takers := baseFolders(sourceDirs), make(map[string]string), make(map[string]int)
	for p := range short {
		all := ends(p)
		unique := slices.IndexFunc(all, func(end string) bool { return holders[end] == 1 })
		if unique < 0 { // it is itself the end of another path
			unique = len(all) - 1
		}
		short[p], near[p] = all[unique], all[unique]
		for _, base := range slices.Backward(bases) {
			if below, err := filepath.Rel(base, p); err == nil && filepath.IsLocal(below) {
				near[p] = filepath.ToSlash(below)
			}
		}
		takers[near[p]]++
	}
	for p, name := range near {
		if takers[name] == 1 { // Two source folders may each have a main.c.
			short[p] = name
		}
	}
	return short
}

// baseFolders returns the source folders, the working folder and those above it.
// It leaves out the top ones, such as /home, since what is below them names a user.
func baseFolders(sourceDirs []string) (bases []string) {
	isTop := func(dir string) bool { return filepath.Dir(dir) == filepath.Dir(filepath.Dir(dir)) }
	for _, dir := range sourceDirs {
		if dir, err := filepath.Abs(dir); err == nil && !isTop(dir) {
			bases = append(bases, dir)
		}
	}
	for dir, _ := os.Getwd(); !isTop(dir); dir = filepath.Dir(dir) {
		bases = append(bases, dir)
	}
	return bases
}

// ends returns the base name of a path, and then ever longer ends of it.
func ends(file string) []string {
	const maxParts = 64
	parts := strings.Split(path.Clean("/" + filepath.ToSlash(file))[1:], "/")
	all := make([]string, min(len(parts), maxParts))
	for i := range all {
		all[i] = strings.Join(parts[len(parts)-1-i:], "/")
	}
	return all
}

// likeness returns the number of parts in which two paths end alike, and one more if
// they are the same.
func likeness(a, b string) (n int) {
	if a == b {
		n++
	}
	endsOfA, endsOfB := ends(a), ends(b)
	for i := 0; i < min(len(endsOfA), len(endsOfB)) && endsOfA[i] == endsOfB[i]; i++ {
		n++
	}
	return n
}

// folders matches the folders of an absolute path, in quotes or bare.
var folders = regexp.MustCompile(`(")/[^"]*/|(^|\s)/\S*/`)

// publicText returns a warning with only the base names of its paths.
func publicText(w perfwarp.Warning) string {
	if w.File != "" {
		w.File = filepath.Base(w.File)
	}
	w.Message = folders.ReplaceAllString(w.Message, "$1$2")
	return w.String()
}
