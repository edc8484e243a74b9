package report

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
)

// Reports are made to be passed on. This file keeps out of them what is private
// to the person who made the run: folders, and the arguments of the command.

// publicMetadata are the keys that describe only the machine.
var publicMetadata = []string{"host", "cpu", "kernel"}

// shortPaths maps each path to its part below the working folder, or else to its
// shortest end that tells it from the others.
func shortPaths(paths []string) map[string]string {
	short, holders := make(map[string]string), make(map[string]int)
	for _, p := range paths {
		if _, seen := short[p]; !seen && p != "" {
			short[p] = ""
			for _, end := range ends(p) {
				holders[end]++
			}
		}
	}
	working, _ := os.Getwd() // without it, no path counts as below it
	for p := range short {
		below, err := filepath.Rel(working, p)
		if err == nil && filepath.IsLocal(below) && working != filepath.Dir(working) {
			short[p] = filepath.ToSlash(below)
			continue
		}
		all := ends(p)
		unique := slices.IndexFunc(all, func(end string) bool { return holders[end] == 1 })
		if unique < 0 { // it is itself the end of another path
			unique = len(all) - 1
		}
		short[p] = all[unique]
	}
	return short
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

// folders matches the folders of an absolute path, in quotes or bare.
var folders = regexp.MustCompile(`(")/[^"]*/|(^|\s)/\S*/`)

// publicText returns a warning with only the base names of its paths.
func publicText(w calltree.Warning) string {
	if w.File != "" {
		w.File = filepath.Base(w.File)
	}
	w.Message = folders.ReplaceAllString(w.Message, "$1$2")
	return w.String()
}

// publicProfile returns p with short paths, and with only the public metadata.
func publicProfile(p *calltree.Profile) *calltree.Profile {
	var paths []string
	for node := range p.Tree.Len() {
		paths = append(paths, p.Tree.Frame(node).File, p.Tree.Frame(node).Binary)
	}
	short := shortPaths(paths)
	var b calltree.Builder
	refs := make([]calltree.Ref, p.Tree.Len())
	for node := range refs {
		f, parent := p.Tree.Frame(node), calltree.Top
		f.File, f.Binary = short[f.File], short[f.Binary]
		if p.Tree.Depth(node) > 0 {
			parent = refs[p.Tree.Parent(node)]
		}
		refs[node] = b.Append(parent, b.Frame(f)) // which keeps the numbers of the nodes
	}
	public := *p
	public.Tree, public.Metadata = b.Profile().Tree, maps.Clone(p.Metadata)
	maps.DeleteFunc(public.Metadata, func(key, _ string) bool { return !slices.Contains(publicMetadata, key) })
	return &public
}
