package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/shard"
)

// A Question reduces each profile to a row, so that the profiles need not be
// held. A [Query] is one; others are usually built on it.
type Question interface {
	// String identifies the question, so that results of different ones do not merge.
	String() string
	// Metrics returns the metrics that Answer reads, or nil for all.
	Metrics() []string
	// Answer returns the row of a profile, and the nodes to show in
	// [Result.Regions]. It is called from many goroutines.
	Answer(*calltree.Profile) (Row, calltree.Set)
	// Check tells whether the rows of all profiles amount to an answer.
	Check(context.Context, *Result, Loader) error
}

// A Row is the answer of one profile to a question.
type Row struct {
	Path     string
	Metadata map[string]string // the keys that were asked for, as far as the profile has them
	Value    float64           // NaN if there is none

	// Refusal is set if the metric cannot be combined over the regions, and says why.
	Refusal string
	// Unwanted says that the profile does not meet the question's conditions. [Run] drops such a row.
	Unwanted bool

	Measured   bool   // The profile has the metric.
	Unit       string // of the metric
	Integer    bool   // The metric is stored as whole numbers.
	NumRegions int    // This many regions were kept.

	Subtotals []Subtotal // A [Query] has none.
	Warnings  []perfwarp.Warning
}

// A Subtotal is a named number that a [Question] keeps in a row, because its final answer also
// depends on the other profiles. Package benchpark keeps one for each matched region, and later
// adds up those that every profile has. Subtotals are stored and merged with their rows.
type Subtotal struct {
	Name  string
	Value float64
}

func (r *Row) warnf(format string, args ...any) {
	r.Warnings = append(r.Warnings, perfwarp.Warning{Place: perfwarp.Place{File: r.Path}, Message: fmt.Sprintf(format, args...), Count: 1})
}

// A Result is the answer of some or all profiles to a question. It takes a few
// hundred bytes for each.
type Result struct {
	Question string // as its String gives it
	Rows     []Row  // by path
	Skipped  []Skip // by path
	// Regions is the union of the regions that the profiles kept, each below its
	// nearest kept ancestor, with siblings by name.
	Regions *calltree.Tree
	// Names are those in all the profiles, kept or not. They are nil if any part of
	// the result was stored in version 1.
	Names *calltree.Names

	split    shard.Coverage
	summed   bool     // Some rows were stored when every metric was added up.
	unwanted []string // the paths of the rows that Run dropped
}

// Run puts a question to the profiles at the given paths, on all cores, and
// drops each once it has answered. A path that is named twice counts once.
//
// Without [Options.Shard], it ends with the question's Check. If that fails, Run
// returns the result with the error, as its skipped files and warnings may tell why.
func Run(ctx context.Context, paths []string, load Loader, q Question, opts Options) (*Result, error) {
	all := distinct(paths)
	paths, err := shareOf(all, opts.Shard)
	if err != nil {
		return nil, err
	}
	rows := make([][]Row, len(paths))
	regions := make([]regionUnion, max(1, parallel.Workers(len(paths))))
	names := make([]calltree.Names, len(regions))
	skipped, err := each(ctx, paths, load, q.Metrics(), opts, func(worker, i int, p *calltree.Profile) {
		row, kept := q.Answer(p)
		row.Path = p.Metadata[PathKey]
		rows[i] = append(rows[i], row)
		if !row.Unwanted {
			regions[worker].add(p.Tree, kept.Has)
			names[worker].Add(p)
		}
	})
	if err != nil {
		return nil, err
	}
	r := &Result{Question: q.String(), Rows: make([]Row, 0, len(rows)), Skipped: skipped, Names: &names[0], split: coverageOf(all, opts.Shard)}
	for _, row := range slices.Concat(rows...) {
		if row.Unwanted {
			r.unwanted = append(r.unwanted, row.Path)
		} else {
			r.Rows = append(r.Rows, row)
		}
	}
	for i := 1; i < len(regions); i++ {
		regions[0].add(regions[i].tree(), everyNode)
		addNames(r.Names, &names[i])
	}
	r.Regions = regions[0].tree()
	if opts.Shard != (Shard{}) {
		return r, nil
	}
	return r, q.Check(ctx, r, load)
}

func distinct(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }

// Warnings returns the warnings of all rows, each message once. Files that could
// not be read are in Skipped.
func (r *Result) Warnings() []perfwarp.Warning {
	var all []perfwarp.Warning
	for _, row := range r.Rows {
		all = append(all, row.Warnings...)
	}
	return foldWarnings(all)
}

// Record returns the rows as a table by profile. The caller releases it.
//
//	path   text
//	KEY    text     as stored; null where the profile lacks the key
//	value  float64  with the unit of the metric
func (r *Result) Record() arrow.Record {
	var t column.Table
	n, unit := len(r.Rows), ""
	for _, row := range r.Rows {
		unit = cmp.Or(unit, row.Unit)
	}
	addTexts(&t, "path", n, func(i int) (string, bool) { return r.Rows[i].Path, true })
	addMetadata(&t, n, func(i int) map[string]string { return r.Rows[i].Metadata })
	addFloats(&t, "value", unit, n, func(i int) float64 { return r.Rows[i].Value })
	return t.Record(nil)
}

// sampleCatalog returns the catalog of up to 64 profiles from all over the result, or
// an empty one if they cannot be read.
func (r *Result) sampleCatalog(ctx context.Context, load Loader) *Catalog {
	all := slices.Clone(r.unwanted)
	for _, row := range r.Rows {
		all = append(all, row.Path)
	}
	var paths []string
	for i := 0; load != nil && i < len(all); i += (len(all) + 63) / 64 {
		paths = append(paths, partMark.ReplaceAllString(all[i], ""))
	}
	c, err := List(ctx, distinct(paths), load, Options{})
	if err != nil {
		return new(Catalog)
	}
	return c
}
