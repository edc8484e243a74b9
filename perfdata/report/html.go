package report

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/perfwarp/perfwarp/calltree/flame"
	"github.com/perfwarp/perfwarp/internal/page"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
	"github.com/perfwarp/perfwarp/perfdata/roofline/chart"
)

//go:embed page
var assets embed.FS

// pageData is what the scripts read.
type pageData struct {
	*graph
	// ThreadList and BaseList describe the threads that have the costs in Threads and
	// Base. They are nil for a profile.
	ThreadList []thread      `json:"threadList"`
	BaseList   []thread      `json:"baseList"`
	Timeline   *timeline     `json:"timeline"`
	Files      []sourceFile  `json:"files"`
	Roofline   *rooflineView `json:"roofline,omitempty"`
}

type rooflineView struct {
	// Wide and Narrow are addresses that hold the chart, for windows of each kind.
	Wide   string `json:"wide"`
	Narrow string `json:"narrow"`
	// Method says how far the chart can be trusted.
	Method string `json:"method"`
}

// WriteHTML writes the page.
func (r *Run) WriteHTML(ctx context.Context, w io.Writer, opts Options) error {
	data := pageData{ThreadList: listThreads(r.Recording)} // Aligning may rename the threads.
	if opts.Base != nil {
		data.BaseList = listThreads(opts.Base.Recording)
	}
	r, err := r.prepare(&opts)
	if err != nil {
		return err
	}
	if data.graph, err = r.graph(ctx, opts); err != nil {
		return err
	}
	if r.Recording != nil {
		if data.BaseList != nil {
			pairThreads(data.ThreadList, data.BaseList, r.Recording, opts.Base.Recording)
		}
		data.Timeline = newTimeline(r.Recording, data.ThreadList)
		if data.Files, err = r.sourceFiles(ctx, data.Metrics, opts); err != nil {
			return err
		}
		if data.Roofline, err = r.roofline(opts); err != nil {
			return err
		}
	}
	data.shortenPaths(opts.SourceDirs)

	header := page.Header{Title: plain.Line(cmp.Or(opts.Title, "Profile")), Facts: r.facts(opts), Notes: r.notes(opts), Refresh: opts.Refresh, Run: r.key()}
	if len(data.dropped) > 0 {
		header.Notes = append(header.Notes, fmt.Sprintf("Own costs that are negative or infinite are drawn as 0, in %q.", data.dropped))
	}
	if data.Roofline == nil && len(r.Machine.Levels) > 0 {
		header.Notes = append(header.Notes, "There is no roofline: the run lacks the counters of floating-point operations and memory accesses.")
	}
	return page.Write(w, assets, header, data)
}

// shortenPaths replaces every path with what [shortPaths] makes of it.
func (d *pageData) shortenPaths(sourceDirs []string) {
	var places []*string
	for i := range d.Functions {
		places = append(places, &d.Functions[i].File, &d.Functions[i].Home)
	}
	for i := range d.Files {
		places = append(places, &d.Files[i].Path)
	}
	if d.Timeline != nil {
		for i := range d.Timeline.Lanes {
			places = append(places, &d.Timeline.Lanes[i].Source)
		}
	}
	paths := make([]string, len(places))
	for i, place := range places {
		paths[i] = *place
	}
	short := shortPaths(paths, baseFolders(sourceDirs))
	for _, place := range places {
		*place = plain.Line(short[*place])
	}
}

// roofline returns nil if the run has no counters. Counters are too coarse to tell
// inlined calls from their callers.
func (r *Run) roofline(opts Options) (*rooflineView, error) {
	if !slices.ContainsFunc(r.Recording.Events, func(e perfdata.Event) bool { return roofline.IsCounter(e.Name) }) {
		return nil, nil
	}
	p, err := r.stacks(opts, nil, perfdata.ProfileOptions{ByThread: true, AllEvents: true, SkipInlined: true})
	if err != nil {
		return nil, err
	}
	const functions = 8
	points, err := roofline.Measure(p, roofline.Hottest(p, functions)...)
	if errors.Is(err, roofline.ErrNoCounters) {
		return nil, nil
	}
	if err != nil || len(points) == 0 {
		return nil, err
	}
	for i := range points {
		points[i].Name = flame.Label(points[i].Name)
	}
	var wide, narrow bytes.Buffer
	err = cmp.Or(
		chart.Roofline(r.Machine, points, chart.Options{}).WriteSVG(&wide),
		chart.Roofline(r.Machine, points, chart.Options{Narrow: true}).WriteSVG(&narrow))
	const prefix = "data:image/svg+xml;base64,"
	encode := base64.StdEncoding.EncodeToString
	return &rooflineView{prefix + encode(wide.Bytes()), prefix + encode(narrow.Bytes()), roofline.Method(p)}, err
}
