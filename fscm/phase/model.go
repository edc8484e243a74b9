package phase

import (
	"context"
	"errors"
	"fmt"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
)

// ErrUnlike means that a model would give its ids to bursts that do other work than its
// clusters do, as those of a run at another scale. [Track] compares such runs.
var ErrUnlike = errors.New("the model does not describe these bursts")

var errNoClusters = errors.New("there is no model with clusters to label by")

// checkFit returns [ErrUnlike] if a saved model has put much of the time in clusters whose
// instruction counts it does not have, as one can that reaches far by its eps or its version.
// It does so too if much of the time is unknown to the model, since the rest then matches by chance.
func checkFit(ctx context.Context, r *pipeline.Result) error {
	const most = 0.1
	m, ok := measuresOf(r.Model.Features())
	if !ok || !m.counted {
		return nil
	}
	if r.Model.Eps() == 0 && 3*r.Noise.Share > 1 {
		return fmt.Errorf("%w: %.0f%% of their time is unlike all of its clusters; track the phases across both traces instead", ErrUnlike, 100*r.Noise.Share)
	}
	least, greatest, err := r.Model.Ranges(ctx)
	if err != nil {
		return err
	}
	var unlike, total float64
	margin := m.same() * m.same()
	for k, row := range r.Rows {
		label, work := r.Labels[row], r.Original[m.work][k]
		if label >= 0 && (work*margin < least[label][m.work] || work > margin*greatest[label][m.work]) {
			unlike += r.Weights[k]
		}
		total += r.Weights[k]
	}
	if unlike > most*total {
		return fmt.Errorf("%w: %.0f%% of their time would go to clusters with other instruction counts; track the phases across both traces instead", ErrUnlike, 100*unlike/total)
	}
	return nil
}
