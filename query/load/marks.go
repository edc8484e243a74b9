package load

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/sheet"
)

// marked recognises the kinds of file that have a magic number.
func marked(kinds ...input.Kind) func(*source) bool {
	return func(s *source) bool { return slices.Contains(kinds, s.kind) }
}

// isCaliper recognises a .cali file. It accepts any text with that suffix, since a damaged
// file might otherwise be taken for folded stacks.
func isCaliper(s *source) bool {
	return s.kind == input.Caliper || s.kind == input.OtherText && hasSuffix(s.path, ".cali")
}

func hasSuffix(path, suffix string) bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), strings.ToLower(suffix))
}

var splitKey = regexp.MustCompile(`"data"\s*:\s*\[|"column_metadata"`)

func isJSONSplit(s *source) bool { return s.kind == input.JSON && splitKey.Match(s.start()) }

// isPprof looks for the tag of a profile's first field, and for the short lengths of
// protocol buffers, which are control characters.
func isPprof(s *source) bool {
	const lastField, varint, delimited = 15, 0, 2
	if s.kind != input.OtherBinary && s.kind != input.OtherText {
		return false
	}
	head := input.Head(s.content)
	field, wire := head[0]>>3, head[0]&7
	return 1 <= field && field <= lastField && (wire == varint || wire == delimited) &&
		slices.ContainsFunc(head, func(c byte) bool { return 0 < c && c < '\t' })
}

func isText(s *source) bool {
	first, _, _ := bytes.Cut(input.Head(s.content), []byte("\n"))
	return s.kind == input.OtherText || s.kind == input.OtherBinary && bytes.IndexByte(first, 0) < 0
}

var (
	endsInCost   = regexp.MustCompile(`\S[ \t]+[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	endsInNumber = regexp.MustCompile(`(^|\s)[-+.\deE]*\d$`)
)

// isFolded takes text whose first line, and at least half of the next ones, end in a cost.
func isFolded(s *source) bool {
	const inView, tail = 20, 64
	if s.kind != input.OtherText {
		return false
	}
	lines, stacks := 0, 0
	for line := range bytes.Lines(s.start()) {
		if len(line) == startBytes { // Only a stack is so long.
			return true
		}
		line = bytes.TrimSpace(line)
		if len(line) == 0 || bytes.HasPrefix(line, []byte("# ")) || string(line) == "#" {
			continue
		}
		if endsInCost.Match(line[max(len(line)-tail, 0):]) {
			stacks++
		}
		lines++
		if stacks == 0 || lines == inView {
			break
		}
	}
	return stacks > 0 && 2*stacks >= lines && !s.isTable()
}

// isTable recognises the tables that would pass for folded stacks, as their first
// line ends in a number: columns of numbers, or a header under a title such as "Run 3".
func (s *source) isTable() bool {
	const sample = 64 << 10
	text := s.start()
	head := text
	if len(text) > sample {
		head = text[:bytes.LastIndexAny(text[:sample], "\r\n")+1]
	}
	t, err := sheet.Read(s.ctx, bytes.NewReader(head), sheet.Options{})
	if err != nil || t.Len() == 0 || t.Len() == 1 && len(head) < len(text) || endsInNumber.MatchString(t.Header[len(t.Header)-1]) {
		return false
	}
	numbers := 0
	for col := range t.Header {
		if t.MostlyNumbers(col) {
			numbers++
		}
	}
	return numbers == len(t.Header) || numbers > 0 && !t.Headless
}

var (
	deviceStep = regexp.MustCompile(`(?i)\brun[\W_]*hw\b`)
	otherStep  = regexp.MustCompile(`(?i)\b(total|samba|python[\W_]*to[\W_]*c|run[\W_]*setup|xfer|argins|conv[\W_]*func)\b`)
)

// isReport takes a short table or document that names the device's step and another of SambaTune's.
func isReport(s *source) bool {
	if s.kind != input.JSON && s.kind != input.OtherText {
		return false
	}
	text := s.start()
	return len(text) < startBytes && !bytes.Contains(text, []byte(`"column_metadata"`)) && deviceStep.Match(text) && otherStep.Match(text)
}

func isReportFolder(s *source) bool {
	return s.holds("snprof", "reports/snprof", "*/reports/snprof") || s.holdsFile(isReport, "*.[ct]sv*", "*.json*")
}

// isPerfFolder recognises the folder that perf record --threads writes.
func isPerfFolder(s *source) bool { return s.holdsFile(marked(input.PerfData), "data") }

// isAdaptyst recognises a result folder of Adaptyst. It also accepts the older layouts and a
// folder of several runs, so that the reader can say why it does not read them.
func isAdaptyst(s *source) bool {
	return s.holds("system", "threads.json*", "walltime", "*/system", "syscalls.data", "new_proc_callchains.data", "event_dict.data", "processed/metadata.json")
}

// holds reports whether a folder has anything that matches one of the patterns.
func (s *source) holds(patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return len(glob(s.path, pattern)) > 0 })
}

// holdsFile reports whether a regular file in a folder matches one of the patterns, and has a format.
func (s *source) holdsFile(is func(*source) bool, patterns ...string) bool {
	has := func(path string) bool {
		inner := &source{ctx: s.ctx, path: path, TableOptions: s.TableOptions}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || inner.open() != nil {
			return false
		}
		defer inner.file.Close()
		return is(inner)
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool { return slices.ContainsFunc(glob(s.path, pattern), has) })
}

// glob returns the paths under a folder that match a pattern of lower-case names, in any letter case.
func glob(dir, pattern string) (paths []string) {
	first, rest, deeper := strings.Cut(pattern, "/")
	entries, _ := os.ReadDir(dir) // What is no folder has no entries.
	for _, e := range entries {
		matches, _ := filepath.Match(first, strings.ToLower(e.Name()))
		switch path := filepath.Join(dir, e.Name()); {
		case matches && deeper:
			paths = append(paths, glob(path, rest)...)
		case matches:
			paths = append(paths, path)
		}
	}
	return paths
}
