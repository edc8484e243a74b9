package perfwarp

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/perfwarp/perfwarp/internal/plain"
)

// The kinds of bad input that a caller may want to tell apart with [errors.Is].
var (
	// ErrTruncated means that the input ends early.
	ErrTruncated = io.ErrUnexpectedEOF
	// ErrLimit means that the input exceeds one of the [Limits].
	ErrLimit = errors.New("limit exceeded")
	// ErrFormat means that the input is some other kind of file.
	ErrFormat = errors.New("wrong kind of file")
)

// A Place is a position in an input. A field that does not apply is zero.
type Place struct {
	File string
	// Line counts the lines of a text from 1.
	Line int64
	// Column counts from 1 the characters of an expression, or the cells of a table's row.
	Column int
	// Offset counts bytes, in an input that has no lines.
	Offset int64
}

// String returns "file:line:column" or "file: byte offset", less what is unknown.
func (p Place) String() string {
	var b strings.Builder
	b.WriteString(plain.Line(p.File))
	switch {
	case p.Line > 0 && p.File != "":
		fmt.Fprintf(&b, ":%d", p.Line)
		if p.Column > 0 {
			fmt.Fprintf(&b, ":%d", p.Column)
		}
		return b.String()
	case p.Line > 0 && p.Column > 0:
		return fmt.Sprintf("line %d, column %d", p.Line, p.Column)
	case p.Line > 0:
		return fmt.Sprintf("line %d", p.Line)
	case p.Column > 0:
		return join(b.String(), fmt.Sprintf("column %d", p.Column))
	case p.Offset > 0:
		return join(b.String(), fmt.Sprintf("byte %d", p.Offset))
	}
	return b.String()
}

func join(place, text string) string {
	if place == "" {
		return text
	}
	return place + ": " + text
}

// An Error says where an input is bad, and why. Every reader returns this type, so one
// [errors.As] serves all formats.
type Error struct {
	Place
	// Err is the cause. It may match [ErrTruncated], [ErrLimit] or [ErrFormat].
	Err error
	// Indivisible is true for a kind of input that is of use only whole, such as a JSON document.
	Indivisible bool
}

func (e *Error) Error() string { return join(e.String(), plain.Line(e.Err.Error())) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Keepable reports whether a part of the input can be kept: it is cut short, and its
// start is of use by itself. Reading it again with the option KeepPartial may then succeed.
func (e *Error) Keepable() bool { return !e.Indivisible && errors.Is(e.Err, ErrTruncated) }

// A Warning tells of something that a reader skipped or assumed.
type Warning struct {
	// Place and Message are those of the first occurrence.
	Place
	Message string
	// Count is the number of occurrences of this kind, at least 1.
	Count int
}

func (w Warning) String() string {
	text := join(w.Place.String(), plain.Line(w.Message))
	if w.Count > 1 {
		text += fmt.Sprintf(" (and %d more like it)", w.Count-1)
	}
	return text
}
