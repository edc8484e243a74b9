// Analyze draws computation against communication for each application, and how
// its regions scale, from Caliper profiles, LAMMPS logs and the CSVs of queries.
package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/benchpark"
	"github.com/perfwarp/perfwarp/query/breakdown"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/table"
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
	Strict        bool              `arg:"--strict" help:"stop at a file that cannot be read"`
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
	if cli.Warn(env, runs.Warnings()); err != nil {
		return err
	}
	means, err := runs.Means(breakdown.Options{Group: f.Group, Hatch: f.Hatch, Resources: f.Resources, Defaults: f.Set})
	if err != nil {
		return err
	}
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

	rec := means.Record()
	defer rec.Release()
	err = f.write(env, "breakdown.csv", func(w io.Writer) error { return table.WriteCSV(w, rec) })
	for _, c := range charts {
		err = cmp.Or(err, f.write(env, c.Name+".png", c.Figure.WritePNG), f.write(env, c.Name+".svg", c.Figure.WriteSVG))
	}
	return err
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
	ensemble, err := query.Load(ctx, files.Paths, loader, query.Options{Strict: f.Strict, Progress: env.Progress("reading")})
	if err != nil {
		return err
	}
	if _, err := ensemble.Values(query.Query{Metric: f.Metric}); f.Metric != "" && err != nil {
		return err
	}
	cli.Warn(env, ensemble.Skipped)
	profiles, assumed := breakdown.Inherit(ensemble.Profiles, breakdown.SystemKey, f.Group, cmp.Or(f.Hatch, breakdown.ROCmKey))
	cli.Warn(env, slices.Concat(files.Warnings, ensemble.Warnings(), assumed))
	for _, p := range profiles {
		if err := runs.AddProfile(p, f.rule(p.Metadata[breakdown.ApplicationKey])); err != nil {
			return err
		}
	}
	return nil
}

// rule returns the usual rule of an application with what the flags change.
func (f *flags) rule(application string) breakdown.Rule {
	r := breakdown.RuleFor(application)
	r.Metric = f.Metric
	for list, words := range map[*[]string][]string{&r.Regions: f.Regions, &r.Exclude: f.Exclude, &r.Communication: f.Prefixes} {
		var own []string
		for _, word := range words {
			if app, region, scoped := strings.Cut(word, "="); !scoped {
				own = append(own, word)
			} else if app == "" || strings.EqualFold(app, application) {
				own = append(own, region)
			}
		}
		if own != nil {
			*list = own
		}
	}
	return r
}

func (f *flags) readTables(ctx context.Context, env *cli.Env, runs *breakdown.Runs, part breakdown.Part, paths []string) error {
	env.Protect(paths...)
	for _, path := range paths {
		t, err := benchpark.ReadCSVFile(ctx, path, benchpark.ReadOptions{KeepPartial: f.KeepPartial, Limits: f.Limits()})
		if err != nil {
			return err
		}
		cli.Warn(env, t.Warnings)
		runs.AddTable(t, part)
	}
	return nil
}
