package snprof

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/sheet"
)

// These are the types that all readers share. Package [perfwarp] describes their fields.
type (
	// An Error says where an input is bad, and why.
	Error = perfwarp.Error
	// A Warning tells of something that was skipped or assumed.
	Warning = perfwarp.Warning
	// Limits bound what an input may make a reader do. JSON may have a 32nd of DocumentBytes.
	Limits = perfwarp.Limits
)

// These are the kinds of bad input, for errors.Is.
var (
	ErrTruncated = perfwarp.ErrTruncated // The input ends early.
	ErrLimit     = perfwarp.ErrLimit     // The input exceeds one of the Limits.
	ErrFormat    = perfwarp.ErrFormat    // The input is some other kind of file.
)

// Options adjust the reading. The zero value is the default.
type Options struct {
	Name        string // This names the file in errors.
	KeepPartial bool   // This keeps the whole rows of a CSV file that is cut short, with a warning.
	Limits      Limits
}

func (o Options) sheet() sheet.Options {
	return sheet.Options{Name: o.Name, KeepPartial: o.KeepPartial, Limits: input.Small(o.Limits)}
}

// Read reads a host-device breakdown, as CSV or JSON. Several runs, or columns
// of times that differ, are an error.
func Read(ctx context.Context, r io.Reader, opts Options) (*Report, error) {
	file := perfwarp.Place{File: opts.Name}
	text, err := input.Text(r, opts.Limits)
	if err != nil {
		return nil, diag.At(file, err)
	}
	var b *breakdown
	what := "JSON without the step RUN HW and its time"
	if input.Detect(input.Head(text)) == input.JSON {
		if b, err = readJSON(text, opts); err != nil {
			return nil, diag.Indivisible(file, err)
		}
	} else {
		t, err := readTable(ctx, text, opts)
		if err != nil {
			return nil, err
		}
		b, what = findBreakdown(tableGrid(t, opts.Name)), describe(t)
		if b != nil {
			b.warnings.Append(t.Warnings...)
		}
	}
	if b == nil {
		return nil, diag.At(file, diag.Formatf("this is %s, not a host-device breakdown", what))
	}
	b.file = file
	return b.report()
}

// readTable reads a text as a table. It reports bad rows only if the text names a step, since prose also reads
// as a ragged table.
func readTable(ctx context.Context, text *bufio.Reader, opts Options) (*sheet.Table, error) {
	words := sheet.Key(string(input.Head(text)))
	t, err := sheet.Read(ctx, text, opts.sheet())
	if err == nil || ctx.Err() != nil || errors.Is(err, ErrFormat) || errors.Is(err, ErrLimit) {
		return t, err
	}
	_, end := text.Peek(1) // A stream that has failed returns its error again.
	named := func(step string) bool { return strings.Contains(words, sheet.Key(step)) }
	if !errors.Is(end, io.EOF) || named(deviceName) || named("RUN SETUP") || named("PYTHON TO C") {
		return nil, err
	}
	return nil, diag.At(perfwarp.Place{File: opts.Name}, diag.Formatf("this is text without the step RUN HW, not a host-device breakdown"))
}

func describe(t *sheet.Table) string {
	switch {
	case t.Column("stage id") >= 0:
		return "a stage report (name the output folder instead)"
	case t.Column("section id") >= 0:
		return "a section report (name the output folder instead)"
	}
	return "a table without the step RUN HW and its time"
}
