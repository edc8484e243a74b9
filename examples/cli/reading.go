package cli

import (
	"errors"
	"io"
	"math"
	"strings"

	"github.com/perfwarp/perfwarp/query"
)

// Reading holds the flags for files that end early or are very large. Embed it in
// the flags of a program that reads traces, profiles or recordings.
type Reading struct {
	KeepPartial bool   `arg:"--keep-partial" help:"use the whole part of a file that is cut short, with a warning"`
	RaiseLimits uint16 `arg:"--raise-limits" placeholder:"N" help:"multiply the limits on the size of an input by N"`
}

// Limits returns those of the flags, for the options of any reader.
func (r Reading) Limits() query.Limits {
	n, l := max(int64(r.RaiseLimits), 1), query.Limits{}.OrDefault()
	for _, limit := range []*int{&l.LineBytes, &l.Threads, &l.Depth, &l.Expansion} {
		*limit = int(min(int64(*limit)*n, math.MaxInt32))
	}
	l.DocumentBytes *= n
	return l
}

// remedy returns the flag that could get past err, in a sentence, or "".
func (r Reading) remedy(err error) string {
	var cut interface{ Keepable() bool }
	switch {
	case !r.KeepPartial && errors.Is(err, io.ErrUnexpectedEOF) && (!errors.As(err, &cut) || cut.Keepable()):
		return "to use the part that is whole, pass --keep-partial"
	case errors.Is(err, query.ErrLimit) && strings.Contains(err.Error(), "Limits."):
		return "if the file is sound and there is memory for it, multiply the limits with --raise-limits N"
	}
	return ""
}
