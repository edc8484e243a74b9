package pipeline

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/dbscan"
)

// Score compares the labels with a column of true labels. The column may have any type,
// and the values -1 and "noise" mean noise. Only rows that took part and whose true
// label is not null are compared. Score also returns the number of those rows.
func (r *Result) Score(truth arrow.Array) (dbscan.Scores, int, error) {
	if truth.Len() != len(r.Labels) {
		return dbscan.Scores{}, 0, fmt.Errorf("there are %d labels for %d true ones", len(r.Labels), truth.Len())
	}
	var want, got []int32
	var weights []float64
	classes := map[string]int32{}
	for k, row := range r.Rows {
		if truth.IsNull(row) {
			continue
		}
		text := truth.ValueStr(row)
		class, known := classes[text]
		if !known {
			class = int32(len(classes))
			if isNoise(text) {
				class = Noise
			}
			classes[text] = class
		}
		want, got = append(want, class), append(got, r.Labels[row])
		if r.Weights != nil {
			weights = append(weights, r.Weights[k])
		}
	}
	scores, err := dbscan.Score(want, got, weights)
	return scores, len(want), err
}

// isNoise reports whether a true label means noise. It also accepts the forms in which a
// spreadsheet may write -1.
func isNoise(label string) bool {
	v, _ := strconv.ParseFloat(strings.NewReplacer("−", "-", ",", ".").Replace(label), 64)
	return v == float64(Noise) || strings.EqualFold(label, "noise")
}
