// Analyze draws computation against communication for each application, and how
// its regions scale, from Caliper profiles, LAMMPS logs and the CSVs of queries.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/benchpark"
	"github.com/perfwarp/perfwarp/query/breakdown"
	"github.com/perfwarp/perfwarp/query/load"
)

type flags struct {
	Paths         []string          `arg:"positional" placeholder:"PATH" help:"folders or files of profiles and LAMMPS logs, and CSVs with computation or communication in their names"`
	Computation   []string          `arg:"--computation" placeholder:"CSV" help:"CSVs of queries that hold computation times"`
	Communication []string          `arg:"--communication" placeholder:"CSV" help:"CSVs of queries that hold communication times"`
	Metric        string            `arg:"--metric" help:"the time to draw; by default Avg time/rank (exc), or the nearest that a profile has"`
	Regions       []string          `arg:"--query-regions-byname" placeholder:"[APP=]REGION" help:"count only regions whose name contains this, and all below them"`
	Exclude       []string          `arg:"--exclude-regions" placeholder:"[APP=]REGION" help:"leave out regions whose name contains this, and all below them"`
	Prefixes      []string          `arg:"--communication-regions" placeholder:"[APP=]PREFIX" help:"regions that communicate; by default MPI_, and for LAMMPS Comm and Sync"`
	Set           map[string]string `arg:"--set" placeholder:"KEY=VALUE" help:"metadata for runs that lack it, such as application_name=lulesh"`
	Strict        bool              `arg:"--strict" help:"write nothing if a file cannot be read; otherwise the outputs tell of it, and the exit status is 3"`
	cli.Reading

	Group     string       `arg:"--group" default:"cluster" placeholder:"KEY" help:"metadata by which bars stand together"`
	Hatch     string       `arg:"--hatch" placeholder:"KEY" help:"metadata that hatching tells; by default the ROCm version, if the runs have one"`
	Scaling   *query.Study `arg:"--scaling" placeholder:"strong|weak" help:"also draw the time of each region against the resources"`
	Resources string       `arg:"--resources" placeholder:"KEY" help:"metadata that counts them; by default n_resources, jobsize, mpi.world.size or n_nodes"`
	Outdir    string       `arg:"--outdir" default:"." placeholder:"DIR" help:"folder for breakdown.csv and the charts, as PNG and SVG"`
}

func (flags) Description() string {
	return "Draw computation against communication for each application, averaged over trials, and scaling by region."
}

func (flags) Epilogue() string {
	return `Examples:
  analyze wkp/ --query-regions-byname amg2023=Problem kripke=Solve --outdir charts
  analyze computation-time.csv communication-time.csv
  analyze runs/ --scaling weak --resources jobsize`
}

func main() { cli.Main(run) }

func run(ctx context.Context, env *cli.Env, f *flags) error {
	if err := f.check(); err != nil {
		return err
	}
	var runs breakdown.Runs
	err := errors.Join(f.readProfiles(ctx, env, &runs),
		f.readTables(ctx, env, &runs, breakdown.Computation, f.Computation),
		f.readTables(ctx, env, &runs, breakdown.Communication, f.Communication))
	cli.Warn(env, runs.Warnings())
	partial := cli.Skipped(env, runs.Skipped)
	if err != nil {
		return err
	}
	means, err := runs.Means(breakdown.Options{Group: f.Group, Hatch: f.Hatch, Resources: f.Resources, Defaults: f.Set})
	if err != nil {
		return err
	}
	cli.Warn(env, means.Warnings)
	charts, err := means.Bars()
	if err != nil {
		return err
	}
	if f.Scaling != nil {
		lines, err := means.Scaling(*f.Scaling)
		if err != nil {
			return err
		}
		charts = append(charts, lines...)
	} else if key := means.Resources(); key != "" {
		env.Notef("the runs differ in %s: --scaling strong or --scaling weak draws how their regions scale", key)
	}

	err = f.write(env, "breakdown.csv", means.WriteCSV)
	for _, c := range charts {
		err = cmp.Or(err, f.write(env, c.Name+".png", c.Figure.WritePNG), f.write(env, c.Name+".svg", c.Figure.WriteSVG))
	}
	return cmp.Or(err, partial)
}

func (f *flags) write(env *cli.Env, name string, write func(io.Writer) error) error {
	path := filepath.Join(f.Outdir, name)
	if err := env.Write(path, write); err != nil {
		return err
	}
	env.Printf("%s\n", path)
	return nil
}

// check also sorts the CSVs out of the paths.
func (f *flags) check() error {
	var rest []string
	for _, path := range f.Paths {
		switch name := strings.ToLower(filepath.Base(path)); {
		case !strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".csv"):
			rest = append(rest, path)
		case strings.Contains(name, "communication"):
			f.Communication = append(f.Communication, path)
		case strings.Contains(name, "computation"):
			f.Computation = append(f.Computation, path)
		default:
			return cli.Usagef("say what %s holds: put it after --computation or --communication", path)
		}
	}
	if f.Paths = rest; len(f.Paths)+len(f.Computation)+len(f.Communication) == 0 {
		return cli.Usagef("name a folder of profiles, or the CSVs of queries")
	}
	if len(f.Paths) == 0 && (f.Metric != "" || len(f.Regions)+len(f.Exclude)+len(f.Prefixes) > 0) {
		return cli.Usagef("the metric and the regions of a CSV are fixed: give those flags to query")
	}
	return nil
}

func (f *flags) readProfiles(ctx context.Context, env *cli.Env, runs *breakdown.Runs) error {
	if len(f.Paths) == 0 {
		return nil
	}
	files, err := load.Find(ctx, f.Paths, load.FindOptions{LAMMPS: true, Strict: f.Strict})
	if err != nil {
		return err
	}
	env.Protect(files.Paths...)
	loader := load.Loader(load.Options{KeepPartial: f.KeepPartial, Limits: f.Limits()})
	ensemble, err := query.Load(ctx, files.Paths, loader, query.Options{Strict: f.Strict, Skipped: files.Skipped, Progress: env.Progress("reading")})
	if err != nil {
		return err
	}
	runs.Skipped = ensemble.Skipped
	if _, err := ensemble.Values(query.Query{Metric: f.Metric}); f.Metric != "" && err != nil {
		return err
	}
	profiles, assumed := breakdown.Inherit(ensemble.Profiles, breakdown.SystemKey, f.Group, cmp.Or(f.Hatch, breakdown.ROCmKey))
	changes := breakdown.Changes{
		Metric: f.Metric, Regions: f.Regions, Exclude: f.Exclude, Communication: f.Prefixes, Application: f.Set[breakdown.ApplicationKey],
	}
	unmatched, err := changes.Check(profiles)
	cli.Warn(env, slices.Concat(ensemble.Warnings(), assumed, unmatched))
	if err != nil {
		return err
	}
	for _, p := range profiles {
		if err := runs.AddProfile(p, changes.Rule(p)); err != nil {
			return err
		}
	}
	return nil
}

func (f *flags) readTables(ctx context.Context, env *cli.Env, runs *breakdown.Runs, part breakdown.Part, paths []string) error {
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
		runs.AddTable(t, part)
	}
	return nil
}
