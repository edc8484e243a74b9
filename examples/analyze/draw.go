package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/query/breakdown"
	"github.com/perfwarp/perfwarp/query/chart"
)

// drawing holds the flags that shape the charts.
type drawing struct {
	Group     string `arg:"--group" default:"cluster" placeholder:"KEY" help:"metadata by which bars stand together"`
	Hatch     string `arg:"--hatch" placeholder:"KEY" help:"metadata that hatching tells; by default the ROCm version, if the runs have one"`
	Scaling   string `arg:"--scaling" placeholder:"strong|weak" help:"also draw the time of each region against the resources"`
	Resources string `arg:"--resources" placeholder:"KEY" help:"metadata that counts them; by default n_resources, jobsize, mpi.world.size or n_nodes"`
	Outdir    string `arg:"--outdir" default:"." placeholder:"DIR" help:"folder for breakdown.csv and the charts, as PNG and SVG"`

	written map[string]bool
}

// settle chooses the keys that the flags left open, and checks the others.
func (d *drawing) settle(rows []breakdown.Row) error {
	has := func(key string) bool {
		return slices.ContainsFunc(rows, func(r breakdown.Row) bool { return r.Metadata[key] != "" })
	}
	for _, key := range []string{d.Hatch, d.Resources, d.Group} {
		if key != "" && key != breakdown.SystemKey && !has(key) {
			return fmt.Errorf("no run has the metadata %q", key)
		}
	}
	if d.Hatch == "" && has(breakdown.ROCmKey) {
		d.Hatch = breakdown.ROCmKey
	}
	for _, key := range []string{"n_resources", "jobsize", "mpi.world.size", "n_nodes"} {
		for _, setting := range split(rows, breakdown.ApplicationKey, d.Group) {
			if d.Resources == "" && len(split(setting, key)) > 1 {
				d.Resources = key // runs of different sizes are no trials of each other
			}
		}
	}
	if d.Scaling != "" && d.Resources == "" {
		return errors.New("the runs do not differ in size: name the metadata that counts it with --resources")
	}
	return nil
}

// keys returns the metadata on which trials agree.
func (d *drawing) keys() (keys []string) {
	for _, key := range []string{breakdown.ApplicationKey, d.Group, d.Hatch, d.Resources} {
		if key != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// split groups rows by metadata, in the order of its values.
func split(rows []breakdown.Row, keys ...string) (groups [][]breakdown.Row) {
	byLabel := make(map[string][]breakdown.Row)
	for _, r := range rows {
		byLabel[label(r, "\x00", keys...)] = append(byLabel[label(r, "\x00", keys...)], r)
	}
	for _, l := range slices.Sorted(maps.Keys(byLabel)) {
		groups = append(groups, byLabel[l])
	}
	return groups
}

func label(r breakdown.Row, separator string, keys ...string) string {
	var words []string
	for _, key := range keys {
		if value := r.Metadata[key]; value != "" {
			words = append(words, value)
		}
	}
	return strings.Join(words, separator)
}

func (d *drawing) draw(env *cli.Env, s study) error {
	for _, rows := range split(s.parts, breakdown.ApplicationKey) {
		if err := d.drawBars(env, rows, s.unit); err != nil {
			return err
		}
	}
	if d.Scaling == "" {
		if d.Resources != "" {
			env.Notef("the runs differ in %s: --scaling strong or --scaling weak draws how their regions scale", d.Resources)
		}
		return nil
	}
	keys := []string{breakdown.ApplicationKey, d.Group, d.Hatch}
	for _, rows := range split(s.regions, keys...) {
		rows = slices.DeleteFunc(rows, func(r breakdown.Row) bool { return r.Metadata[d.Resources] == "" })
		if len(split(rows, d.Resources)) < 2 {
			continue
		}
		means := breakdown.Mean(rows, s.unit, d.Resources)
		title := fmt.Sprintf("%s: %s scaling by region", cmp.Or(label(rows[0], ", ", keys...), "Runs"), d.Scaling)
		figure, err := chart.Scaling(means, chart.ScalingOptions{Title: title, Value: "time", Resources: d.Resources, Series: "region", Weak: d.Scaling == "weak"})
		means.Release()
		if err != nil {
			return fmt.Errorf("%s: %w", title, err)
		}
		if err := d.save(env, cmp.Or(label(rows[0], "-", keys...), "runs")+"-"+d.Scaling, figure); err != nil {
			return err
		}
	}
	return nil
}

func (d *drawing) drawBars(env *cli.Env, rows []breakdown.Row, unit string) error {
	application := rows[0].Metadata[breakdown.ApplicationKey]
	opts := chart.BarOptions{Title: cmp.Or(application, "Runs") + ": computation and communication", Value: "time", Stack: "region", Group: d.Group, Hatch: d.Hatch}
	if d.Resources != "" && d.Resources != d.Group && d.Resources != d.Hatch {
		opts.Group += ", " + d.Resources
		for _, r := range rows {
			r.Metadata[opts.Group] = label(r, ", ", d.Group, d.Resources)
		}
	}
	means := breakdown.Mean(rows, unit, opts.Group, cmp.Or(d.Hatch, breakdown.ApplicationKey))
	defer means.Release()
	figure, err := chart.StackedBars(means, opts)
	if err != nil {
		return fmt.Errorf("%s: %w", opts.Title, err)
	}
	return d.save(env, cmp.Or(application, "runs")+"-bars", figure)
}

var unsafeInName = regexp.MustCompile(`^\.|[^\pL\pN.+-]`)

// save writes a figure under a name made from metadata, which may hold anything.
func (d *drawing) save(env *cli.Env, name string, figure *chart.Figure) error {
	name = fmt.Sprintf("%.60s", unsafeInName.ReplaceAllString(name, "_"))
	for d.written[strings.ToLower(name+".png")] {
		name += "_"
	}
	return errors.Join(d.write(env, name+".png", figure.WritePNG), d.write(env, name+".svg", figure.WriteSVG))
}

func (d *drawing) write(env *cli.Env, name string, write func(io.Writer) error) error {
	if d.written == nil {
		d.written = make(map[string]bool)
	}
	d.written[strings.ToLower(name)] = true
	path := filepath.Join(d.Outdir, name)
	err := env.Write(path, write)
	if err == nil {
		env.Printf("%s\n", path)
	}
	return err
}
