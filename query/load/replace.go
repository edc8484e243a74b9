package load

import (
	"context"
	"fmt"

	"github.com/perfwarp/perfwarp/calltree/pprof"
	"github.com/perfwarp/perfwarp/internal/input"
)

// CheckReplace returns an error if the file at old holds a trace, a recording or a
// profile, and the one at next is of another kind. A program asks this before it
// renames its output, since a slip such as "--html rank*.data" names a measurement.
func CheckReplace(ctx context.Context, old, next string) error {
	was, will := kindOf(old), kindOf(next)
	switch was {
	case input.ParaverTrace, input.ParaverPCF, input.ParaverRow, input.Caliper, input.PerfData, input.LAMMPS:
	case input.ArrowFile, input.ArrowStream:
		if will == input.ArrowFile || will == input.ArrowStream {
			return nil
		}
		fallthrough
	case input.JSON, input.OtherText, input.OtherBinary: // Only reading tells these from other files.
		if was = profileKind(ctx, old); was == "" {
			return ctx.Err()
		}
		will = profileKind(ctx, next)
	default:
		return nil
	}
	if was != will {
		return fmt.Errorf("it is %s, and the output is not", was)
	}
	return nil
}

// profileKind returns the kind of a file that reads as a profile, and otherwise "".
func profileKind(ctx context.Context, path string) input.Kind {
	s := source{ctx: ctx, path: path, Options: Options{KeepPartial: true}}
	if _, err := s.read(); err != nil {
		return ""
	}
	if s.report != nil {
		return "a SambaTune report"
	}
	kind := kindOf(path)
	switch kind {
	case input.JSON:
		return "a Caliper profile in JSON"
	case input.OtherText, input.OtherBinary:
		if _, err := pprof.ReadFile(ctx, path, pprof.Options{}); err == nil {
			return "a pprof profile"
		}
		return "a file of folded stacks"
	case input.ArrowFile, input.ArrowStream:
		return "a stored profile"
	}
	return kind
}
