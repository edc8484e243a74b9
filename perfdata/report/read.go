package report

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"

	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/adaptyst"
)

// ReadFiles reads perf recordings, or Adaptyst's result folders, as one run. The
// first path tells which they are. Any other kind is [perfdata.ErrFormat].
func ReadFiles(ctx context.Context, paths []string, opts perfdata.Options) (*Run, error) {
	rec, err := perfdata.ReadFiles(ctx, paths, opts)
	if err == nil {
		return &Run{Recording: rec, limits: opts.Limits}, nil
	}
	if bad, ok := errors.AsType[*perfdata.Error](err); ok && errors.Is(err, perfdata.ErrFormat) && bad.File == paths[0] {
		if info, err := os.Stat(paths[0]); err == nil && info.IsDir() {
			return readAdaptyst(ctx, paths, adaptyst.Options{KeepPartial: opts.KeepPartial, Limits: opts.Limits, SourceLines: opts.SourceLines})
		}
	}
	return nil, err
}

func readAdaptyst(ctx context.Context, folders []string, opts adaptyst.Options) (*Run, error) {
	r := &Run{Sources: map[string]string{}, limits: opts.Limits}
	var parts []*perfdata.Recording
	for _, folder := range folders {
		result, err := adaptyst.ReadFile(ctx, folder, opts)
		if err != nil {
			return nil, err
		}
		parts = append(parts, result.Recording)
		maps.Copy(r.Sources, result.Sources)
		switch n := len(result.Machines); {
		case n == 1:
			r.Machine = result.Machines[0]
		case n > 1:
			result.Recording.Warnings = append(result.Recording.Warnings, perfdata.Warning{Count: 1, Message: fmt.Sprintf(
				"the run's roofline.csv has %d rows of ceilings, so none is drawn; name it with --ceilings, and a row with --ceilings-row", n)})
		}
	}
	r.Recording = perfdata.Merge(parts...)
	return r, nil
}
