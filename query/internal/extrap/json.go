package extrap

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

var (
	documentStart = regexp.MustCompile(`^\s*\{\s*("parameters"\s*:\s*\[[^\]]*\]\s*,\s*)?"measurements"\s*:\s*\{`)
	lineStart     = regexp.MustCompile(`^\s*\{[^{}]*"params"\s*:\s*\{[^{}]*\}[^{}]*\}`)
)

// StartsJSON reports whether a text begins as Extra-P's JSON or JSON Lines do.
func StartsJSON(start []byte) bool {
	return documentStart.Match(start) || bytes.Contains(lineStart.Find(start), []byte(`"value"`))
}

// An object is a whole document, with Parameters and Measurements, or one line of JSON Lines.
type object struct {
	Parameters   []string
	Measurements map[string]map[string][]struct { // by region and metric
		Point  []float64
		Values numbers
	}

	Params           map[string]float64
	Value            numbers
	Callpath, Metric string
}

// numbers is one number or a list of them.
type numbers []float64

func (n *numbers) UnmarshalJSON(text []byte) error {
	if bytes.Contains(text, []byte("null")) {
		return errors.New("a value is null")
	}
	if text[0] != '[' {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]float64)(n))
}

// ReadJSON reads a JSON document or JSON Lines. Values at equal points are repetitions.
func ReadJSON(ctx context.Context, r io.Reader, name string, limits perfwarp.Limits) (*calltree.Profile, error) {
	text, err := input.ReadAll(r, input.Share(limits, 8)) // Decoded, it takes several times as much.
	if err != nil {
		return nil, diag.At(perfwarp.Place{File: name}, err)
	}
	e, decoder := newExperiment(limits), json.NewDecoder(bytes.NewReader(text))
	for decoder.More() && ctx.Err() == nil {
		start := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n"))
		if err := e.decode(decoder); err != nil {
			return nil, diag.At(perfwarp.Place{File: name, Line: 1 + int64(bytes.Count(text[:start], []byte("\n")))}, err)
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0:
		return nil, diag.Errorf(perfwarp.Place{File: name}, "a bracket closes nothing")
	case e.builder.Len() == 0:
		return nil, diag.Errorf(perfwarp.Place{File: name}, "it has no measurement")
	}
	return e.profile(name), nil
}

// decode adds the measurements of the next object.
func (e *experiment) decode(decoder *json.Decoder) error {
	var o object
	switch err := decoder.Decode(&o); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return diag.Truncatedf("it ends within a JSON object")
	case err != nil:
		return err
	case o.Measurements == nil && o.Value == nil:
		return errors.New(`the object has neither "measurements" nor a "value"`)
	case o.Measurements == nil:
		names := slices.Sorted(maps.Keys(o.Params))
		var point []float64
		for _, name := range names {
			point = append(point, o.Params[name])
		}
		return e.addAt(names, point, o.Metric, o.Callpath, o.Value)
	}
	for _, region := range slices.Sorted(maps.Keys(o.Measurements)) {
		for _, metric := range slices.Sorted(maps.Keys(o.Measurements[region])) {
			for _, m := range o.Measurements[region][metric] {
				if err := e.addAt(o.Parameters, m.Point, metric, region, m.Values); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// addAt is like add, but the point names its parameters. They must be those of all other points.
func (e *experiment) addAt(names []string, point []float64, metric, region string, values []float64) error {
	if e.parameters == nil {
		e.parameters = names
	}
	if len(names) == 0 || len(point) != len(names) || !slices.Equal(names, e.parameters) {
		return fmt.Errorf("a point has %d values for the parameters %.40q, and those of the file are %.40q", len(point), names, e.parameters)
	}
	texts := make([]string, len(point))
	for k, x := range point {
		texts[k] = strconv.FormatFloat(x, 'f', -1, 64)
	}
	return e.add(texts, metric, region, values)
}
