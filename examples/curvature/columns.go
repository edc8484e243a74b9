package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/examples/clustering"
	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/query/table"
)

// assignColumns gives the job its features and weight, and resolves f.Label.
func (f *flags) assignColumns(env *cli.Env, data *table.Table, job *clustering.Job) (err error) {
	opts := &job.Options
	opts.Weight = f.Weight
	for _, name := range []*string{&f.Label, &opts.Weight} {
		if *name != "" {
			if *name, err = data.ColumnNamed(*name); err != nil {
				return err
			}
		}
	}
	if job.Model == nil && len(f.Features) == 0 {
		if err := data.RequireNumbers(); err != nil {
			return err
		}
		if opts.Features = defaultFeatures(env, data, f.Label, opts.Weight); opts.Features == nil {
			return fmt.Errorf("%s: no column of numbers is left to cluster", f.Data)
		}
	}
	for k, given := range opts.Features {
		name, _ := data.ColumnNamed(given) // else it is a formula, which the pipeline resolves
		opts.Features[k] = cmp.Or(name, given)
	}
	return checkColumns(data, job, f.Label)
}

// defaultFeatures returns the numeric columns, less those that have another job or hold an answer.
func defaultFeatures(env *cli.Env, data *table.Table, taken ...string) (names []string) {
	numeric := feature.Available(data.Schema())
	for _, field := range data.Schema().Fields() {
		switch name := field.Name; {
		case slices.Contains(taken, name):
		case !slices.Contains(numeric, name):
			env.Notef("column %q is not numeric, so it is no feature", name)
		case slices.Contains([]string{"label", "class", "cluster", "clusterid"}, strings.ToLower(name)):
			env.Notef("column %q looks like an answer, so it is no feature; see --label-column and --features", name)
		default:
			names = append(names, name)
		}
	}
	return names
}

// checkColumns names the first cell that should be a number and is not, and keeps
// the truth out of the features.
func checkColumns(data *table.Table, job *clustering.Job, label string) error {
	used := append([]string{job.Options.Weight}, job.Options.Features...)
	features, _ := feature.Resolve(data.Schema(), job.Options.Features...) // the pipeline reports an unknown one
	if job.Model != nil {
		features = job.Model.Features()
	}
	for _, f := range features {
		used = append(used, f.Column, f.Divisor)
	}
	for _, name := range used {
		if name == "" || !data.Schema().HasField(name) {
			continue
		}
		if name == label {
			return cli.Usagef("column %q holds the true labels, so it can be neither a feature nor the weight", label)
		}
		if err := data.RequireNumbers(name); err != nil {
			return err
		}
	}
	return nil
}
