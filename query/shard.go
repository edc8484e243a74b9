package query

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/shard"
)

// A Shard is one of Count shares of the paths, which are dealt out in their
// sorted order. Index counts from 0. The zero value is all of them. As a flag,
// it reads the text "Index/Count".
type Shard = shard.Shard

// shareOf returns a shard's share of paths.
func shareOf(paths []string, s Shard) ([]string, error) {
	if s == (Shard{}) {
		return paths, nil
	}
	if err := shard.Check(s); err != nil {
		return nil, err
	}
	var share []string
	for i, path := range distinct(paths) {
		if i%s.Count == s.Index {
			share = append(share, path)
		}
	}
	return share, nil
}

// coverageOf returns what one shard of some paths covers. Its input is a digest of them all.
func coverageOf(paths []string, s Shard) shard.Coverage {
	if s == (Shard{}) {
		return shard.Coverage{}
	}
	digest := sha256.Sum256([]byte(strings.Join(paths, "\x00")))
	return shard.Coverage{Input: fmt.Sprintf("%d files (%x)", len(paths), digest[:8]), Count: s.Count, Indices: []int{s.Index}}
}

// Merge joins results of one question. They are shards of the same paths, or
// results that are no shards, on paths that the caller has split. In any order
// and any grouping they give what one [Run] gives on all the paths, bit for bit.
//
// A file that is in several results counts once, and it is an error if they
// disagree about it. Once all are merged, call the question's Check, which also
// finds a missing shard.
func Merge(results ...*Result) (*Result, error) {
	if len(results) == 0 {
		return nil, errors.New("there are no results to merge")
	}
	merged := &Result{Question: results[0].Question, Names: new(calltree.Names), split: results[0].split}
	merged.split.Indices = nil
	var regions regionUnion
	rows, skips := map[string]Row{}, map[string]Skip{}
	for _, r := range results {
		if err := r.checkAlike(results[0]); err != nil {
			return nil, err
		}
		if path := r.collect(rows, skips); path != "" {
			return nil, fmt.Errorf("%v disagrees with another result about %q, which may have changed between them: drop the older", r.split, path)
		}
		for _, index := range r.split.Indices {
			merged.split.Add(index)
		}
		merged.summed = merged.summed || r.summed
		regions.add(r.Regions, everyNode)
		if r.Names == nil || merged.Names == nil {
			merged.Names = nil
		} else {
			addNames(merged.Names, r.Names)
		}
	}
	merged.Regions = regions.tree()
	merged.Rows = slices.SortedFunc(maps.Values(rows), func(a, b Row) int { return strings.Compare(a.Path, b.Path) })
	merged.Skipped = slices.SortedFunc(maps.Values(skips), func(a, b Skip) int { return strings.Compare(a.Path, b.Path) })
	return merged, nil
}

func (r *Result) checkAlike(first *Result) error {
	if r.Question != first.Question {
		return fmt.Errorf("%v is of another query than %v: %s against %s", r.split, first.split, r.Question, first.Question)
	}
	return first.split.Check(r.split)
}

// collect adds the rows and the skipped files of r to the maps. If they already hold something
// different for a file, it returns that file's path, and otherwise "".
func (r *Result) collect(rows map[string]Row, skips map[string]Skip) string {
	for _, row := range r.Rows {
		_, skipped := skips[row.Path]
		if old, ok := rows[row.Path]; skipped || ok && !old.equal(row) {
			return row.Path
		}
		rows[row.Path] = row
	}
	for _, skip := range r.Skipped {
		_, read := rows[skip.Path]
		if old, ok := skips[skip.Path]; read || ok && old != skip {
			return skip.Path
		}
		skips[skip.Path] = skip
	}
	return ""
}

func (r *Row) equal(o Row) bool {
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	return same(r.Value, o.Value) && r.Measured == o.Measured && r.Unit == o.Unit && r.Integer == o.Integer && r.Refusal == o.Refusal &&
		r.NumRegions == o.NumRegions && maps.Equal(r.Metadata, o.Metadata) && slices.Equal(r.Warnings, o.Warnings) &&
		slices.EqualFunc(r.Subtotals, o.Subtotals, func(a, b Subtotal) bool { return a.Name == b.Name && same(a.Value, b.Value) })
}
