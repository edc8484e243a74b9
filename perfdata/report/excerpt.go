package report

import (
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/perfdata"
)

// sampledCode is what a recording knows of one source file.
type sampledCode struct {
	spans    map[[2]int]bool // the first and last lines of functions, and single lines
	names    map[int]string  // of functions, by their first lines
	lastLine int
	compiled time.Time // at the latest; zero if unknown
}

func sampledFiles(rec *perfdata.Recording) map[string]*sampledCode {
	written := make(map[string]time.Time)
	for _, b := range rec.Binaries {
		written[b.Path] = earlier(written[b.Path], b.Written)
	}
	files := make(map[string]*sampledCode)
	for _, s := range distinctStacks(rec) {
		f := s.Leaf()
		if files[f.File] == nil {
			files[f.File] = &sampledCode{spans: map[[2]int]bool{}, names: map[int]string{}}
		}
		files[f.File].add(f, written[f.Binary])
	}
	return files
}

// earlier returns the first of two times, of which zero is unknown.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func (c *sampledCode) add(f perfdata.Frame, compiled time.Time) {
	c.spans[[2]int{f.Line, f.Line}], c.lastLine, c.compiled = true, max(c.lastLine, f.Line), earlier(c.compiled, compiled)
	if f.FirstLine > 0 {
		c.spans[[2]int{f.FirstLine, f.LastLine}], c.names[f.FirstLine] = true, f.Name
	}
}

func splitLines(text string) []string {
	return strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}

// excerpt returns the lines of the sampled functions, by number.
func (c *sampledCode) excerpt(lines []string) map[int]string {
	text, done := make(map[int]string), 0
	for _, span := range slices.SortedFunc(maps.Keys(c.spans), func(a, b [2]int) int { return a[0] - b[0] }) {
		for number := max(span[0], done+1); number <= min(span[1], len(lines)); number++ {
			text[number], done = lines[number-1], number
		}
	}
	return text
}

// A candidate is a place in a source folder where a recorded file may be.
type candidate struct {
	root       *os.Root
	name, path string // within the root, and absolute
}

// candidates returns each end of a recorded path in each folder. Those whose own path
// ends most like the recorded one come first.
func candidates(recorded string, roots []*os.Root) (all []candidate) {
	for _, name := range slices.Backward(ends(recorded)) {
		for _, root := range roots {
			if path, err := filepath.Abs(filepath.Join(root.Name(), name)); err == nil {
				all = append(all, candidate{root, name, path})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return likeness(b.path, recorded) - likeness(a.path, recorded) })
	return all
}

// find looks for a recorded file in the source folders. Its namesakes are the other
// sampled files of the same base name, whose text it must not take. It returns the
// excerpt and the path of its file if there is one, and a sentence on its origin.
func (c *sampledCode) find(recorded string, namesakes []string, roots []*os.Root) (text map[int]string, file, origin string) {
	origin = "The file is in none of the source folders."
	for _, at := range candidates(recorded, roots) {
		own, rival := likeness(at.path, recorded), 0
		for _, other := range namesakes {
			rival = max(rival, likeness(at.path, other))
		}
		lines, written := readSource(at.root, at.name)
		switch {
		case len(lines) < max(c.lastLine, 1), rival > own, rival == own && !c.fits(lines): // It is another file of the same name.
		case !c.predates(written):
			return c.excerpt(lines), at.path, "Text from a source folder."
		case c.edited(recorded) || !c.fits(lines):
			origin = "The file has changed since it was compiled, so its text is not shown."
		default: // A copy has the time when it was made.
			return c.excerpt(lines), at.path, "Text from a copy that is newer than the build, but has the functions at their recorded lines."
		}
	}
	return nil, "", origin
}

func (c *sampledCode) predates(written time.Time) bool {
	return !c.compiled.IsZero() && written.After(c.compiled)
}

// edited reports whether the very file that was compiled has been written since.
func (c *sampledCode) edited(recorded string) bool {
	info, err := os.Stat(recorded)
	return err == nil && c.predates(info.ModTime())
}

var identifier = regexp.MustCompile(`[a-z_]\w*`)

// fits reports whether the functions begin where they did. Some have names that their
// source does not spell, as lambdas have, so a quarter may differ.
func (c *sampledCode) fits(lines []string) bool {
	misplaced := 0
	for first, name := range c.names {
		name, _, _ = strings.Cut(strings.ToLower(strings.ReplaceAll(name, "(anonymous namespace)", "")), "(")
		if first > len(lines) || !slices.ContainsFunc(identifier.FindAllString(strings.ToLower(lines[first-1]), -1), func(word string) bool {
			return len(word) > 2 && strings.Contains(name, word) || word == name
		}) {
			misplaced++
		}
	}
	return 4*misplaced <= len(c.names)
}

// readSource returns the lines of a regular file inside root that is not hidden, or
// nil, and when it was last written.
func readSource(root *os.Root, name string) (lines []string, written time.Time) {
	info, err := root.Stat(filepath.FromSlash(name))
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes || strings.Contains("/"+name, "/.") {
		return nil, written
	}
	f, err := root.Open(filepath.FromSlash(name))
	if err != nil {
		return nil, written
	}
	defer f.Close()
	text, err := input.Text(io.LimitReader(f, maxFileBytes), perfwarp.Limits{})
	if err != nil {
		return nil, written
	}
	data, err := input.ReadAll(text, perfwarp.Limits{DocumentBytes: maxFileBytes})
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return nil, written
	}
	return splitLines(input.String(data)), info.ModTime()
}
