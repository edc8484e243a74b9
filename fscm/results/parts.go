package results

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/query/table"
)

// SurveyFile is the name under which [Folder.FitShards] writes the survey.
const SurveyFile = "survey.json"

// A Joiner creates files that consist of others. Its maps have, for the path of each file to
// create, the paths of its pieces in their order. It calls check before it copies from a piece.
type Joiner interface {
	// Join creates the files. It copies whatever no call of Place has.
	Join(pieces map[string][]string, check func(piece string) error) error
	// Place copies one of count shares of the bytes, ahead of Join and perhaps on another machine.
	Place(pieces map[string][]string, check func(piece string) error, index, count int) error
}

// FitShards fits a model to the stored samples of all shards, as [phase.Plan.MergeShards] and
// [phase.Plan.Fit] do, and writes the survey if there is one.
func (f Folder) FitShards(ctx context.Context, plan *phase.Plan, samples []string) (*pipeline.Result, error) {
	sample, survey, err := plan.MergeShards(ctx, samples)
	if err != nil {
		return nil, err
	}
	result, err := plan.Fit(ctx, sample)
	if err != nil {
		return nil, err
	}
	if survey == nil {
		return result, f.Supersede(SurveyFile)
	}
	survey.SetModel(result.Model)
	return result, f.write(SurveyFile, survey.Write)
}

// WritePart writes a shard's pieces of the clustered trace and of the tables, and then
// part-I-of-N.json, which names them. It returns the path of that file.
func (f Folder) WritePart(ctx context.Context, plan *phase.Plan, model *pipeline.Model, survey *phase.Survey, shard phase.Shard) (string, []paraver.Warning, error) {
	name := fmt.Sprintf("part-%d-of-%d.", shard.Index, shard.Count)
	own := Folder{Files: f.Files, Dir: f.Dir, Prefix: f.Prefix + name + survey.PartID(model) + "."}
	paths, csv := own.paths("normalized", "warped", "bursts", "trace"), table.ContinueCSV
	if shard.Index == 0 {
		csv = table.NewCSVWriter
	}
	var part *phase.Part
	pieces := make([]*pieceWriter, len(paths))
	err := f.Files.WriteAll(paths, func(w []io.Writer) (err error) {
		counted := make([]io.Writer, len(w))
		for i := range w {
			pieces[i] = newPieceWriter(paths[i])
			counted[i] = io.MultiWriter(w[i], pieces[i])
		}
		part, err = plan.WritePart(ctx, outputs(counted, csv), model, survey, shard)
		return err
	})
	if err != nil {
		return "", nil, err
	}
	for _, w := range pieces {
		part.Pieces = append(part.Pieces, w.piece())
	}
	return f.Path(name + "json"), part.Warnings, f.write(name+"json", part.Write)
}

// JoinParts writes the model and what [Folder.WriteTrace] does, given the paths that
// [Folder.WritePart] returned for all shards.
func (f Folder) JoinParts(ctx context.Context, j Joiner, stem string, plan *phase.Plan, model *pipeline.Model, parts []string) (*phase.Summary, error) {
	summary, pieces, err := f.mergeParts(ctx, stem, plan, model, parts)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(f.WriteModel(model), f.writeSummary(stem, summary)); err != nil {
		return nil, err
	}
	return summary, j.Join(pieces.ofOutput, pieces.checker(ctx))
}

// PlaceParts does a share of the copying of [Folder.JoinParts] ahead of it.
func (f Folder) PlaceParts(ctx context.Context, j Joiner, stem string, plan *phase.Plan, model *pipeline.Model, parts []string, share phase.Shard) error {
	_, pieces, err := f.mergeParts(ctx, stem, plan, model, parts)
	if err != nil {
		return err
	}
	return j.Place(pieces.ofOutput, pieces.checker(ctx), share.Index, share.Count)
}

// mergeParts returns the summary, and the pieces of each output.
func (f Folder) mergeParts(ctx context.Context, stem string, plan *phase.Plan, model *pipeline.Model, paths []string) (*phase.Summary, *pieceSet, error) {
	summary, parts, err := plan.MergeParts(ctx, model, paths)
	if err != nil {
		return nil, nil, err
	}
	pieces, err := findPieces(parts, f.outputPaths(stem))
	return summary, pieces, err
}
