package report

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Reports are made to be passed on. This file keeps out of them what is private
// to the person who made the run: folders, and the arguments of the command.

// publicMetadata are the keys that describe only the machine.
var publicMetadata = []string{"host", "cpu", "kernel"}

// shortPaths maps each path to its part below the first of some base folders that holds
// it. Any other path gets its base name, and as little more as tells it from the rest.
func shortPaths(paths, bases []string) map[string]string {
	paths = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(p string) bool { return p == "" })
	bases = slices.DeleteFunc(slices.Clone(bases), isTop)
	holders, takers, near := make(map[string]int), make(map[string]int), make(map[string]string)
	for _, p := range paths {
		for _, end := range ends(p) {
			holders[end]++
		}
		near[p] = below(bases, p)
		takers[near[p]]++
	}
	short, uses := make(map[string]string), make(map[string]int)
	for _, p := range paths {
		name := near[p]
		if name == "" || takers[name] > 1 { // Two source folders may each have a main.c.
			all := publicEnds(p)
			name = all[max(slices.IndexFunc(all, func(end string) bool { return holders[end] == 1 }), 0)]
			if takers[name] == 1 {
				uses[name] = max(uses[name], 1) // It is the name of a file in a base folder.
			}
			if uses[name]++; uses[name] > 1 {
				name = fmt.Sprintf("%s (%d)", name, uses[name])
			}
		}
		short[p] = name
	}
	return short
}

// below returns the part of a path within the first folder that holds it, or "".
func below(folders []string, p string) string {
	for _, dir := range folders {
		if rest, err := filepath.Rel(dir, p); err == nil && filepath.IsLocal(rest) {
			return filepath.ToSlash(rest)
		}
	}
	return ""
}

// publicEnds returns the ends of a path that may be shown. For one that leads out of the
// working folder, those have at most its own folder, and not if that is a home.
func publicEnds(p string) []string {
	all := ends(p)
	switch dir := path.Dir(filepath.ToSlash(p)); {
	case filepath.IsLocal(p):
		return all
	case isHome(dir):
		return all[:1]
	}
	return all[:min(len(all), 2)]
}

// isTop reports whether a folder is like / and /home, below which a path may name a user.
func isTop(dir string) bool { return filepath.Dir(dir) == filepath.Dir(filepath.Dir(dir)) }

func isHome(dir string) bool {
	own, _ := os.UserHomeDir() // Without it, only the usual names are known.
	return dir == filepath.ToSlash(own) || slices.Contains([]string{"home", "users"}, strings.ToLower(path.Base(path.Dir(dir))))
}

// baseFolders returns the source folders and then the working folder.
func baseFolders(sourceDirs []string) (bases []string) {
	for _, dir := range append(slices.Clip(sourceDirs), ".") {
		if dir, err := filepath.Abs(dir); err == nil {
			bases = append(bases, dir)
		}
	}
	return bases
}

// projectFolders returns the folders above the working one that look like those of a
// project. pprof looks for source there, so it finds that from a build folder.
func projectFolders() (roots []string) {
	for dir, _ := filepath.Abs(".."); !isTop(dir) && !isHome(filepath.ToSlash(dir)); dir = filepath.Dir(dir) {
		if slices.ContainsFunc([]string{".git", "CMakeLists.txt", "Makefile", "configure", "meson.build", "go.mod", "Cargo.toml"}, func(name string) bool {
			_, err := os.Stat(filepath.Join(dir, name))
			return err == nil
		}) {
			roots = append(roots, dir)
		}
	}
	return roots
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
