package cube

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/input"
)

func (r *reader) addMetrics() error {
	names, ids := map[string]bool{}, map[int]bool{}
	for _, m := range r.metrics {
		_, isNumber := valueTypes[m.Type]
		switch {
		case m.Display == "GHOST": // A ghost metric is only an operand in the formulas of others.
			continue
		case names[m.Name] || ids[m.ID]:
			return r.members["anchor.xml"].at(0, fmt.Errorf("two metrics have the name %q or the id %d", m.Name, m.ID))
		case r.Metrics != nil && !slices.Contains(r.Metrics, m.Name):
		case strings.Contains(m.Kind, "DERIVED"):
			r.warnings.Addf(r.place, "the metric %q is left out, as it is only a formula; cube_remap2 -d stores its values", m.Name)
		case !isNumber:
			r.warnings.Addf(r.place, "the metric %q is left out, as a value of type %s is not one number", m.Name, m.Type)
		default:
			if err := r.addValues(m); err != nil {
				return err
			}
		}
		names[m.Name], ids[m.ID] = true, true
	}
	return nil
}

// matrix finds the rows of a metric. A metric without files has no rows.
func (r *reader) matrix(m metric) (*matrix, error) {
	const cellBytes = 16
	if err := r.budget.Spend(cellBytes*len(r.cnodes), "values"); err != nil {
		return nil, err
	}
	index, data := r.members[fmt.Sprint(m.ID, ".index")], r.members[fmt.Sprint(m.ID, ".data")]
	x := &matrix{valueType: valueTypes[m.Type], inclusive: m.Kind == "INCLUSIVE", data: data}
	x.rowBytes = int64(x.bytes) * int64(len(r.rank))
	switch {
	case !slices.Contains([]string{"INCLUSIVE", "EXCLUSIVE", "SIMPLE", ""}, m.Kind):
		return nil, r.members["anchor.xml"].at(0, fmt.Errorf("the metric %q is of the unknown kind %q", m.Name, m.Kind))
	case index == nil && data == nil:
		return x, nil
	case index == nil || data == nil:
		return nil, cmp.Or(index, data).at(0, errors.New("a metric needs both its index and its data, and the other is missing"))
	}
	stored, err := x.readIndex(index, r.rowOrder(x.inclusive))
	if err != nil {
		return nil, err
	}
	if err := x.locate(stored, len(r.cnodes)); err != nil {
		return nil, err
	}
	r.unpacked += int64(len(x.rows)) * x.rowBytes
	return x, input.CheckExpansion(r.Limits, r.size, r.unpacked)
}

func (r *reader) declare(m metric, t valueType) int {
	declared := calltree.Metric{
		Name: m.Name, Unit: m.Unit, Inclusive: m.Kind == "INCLUSIVE", Integer: t.integer,
		OverRegions: t.rule, OverRanks: t.rule, NumRanks: r.ranks,
	}
	if m.Unit == "occ" || m.Unit == "#" {
		declared.Unit = ""
	}
	if t.rule == calltree.Sum {
		return r.builder.Counter(declared)
	}
	return r.builder.Metric(declared)
}

func (r *reader) addValues(m metric) error {
	x, err := r.matrix(m)
	if err != nil {
		return err
	}
	visits, err := r.visitsFor(m)
	if err != nil {
		return err
	}
	metric := r.declare(m, x.valueType)
	if len(x.rows) == 0 {
		return nil
	}
	values := make([]float64, len(r.rank))
	for cnode, node := range r.nodes {
		row, err := x.row(cnode)
		if err != nil {
			return err
		}
		if row == nil {
			continue
		}
		if err := r.decodeRow(values, x, row, visits, cnode); err != nil {
			return err
		}
		kept, last := 0, calltree.NoRank
		for location, v := range values {
			if math.IsNaN(v) {
				continue
			}
			if r.rank[location] != last {
				kept, last = kept+1, r.rank[location]
			}
			r.builder.AddWeighted(node, metric, last, v, x.weight(row, location))
		}
		if err := cmp.Or(r.ctx.Err(), r.budget.Spend(kept*rankValueBytes, "values by rank")); err != nil {
			return err
		}
	}
	return nil
}

// rankValueBytes is the size of a [calltree.RankValue].
const rankValueBytes = 32

// decodeRow gives each location its value, or NaN if it has none. A location that never
// entered a call path has a 0 there, which must not become the least value. A worker
// thread also has the shortest and longest time of its parallel regions on the paths above
// them, so for those metrics the visits decide.
func (r *reader) decodeRow(values []float64, x *matrix, row row, visits *matrix, cnode int) error {
	if visits != nil {
		if err := r.ownVisits(values, visits, cnode); err != nil {
			return err
		}
	}
	for location := range values {
		v := x.value(row, location)
		blank := v == 0 && x.rule != calltree.Mean
		if visits != nil {
			blank = values[location] <= 0
		}
		if blank || math.Abs(v) == math.MaxFloat64 { // Cube initialises minima and maxima to the largest number.
			v = math.NaN()
		}
		values[location] = v
	}
	return nil
}

// visitsFor returns the visits if m is about single visits, and the file counts them. Otherwise it returns nil.
func (r *reader) visitsFor(m metric) (*matrix, error) {
	if m.Name != "min_time" && m.Name != "max_time" {
		return nil, nil
	}
	i := slices.IndexFunc(r.metrics, func(m metric) bool {
		return m.Name == "visits" && valueTypes[m.Type].integer && r.members[fmt.Sprint(m.ID, ".data")] != nil
	})
	if i < 0 {
		return nil, nil
	}
	return r.matrix(r.metrics[i])
}

// ownVisits sets how often each location entered a call path itself.
func (r *reader) ownVisits(counts []float64, visits *matrix, cnode int) error {
	add := func(cnode int, sign float64) error {
		row, err := visits.row(cnode)
		if err != nil || row == nil {
			return err
		}
		for location := range counts {
			counts[location] += sign * visits.value(row, location)
		}
		return nil
	}
	clear(counts)
	if visits.inclusive {
		for child := range r.children(cnode) {
			if err := add(child, -1); err != nil {
				return err
			}
		}
	}
	return add(cnode, 1)
}
