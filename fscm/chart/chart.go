package chart

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/figure"
)

// A Figure is a finished picture, with the methods WritePNG and WriteSVG.
type Figure = figure.Figure

// Options adjust the pictures. The zero value is the default.
type Options struct {
	// Title starts the title of each picture.
	Title string
	// Measure names what the shares in the legend measure, such as "time". The default
	// is "weight", or "points" if the rows have no weights.
	Measure string
	// Time names the column that a single feature is drawn against. By default
	// that is the row number.
	Time string
	// Name and Color, unless they are nil, give the name and the colour of the cluster
	// with a label. The last word of the name is written beside the cluster's points.
	// Both must also accept labels beyond those of the result, which stand for clusters
	// that exist only in the space that was not chosen.
	Name  func(cluster int) string
	Color func(cluster int) color.Color
}

// A Chart draws one clustering. It refers to the result, but not to the record.
type Chart struct {
	result  *pipeline.Result
	opts    Options
	labels  []int32   // the label of each of result.Rows; nil if they were not clustered
	time    axis      // the horizontal axis, if there is only one feature
	factors []float64 // the magnification of each cell of the mesh
}

// New returns the chart of a result, and of the record that it came from.
func New(rec arrow.Record, result *pipeline.Result, opts Options) (*Chart, error) {
	if result == nil || result.Model == nil || rec == nil || int(rec.NumRows()) != len(result.Labels) {
		return nil, errors.New("a chart needs a result, and the record that it came from")
	}
	if opts.Measure == "" {
		opts.Measure = "weight"
		if result.Weights == nil {
			opts.Measure = "points"
		}
	}
	c := &Chart{result: result, opts: opts}
	if len(result.Rows) > 0 && result.Labels[result.Rows[0]] != pipeline.Unlabeled {
		c.labels = make([]int32, len(result.Rows))
		for k, row := range result.Rows {
			c.labels[k] = result.Labels[row]
		}
	}
	var err error
	if len(result.Normalized) == 1 {
		if c.time, err = timeAxis(rec, result.Rows, opts.Time); err != nil {
			return nil, err
		}
	}
	if c.factors, err = magnification(result.Model.Mesh()); err != nil {
		return nil, err
	}
	return c, nil
}

// timeAxis returns the named column, or the row number, at the given rows.
func timeAxis(rec arrow.Record, rows []int, name string) (axis, error) {
	f, at := feature.Feature{Name: "row"}, func(row int) float64 { return float64(row + 1) }
	if name != "" {
		found, err := feature.Resolve(rec.Schema(), name)
		if err != nil {
			return axis{}, err
		}
		column, err := found[0].Values(rec)
		if err != nil {
			return axis{}, err
		}
		f, at = found[0], func(row int) float64 { return column[row] }
	}
	var extent feature.Extent
	for _, row := range rows {
		extent.Add(at(row))
	}
	scale, values := extent.Scale(f.Log), make([]float64, len(rows))
	for k, row := range rows {
		values[k] = scale.Apply(at(row))
	}
	return originalAxis(f.Name, f.Unit, scale, values), nil
}

// legend returns the legend for clusters with the given shares. Unless as is nil,
// cluster k takes the name and the colour of the label as[k].
func (c *Chart) legend(shares []float64, as []int) *legend {
	l := &legend{measure: figure.Label(c.opts.Measure, 20)}
	for k, share := range shares {
		if as != nil {
			k = as[k]
		}
		e := entry{name: "Cluster " + strconv.Itoa(k), color: defaultColor(k), share: share}
		if c.opts.Name != nil {
			e.name = figure.Label(c.opts.Name(k), 24)
		}
		if c.opts.Color != nil {
			r, g, b, _ := cmp.Or(c.opts.Color(k), color.Color(e.color)).RGBA()
			e.color = color.RGBA{R: uint8(r >> 8), G: uint8(g >> 8), B: uint8(b >> 8), A: 0xff}
		}
		e.tag = figure.Label(e.name[strings.LastIndexByte(e.name, ' ')+1:], 8)
		l.clusters = append(l.clusters, e)
	}
	return l
}

// defaultColor returns the colour of cluster k. Beyond the shared palette, it steps the
// hue by the golden angle, so that no colour repeats.
func defaultColor(k int) color.RGBA {
	const shared = 10 // the next is a grey, too like noise
	if k < shared {
		return figure.Color(k)
	}
	sin, cos := math.Sincos(2.39996 * float64(k))
	r, g, b := color.YCbCrToRGB(uint8(105+35*(k%3)), uint8(128+70*sin), uint8(128+70*cos))
	return color.RGBA{R: r, G: g, B: b, A: 0xff}
}

func (c *Chart) title(subject string) string {
	if c.opts.Title == "" {
		return strings.ToUpper(subject[:1]) + subject[1:]
	}
	return fmt.Sprintf("%s: %s", figure.Label(c.opts.Title, 44), subject)
}
