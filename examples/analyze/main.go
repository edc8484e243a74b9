// Analyze draws computation against communication for each application, and how its regions
// scale and will grow, from profiles, LAMMPS logs and the CSVs of queries.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/benchpark"
	"github.com/perfwarp/perfwarp/query/breakdown"
	"github.com/perfwarp/perfwarp/query/chart"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/model"
	"github.com/perfwarp/perfwarp/query/study"
)

func main() { cli.Main(run) }

func run(ctx context.Context, env *cli.Env, f *flags) (err error) {
	if err := f.check(); err != nil {
		return err
	}
	profiles := new(query.Ensemble)
	if len(f.Paths) > 0 {
		profiles, err = study.Load(ctx, f.Paths, load.Loader(load.Options{KeepPartial: f.KeepPartial, Limits: f.Limits()}), study.Options{
			Where: f.Where, Derive: f.Derive, Ignore: f.Ignore, Strict: f.Strict, Progress: env.Progress("reading"), Found: env.Protect,
		})
		if err != nil {
			return err
		}
		cli.Warn(env, profiles.Warnings())
	}
	if err := env.Supersede(study.Earlier(f.Outdir)...); err != nil {
		return err
	}
	if len(f.Predict) == 0 {
		err = f.breakDown(ctx, env, profiles)
	} else {
		err = f.predict(ctx, env, profiles)
	}
	for _, path := range f.written {
		env.Printf("%s\n", path)
	}
	return err
}

// breakDown prints and draws the bars, and the scaling if that is asked for.
func (f *flags) breakDown(ctx context.Context, env *cli.Env, profiles *query.Ensemble) error {
	var runs breakdown.Runs
	opts := breakdown.Options{Group: f.Group, Hatch: f.Hatch, Resources: f.Resources, Defaults: f.Set, Ignore: f.Ignore}
	warnings, err := runs.AddAll(profiles, f.changes(), opts)
	err = cmp.Or(err, f.addTables(ctx, env, &runs, breakdown.Computation, f.Computation), f.addTables(ctx, env, &runs, breakdown.Communication, f.Communication))
	cli.Warn(env, append(warnings, runs.Warnings()...))
	partial := cli.Skipped(env, runs.Skipped)
	if err != nil {
		return err
	}
	means, err := runs.Means(opts)
	if err != nil {
		return err
	}
	if n := runs.NumLeftOut(); n > 0 {
		if f.Strict {
			return fmt.Errorf("%d of the runs would be left out", n)
		}
		partial = cmp.Or(partial, cli.Exit(3, fmt.Sprintf("the answer is partial: %d of the runs are left out", n)))
	}
	cli.Warn(env, means.Warnings)
	charts, err := means.Charts(f.Scaling)
	if err != nil {
		return err
	}
	if key := means.Resources(); key != "" && f.Scaling == nil && len(f.Predict) == 0 {
		env.Notef("the runs differ in %s: --scaling strong or weak draws how their regions scale, and --predict N how they will", key)
	}
	printed := env.Write("-", func(w io.Writer) error { return means.WriteText(w, f.Scaling) })
	return cmp.Or(printed, f.write(env, "breakdown.csv", means.WriteCSV, charts), partial)
}

func (f *flags) addTables(ctx context.Context, env *cli.Env, runs *breakdown.Runs, part breakdown.Part, paths []string) error {
	env.Protect(paths...)
	for _, path := range paths {
		t, err := benchpark.ReadCSVFile(ctx, path, benchpark.ReadOptions{KeepPartial: f.KeepPartial, Limits: f.Limits()})
		if err != nil {
			return err
		}
		if f.Strict && len(t.Skipped) > 0 {
			return fmt.Errorf("%s is partial: %v", path, t.Skipped[0])
		}
		cli.Warn(env, t.Warnings)
		runs.AddTable(t.Meeting(f.Where...), part)
	}
	return nil
}

// predict writes the models, and then the bars if the metric has any.
func (f *flags) predict(ctx context.Context, env *cli.Env, profiles *query.Ensemble) error {
	changes := f.changes()
	if _, err := changes.Check(profiles.Profiles); err != nil {
		return err
	}
	kept := func(p *calltree.Profile) calltree.Selection { return changes.Rule(p).Kept() }
	outlook, err := model.Forecast(ctx, profiles, f.Predict, model.Options{Metric: f.Metric, Ranks: f.Ranks, Select: kept})
	if err != nil {
		return err
	}
	if err := cmp.Or(env.Write("-", outlook.WriteText), f.write(env, "models.csv", outlook.WriteCSV, outlook.Charts())); err != nil {
		return err
	}
	if f.Scaling == nil && (outlook.Unit != "sec" || !profiles.Profiles[0].Metric(outlook.Metric).Adds()) {
		return cli.Skipped(env, outlook.Skipped)
	}
	return cmp.Or(f.breakDown(ctx, env, profiles), cli.Skipped(env, outlook.Skipped[len(profiles.Skipped):]))
}

// write writes a table and its charts, and notes their paths.
func (f *flags) write(env *cli.Env, name string, table func(io.Writer) error, charts []chart.Named) error {
	write := func(name string, fill func(io.Writer) error) error {
		path := filepath.Join(f.Outdir, name)
		err := env.Write(path, fill)
		if err == nil {
			f.written = append(f.written, path)
		}
		return err
	}
	err := write(name, table)
	for _, c := range charts {
		err = cmp.Or(err, write(c.Name+".png", c.Figure.WritePNG), write(c.Name+".svg", c.Figure.WriteSVG))
	}
	return err
}
