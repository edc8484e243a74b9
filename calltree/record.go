package calltree

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/perfwarp/perfwarp/internal/column"
)

// These are the version and the metadata keys of a stored profile; see Profile.Record.
const (
	recordVersion = 2

	versionKey     = "perfwarp.profile.version"
	orderedKey     = "perfwarp.profile.ordered"
	warningsKey    = "perfwarp.profile.warnings"
	metadataPrefix = "perfwarp.profile.metadata."

	metricKey      = "metric"
	inclusiveKey   = "inclusive"
	twinKey        = "twin"
	integerKey     = "integer"
	overRegionsKey = "over_regions"
	overRanksKey   = "statistic"
	numRanksKey    = "ranks"
	quantityKey    = "quantity"
	formulaKey     = "formula"
	ranksOfKey     = "ranks_of"
	weightsOfKey   = "weights_of"
	attributeOfKey = "attribute"
)

var (
	treeColumns = []string{"node", "parent", "depth", "name", "binary", "file", "line"}
	rankFields  = []arrow.Field{
		{Name: "rank", Type: arrow.PrimitiveTypes.Int64},
		{Name: "value", Type: arrow.PrimitiveTypes.Float64},
		{Name: "weight", Type: arrow.PrimitiveTypes.Float64}, // only for a mean
	}
)

// A storedWarning is a Warning as it is stored in JSON, under names that must not change.
type storedWarning struct {
	File    string `json:"file,omitempty"`
	Line    int64  `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Offset  int64  `json:"offset,omitempty"`
	Message string `json:"message"`
	Count   int    `json:"count"`
}

// Record returns the whole profile as a table with a row for each node, from
// which [FromRecord] restores it. The caller releases
// the record. The columns are:
//
//	node          int32    the row's number, in pre-order
//	parent        int32    null for a root
//	depth         int32
//	name          dictionary of strings
//	binary, file  dictionary of strings; null if unknown
//	line          int64    null if unknown
//	NAME          float64  for each metric; null if absent
//	NAME weight   float64  if the metric has weights
//	NAME by rank  list of {rank int64, value float64}, if the metric has them;
//	              with a third field, weight, if it is a mean over regions
//	ATTRIBUTE     dictionary of strings, for each; null where a node has none
//
// A column whose name is taken gets underscores after it. The field of a metric
// has the metadata "metric" (its name), "unit", "inclusive", "twin", "integer",
// "over_regions", "statistic" (its rule over ranks), "ranks", "quantity" and
// "formula". The schema's metadata has the keys "version" (which is 2), "ordered",
// "warnings" and "metadata.KEY", each after "perfwarp.profile.".
//
// Version 1 lacks weights, attributes, and the keys from "over_regions" on but for
// "statistic". Its metrics get their rules from their names, as Caliper's do.
func (p *Profile) Record() arrow.Record {
	var table column.Table
	p.Tree.addColumns(&table)
	taken := slices.Clone(treeColumns)
	add := func(name string, a arrow.Array, metadata map[string]string) {
		for slices.Contains(taken, name) {
			name += "_"
		}
		taken = append(taken, name)
		table.AddField(arrow.Field{Name: name, Type: a.DataType(), Nullable: true, Metadata: arrow.MetadataFrom(metadata)}, a)
	}
	for _, m := range p.Metrics {
		add(m.Name, m.Array(), m.describe())
		if m.Weights != nil {
			add(m.Name+" weight", column.WrapFloat64s(m.Weights), map[string]string{weightsOfKey: m.Name})
		}
		if len(m.ByRank) > 0 {
			add(m.Name+" by rank", m.rankArray(), map[string]string{ranksOfKey: m.Name})
		}
	}
	for _, a := range p.Attributes {
		add(a.Name, column.Strings(nil, a.Values, func(i int) bool { return a.Values[i] != "" }), map[string]string{attributeOfKey: a.Name})
	}
	return table.Record(p.describe())
}

func (t *Tree) addColumns(table *column.Table) {
	nodes, lines := make([]int32, t.Len()), make([]int64, t.Len())
	names, binaries, files := make([]string, t.Len()), make([]string, t.Len()), make([]string, t.Len())
	for i := range nodes {
		f := t.Frame(i)
		nodes[i], names[i], binaries[i], files[i], lines[i] = int32(i), f.Name, f.Binary, f.File, int64(f.Line)
	}
	int32s := arrow.PrimitiveTypes.Int32
	for i, a := range []arrow.Array{
		column.Wrap(int32s, nodes, nil),
		column.Wrap(int32s, t.parent, func(i int) bool { return t.parent[i] >= 0 }),
		column.Wrap(int32s, t.depth, nil),
		column.Strings(nil, names, nil),
		column.Strings(nil, binaries, func(i int) bool { return binaries[i] != "" }),
		column.Strings(nil, files, func(i int) bool { return files[i] != "" }),
		column.Wrap(arrow.PrimitiveTypes.Int64, lines, func(i int) bool { return lines[i] != 0 }),
	} {
		table.Add(treeColumns[i], "", a)
	}
}

func (m *Metric) rankArray() arrow.Array {
	fields := rankFields
	if m.OverRegions != Mean {
		fields = fields[:2]
	}
	lists := array.NewListBuilder(memory.DefaultAllocator, arrow.StructOf(fields...))
	defer lists.Release()
	pairs := lists.ValueBuilder().(*array.StructBuilder)
	ranks, values := pairs.FieldBuilder(0).(*array.Int64Builder), pairs.FieldBuilder(1).(*array.Float64Builder)
	rest := m.ByRank
	for node := range m.Values {
		lists.Append(true)
		for ; len(rest) > 0 && rest[0].Node == node; rest = rest[1:] {
			pairs.Append(true)
			ranks.Append(int64(rest[0].Rank))
			values.Append(rest[0].Value)
			if m.OverRegions == Mean {
				pairs.FieldBuilder(2).(*array.Float64Builder).Append(rest[0].Weight)
			}
		}
	}
	return lists.NewArray()
}

func (m *Metric) describe() map[string]string {
	return map[string]string{
		metricKey:      m.Name,
		column.UnitKey: m.Unit,
		inclusiveKey:   strconv.FormatBool(m.Inclusive),
		twinKey:        m.Twin,
		overRegionsKey: m.OverRegions.String(),
		overRanksKey:   m.OverRanks.String(),
		numRanksKey:    strconv.Itoa(m.NumRanks),
		quantityKey:    m.Quantity,
		formulaKey:     m.Formula,
		integerKey:     strconv.FormatBool(m.Integer),
	}
}

func (p *Profile) describe() map[string]string {
	stored := make([]storedWarning, len(p.Warnings))
	for i, w := range p.Warnings {
		stored[i] = storedWarning{w.File, w.Line, w.Column, w.Offset, w.Message, w.Count}
	}
	warnings, _ := json.Marshal(stored) // strings and integers cannot fail
	metadata := map[string]string{
		versionKey:  strconv.Itoa(recordVersion),
		orderedKey:  strconv.FormatBool(p.Tree.ordered),
		warningsKey: string(warnings),
	}
	for key, value := range p.Metadata {
		metadata[metadataPrefix+key] = value
	}
	return metadata
}
