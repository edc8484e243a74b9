// Analyze draws computation against communication for each application, and how
// its regions scale, from Caliper profiles, LAMMPS logs and the CSVs of queries.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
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
	Paths         []string `arg:"positional" placeholder:"PATH" help:"folders or files of profiles and LAMMPS logs, and CSVs with computation or communication in their names"`
	Computation   []string `arg:"--computation" placeholder:"CSV" help:"CSVs of queries that hold computation times"`
	Communication []string `arg:"--communication" placeholder:"CSV" help:"CSVs of queries that hold communication times"`
	Metric        string   `arg:"--metric" help:"the time to draw; by default Avg time/rank (exc), or the nearest that a profile has"`
	Regions       []string `arg:"--query-regions-byname" placeholder:"[APP=]REGION" help:"count only regions whose name contains this, and all below them"`
	Exclude       []string `arg:"--exclude-regions" placeholder:"[APP=]REGION" help:"leave out regions whose name contains this, and all below them"`
	Prefixes      []string `arg:"--communication-regions" placeholder:"[APP=]PREFIX" help:"regions that communicate; by default MPI_, and for LAMMPS Comm and Sync"`
	Set           []string `arg:"--set" placeholder:"KEY=VALUE" help:"metadata for runs that lack it, such as application_name=lulesh"`
	Strict        bool     `arg:"--strict" help:"stop at a file that cannot be read"`
	cli.Partial
	drawing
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

// A study is the rows of all inputs.
type study struct {
	parts, regions []breakdown.Row
	unit           string
}

func run(ctx context.Context, env *cli.Env, f *flags) error {
	if err := f.check(); err != nil {
		return err
	}
	var s study
	if err := errors.Join(f.readProfiles(ctx, env, &s), f.readTables(ctx, env, &s)); err != nil {
		return err
	}
	if len(s.parts) == 0 {
		return errors.New("no run has time in the chosen regions")
	}
	for _, row := range s.parts { // the rows of a run share its metadata
		for _, pair := range f.Set {
			key, value, _ := strings.Cut(pair, "=")
			row.Metadata[key] = cmp.Or(row.Metadata[key], value)
		}
	}
	if err := f.settle(s.parts); err != nil {
		return err
	}

	means := breakdown.Mean(s.parts, s.unit, f.keys()...)
	defer means.Release()
	if err := f.write(env, "breakdown.csv", func(w io.Writer) error { return table.WriteCSV(w, means) }); err != nil {
		return err
	}
	return f.draw(env, s)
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
	switch f.Paths = rest; {
	case len(f.Paths)+len(f.Computation)+len(f.Communication) == 0:
		return cli.Usagef("name a folder of profiles, or the CSVs of queries")
	case slices.ContainsFunc(f.Set, func(pair string) bool { return !strings.Contains(pair, "=") }):
		return cli.Usagef("--set takes KEY=VALUE")
	case f.Scaling != "" && f.Scaling != "strong" && f.Scaling != "weak":
		return cli.Usagef("--scaling is strong or weak")
	}
	return nil
}

func (f *flags) readProfiles(ctx context.Context, env *cli.Env, s *study) error {
	if len(f.Paths) == 0 {
		return nil
	}
	files, err := load.Find(ctx, f.Paths, load.FindOptions{LAMMPS: true, Strict: f.Strict})
	if err != nil {
		return err
	}
	env.Protect(files.Paths...)
	loader := load.Loader(load.Options{KeepPartial: f.KeepPartial})
	ensemble, err := query.Load(ctx, files.Paths, loader, query.Options{Strict: f.Strict, Progress: env.Progress("reading")})
	if err != nil {
		return err
	}
	if _, err := ensemble.Values(query.Query{Metric: f.Metric}); f.Metric != "" && err != nil {
		return err
	}
	profiles, assumed := breakdown.Inherit(ensemble.Profiles, breakdown.SystemKey, f.Group, cmp.Or(f.Hatch, breakdown.ROCmKey))
	cli.Warn(env, slices.Concat(files.Warnings, ensemble.Warnings(), assumed))

	told := make(map[string]bool)
	for _, p := range profiles {
		rule := f.rule(p.Metadata[breakdown.ApplicationKey])
		rows, warnings := rule.Split(p)
		for _, w := range warnings {
			if len(rows) == 0 || !told[w.Message] {
				env.Notef("warning: %s", w)
			}
			told[w.Message] = true
		}
		if len(rows) == 0 {
			continue
		}
		unit := rule.MetricOf(p).Unit
		if s.unit = cmp.Or(s.unit, unit); unit != "" && unit != s.unit {
			return fmt.Errorf("%s is in %s, but others are in %s: choose a --metric", p.Metadata[query.PathKey], unit, s.unit)
		}
		s.parts, s.regions = append(s.parts, rows...), append(s.regions, rule.ByRegion(p)...)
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

func (f *flags) readTables(ctx context.Context, env *cli.Env, s *study) error {
	metrics := make(map[string]bool)
	for i, paths := range [][]string{f.Computation, f.Communication} {
		region := []string{breakdown.Computation, breakdown.Communication}[i]
		for _, path := range paths {
			env.Protect(path)
			t, err := benchpark.ReadCSVFile(ctx, path, benchpark.Options{KeepPartial: f.KeepPartial})
			if err != nil {
				return err
			}
			cli.Warn(env, t.Warnings)
			rows := breakdown.FromTable(t, region)
			s.parts, s.regions, metrics[t.Metric] = append(s.parts, rows...), append(s.regions, rows...), true
			if strings.Contains(t.Metric, "time/rank") {
				s.unit = cmp.Or(s.unit, "sec")
			}
		}
	}
	if len(metrics) > 1 {
		env.Notef("warning: the CSVs hold different metrics: %q", slices.Sorted(maps.Keys(metrics)))
	}
	return nil
}
