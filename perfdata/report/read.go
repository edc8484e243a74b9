package report

import (
	"context"
	"errors"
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
		if n := len(result.Machines); n > 0 {
			r.Machine = result.Machines[n-1]
		}
	}
	r.Recording = perfdata.Merge(parts...)
	return r, nil
}
