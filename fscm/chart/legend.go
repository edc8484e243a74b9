package chart

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/figure"
)

// mostListed is the most clusters that a legend names. It sums up the rest.
const mostListed = 32

// An entry is a cluster in a legend.
type entry struct {
	name, tag string
	color     color.RGBA
	share     float64
	empty     bool
}

type legend struct {
	measure  string  // what the shares measure
	clusters []entry // by label
	others   []entry // noise and the like
}

// rows returns the entries to list. It leaves out clusters that have no points in this
// picture.
func (l *legend) rows() []entry {
	rows := slices.DeleteFunc(slices.Clone(l.clusters), func(e entry) bool { return e.empty })
	if len(rows) > mostListed {
		rest := entry{name: fmt.Sprintf("%d more", len(rows)-mostListed)}
		for _, e := range rows[mostListed:] {
			rest.share += e.share
		}
		rows = append(rows[:mostListed], rest)
	}
	return append(rows, l.others...)
}

// complete adds entries for noise and for any minor clusters, with the given shares. It
// marks as empty the clusters that do not occur in labels.
func (l *legend) complete(labels []int32, noise, minor float64) *legend {
	for k := range l.clusters {
		l.clusters[k].empty = true
	}
	for _, label := range labels {
		if label >= 0 {
			l.clusters[label].empty = false
		}
	}
	if slices.Contains(labels, pipeline.Minor) {
		l.others = append(l.others, entry{name: "Too small", color: minorGrey, share: minor})
	}
	l.others = append(l.others, entry{name: "Noise", color: noiseGrey, share: noise})
	return l
}

// count returns the number of clusters that have points, in words.
func (l *legend) count() string {
	return count(len(slices.DeleteFunc(slices.Clone(l.clusters), func(e entry) bool { return e.empty })), "cluster")
}

// drawn returns the legend as it is shown.
func (l *legend) drawn() *figure.Legend {
	rows := figure.Legend{{Value: "share of " + l.measure}}
	for _, e := range l.rows() {
		rows = append(rows, figure.Entry{Label: e.name, Value: percent(e.share), Swatch: e.dot})
	}
	return &rows
}

func (e entry) dot(c draw.Canvas) {
	if e.color.A > 0 {
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: rimOf(e.color), Radius: 3.9, Shape: draw.CircleGlyph{}}, c.Center())
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: e.color, Radius: 3.3, Shape: draw.CircleGlyph{}}, c.Center())
	}
}

func percent(share float64) string {
	if share > 0 && share < 0.0005 {
		return "<0.1%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}
