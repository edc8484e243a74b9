package load

import (
	"context"
	"fmt"

	"github.com/perfwarp/perfwarp/internal/input"
)

// CheckReplace returns an error if the file at old holds a trace, a recording or a
// profile, and the one at next is of another kind. A program asks this before it
// renames its output, since a slip such as "--html rank*.data" names a measurement.
func CheckReplace(ctx context.Context, old, next string) error {
	was, _ := Identify(ctx, old) // What cannot be read is no measurement.
	will, _ := Identify(ctx, next)
	if was != will && was != Pipe && isMeasurement(ctx, old) {
		return fmt.Errorf("it is %s, and the output is not", was)
	}
	return ctx.Err()
}

// isMeasurement believes a format without a mark only if the file can be read.
func isMeasurement(ctx context.Context, path string) bool {
	is, _ := with(ctx, path, TableOptions{Options: Options{KeepPartial: true}}, func(s *source) (bool, error) {
		if s.format.unmarked {
			_, err := s.profile()
			return err == nil, nil
		}
		return s.format.isCertain() || s.kind == input.ParaverPCF || s.kind == input.ParaverRow, nil
	})
	return is
}
