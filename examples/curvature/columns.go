package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/examples/clustering"
	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/query/table"
)

// textColumns are the names that the labels may have, as they need not be numbers.
func (f *flags) textColumns() []string {
	if f.Label == "" {
		return nil
	}
	return []string{f.Label, "column" + f.Label}
}

// assignColumns gives the job its features and weight, and returns the true labels, if any.
func (f *flags) assignColumns(env *cli.Env, data *table.Table, job *clustering.Job) (truth []int32, err error) {
	label, err := f.column(data, f.Label)
	if err != nil {
		return nil, err
	}
	if job.Options.Weight, err = f.column(data, f.Weight); err != nil {
		return nil, err
	}
	if job.Model == nil && len(f.Features) == 0 {
		err = data.RequireNumbers()
		job.Options.Features = defaultFeatures(env, data, label, job.Options.Weight)
		if err == nil && job.Options.Features == nil {
			err = fmt.Errorf("%s: no column of numbers is left to cluster", f.Data)
		}
		if err != nil {
			return nil, err
		}
	}
	for k, name := range job.Options.Features {
		if job.Options.Features[k], err = f.column(data, name); err != nil {
			job.Options.Features[k] = name // a formula, which the pipeline resolves
		}
	}
	if err := checkColumns(data, job, label); err != nil || label == "" {
		return nil, err
	}
	return trueLabels(data.Column(data.Schema().FieldIndices(label)[0])), nil
}

// column returns the name of the column that a flag gives by name, in any letter
// case, or by number.
func (f *flags) column(data *table.Table, given string) (string, error) {
	if given == "" || data.Schema().HasField(given) {
		return given, nil
	}
	var names []string
	for i, field := range data.Schema().Fields() {
		if strings.EqualFold(field.Name, given) || strconv.Itoa(i+1) == given {
			return field.Name, nil
		}
		names = append(names, field.Name)
	}
	return "", fmt.Errorf("%s has no column %q, only %s", f.Data, given, strings.Join(names, ", "))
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

// trueLabels numbers the distinct values of a column. Noise is -1 or "noise", and
// an empty cell is pipeline.Unlabeled.
func trueLabels(column arrow.Array) []int32 {
	labels, numbers := make([]int32, column.Len()), map[string]int32{}
	for i := range labels {
		text := column.ValueStr(i)
		label, known := numbers[text]
		if !known {
			label = int32(len(numbers))
			switch v, _ := strconv.ParseFloat(strings.NewReplacer("−", "-", ",", ".").Replace(text), 64); {
			case column.IsNull(i):
				label = pipeline.Unlabeled
			case v == pipeline.Noise || strings.EqualFold(text, "noise"):
				label = pipeline.Noise
			}
			numbers[text] = label
		}
		labels[i] = label
	}
	return labels
}

// withClusters returns the table with the column "cluster" at its end. An input
// column of that name becomes "input_cluster".
func withClusters(data *table.Table, result *pipeline.Result) arrow.Record {
	clusters := result.Record()
	defer clusters.Release()
	fields := data.Schema().Fields()
	for i := range fields {
		if strings.EqualFold(fields[i].Name, "cluster") {
			for taken := true; taken; taken = data.Schema().HasField(fields[i].Name) {
				fields[i].Name = "input_" + fields[i].Name
			}
		}
	}
	schema := arrow.NewSchema(append(fields, clusters.Schema().Field(0)), nil)
	return array.NewRecord(schema, slices.Concat(data.Columns(), clusters.Columns()), data.NumRows())
}
