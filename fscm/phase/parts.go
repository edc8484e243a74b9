package phase

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/shard"
	"github.com/perfwarp/perfwarp/paraver"
)

// A Part tells what one shard has written of the outputs.
type Part struct {
	// Pieces are the files that hold what it wrote. The caller may fill them in before
	// [Part.Write], and gets them back from [Plan.MergeParts].
	Pieces []Piece
	// Warnings are those of the shard's lines. They come again in the summary.
	Warnings []paraver.Warning

	stored storedPart
}

// A Piece is a file with a shard's part of one output.
type Piece struct {
	Name  string
	Bytes int64
	// Checksum is the XXH3 hash of its bytes, in hexadecimal, or is empty if that is unknown.
	Checksum string `json:",omitempty"`
}

var partFormat = jsonFormat{"part", 1}

type storedPart struct {
	Stamp  shard.Stamp
	Survey string // This is the survey's digest.
	Pieces []Piece
	IDs    json.RawMessage
	Tally  *tally
}

// PartID returns a short text for naming pieces. Parts of one shard with the same id have the same bytes.
func (s *Survey) PartID(model *pipeline.Model) string {
	return checksum([]byte(s.digest + model.Digest()))
}

// WritePart is [Plan.Write] for one shard, which need not be one of those that were sampled.
// What all shards write to an output, one after the other, is what Plan.Write does. Each
// table gets at least one batch, which may be empty.
//
// The shard reads its own bytes and a few MB around them. If a burst reaches into it or out
// of it, it also reads as far as that burst goes.
func (p *Plan) WritePart(ctx context.Context, out Outputs, model *pipeline.Model, survey *Survey, part Shard) (*Part, error) {
	model = cmp.Or(model, p.model)
	if model == nil || model.NumClusters() == 0 {
		return nil, errNoClusters
	}
	part = orWhole(part)
	if err := cmp.Or(shard.Check(part), p.checkSurvey(survey)); err != nil {
		return nil, err
	}
	if err := p.checkBytes(ctx, survey, part); err != nil {
		return nil, diag.At(perfwarp.Place{File: p.path}, err)
	}
	t, err := survey.newTally(ctx, model)
	if err != nil {
		return nil, err
	}
	ids, err := p.writeRange(ctx, out, t, model, labelBy(ctx, model), paraver.RangeOf(p.size, part.Index, part.Count), survey.legs())
	if err != nil {
		return nil, err
	}
	for _, c := range t.clusters() {
		if c.Rows == 0 { // Its features are NaN, which JSON cannot hold.
			*c = pipeline.Cluster{}
		}
	}
	stamp := shard.Stamp{Source: p.source, Model: model.Digest(), Index: part.Index, Count: part.Count}
	written := &Part{Warnings: ids.Warnings, stored: storedPart{Stamp: stamp, Survey: survey.digest, Tally: t}}
	written.stored.IDs, err = ids.Store()
	return written, err
}

// Write stores the part as JSON, for [Plan.MergeParts].
func (p *Part) Write(w io.Writer) error {
	stored := p.stored
	stored.Pieces = p.Pieces
	return partFormat.write(w, stored)
}

// A PartFile is the path of a stored part, with the pieces that it names.
type PartFile struct {
	Path   string
	Pieces []Piece
}

// MergeParts returns the summary that [Plan.Write] would, from the stored parts of all shards,
// and the file of each shard in the order of the trace. It does not read the trace again. The paths
// may come in any order, and a shard that is there twice counts once. It is an error, which
// names the shard, if one is missing or is of another trace, options, model, survey or split.
// It returns [ErrUnlike] as [Plan.Fit] would, if the model is not the one of [Survey.SetModel].
func (p *Plan) MergeParts(ctx context.Context, model *pipeline.Model, paths []string) (*Summary, []PartFile, error) {
	model = cmp.Or(model, p.model)
	if model == nil {
		return nil, nil, errNoClusters
	}
	files, parts := shard.NewFiles(p.source, model.Digest()), map[string]*storedPart{}
	for _, path := range paths {
		part := new(storedPart)
		if err := cmp.Or(ctx.Err(), partFormat.read(path, p.reading.Limits, part)); err != nil {
			return nil, nil, err
		}
		parts[path] = part
		_, err := files.Add(path, part.Stamp)
		if err == nil && part.Survey != parts[paths[0]].Survey {
			err = fmt.Errorf("shard %v is of another survey than %s", part.Stamp.Shard(), paths[0])
		}
		if err = cmp.Or(err, part.Tally.check(model)); err != nil {
			return nil, nil, diag.At(perfwarp.Place{File: path}, err)
		}
	}
	paths, err := files.Paths()
	if err != nil {
		return nil, nil, err
	}
	all := tally{features: model.Features()}
	var ordered []PartFile
	var summaries []json.RawMessage
	for _, path := range paths {
		part := parts[path]
		all.join(part.Tally)
		ordered, summaries = append(ordered, PartFile{path, part.Pieces}), append(summaries, part.IDs)
	}
	if err := all.Misfit.check(); err != nil {
		return nil, nil, diag.At(perfwarp.Place{File: p.path}, err)
	}
	for _, c := range all.clusters() {
		if c.Rows == 0 {
			unknown := slices.Repeat([]float64{math.NaN()}, len(all.features))
			c.Mean, c.Min, c.Max = unknown, unknown, unknown
		}
	}
	ids, err := paraver.JoinSummaries(ctx, p.path, p.reading, summaries)
	if err != nil {
		return nil, nil, err
	}
	return all.summary(ids), ordered, nil
}

// clusters returns all the totals of a tally.
func (t *tally) clusters() []*pipeline.Cluster {
	all := []*pipeline.Cluster{&t.Totals.Noise, &t.Totals.Minor}
	for label := range t.Totals.Clusters {
		all = append(all, &t.Totals.Clusters[label])
	}
	return all
}

// check fails unless a stored tally has the shape that a model gives it.
func (t *tally) check(model *pipeline.Model) error {
	n := len(model.Features())
	misfit := func(c *pipeline.Cluster) bool {
		return c.Rows != 0 && (len(c.Mean) != n || len(c.Min) != n || len(c.Max) != n)
	}
	if t == nil || len(t.Phases) != model.NumClusters() || len(t.Totals.Clusters) != len(t.Phases) || slices.ContainsFunc(t.clusters(), misfit) {
		return errors.New("the part is damaged: it has other clusters than the model")
	}
	return nil
}
