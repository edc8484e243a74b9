// Package diag builds the errors and collects the warnings that readers return.
package diag

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/perfwarp/perfwarp"
)

// Indivisible is like [At], and also marks the error as one from an input of which no
// part can be kept.
func Indivisible(p perfwarp.Place, err error) error {
	err = At(p, err)
	if e, ok := errors.AsType[*perfwarp.Error](err); ok {
		e.Indivisible = true
	}
	return err
}

// Errorf returns an [*perfwarp.Error] at p whose cause is formatted as by [fmt.Errorf].
func Errorf(p perfwarp.Place, format string, args ...any) error {
	return &perfwarp.Error{Place: p, Err: fmt.Errorf(format, args...)}
}

// At wraps err in a [*perfwarp.Error] at p. It returns err unchanged if that is nil or
// has a place already.
func At(p perfwarp.Place, err error) error {
	if err == nil {
		return nil
	}
	if _, placed := errors.AsType[*perfwarp.Error](err); placed {
		return err
	}
	return &perfwarp.Error{Place: p, Err: err}
}

// Truncatedf returns a cause that matches [perfwarp.ErrTruncated].
func Truncatedf(format string, args ...any) error {
	return &cause{perfwarp.ErrTruncated, "the file is cut short: " + fmt.Sprintf(format, args...)}
}

// Limit returns a cause that matches [perfwarp.ErrLimit]. It names what there is too
// much of, and the option that raises the bound.
func Limit(what string, bound int64, option string) error {
	return &perfwarp.LimitError{What: what, Bound: bound, Option: option}
}

// Formatf returns a cause that matches [perfwarp.ErrFormat].
func Formatf(format string, args ...any) error {
	return &cause{perfwarp.ErrFormat, fmt.Sprintf(format, args...)}
}

// A cause matches its kind without repeating the kind's text.
type cause struct {
	kind error
	text string
}

func (c *cause) Error() string { return c.text }
func (c *cause) Unwrap() error { return c.kind }

// Recover turns a panic into an [*perfwarp.Error] at p. Defer it around a dependency's
// parser, which makes no promise about hostile input.
func Recover(p perfwarp.Place, err *error) {
	if v := recover(); v != nil {
		*err = Errorf(p, "malformed input: %v", v)
	}
}

// Version parses the version of a stored format. Unless that is from 1 to newest, it
// returns a cause that matches [perfwarp.ErrFormat].
func Version(format, version string, newest int) (int, error) {
	n, err := strconv.Atoi(version)
	if err != nil || n < 1 || n > newest {
		return 0, Formatf("the %s has version %.20q, and this program reads versions up to %d", format, version, newest)
	}
	return n, nil
}
