package paraver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// Stem returns the path of a trace without its .prv and .gz, in any letter
// case. The .pcf and .row share it.
func Stem(path string) string {
	for _, suffix := range []string{".gz", ".prv"} {
		if strings.EqualFold(filepath.Ext(path), suffix) {
			path = path[:len(path)-len(suffix)]
		}
	}
	return path
}

// Files returns the path of a trace, and those of the .pcf and .row that [Open]
// finds beside it.
func Files(trace string) []string {
	return slices.DeleteFunc([]string{trace, companion(trace, ".pcf"), companion(trace, ".row")}, func(path string) bool { return path == "" })
}

// companion returns the path of the regular file beside a trace with the given
// suffix, or "".
func companion(trace, suffix string) string {
	stem := Stem(trace)
	for _, stem := range []string{stem, strings.TrimSuffix(stem, filepath.Ext(trace))} {
		for _, suffix := range []string{suffix, strings.ToUpper(suffix), strings.ToUpper(suffix[:2]) + suffix[2:], suffix + ".gz"} {
			if info, err := os.Stat(stem + suffix); err == nil && info.Mode().IsRegular() {
				return stem + suffix
			}
		}
	}
	return ""
}

// readCompanions reads the .pcf and .row beside a trace. A fault in the .pcf is an error, because
// that file says what the counters and events are, and results would differ without it. The .row
// has only labels, so a fault in it is a warning.
func (s *source) readCompanions(ctx context.Context, trace string) error {
	opts := Options{Limits: s.opts.Limits, KeepPartial: s.opts.KeepPartial}
	if path := companion(trace, ".pcf"); path != "" && s.opts.PCF == nil {
		pcf, err := ReadPCFFile(ctx, path, opts)
		if err != nil {
			return fmt.Errorf("%w; to read the trace without names, move this file away", err)
		}
		s.pcf = pcf
		s.warnings.Append(pcf.Warnings...)
	}
	if path := companion(trace, ".row"); path != "" {
		if row, err := ReadRowFile(ctx, path, opts); err != nil {
			s.warnings.Addf(perfwarp.Place{}, "the .row was left out: %v", err)
		} else {
			s.row = row
			s.warnings.Append(row.Warnings...)
		}
	}
	return nil
}

func readFile[T any](ctx context.Context, path string, opts Options, read func(context.Context, io.Reader, Options) (*T, error)) (*T, error) {
	f, err := input.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if opts.Name == "" {
		opts.Name = path
	}
	return read(ctx, f, opts)
}

// readLines reads a small text file of the wanted kind, and calls each for every line. It returns
// the whole text in UTF-8, with LF line endings.
func readLines(ctx context.Context, r io.Reader, want input.Kind, opts Options, warnings *diag.Warnings, each func(string, perfwarp.Place)) (string, error) {
	decoded, err := input.Text(r, opts.Limits)
	if err != nil {
		return "", diag.At(perfwarp.Place{File: opts.Name}, err)
	}
	head := input.Head(decoded)
	if kind := input.Detect(head); kind != want && kind != input.Empty && kind != input.OtherText {
		return "", input.WrongKind(opts.Name, head, want)
	}
	bound := opts.Limits.OrDefault().DocumentBytes
	var text strings.Builder
	lines := input.NewLines(decoded, opts.Name, opts.Limits)
	for lines.Scan() && ctx.Err() == nil {
		line := lines.Text()
		if int64(text.Len()+len(line))+lineCost*lines.Place().Line > bound {
			return "", diag.At(lines.Place(), diag.Limit("bytes in one document", bound, "Limits.DocumentBytes"))
		}
		each(line, lines.Place())
		text.WriteString(line)
		text.WriteByte('\n')
		if lines.Unended() {
			warnings.Addf(lines.Place(), unendedWarning)
		}
	}
	if err := lines.Err(); opts.KeepPartial && errors.Is(err, ErrTruncated) {
		warnings.Addf(perfwarp.Place{}, "the result is partial: %v", err)
	} else if err != nil {
		return "", err
	}
	return text.String(), ctx.Err()
}

// lineCost is about what a line takes in a map beyond its text, in bytes.
const lineCost = 48

// firstWord splits off the first word of a line, and trims the rest.
func firstWord(line string) (word, rest string) {
	line = strings.TrimSpace(line)
	if i := strings.IndexAny(line, " \t"); i >= 0 {
		return line[:i], strings.TrimSpace(line[i:])
	}
	return line, ""
}
