// Package chart draws the host-device breakdown of SambaTune or of a PyTorch trace. Pass the diagnoses of
// one run or several to [Breakdown], and write the figure as PNG or SVG.
package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"
	"unicode/utf8"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/internal/figure"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/snprof"
)

// A Figure is a finished picture, with the methods WritePNG and WriteSVG.
type Figure = figure.Figure

// A Run is a diagnosis under the name that the picture gives it.
type Run struct {
	Name string
	snprof.Diagnosis
}

// Options adjust a chart. The zero value is the default.
type Options struct {
	// Steps bounds the host's steps that are shown for a run. The default is 12.
	Steps int
}

const (
	width                 vg.Length = 640 // This leaves room for labels of up to shortLabel characters.
	lineStep              vg.Length = 19
	labelSide             vg.Length = 105 // This is the room left of the bars.
	valueSide             vg.Length = 170 // This is the room right of the bars.
	letter                vg.Length = 6   // Each further character of a label adds this much.
	shortLabel, longLabel           = 15, 48
	defaultSteps                    = 12
	mostRuns                        = 40
)

// Breakdown draws, for each run, the device beside the host on the scale of the
// run, and below them the host's steps on the scale of the host. It shows the
// first 40 runs and the heaviest steps of each.
func Breakdown(runs []Run, opts Options) *Figure {
	mostSteps := cmp.Or(max(opts.Steps, 0), defaultSteps)
	runs = slices.Clone(runs[:min(len(runs), mostRuns)])
	height, longest := lineStep, shortLabel
	for i := range runs {
		runs[i].HostSteps = runs[i].HostSteps[:min(len(runs[i].HostSteps), mostSteps)]
		height += lineStep * vg.Length(5+len(runs[i].HostSteps))
		for _, s := range runs[i].HostSteps {
			longest = max(longest, min(utf8.RuneCountInString(s.Step), longLabel))
		}
	}
	wider := letter * vg.Length(longest-shortLabel)
	return figure.New(width+wider, height, func(c draw.Canvas) {
		p := pen{Canvas: c, y: c.Max.Y - lineStep/2, labels: labelSide + wider}
		for _, r := range runs {
			p.run(r)
		}
	})
}

// A pen writes lines from the top down.
type pen struct {
	draw.Canvas
	y        vg.Length // This is the middle of the next line.
	labels   vg.Length // This is the room left of the bars.
	unitless bool      // The run's seconds are unknown.
}

func (p *pen) run(r Run) {
	p.unitless = r.Unitless
	device, host := figure.Color(0), figure.Color(1)
	p.heading(13, figure.Label(r.Name, 60)+": "+string(r.Verdict))
	p.y -= lineStep / 4
	name := "Device"
	if r.Device == "" {
		name += " (RUN HW)"
	}
	p.bar(name, r.DeviceSeconds, 100-r.HostPercent, "run", device)
	p.bar("Host", r.HostSeconds, r.HostPercent, "run", host)
	p.y -= lineStep / 4
	if len(r.HostSteps) > 0 {
		p.heading(11, "Where the host's time goes")
	}
	for _, s := range r.HostSteps {
		p.bar(s.Step, s.Seconds, s.PercentOfHost, "host", host)
	}
	p.y -= lineStep / 2
}

func (p *pen) heading(size vg.Length, s string) {
	p.write(p.Min.X, size, text.XLeft, s)
	p.y -= lineStep
}

func (p *pen) bar(name string, seconds, percent float64, whole string, fill color.Color) {
	left, right := p.Min.X+p.labels, p.Max.X-valueSide
	p.write(left-8, 10, text.XRight, figure.Label(name, longLabel))
	p.box(left, right, color.Gray{Y: 0xee})
	p.box(left, left+(right-left)*vg.Length(min(percent, 100)/100), fill)
	if !p.unitless {
		p.write(right+62, 10, text.XRight, plain.Quantity(seconds*1e9, "ns"))
	}
	p.write(right+108, 10, text.XRight, fmt.Sprintf("%.2f%%", percent))
	p.write(right+111, 10, text.XLeft, "of the "+whole)
	p.y -= lineStep
}

func (p *pen) box(left, right vg.Length, fill color.Color) {
	p.SetColor(fill)
	p.Fill(vg.Rectangle{Min: vg.Point{X: left, Y: p.y - 7}, Max: vg.Point{X: right, Y: p.y + 7}}.Path())
}

func (p *pen) write(x, size vg.Length, align text.XAlignment, s string) {
	style := figure.Style(size)
	style.XAlign, style.YAlign = align, text.YCenter
	p.FillText(style, vg.Point{X: x, Y: p.y}, s)
}
