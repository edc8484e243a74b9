package chart

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/figure"
)

// Spaces shows the clusters of the normalised space X beside those of the warped
// space X′. If nothing was warped, it shows X alone.
func (c *Chart) Spaces() *Figure {
	r := c.result
	blocks := []block{c.space("X", "normalised", r.Normalized, r.X)}
	if r.Warped == nil {
		return compose(c.title("the normalised space, not warped"), blocks...)
	}
	return compose(c.title("before and after the warp"), append(blocks, c.space("X′", "warped", r.Warped, r.XPrime))...)
}

// space returns the block of one space, with the clusters that were found in it.
func (c *Chart) space(name, adjective string, all pipeline.Points, trial *pipeline.Trial) block {
	axes := make([]axis, len(all))
	for a, f := range c.result.Model.Features() {
		label := figure.Label(f.Name, 30)
		if f.Log {
			label = "log " + label
		}
		axes[a] = axis{label: label + ", " + adjective, scale: unitScale, values: all[a]}
	}
	heading, labels, key := name+", "+adjective, c.labels, c.finalLegend()
	if trial != nil && !trial.Chosen {
		minor := max(0, 1-trial.NoiseWeight-floats.Sum(trial.Shares))
		key = c.legend(trial.Shares, c.counterparts(trial)).complete(trial.Labels, trial.NoiseWeight, minor)
		if len(axes) == 1 {
			labels = spreadLabels(all[0], trial)
		} else {
			labels = trial.Labels
			for a := range axes {
				axes[a].values = trial.Points[a]
			}
		}
	}
	if trial != nil {
		heading += fmt.Sprintf(": %s, eps ≈ %.2g", key.count(), trial.Eps)
		if trial.Chosen && c.result.Warped != nil {
			heading += " (chosen)"
		}
	}
	return clustered(heading, c.panels(axes, labels), labels, key)
}

// OriginalUnits shows the clusters on axes in the features' own units.
func (c *Chart) OriginalUnits() *Figure {
	heading, key, panels := count(len(c.result.Rows), "point"), c.finalLegend(), c.panels(c.originalAxes(), c.labels)
	if c.labels != nil {
		heading = key.count() + " of " + heading
	}
	return compose(c.title("original units"), clustered(heading, panels, c.labels, key))
}

// Curvature shows the trained mesh under the clusters.
func (c *Chart) Curvature() *Figure {
	mesh := c.result.Model.Mesh()
	panels := c.meshPanels(mesh, 0.1)
	return compose(c.title("curvature map"), clustered(describe(mesh), panels, c.labels, c.finalLegend()))
}

// Grids shows the mesh before and after training, with its margin.
func (c *Chart) Grids() *Figure {
	const margin = 0.32
	mesh := c.result.Model.Mesh()
	return compose(c.title("initial and deformed grid"),
		block{heading: "Initial", panels: c.meshPanels(straightened(mesh), margin)},
		block{heading: "Deformed: " + describe(mesh), panels: c.meshPanels(mesh, margin)})
}

// Areas colours each cell of the mesh by how much the warp magnifies it, which is
// the determinant of the map's Jacobian.
func (c *Chart) Areas() *Figure {
	mesh, heat := c.result.Model.Mesh(), newHeatScale(c.factors)
	panels := c.meshPanels(mesh, 0.1)
	for _, p := range panels {
		p.heat = heat
	}
	return compose(c.title("magnification of each cell"), block{describe(mesh), panels, heat.draw, 60})
}

func (c *Chart) finalLegend() *legend {
	shares := make([]float64, len(c.result.Clusters))
	for k, cluster := range c.result.Clusters {
		shares[k] = cluster.Share
	}
	return c.legend(shares, nil).complete(c.labels, c.result.Noise.Share, c.result.Minor.Share)
}

// clustered returns a block whose panels are coloured by labels, beside their legend.
func clustered(heading string, panels []*panel, labels []int32, key *legend) block {
	if beyond := offAxes(panels, labels, key); beyond > 0 {
		heading += fmt.Sprintf("; %s off the axes", count(beyond, "point"))
	}
	if labels == nil {
		return block{heading: heading, panels: panels}
	}
	for _, p := range panels {
		p.labels, p.clusters = labels, key.clusters
	}
	drawn := key.drawn()
	return block{heading, panels, drawn.Draw, drawn.Width()}
}

func (c *Chart) originalAxes() []axis {
	axes, scales := make([]axis, len(c.result.Normalized)), c.result.Model.Scales()
	for a, f := range c.result.Model.Features() {
		axes[a] = originalAxis(f.Name, f.Unit, scales[a], c.result.Normalized[a])
	}
	return axes
}

// pairs returns the two coordinates of each panel. For up to four features these are all
// pairs. For more, they are pairs of neighbours among the first twelve.
func pairs(dim int) (all [][2]int) {
	const most = 6
	for a := range dim {
		switch {
		case dim <= 4:
			for b := a + 1; b < dim; b++ {
				all = append(all, [2]int{a, b})
			}
		case dim <= most || a%2 == 0 && len(all) < most:
			all = append(all, [2]int{a, (a + 1) % dim})
		}
	}
	return all
}

// panels returns a panel for each pair of axes, or one against time if there is a single
// axis. With labels, the panels zoom in on the clusters that matter.
func (c *Chart) panels(axes []axis, labels []int32) (panels []*panel) {
	if len(axes) == 1 {
		axes = []axis{c.time, axes[0]}
	}
	focus := c.focus(labels)
	for a := range axes {
		axes[a].extent = extentOf(axes[a].values, focus)
		if axes[a].scale.Low == axes[a].scale.High {
			axes[a].extent = interval{-0.5, 0.5} // a constant lies at 0, which is then the middle
		}
	}
	for _, pair := range pairs(len(axes)) {
		x, y := axes[pair[0]], axes[pair[1]]
		panels = append(panels, &panel{x: x, y: y, window: window{x.extent, y.extent}.grown(0.04)})
	}
	return panels
}

// meshPanels returns panels in original units that show a mesh. The margin around the
// points is a fraction of their range.
func (c *Chart) meshPanels(mesh *gsom.Mesh, margin float64) []*panel {
	panels, planes := c.panels(c.originalAxes(), nil), pairs(max(2, mesh.Dim()))
	for k, p := range panels {
		p.sheet, p.window = cut(mesh, c.factors, planes[k][0], planes[k][1]), p.window.grown(margin-0.04)
	}
	return panels
}

func describe(mesh *gsom.Mesh) string {
	text := gsom.Grid(mesh.Shape).String() + " nodes"
	switch {
	case mesh.Flat():
		return text + fmt.Sprintf(", a flat sheet in %d dimensions", mesh.Dim())
	case mesh.Dim() > 2:
		return text + ", in slices through the most magnified cell"
	}
	return text
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
