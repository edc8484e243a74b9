package load

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"regexp"

	"github.com/perfwarp/perfwarp/internal/input"
)

// CheckReplace returns an error unless the file at old is empty, or is of the kind of the
// output at next and so may be an earlier one. A program asks this before it renames its
// output, since a slip such as "--html solver" names something else. It reads only the
// start of each file.
func CheckReplace(ctx context.Context, old, next string) error {
	will, err := kindOf(ctx, next)
	if err != nil {
		return err
	}
	return will.checkReplace(ctx, old)
}

// CheckReplace is the function of that name for an output of this format that is yet to
// be made.
func (f Format) CheckReplace(ctx context.Context, old string) error {
	return outputKind{name: f}.checkReplace(ctx, old)
}

// These formats name outputs for [Format.CheckReplace], as [Perf] also does.
const (
	Page    = Format("a page of perfwarp's")
	SVG     = Format("an SVG picture")
	Pprof   = Format("a pprof profile")
	Folded  = Format("a file of folded stacks")
	Threads = Format("a table of threads")
)

const (
	empty      = Format(input.Empty)
	csvTable   = Format("a CSV table")
	storedRuns = Format("a table of tuning runs")
	otherText  = Format(input.OtherText)
)

// An outputKind is a format, and how a file begins if the format alone says too little.
type outputKind struct {
	name    Format
	opening string
}

func (will outputKind) checkReplace(ctx context.Context, old string) error {
	was, err := kindOf(ctx, old)
	switch {
	case err != nil:
		return err
	case was == will, was.name == empty:
	case was.name == Folded && will.name == empty: // No stack may have a cost.
	case was.name == csvTable && will.name == csvTable:
	case was.name == otherText && will.name == otherText && (hasSuffix(old, ".txt") || hasSuffix(old, ".md")): // A report may begin in any way.
	case will.name == storedRuns && objective.MatchString(was.opening): // Runs that were typed in are resumed too.
	case was.name == will.name:
		return fmt.Errorf("it is %s, and does not begin as the output does", was.name)
	default:
		return fmt.Errorf("it is %s, and the output is %s", was.name, will.name)
	}
	return ctx.Err()
}

// textOutputs are known by their first lines, whatever the readers would make of them.
var textOutputs = []struct {
	name Format
	mark *regexp.Regexp
}{
	{Page, regexp.MustCompile(`(?s)^<!DOCTYPE html>\n.{0,200}<meta http-equiv="Content-Security-Policy"`)},
	{SVG, regexp.MustCompile(`^(<[?!].*\s*)*<svg\s`)},
	{Threads, regexp.MustCompile(`^tid,pid,parent,name,on_cpu_ns,`)},
	{storedRuns, regexp.MustCompile(`^\W*perfwarp tuning runs`)},
	{"a list of metrics", regexp.MustCompile(`(?m)^METRIC +PROFILES +FORM`)},
}

var (
	// arrowVersion matches the key under which a stored format has its version.
	arrowVersion = regexp.MustCompile(`perfwarp\.(\w+)\.version`)
	// foreignLine matches a line that ends in CR, and the likes of "#!/bin/sh" and "#include".
	foreignLine = regexp.MustCompile(`(?m)\r|^#\S`)
	objective   = regexp.MustCompile(`(?i)\bobjective\b`)
	stackLine   = regexp.MustCompile(`(?m)\S;\S.* [-+.\de]+\r?$`)
)

func kindOf(ctx context.Context, path string) (outputKind, error) {
	return with(ctx, path, TableOptions{}, func(s *source) (outputKind, error) {
		if s.isFolder() {
			return outputKind{name: s.format.name}, nil
		}
		return s.outputKind(), nil
	})
}

func (s *source) outputKind() outputKind {
	const markBytes = 16 << 10
	start := s.start()
	head := start[:min(len(start), markBytes)]
	for _, output := range textOutputs {
		if output.mark.Match(head) {
			return outputKind{name: output.name}
		}
	}
	firstLine, _, _ := bytes.Cut(head, []byte("\n"))
	switch name := s.format.name; {
	case s.kind == input.ArrowFile, s.kind == input.ArrowStream:
		return outputKind{name: cmp.Or(storedFormat(start), name)}
	case s.kind == input.JSON:
		firstKey, _, _ := bytes.Cut(head, []byte(":"))
		return outputKind{name, string(firstKey)}
	case s.kind != input.OtherText, s.format.profile != nil && name != Folded:
		return outputKind{name: name}
	case name == Folded && (stackLine.Match(start) || hasSuffix(s.path, ".folded")): // An input deck also has words and numbers.
		return outputKind{name: Folded}
	case isWrittenCSV(head):
		return outputKind{csvTable, string(firstLine)}
	}
	return outputKind{otherText, string(firstLine)}
}

// storedFormat names the format whose key is in the schema of an Arrow file, or returns "".
// An exported table also has the keys of what it was made from.
func storedFormat(start []byte) Format {
	switch key := arrowVersion.FindSubmatch(start); {
	case bytes.Contains(start, []byte(versionKey)):
		return "an exported table"
	case key != nil:
		return Format("a stored " + string(key[1]))
	}
	return ""
}

// isWrittenCSV reports whether text begins with a header and any first row as perfwarp
// writes them, with commas and LF.
func isWrittenCSV(head []byte) bool {
	r := csv.NewReader(bytes.NewReader(head))
	r.Comment = '#'
	header, err := r.Read()
	if err != nil || len(header) < 2 || foreignLine.Match(head[:r.InputOffset()]) {
		return false
	}
	_, err = r.Read()
	return err == nil || r.InputOffset() == int64(len(head))
}
