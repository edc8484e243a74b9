package report

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree/flame"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
	"github.com/perfwarp/perfwarp/perfdata/roofline/chart"
)

//go:embed page
var assets embed.FS

// A page fills the template.
type page struct {
	Title    string
	Facts    [][2]string // label and value
	Notes    []string
	Roofline template.URL
	// RooflineMethod says how far the roofline can be trusted.
	RooflineMethod string

	Policy       string
	Style        template.CSS
	Script, Data template.JS
}

// pageData is what the script reads.
type pageData struct {
	*graph
	Timeline *timeline    `json:"timeline"`
	Files    []sourceFile `json:"files"`
	Refresh  int64        `json:"refresh"` // milliseconds
}

// WriteHTML writes the page.
func (r *Run) WriteHTML(ctx context.Context, w io.Writer, opts Options) error {
	r, err := r.alignBase(&opts)
	if err != nil {
		return err
	}
	g, err := r.graph(ctx, opts)
	if err != nil {
		return err
	}
	data := pageData{graph: g, Refresh: opts.Refresh.Milliseconds()}
	p := page{Title: plain.Line(cmp.Or(opts.Title, "Profile")), Facts: r.facts(opts), Notes: r.notes(opts)}
	if len(g.dropped) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("Own costs that are negative or infinite are drawn as 0, in %q.", g.dropped))
	}
	if r.Recording != nil {
		data.Timeline = newTimeline(r.Recording)
		if data.Files, err = r.sourceFiles(ctx, g.Metrics, opts.SourceDirs); err != nil {
			return err
		}
		if p.Roofline, p.RooflineMethod, err = r.roofline(opts); err != nil {
			return err
		}
	}
	data.shortenPaths(opts.SourceDirs)
	if p.Roofline == "" && len(r.Machine.Levels) > 0 {
		p.Notes = append(p.Notes, "There is no roofline: the run lacks the counters of floating-point operations and memory accesses.")
	}
	return p.write(w, data)
}

// shortenPaths replaces every path with what [shortPaths] makes of it.
func (d *pageData) shortenPaths(sourceDirs []string) {
	var places []*string
	for i := range d.Functions {
		places = append(places, &d.Functions[i].File)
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
	short := shortPaths(paths, sourceDirs)
	for _, place := range places {
		*place = short[*place]
	}
}

func (p page) write(w io.Writer, data pageData) error {
	encoded, err := json.Marshal(data) // escapes every "<", so no text can end the element
	if err != nil {
		return err
	}
	style, script := asset("style.css"), asset("format.js", "tree.js", "canvas.js", "flame.js", "timeline.js", "source.js", "main.js")
	p.Style, p.Script, p.Data = template.CSS(style), template.JS(script), template.JS(encoded)
	p.Policy = "default-src 'none'; img-src data:; style-src " + digest(style) + "; script-src " + digest(script)
	return template.Must(template.New("").Parse(asset("index.html"))).Execute(w, p)
}

// asset joins embedded files, with the line endings that a browser hashes.
func asset(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		data, err := assets.ReadFile("page/" + name)
		if err != nil {
			panic(err)
		}
		text.Write(bytes.ReplaceAll(data, []byte("\r"), nil))
	}
	return text.String()
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// roofline returns the chart as the address of a picture, or "" if the run has
// no counters. Counters are too coarse to tell inlined calls from their callers.
func (r *Run) roofline(opts Options) (picture template.URL, method string, err error) {
	if !slices.ContainsFunc(r.Recording.Events, func(e perfdata.Event) bool { return roofline.IsCounter(e.Name) }) {
		return "", "", nil
	}
	p, err := r.stacks(opts, nil, perfdata.ProfileOptions{ByThread: true, AllEvents: true, SkipInlined: true})
	if err != nil {
		return "", "", err
	}
	const functions = 8
	points, err := roofline.Measure(p, roofline.Hottest(p, functions)...)
	if errors.Is(err, roofline.ErrNoCounters) {
		return "", "", nil
	}
	if err != nil || len(points) == 0 {
		return "", "", err
	}
	for i := range points {
		points[i].Name = flame.Label(points[i].Name)
	}
	var svg bytes.Buffer
	err = chart.Roofline(r.Machine, points, chart.Options{}).WriteSVG(&svg)
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg.Bytes())), roofline.Method(p), err
}
