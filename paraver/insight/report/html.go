package report

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/page"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

//go:embed page
var assets embed.FS

// Options adjust the page. The zero value is the default.
type Options struct {
	// Title heads the page. The default is made of the names of the traces.
	Title string
	// Warp places a run's bursts in the space in which they were clustered, with a column
	// for each feature and a value for each row. Package fscm/phase has Warp for it.
	// Without it, the scatter shows the bursts in their own units only.
	Warp func(ctx context.Context, bursts arrow.Record) ([][]float64, error)
}

// pageBudget is the most bytes that a page's data takes, which leaves room under 20 MB.
const pageBudget = 18e6

// pageData is what the scripts read.
type pageData struct {
	Sheets  []sheet  `json:"sheets"`
	Losses  []loss   `json:"losses"`
	Gaps    []string `json:"gaps"`
	Tracked bool     `json:"tracked"`
	Runs    []*run   `json:"runs"` // They are in the order of the sheets' columns.
}

// Write writes the page of a series.
func Write(ctx context.Context, w io.Writer, series *insight.Series, opts Options) error {
	return write(ctx, w, series, opts, pageBudget)
}

func write(ctx context.Context, w io.Writer, series *insight.Series, opts Options, budget int) error {
	data, err := newPageData(ctx, series, opts, budget)
	if err != nil {
		return err
	}
	return page.Write(w, assets, header(data, opts.Title), data)
}

func newPageData(ctx context.Context, series *insight.Series, opts Options, budget int) (*pageData, error) {
	if len(series.Runs) == 0 {
		return nil, errors.New("report: the series has no runs")
	}
	runs := slices.SortedStableFunc(slices.Values(series.Runs), func(a, b insight.Run) int { return a.Threads - b.Threads })
	names := newNaming(runs)
	data := &pageData{Sheets: sheetsOf(series, names), Losses: lossesOf(runs, names), Gaps: names.allPublic(series.Gaps), Tracked: series.Tracked}
	for _, r := range runs {
		own, err := newRun(ctx, r, names, opts, budget/len(runs))
		if err != nil {
			return nil, err
		}
		data.Runs = append(data.Runs, own)
	}

	// The timelines share the room that is left. What a small run does not need goes to the larger ones.
	rest, err := json.Marshal(data)
	if err != nil {
		return nil, err
	}
	budget -= len(rest)
	bySize := slices.SortedStableFunc(slices.Values(data.Runs), func(a, b *run) int { return a.Bursts - b.Bursts })
	for i, r := range bySize {
		r.Timeline = r.timeline(ctx, budget/(len(bySize)-i))
		budget -= r.Timeline.size()
	}
	return data, ctx.Err()
}

// header names the traces, and has their warnings.
func header(data *pageData, title string) page.Header {
	first, last := data.Runs[0], data.Runs[len(data.Runs)-1]
	h := page.Header{Title: first.Name}
	if first != last {
		h.Title = first.Name + " to " + last.Name
		h.Facts = []page.Fact{{Label: "Runs", Value: fmt.Sprint(len(data.Runs))}, {Label: "Reference", Value: first.Label}}
	}
	h.Title = plain.Line(cmp.Or(title, h.Title, "Trace"))
	for _, r := range data.Runs {
		for _, w := range r.report.Warnings {
			note := page.Note(w)
			if first != last {
				note = "In " + r.Label + ": " + note
			}
			h.Notes = append(h.Notes, note)
		}
	}
	return h
}
