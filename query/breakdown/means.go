package breakdown

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
)

// Options name the metadata by which runs differ. Runs of one application that
// agree on it are trials of each other. The zero value is the default.
type Options struct {
	// Group is the key by which bars stand together. The default is [SystemKey].
	Group string
	// Hatch is the key that hatching tells. The default is [ROCmKey], if the runs have it.
	Hatch string
	// Resources is the key that counts nodes or ranks. The default is the first of
	// n_resources, jobsize, mpi.world.size and n_nodes that varies within a group.
	Resources string
	// Defaults is metadata for the runs that lack it.
	Defaults map[string]string
}

var resourceKeys = []string{"n_resources", "jobsize", "mpi.world.size", "n_nodes"}

// Means are the times of some runs, averaged over their trials.
type Means struct {
	parts, regions []row
	unit           string
	opts           Options // with the defaults chosen
}

// Means averages the runs so far. It fails if there are none, or if none has a key
// that the options name.
func (r *Runs) Means(opts Options) (*Means, error) {
	if len(r.parts) == 0 {
		return nil, errors.New("no run has time in the chosen regions")
	}
	opts.Group = cmp.Or(opts.Group, SystemKey)
	m := &Means{opts.pick(r.parts), opts.pick(r.regions), r.unit, opts}
	for _, key := range []string{opts.Hatch, opts.Resources, opts.Group} {
		if key != "" && key != SystemKey && !m.has(key) {
			return nil, fmt.Errorf("no run has the metadata %q", key)
		}
	}
	if opts.Hatch == "" && m.has(ROCmKey) {
		m.opts.Hatch = ROCmKey
	}
	if opts.Resources == "" {
		m.opts.Resources = m.varyingResources()
	}
	return m, nil
}

// pick returns the rows with metadata of their own: the keys that may matter.
func (o Options) pick(rows []row) []row {
	keys := append([]string{ApplicationKey, ROCmKey, o.Group, o.Hatch, o.Resources}, resourceKeys...)
	picked := slices.Clone(rows)
	for i, r := range rows {
		picked[i].metadata = make(map[string]string)
		for _, key := range keys {
			if value := cmp.Or(r.metadata[key], o.Defaults[key]); value != "" {
				picked[i].metadata[key] = value
			}
		}
	}
	return picked
}

func (m *Means) has(key string) bool {
	return slices.ContainsFunc(m.parts, func(r row) bool { return r.metadata[key] != "" })
}

func (m *Means) varyingResources() string {
	groups := groupBy(m.parts, ApplicationKey, m.opts.Group)
	for _, key := range resourceKeys {
		if slices.ContainsFunc(groups, func(rows []row) bool { return len(groupBy(rows, key)) > 1 }) {
			return key
		}
	}
	return ""
}

// Resources returns the key that counts the resources of a run, or "" if none was
// named and the runs are of one size.
func (m *Means) Resources() string { return m.opts.Resources }

// Record returns the mean of each part. The caller releases it.
//
//	KEY     text     [ApplicationKey] and each key of the [Options]; null where the runs lack it
//	part    text     the [Part]
//	time    float64  in the unit of the runs
//	trials  int64    the values in that mean
func (m *Means) Record() arrow.Record {
	var keys []string
	for _, key := range []string{ApplicationKey, m.opts.Group, m.opts.Hatch, m.opts.Resources} {
		if key != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return mean(m.parts, m.unit, "part", keys...)
}
