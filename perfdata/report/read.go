package report

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/adaptyst"
)

// ReadFiles reads perf recordings, or Adaptyst's result folders, as one run. The
// first path tells which they are. Any other kind is [perfdata.ErrFormat].
func ReadFiles(ctx context.Context, paths []string, opts perfdata.Options) (*Run, error) {
	rec, err := perfdata.ReadFiles(ctx, paths, opts)
	if err == nil {
		return &Run{Recording: rec, Files: paths, limits: opts.Limits}, nil
	}
	if bad, ok := errors.AsType[*perfdata.Error](err); ok && errors.Is(err, perfdata.ErrFormat) && bad.File == paths[0] {
		if info, err := os.Stat(paths[0]); err == nil && info.IsDir() {
			return readAdaptyst(ctx, paths, adaptyst.Options{KeepPartial: opts.KeepPartial, Limits: opts.Limits, SourceLines: opts.SourceLines})
		}
	}
	return nil, err
}

// ReadProfiles reads the profiles of a run's parts with a function such as load.ReadFile,
// and merges them. What only some of them measured is left out, with a warning.
func ReadProfiles(paths []string, read func(path string) (*calltree.Profile, error)) (*Run, error) {
	profiles := make([]*calltree.Profile, len(paths))
	for i, path := range paths {
		p, err := read(path)
		if err != nil {
			return nil, err
		}
		profiles[i] = new(*p)
		profiles[i].Warnings = slices.Concat(p.Warnings, storedWarnings(path, p))
	}
	aligned, notes, err := alignProfiles(profiles)
	if err != nil {
		return nil, err
	}
	merged, err := calltree.Merge(aligned...)
	if err != nil {
		return nil, err
	}
	merged.Warnings = append(merged.Warnings, notes...)
	return &Run{Profile: merged, Files: paths}, nil
}

func readAdaptyst(ctx context.Context, folders []string, opts adaptyst.Options) (*Run, error) {
	r := &Run{Sources: map[string]string{}, Files: folders, limits: opts.Limits}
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
