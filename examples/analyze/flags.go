package main

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/breakdown"
	"github.com/perfwarp/perfwarp/query/model"
)

type flags struct {
	Paths    []string     `arg:"positional" placeholder:"PATH" help:"folders or files of profiles, LAMMPS logs and Extra-P's text, and CSVs with computation or communication in their names"`
	Outdir   string       `arg:"--outdir" default:"." placeholder:"DIR" help:"folder for breakdown.csv, models.csv and the charts, which replace those of an earlier run"`
	Scaling  *query.Study `arg:"--scaling" placeholder:"strong|weak" help:"also print the speed-up and efficiency, and draw the time of each region against the resources"`
	Predict  []model.Size `arg:"--predict" placeholder:"[KEY=]N" help:"model each region's growth, and predict it at this size; name two keys for two parameters"`
	Metric   string       `arg:"--metric" help:"what to draw and to model; by default each profile's time, as the mean over its ranks"`
	Regions  []string     `arg:"--query-regions-byname" placeholder:"[APP=]REGION" help:"count only regions whose name contains this, and all below them"`
	Exclude  []string     `arg:"--exclude-regions" placeholder:"[APP=]REGION" help:"leave out regions whose name contains this, and all below them"`
	Prefixes []string     `arg:"--communication-regions" placeholder:"[APP=]PREFIX" help:"regions that communicate; by default MPI_, and for LAMMPS Comm and Sync"`
	cli.Runs

	Resources     string            `arg:"--resources" placeholder:"KEY" help:"metadata that counts the resources of a run; by default n_resources, jobsize, mpi.world.size or n_nodes"`
	Group         string            `arg:"--group" default:"cluster" placeholder:"KEY" help:"metadata by which bars stand together"`
	Hatch         string            `arg:"--hatch" placeholder:"KEY" help:"metadata that the hatching of a bar shows; by default the ROCm version, if the runs have one"`
	Set           map[string]string `arg:"--set" placeholder:"KEY=VALUE" help:"metadata for runs that lack it, such as application_name=lulesh"`
	Computation   []string          `arg:"--computation" placeholder:"CSV" help:"CSVs of queries that hold computation times"`
	Communication []string          `arg:"--communication" placeholder:"CSV" help:"CSVs of queries that hold communication times"`
	Strict        bool              `arg:"--strict" help:"write nothing if a file cannot be read or a run is left out; otherwise the outputs tell of it, and the exit status is 3"`
	cli.Reading

	written []string // the paths of the outputs so far
}

func (flags) Description() string {
	return "Splits the time of runs into computation and communication, shows how they scale, and predicts larger runs."
}

func (flags) CommonFlags() []string {
	return []string{"--outdir", "--query-regions-byname", "--scaling", "--predict", "--where", "--metric"}
}

func (flags) Epilogue() string {
	return `Examples:
  analyze wkp/ --query-regions-byname amg2023=Problem kripke=Solve --outdir charts
  analyze computation-time.csv communication-time.csv
  analyze runs/ --scaling weak --resources jobsize
  analyze runs/ --predict 4096
  analyze runs/ --where cluster=tioga --predict jobsize=4096 problem_size=100`
}

// check refuses flags that do not go together, and moves the CSVs out of the paths.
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
	f.Paths = rest
	if len(f.Paths)+len(f.Computation)+len(f.Communication) == 0 {
		return cli.Usagef("name a folder of profiles, or the CSVs of queries")
	}
	if len(f.Paths) == 0 && (f.Metric != "" || len(f.Regions)+len(f.Exclude)+len(f.Prefixes) > 0) {
		return cli.Usagef("the metric and the regions of a CSV are fixed: give those flags to query")
	}
	if len(f.Paths) == 0 && (f.Ranks != nil || len(f.Derive)+len(f.Predict) > 0) {
		return cli.Usagef("--ranks, --derive and --predict need profiles, which have regions")
	}
	if len(f.Predict) == 1 {
		f.Predict[0].Key = cmp.Or(f.Predict[0].Key, f.Resources)
	}
	return nil
}

func (f *flags) changes() breakdown.Changes {
	return breakdown.Changes{
		Metric: f.Metric, Ranks: f.Ranks, Regions: f.Regions, Exclude: f.Exclude, Communication: f.Prefixes, Application: f.Set[breakdown.ApplicationKey],
	}
}
