package breakdown

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/suggest"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/internal/param"
	"github.com/perfwarp/perfwarp/query/table"
)

// Options name the metadata by which runs are arranged. Runs of one application that agree
// on it, and on all other [query.Ensemble.Parameters], are trials of each other. The zero
// value is the default.
type Options struct {
	// Group is the key by which bars stand together. The default is [SystemKey].
	Group string
	// Hatch is the key whose value the hatching of a bar shows. The default is [ROCmKey], if the runs have it.
	Hatch string
	// Resources is the key that counts nodes or ranks. The default is the first of
	// n_resources, jobsize, mpi.world.size and n_nodes that varies within a group.
	Resources string
	// Defaults is metadata for the runs that lack it.
	Defaults map[string]string
	// Ignore names further keys in which trials may differ.
	Ignore []string
}

// Means are the times of some runs, averaged over their trials.
type Means struct {
	parts, regions []row
	unit           string
	opts           Options  // with the defaults chosen
	further        []string // the other parameters in which the runs differ
	skipped        []query.Skip
	leftOut        []perfwarp.Warning

	// Warnings tell of defaults that have no effect.
	Warnings []perfwarp.Warning
}

// Means averages the runs so far. It fails if there are none, or if none has a key
// that the options name.
func (r *Runs) Means(opts Options) (*Means, error) {
	switch {
	case len(r.parts) == 0 && len(r.leftOut) > 0:
		return nil, fmt.Errorf("no run has time in the chosen regions; %v", r.leftOut[0])
	case len(r.parts) == 0:
		return nil, errors.New("no run has time in the chosen regions")
	}
	opts.Group = cmp.Or(opts.Group, SystemKey)
	m := &Means{parts: opts.pick(r.parts), unit: r.unit, opts: opts, skipped: r.Skipped, leftOut: r.leftOut}
	for _, key := range []string{opts.Hatch, opts.Resources, opts.Group} {
		if key != "" && key != SystemKey && !m.has(key) {
			return nil, fmt.Errorf("no run has the metadata %q%s", key, suggest.Hint(key, r.keys()))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(opts.Defaults)) {
		if !slices.Contains(opts.keys(), key) {
			found, err := unmatched("the runs are not told apart by the metadata", key, opts.keys())
			if err != nil {
				return nil, err
			}
			m.Warnings = append(m.Warnings, found...)
		}
	}
	if opts.Hatch == "" && m.has(ROCmKey) {
		m.opts.Hatch = ROCmKey
	}
	if opts.Resources == "" {
		m.opts.Resources = m.varyingResources()
	}
	m.further = param.Further(metadataOf(r.parts), m.keys(), opts.Ignore)
	m.parts, m.regions = opts.pick(r.parts, m.further...), opts.pick(r.regions, m.further...)
	if !slices.ContainsFunc(m.parts, func(r row) bool { return r.region == string(Other) && r.value > 0 }) {
		m.parts = slices.DeleteFunc(m.parts, func(r row) bool { return r.region == string(Other) })
	}
	m.parts = slices.Concat(groupBy(m.parts, m.keys()...)...)
	return m, nil
}

// keys returns the keys of the metadata that the runs have.
func (r *Runs) keys() (keys []string) {
	for _, part := range r.parts {
		keys = slices.AppendSeq(keys, maps.Keys(part.metadata))
	}
	return keys
}

// keys returns the keys of the metadata that may matter.
func (o Options) keys() []string {
	return append([]string{ApplicationKey, ROCmKey, o.Group, o.Hatch, o.Resources}, param.ResourceKeys...)
}

// pick returns the rows, each with a copy of its metadata that has only the keys that may
// matter, and has the defaults filled in.
func (o Options) pick(rows []row, further ...string) []row {
	keys := append(o.keys(), further...)
	picked := slices.Clone(rows)
	for i, r := range rows {
		picked[i].metadata = make(map[string]string)
		for _, key := range keys {
			if value := cmp.Or(param.Value(r.metadata, key), o.Defaults[key]); value != "" {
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
	for _, key := range param.ResourceKeys {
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
//	KEY     text     [ApplicationKey] and each key of the [Options], then any other
//	                 parameters in which runs differ; null where the runs lack it
//	part    text     the [Part]
//	time    float64  in the unit of the runs
//	trials  int64    the values in that mean
func (m *Means) Record() arrow.Record { return mean(m.parts, m.unit, "part", m.keys()...) }

// keys returns the metadata keys that tell the bars apart.
func (m *Means) keys() (keys []string) {
	for _, key := range append([]string{ApplicationKey, m.opts.Group, m.opts.Hatch, m.opts.Resources}, m.further...) {
		if key != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// WriteCSV writes [Means.Record], and below it a comment for each file that was
// skipped and each run that was left out.
func (m *Means) WriteCSV(w io.Writer) error {
	rec := m.Record()
	defer rec.Release()
	if err := table.WriteCSV(w, rec); err != nil {
		return err
	}
	var comments strings.Builder
	for _, skip := range m.skipped {
		comments.WriteString(plain.Comment("skipped: " + skip.Cause))
	}
	for _, run := range m.leftOut {
		comments.WriteString(plain.Comment(run.String()))
	}
	_, err := io.WriteString(w, comments.String())
	return err
}
