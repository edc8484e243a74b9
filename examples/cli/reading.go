package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/query"
)

// Reading holds the flags for files that end early or are very large. Embed it in
// the flags of a program that reads traces, profiles or recordings.
type Reading struct {
	KeepPartial bool   `arg:"--keep-partial" help:"use the whole part of a file that is cut short, with a warning"`
	RaiseLimits uint16 `arg:"--raise-limits" placeholder:"N" help:"multiply the limits on the size of an input by N"`
}

// Limits returns those of the flags, for the options of any reader.
func (r Reading) Limits() perfwarp.Limits {
	n, l := max(int64(r.RaiseLimits), 1), perfwarp.Limits{}.OrDefault()
	for _, limit := range []*int{&l.LineBytes, &l.Threads, &l.Depth, &l.Expansion} {
		*limit = int(min(int64(*limit)*n, math.MaxInt32))
	}
	l.DocumentBytes *= n
	return l
}

// remedy returns the flag that could get past err, in a sentence, or "".
func (r Reading) remedy(err error) string {
	placed, isPlaced := errors.AsType[*perfwarp.Error](err)
	limit, isLimit := errors.AsType[*perfwarp.LimitError](err)
	switch {
	case !r.KeepPartial && errors.Is(err, perfwarp.ErrTruncated) && (!isPlaced || placed.Keepable()):
		return "to use the part that is whole, pass --keep-partial"
	case isLimit && strings.HasPrefix(limit.Option, "Limits."):
		return "if the file is sound and there is memory for it, multiply the limits with --raise-limits N"
	}
	return ""
}

var errPartial = errors.New("the result is partial")

// Skipped tells of the inputs that could not be read. If there are any, it returns
// the error with which the program should end once it has written what it has.
func Skipped(e *Env, skipped []query.Skip) error {
	if len(skipped) == 0 {
		return nil
	}
	Warn(e, skipped)
	if slices.ContainsFunc(skipped, func(s query.Skip) bool { return s.Truncated }) {
		e.Notef("to use the whole part of a file that is cut short, pass --keep-partial")
	}
	return fmt.Errorf("%w: %d of the inputs could not be read", errPartial, len(skipped))
}
