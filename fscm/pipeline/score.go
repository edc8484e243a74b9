package pipeline

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/dbscan"
)

// Score compares the labels with a column of true ones, of any type, in which -1
// and "noise" are noise. It goes by the rows that took part and whose truth is not
// null, and also returns their number.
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
			if class = int32(len(classes)); isNoise(text) {
				class = Noise
			}
			classes[text] = class
		}
		if want, got = append(want, class), append(got, r.Labels[row]); r.Weights != nil {
			weights = append(weights, r.Weights[k])
		}
	}
	scores, err := dbscan.Score(want, got, weights)
	return scores, len(want), err
}

// isNoise also knows -1 as a spreadsheet may write it.
func isNoise(label string) bool {
	v, _ := strconv.ParseFloat(strings.NewReplacer("−", "-", ",", ".").Replace(label), 64)
	return v == float64(Noise) || strings.EqualFold(label, "noise")
}
