package phase

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
)

// Warp returns where the bursts lie in the warped space of [Find] with no options, for a
// record as [Label] takes it. There is a column for the instructions and one for the IPC,
// or without those counters one for the duration. Each has a value for each row, which
// is NaN if the row lacks a feature. Warp returns nil if nothing is warped.
func Warp(ctx context.Context, bursts arrow.Record) ([][]float64, error) {
	result, err := Options{}.run(ctx, bursts)
	if errors.Is(err, pipeline.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var columns [][]float64
	for _, values := range result.Warped {
		column := slices.Repeat([]float64{math.NaN()}, len(result.Labels))
		for k, row := range result.Rows {
			column[row] = values[k]
		}
		columns = append(columns, column)
	}
	return columns, nil
}
