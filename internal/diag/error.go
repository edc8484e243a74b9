// Package diag defines the error and the warning that every reader returns.
// Readers export them as aliases, so one [errors.As] serves all formats.
package diag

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
	// ErrLimit means that the input exceeds an adjustable limit.
	ErrLimit = errors.New("limit exceeded")
	// ErrFormat means that the input is some other kind of file.
	ErrFormat = errors.New("wrong kind of file")
)

// A Place is a position in an input. A field that does not apply is zero.
type Place struct {
	File   string
	Line   int64 // from 1, in text
	Column int   // from 1: a character in an expression, a cell in a table
	Offset int64 // in bytes, where there are no lines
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

// An Error says where an input is bad, and why.
type Error struct {
	Place
	Err error // the cause

	indivisible bool
}

func (e *Error) Error() string { return join(e.String(), plain.Line(e.Err.Error())) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Keepable reports whether the input is cut short and of a kind whose start is of
// use, so that reading it again with KeepPartial may succeed.
func (e *Error) Keepable() bool { return !e.indivisible && errors.Is(e.Err, ErrTruncated) }

// Indivisible is [At] for a kind of input that is of use only whole.
func Indivisible(p Place, err error) error {
	err = At(p, err)
	if e, ok := errors.AsType[*Error](err); ok {
		e.indivisible = true
	}
	return err
}

// Errorf returns an [*Error] at p whose cause is formatted as by [fmt.Errorf].
func Errorf(p Place, format string, args ...any) error {
	return &Error{Place: p, Err: fmt.Errorf(format, args...)}
}

// At places err at p, unless it is nil or has a place already.
func At(p Place, err error) error {
	if err == nil {
		return nil
	}
	if _, placed := errors.AsType[*Error](err); placed {
		return err
	}
	return &Error{Place: p, Err: err}
}

// Truncatedf returns a cause that matches [ErrTruncated].
func Truncatedf(format string, args ...any) error {
	return &cause{ErrTruncated, "the file is cut short: " + fmt.Sprintf(format, args...)}
}

// Limit returns a cause that matches [ErrLimit]. It names what there is too
// much of, and the option that raises the bound.
func Limit(what string, bound int64, option string) error {
	return &cause{ErrLimit, fmt.Sprintf("more than %d %s (the limit %s)", bound, what, option)}
}

// Formatf returns a cause that matches [ErrFormat].
func Formatf(format string, args ...any) error {
	return &cause{ErrFormat, fmt.Sprintf(format, args...)}
}

// A cause matches its kind without repeating the kind's text.
type cause struct {
	kind error
	text string
}

func (c *cause) Error() string { return c.text }
func (c *cause) Unwrap() error { return c.kind }

// Recover turns a panic into an [*Error] at p. Defer it around a dependency's
// parser, which makes no promise about hostile input.
func Recover(p Place, err *error) {
	if v := recover(); v != nil {
		*err = Errorf(p, "malformed input: %v", v)
	}
}
