package query

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/arrowipc"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/shard"
)

const (
	versionKey    = "perfwarp.result.version"
	resultVersion = 3
)

// A fact is one row of a stored result. Its kind says what the other fields mean; see [Result.Write].
type fact struct {
	kind, path, name, text      string
	value                       float64
	count, line, column, offset int64
}

var factColumns = []string{"kind", "path", "name", "text", "value", "count", "line", "column", "offset"}

func (f *fact) texts() []*string   { return []*string{&f.kind, &f.path, &f.name, &f.text} }
func (f *fact) integers() []*int64 { return []*int64{&f.count, &f.line, &f.column, &f.offset} }

// Write stores r as an Arrow IPC file for [ReadResult]. The schema's metadata
// has the version, 3, under "perfwarp.result.version". Each row is one fact, in the
// columns kind, path, name, text (text), value (float64), and count, line, column
// and offset (int64):
//
//	kind      path  name               text     value  count
//	question                           its text
//	split                              digest          of shards
//	shard                                              its index
//	profile   path  integer, real, ""  unit     value  of regions
//	metadata  path  key                value
//	refusal   path                     reason
//	extra     path  name                        value
//	warning   path  file               message         of occurrences
//	skip      path  cut, ""            cause
//	region          name                               its depth, in pre-order
//	names                                              (the facts of kind name follow)
//	name            name, binary, ...  its text
//	summed                                             (some rows are from version 1 or 2)
//	end                                                of the facts before it
//
// Version 1 lacks the kinds names and name. Versions 1 and 2 lack refusal and summed.
// Their values are sums whatever the metric, so [Query.Check] refuses them for a metric
// that does not add up.
func (r *Result) Write(w io.Writer) error {
	facts := r.facts()
	var t column.Table
	for c, name := range factColumns[:4] {
		addTexts(&t, name, len(facts), func(i int) (string, bool) { return *facts[i].texts()[c], true })
	}
	addFloats(&t, "value", "", len(facts), func(i int) float64 { return facts[i].value })
	for c, name := range factColumns[5:] {
		values := make([]int64, len(facts))
		for i := range facts {
			values[i] = *facts[i].integers()[c]
		}
		t.Add(name, "", column.Wrap(arrow.PrimitiveTypes.Int64, values, nil))
	}
	rec := t.Record(map[string]string{versionKey: strconv.Itoa(resultVersion)})
	defer rec.Release()
	return arrowipc.Write(w, rec)
}

func (r *Result) facts() []fact {
	facts := []fact{{kind: "question", text: r.Question}, {kind: "split", text: r.split.Input, count: int64(r.split.Count)}}
	for _, index := range r.split.Indices {
		facts = append(facts, fact{kind: "shard", count: int64(index)})
	}
	for _, row := range r.Rows {
		facts = row.appendFacts(facts)
	}
	for _, s := range r.Skipped {
		f := fact{kind: "skip", path: s.Path, text: s.Cause}
		if s.Truncated {
			f.name = "cut"
		}
		facts = append(facts, f)
	}
	for node := range r.Regions.Len() {
		facts = append(facts, fact{kind: "region", name: r.Regions.Name(node), count: int64(r.Regions.Depth(node))})
	}
	if r.Names != nil {
		facts = append(facts, fact{kind: "names"})
		for l := range r.Names.Labels() {
			facts = append(facts, fact{kind: "name", name: l.Field, text: l.Text})
		}
	}
	if r.summed {
		facts = append(facts, fact{kind: "summed"})
	}
	return append(facts, fact{kind: "end", count: int64(len(facts))})
}

func (r *Row) appendFacts(facts []fact) []fact {
	f := fact{kind: "profile", path: r.Path, text: r.Unit, value: r.Value, count: int64(r.NumRegions)}
	if r.Integer {
		f.name = "integer"
	} else if r.Measured {
		f.name = "real"
	}
	facts = append(facts, f)
	for _, key := range slices.Sorted(maps.Keys(r.Metadata)) {
		facts = append(facts, fact{kind: "metadata", path: r.Path, name: key, text: r.Metadata[key]})
	}
	if r.Refusal != "" {
		facts = append(facts, fact{kind: "refusal", path: r.Path, text: r.Refusal})
	}
	for _, e := range r.Subtotals {
		facts = append(facts, fact{kind: "extra", path: r.Path, name: e.Name, value: e.Value})
	}
	for _, w := range r.Warnings {
		facts = append(facts, fact{"warning", r.Path, w.File, w.Message, 0, int64(w.Count), w.Line, int64(w.Column), w.Offset})
	}
	return facts
}

// ReadOptions adjust the reading of a stored result. The zero value is the default.
type ReadOptions struct {
	Name   string          // of the file, in errors
	Limits perfwarp.Limits // DocumentBytes bounds the result
}

// ReadResult reads what [Result.Write] wrote.
func ReadResult(ctx context.Context, r io.Reader, opts ReadOptions) (*Result, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	rec, err := arrowipc.Read(r, opts.Name, opts.Limits)
	if err != nil {
		return nil, err
	}
	defer rec.Release()
	result, err := resultOf(rec)
	return result, diag.At(perfwarp.Place{File: opts.Name}, err)
}

func resultOf(rec arrow.Record) (*Result, error) {
	stored, ok := rec.Schema().Metadata().GetValue(versionKey)
	if !ok {
		return nil, diag.Formatf("this is an Arrow table of another kind, not the result of a query")
	}
	version, err := diag.Version("result", stored, resultVersion)
	if err != nil {
		return nil, err
	}
	facts, err := factsOf(rec)
	if err != nil {
		return nil, err
	}
	result, err := restore(facts)
	if err != nil {
		return nil, err
	}
	result.summed = result.summed || version < 3
	return result, nil
}

// MergeFiles reads the stored results at the given paths and merges them; see
// [Merge]. An error names the file that does not fit the first.
func MergeFiles(ctx context.Context, paths []string, opts ReadOptions) (*Result, error) {
	results := make([]*Result, len(paths))
	err := parallel.Each(ctx, len(paths), func(i int) (err error) {
		results[i], err = input.ReadFile(ctx, paths[i], ReadOptions{paths[i], opts.Limits}, ReadResult)
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, r := range results {
		if err := r.checkAlike(results[0]); err != nil {
			return nil, diag.At(perfwarp.Place{File: paths[i]}, err)
		}
	}
	return Merge(results...)
}

func factsOf(rec arrow.Record) ([]fact, error) {
	var facts []fact
	for c, name := range factColumns {
		a := column.Named(rec, name)
		if a == nil || column.Numeric(a.DataType()) != (c >= 4) {
			return nil, fmt.Errorf("the result lacks its column %q", name)
		}
		if c == 0 {
			facts = make([]fact, a.Len())
		}
		if err := fill(facts, c, a); err != nil {
			return nil, err
		}
	}
	return facts, nil
}

// fill sets column c of the facts.
func fill(facts []fact, c int, a arrow.Array) error {
	switch {
	case c < 4:
		names, ok := a.(*array.Dictionary)
		if !ok || names.Dictionary().DataType().ID() != arrow.STRING || a.NullN() > 0 {
			return fmt.Errorf("the column %q is not text", factColumns[c])
		}
		for i := range facts {
			*facts[i].texts()[c] = names.ValueStr(i) // in Go's memory, so it outlives a release
		}
		return nil
	case c == 4:
		values, err := column.Float64s(a)
		for i, v := range values {
			facts[i].value = v
		}
		return err
	}
	values, err := column.Values[int64](a)
	for i, v := range values {
		*facts[i].integers()[c-5] = v
	}
	return err
}

// A restorer rebuilds a result from its facts, in order.
type restorer struct {
	Result
	regions calltree.Builder
	path    []calltree.Ref // Top, then from a root down to the last region
}

func restore(facts []fact) (*Result, error) {
	last := len(facts) - 1
	if last < 0 || facts[last].kind != "end" || facts[last].count != int64(last) {
		return nil, errors.New("the result is not whole: write it again")
	}
	r := restorer{path: []calltree.Ref{calltree.Top}}
	for i, f := range facts[:last] {
		if !r.take(f) {
			return nil, fmt.Errorf("the result is damaged: its row %d, of kind %.20q, does not fit", i+1, f.kind)
		}
	}
	r.Regions = r.regions.Profile().Tree
	return &r.Result, nil
}

// take reports whether a fact can follow those before it.
func (r *restorer) take(f fact) bool {
	switch n := int(f.count); f.kind {
	case "question":
		r.Question = f.text
	case "split":
		r.split = shard.Coverage{Input: f.text, Count: n}
		return n >= 0
	case "shard":
		r.split.Indices = append(r.split.Indices, n)
		return n >= 0 && n < r.split.Count && (len(r.split.Indices) == 1 || r.split.Indices[len(r.split.Indices)-2] < n)
	case "profile":
		r.Rows = append(r.Rows, Row{
			Path: f.path, Metadata: map[string]string{}, Value: f.value,
			Measured: f.name != "", Unit: f.text, Integer: f.name == "integer", NumRegions: n,
		})
	case "skip":
		r.Skipped = append(r.Skipped, Skip{f.path, f.text, f.name == "cut"})
	case "region":
		if n < 0 || n >= len(r.path) {
			return false
		}
		r.path = append(r.path[:n+1], r.regions.Child(r.path[n], r.regions.Name(f.name)))
	case "names":
		r.Names = new(calltree.Names)
	case "name":
		if r.Names == nil {
			return false
		}
		r.Names.AddLabel(calltree.Label{Field: f.name, Text: f.text})
	case "summed":
		r.summed = true
	default:
		return len(r.Rows) > 0 && r.Rows[len(r.Rows)-1].take(f)
	}
	return true
}

func (r *Row) take(f fact) bool {
	switch f.kind {
	case "metadata":
		r.Metadata[f.name] = f.text
	case "refusal":
		r.Refusal = f.text
	case "extra":
		r.Subtotals = append(r.Subtotals, Subtotal{f.name, f.value})
	case "warning":
		place := perfwarp.Place{File: f.name, Line: f.line, Column: int(f.column), Offset: f.offset}
		r.Warnings = append(r.Warnings, perfwarp.Warning{Place: place, Message: f.text, Count: int(f.count)})
	default:
		return false
	}
	return f.path == r.Path
}
