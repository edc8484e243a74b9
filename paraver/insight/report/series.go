package report

import (
	"cmp"
	"slices"

	"github.com/perfwarp/perfwarp/paraver/insight"
)

// A sheet is an [insight.Sheet] with the text of each value.
type sheet struct {
	Title  string   `json:"title"`
	Labels []string `json:"labels"`
	Rows   []row    `json:"rows"`
}

type row struct {
	Name   string          `json:"name"`
	Depth  int             `json:"depth"`
	Unit   string          `json:"unit"`
	Values []insight.Ratio `json:"values"`
	Texts  []string        `json:"texts"`
}

func sheetsOf(series *insight.Series, names naming) (sheets []sheet) {
	for _, s := range series.Sheets() {
		own := sheet{Title: names.public(s.Title), Labels: names.allPublic(s.Labels)}
		for _, r := range s.Rows {
			texts := make([]string, len(r.Values))
			for i := range texts {
				texts[i] = r.Text(i)
			}
			own.Rows = append(own.Rows, row{r.Name, r.Depth, r.Unit, r.Values, texts})
		}
		sheets = append(sheets, own)
	}
	return sheets
}

// A loss is an [insight.Loss], with where the page shows its cause.
type loss struct {
	Text    string `json:"text"`
	Cost    int64  `json:"cost"`
	Run     int    `json:"run"`
	Phase   int    `json:"phase"`   // This is the number of its cluster, or 0.
	Finding int    `json:"finding"` // This is the index of the run's finding at its site, or -1.
}

// lossesOf returns those of the largest runs and of the reference's own size, as the text report does.
func lossesOf(bySize []insight.Run, names naming) (losses []loss) {
	for i, r := range bySize {
		if r.Threads != bySize[0].Threads && r.Threads != bySize[len(bySize)-1].Threads {
			continue
		}
		for _, l := range r.Losses {
			isCause := func(f insight.Finding) bool {
				return l.Added == 0 && (l.Site != insight.Site{} || l.Cluster > 0) && f.Site == l.Site && f.Cluster == l.Cluster
			}
			losses = append(losses, loss{names.public(l.Text), nanos(l.Seconds), i, l.Cluster, slices.IndexFunc(r.Findings, isCause)})
		}
	}
	slices.SortStableFunc(losses, func(a, b loss) int { return cmp.Compare(b.Cost, a.Cost) })
	return losses
}
