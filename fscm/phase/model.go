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

// checkFit returns [ErrUnlike] if a saved model does not describe the bursts that it has labelled.
func checkFit(ctx context.Context, r *pipeline.Result) error {
	measure, err := misfitTo(ctx, r.Model)
	if err != nil {
		return err
	}
	return measure(r).check()
}

// A misfit tells how badly a saved model describes some bursts. Its fields are exported so that a [Part] can store them.
type misfit struct {
	// Unknown is the time that the model takes for noise. If that is much, the rest matches by chance.
	Unknown float64
	// Unlike is the time that it has put in clusters with other instruction counts, as a model
	// can that reaches far by its eps or its version.
	Unlike float64
	Total  float64
}

func (m misfit) plus(n misfit) misfit {
	return misfit{m.Unknown + n.Unknown, m.Unlike + n.Unlike, m.Total + n.Total}
}

func (m misfit) check() error {
	const advice = "track the phases across both traces instead"
	switch {
	case 3*m.Unknown > m.Total:
		return fmt.Errorf("%w: %.0f%% of their time is unlike all of its clusters; %s", ErrUnlike, 100*m.Unknown/m.Total, advice)
	case 10*m.Unlike > m.Total:
		return fmt.Errorf("%w: %.0f%% of their time would go to clusters with other instruction counts; %s", ErrUnlike, 100*m.Unlike/m.Total, advice)
	}
	return nil
}

// misfitTo returns a function that measures the results of a model. It finds no misfit unless the features count instructions.
func misfitTo(ctx context.Context, model *pipeline.Model) (func(*pipeline.Result) misfit, error) {
	m, ok := measuresOf(model.Features())
	if !ok || !m.counted {
		return func(*pipeline.Result) misfit { return misfit{} }, nil
	}
	least, greatest, err := model.Ranges(ctx)
	if err != nil {
		return nil, err
	}
	margin := m.same() * m.same()
	return func(r *pipeline.Result) (found misfit) {
		for k, row := range r.Rows {
			label, work := r.Labels[row], r.Original[m.work][k]
			if label >= 0 && (work*margin < least[label][m.work] || work > margin*greatest[label][m.work]) {
				found.Unlike += r.Weights[k]
			}
			found.Total += r.Weights[k]
		}
		if model.Eps() == 0 && found.Total > 0 {
			found.Unknown = r.Noise.Share * found.Total
		}
		return found
	}, nil
}
