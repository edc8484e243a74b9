package phase

import (
	"context"
	"errors"
	"iter"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/paraver"
)

// Learn is [Label] for bursts that come in batches, as from [paraver.BurstBatches]. It reads them
// once, and returns a function that labels each batch when it comes again. A single batch gets the
// labels of Label, and several get those of a [Plan]. The function is nil if there are no bursts.
func Learn(ctx context.Context, batches iter.Seq2[*paraver.Bursts, error]) (func(bursts arrow.Record) ([]int32, error), error) {
	var sample *pipeline.Sample
	count := 0
	for bursts, err := range batches {
		if err == nil && sample == nil {
			sample, err = pipeline.NewSample(bursts.Record.Schema(), Options{}.forBursts(bursts.Record, len(bursts.Header.Threads)))
		}
		if err == nil {
			err = sample.Add(bursts.Record, nil)
		}
		if err != nil {
			return nil, err
		}
		count++
	}
	if count == 0 || sample.Rows() == 0 {
		return nil, nil
	}
	if count == 1 {
		return func(bursts arrow.Record) ([]int32, error) { return Label(ctx, bursts) }, nil
	}
	model, err := sample.Fit(ctx)
	if errors.Is(err, pipeline.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return labelBy(ctx, model), nil
}
