package phase

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/column"
)

// mostAtOnce is how many bursts [Label] clusters with all in view, which takes about 200 bytes for each.
const mostAtOnce = 1 << 20

// labelInBatches fits a model to a sample of the bursts, and labels them by it. It returns nil if none has all features.
func labelInBatches(ctx context.Context, bursts arrow.Record) ([]int32, error) {
	const headRows = 1 << 18
	head := bursts.NewSlice(0, min(headRows, bursts.NumRows()))
	defer head.Release()
	threads, err := countThreads(ctx, bursts)
	if err != nil {
		return nil, err
	}
	sample, err := pipeline.NewSample(bursts.Schema(), Options{}.forBursts(head, threads))
	if err != nil {
		return nil, err
	}
	err = eachBatch(ctx, bursts, func(batch arrow.Record) error { return sample.Add(batch, nil) })
	if err != nil || sample.Rows() == 0 {
		return nil, err
	}
	model, err := sample.Fit(ctx)
	if err != nil {
		return nil, err
	}
	labels := make([]int32, 0, bursts.NumRows())
	err = eachBatch(ctx, bursts, func(batch arrow.Record) error {
		own, err := model.Label(ctx, batch, nil)
		labels = append(labels, own...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return labels, nil
}

// countThreads returns how many threads have bursts. A sample need not show them all.
func countThreads(ctx context.Context, bursts arrow.Record) (int, error) {
	seen := make(map[[3]int32]bool)
	err := eachBatch(ctx, bursts, func(batch arrow.Record) error {
		threads := make([][3]int32, batch.NumRows())
		for k, name := range threadColumns {
			if !batch.Schema().HasField(name) {
				continue
			}
			ids, err := column.Values[int32](column.Named(batch, name))
			if err != nil {
				return err
			}
			for row, id := range ids {
				threads[row][k] = id
			}
		}
		for _, thread := range threads {
			seen[thread] = true
		}
		return nil
	})
	return len(seen), err
}

// eachBatch lends the rows of a record to f, some at a time.
func eachBatch(ctx context.Context, rec arrow.Record, f func(arrow.Record) error) error {
	const rows = 1 << 16
	for from := int64(0); from < rec.NumRows() && ctx.Err() == nil; from += rows {
		batch := rec.NewSlice(from, min(from+rows, rec.NumRows()))
		err := f(batch)
		batch.Release()
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
