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
	was, err := kindOf(ctx, old)
	if err != nil {
		return err
	}
	will, err := kindOf(ctx, next)
	switch {
	case err != nil:
		return err
	case was == will, was.name == empty:
	case was.name == folded && will.name == empty: // No stack may have a cost.
	case was.name == csvTable && will.name == csvTable:
	case will.name == storedRuns && objective.MatchString(was.opening): // Runs that were typed in are resumed too.
	case was.name == will.name:
		return fmt.Errorf("it is %s, and does not begin as the output does", was.name)
	default:
		return fmt.Errorf("it is %s, and the output is %s", was.name, will.name)
	}
	return ctx.Err()
}

// An outputKind is a format, and how a file begins if the format alone says too little.
type outputKind struct {
	name    Format
	opening string
}

const (
	empty      = Format(input.Empty)
	folded     = Format("a file of folded stacks")
	csvTable   = Format("a CSV table")
	storedRuns = Format("a table of tuning runs")
)

// textOutputs are known by their first lines, whatever the readers would make of them.
var textOutputs = []struct {
	name Format
	mark *regexp.Regexp
}{
	{"a page of perfwarp's", regexp.MustCompile(`^<!DOCTYPE html>\n(.*\n){3}<meta http-equiv="Content-Security-Policy"`)},
	{"an SVG picture", regexp.MustCompile(`^(<[?!].*\s*)*<svg\s`)},
	{"a table of threads", regexp.MustCompile(`^tid,pid,parent,name,on_cpu_ns,`)},
	{storedRuns, regexp.MustCompile(`^\W*perfwarp tuning runs`)},
	{"a list of metrics", regexp.MustCompile(`(?m)^METRIC +PROFILES +FORM`)},
}

var (
	// arrowVersion matches the key under which a stored format has its version.
	arrowVersion = regexp.MustCompile(`perfwarp\.(\w+)\.version`)
	objective    = regexp.MustCompile(`(?i)\bobjective\b`)
	stackLine    = regexp.MustCompile(`(?m)\S;\S.* [-+.\de]+\r?$`)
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
	case s.kind != input.OtherText, s.format.profile != nil && name != folded:
		return outputKind{name: name}
	case name == folded && (stackLine.Match(start) || hasSuffix(s.path, ".folded")): // An input deck also has words and numbers.
		return outputKind{name: folded}
	case isWrittenCSV(head):
		return outputKind{csvTable, string(firstLine)}
	}
	return outputKind{"text of another kind", string(firstLine)}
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
	if err != nil || len(header) < 2 || bytes.ContainsAny(head[:r.InputOffset()], "\r") {
		return false
	}
	_, err = r.Read()
	return err == nil || r.InputOffset() == int64(len(head))
}
