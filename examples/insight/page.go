package main

import (
	"context"
	"io"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/paraver/insight/report"
)

func writePage(ctx context.Context, env *cli.Env, f *flags, series *insight.Series) error {
	if f.HTML == "" {
		return nil
	}
	var opts report.Options
	if !f.NoClusters {
		opts.Warp = phase.Warp
	}
	err := env.Write(f.HTML, func(w io.Writer) error { return report.Write(ctx, w, series, opts) })
	if err == nil && f.HTML != "-" {
		env.Notef("wrote %s", f.HTML)
	}
	return err
}
