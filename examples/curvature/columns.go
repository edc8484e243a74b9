package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/examples/clustering"
	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/query/table"
)

// assignColumns sets the features and the weight of the job, and replaces f.Label by the
// exact name of its column.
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
		if opts.Features, err = defaultFeatures(env, data, f.Label, opts.Weight); err != nil {
			return err
		}
		if opts.Features == nil {
			return fmt.Errorf("%s: no column of numbers is left to cluster", f.Data)
		}
	}
	for k, given := range opts.Features {
		name, _ := data.ColumnNamed(given) // If there is no such column, the pipeline reads it as a formula.
		opts.Features[k] = cmp.Or(name, given)
	}
	used := usedColumns(data, job)
	if slices.Contains(used, f.Label) {
		return cli.Usagef("column %q holds the true labels, so it can be neither a feature nor the weight", f.Label)
	}
	for _, name := range used {
		if err := data.RequireNumbers(name); err != nil {
			return err
		}
	}
	return nil
}

// defaultFeatures returns the columns of measurements. It leaves out the taken columns,
// and those whose names suggest that they hold cluster labels.
func defaultFeatures(env *cli.Env, data *table.Table, taken ...string) (names []string, err error) {
	measured, err := data.Measurements(taken...)
	if err != nil {
		return nil, fmt.Errorf("%w; or name the columns to cluster with --features", err)
	}
	for _, field := range data.Schema().Fields() {
		switch name := field.Name; {
		case slices.Contains(taken, name):
		case !slices.Contains(measured, name):
			env.Notef("column %q is empty or holds text, ids, an index or dates, so it is no feature; see --features", name)
		case slices.Contains([]string{"label", "class", "cluster", "clusterid"}, strings.ToLower(name)):
			env.Notef("column %q looks like an answer, so it is no feature; see --label-column and --features", name)
		default:
			names = append(names, name)
		}
	}
	return names, nil
}

// usedColumns returns the columns that the job computes with, whether or not they have
// been read as numbers.
func usedColumns(data *table.Table, job *clustering.Job) []string {
	fields := data.Schema().Fields()
	for i := range fields {
		fields[i].Type = arrow.PrimitiveTypes.Float64
	}
	names := job.Options.Features
	if job.Model != nil {
		names = job.Model.Columns()
	}
	used := []string{job.Options.Weight}
	for _, name := range names {
		features, _ := feature.Resolve(arrow.NewSchema(fields, nil), name) // The pipeline reports an unknown feature.
		for _, f := range features {
			used = append(used, f.Column, f.Divisor)
		}
	}
	return slices.DeleteFunc(used, func(name string) bool { return name == "" })
}
