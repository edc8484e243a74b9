package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/perfwarp/perfwarp/fscm/chart"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/paraver"
)

// track gives the phases of several traces the same ids. Each trace's outputs start with its name.
func (j *job) track(ctx context.Context) error {
	var runs []*paraver.Bursts
	for _, trace := range j.f.Traces {
		bursts, err := j.read(ctx, trace)
		if err != nil {
			return err
		}
		defer bursts.Release()
		runs = append(runs, bursts)
	}
	series, err := phase.Track(ctx, runs, j.options())
	if failed, ok := errors.AsType[*phase.RunError](err); ok {
		return fmt.Errorf("%s: %w", j.f.Traces[failed.Run], failed.Err)
	} else if err != nil {
		return err
	}
	for k, stem := range paraver.DistinctStems(j.f.Traces) {
		one := *j
		one.Job, one.stem, one.clustered = j.WithPrefix(stem+"."), stem, j.Path(stem+".clustered")
		if _, err := one.writeAll(ctx, runs[k], series.Runs[k]); err != nil {
			return err
		}
	}

	table := series.Table(j.f.Traces...)
	defer table.Release()
	if err := cmp.Or(j.Supersede("trends.png"), j.WriteTable("tracking.csv", table)); err != nil {
		return err
	}
	if !j.f.NoPlots && table.NumRows() > 0 {
		trends, err := chart.Trends(table, pictureOptions("", runs[0].PCF))
		if err != nil {
			return err
		}
		if err := j.env.Write(j.Path("trends.png"), trends.WritePNG); err != nil {
			return err
		}
	}
	return j.env.Write("-", func(w io.Writer) error { return series.WriteText(w, j.f.Traces...) })
}
