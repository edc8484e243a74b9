package calltree

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// FromRecord restores a profile from what [Profile.Record] gave, also after a
// trip through a file. It copies what it keeps, and ignores columns that were
// added. An error is an [*perfwarp.Error], which matches [perfwarp.ErrFormat] if rec holds no profile.
func FromRecord(rec arrow.Record) (*Profile, error) {
	p, err := restore(rec)
	return p, diag.At(perfwarp.Place{}, err)
}

func restore(rec arrow.Record) (*Profile, error) {
	metadata := rec.Schema().Metadata()
	stored, ok := metadata.GetValue(versionKey)
	if !ok {
		return nil, diag.Formatf("the table is not a stored profile: its schema lacks %s", versionKey)
	}
	version, err := diag.Version("stored profile", stored, recordVersion)
	if err != nil {
		return nil, err
	}
	t, err := restoreTree(rec, valueOf(metadata, orderedKey) == "true")
	if err != nil {
		return nil, err
	}
	p := &Profile{Tree: t}
	for i, field := range rec.Schema().Fields() {
		if err := p.restoreColumn(field.Metadata, rec.Column(i)); err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
	}
	if err := p.restoreMetadata(metadata); err != nil {
		return nil, err
	}
	if version == 1 {
		p.learnRules()
	}
	return p, nil
}

func valueOf(metadata arrow.Metadata, key string) string {
	value, _ := metadata.GetValue(key)
	return value
}

func restoreTree(rec arrow.Record, ordered bool) (*Tree, error) {
	nodes, err1 := integers(rec, "node", -1)
	parents, err2 := integers(rec, "parent", -1)
	lines, err3 := integers(rec, "line", 0)
	names, err4 := texts(column.Named(rec, "name"), "name")
	binaries, err5 := texts(column.Named(rec, "binary"), "binary")
	files, err6 := texts(column.Named(rec, "file"), "file")
	if err := errors.Join(err1, err2, err3, err4, err5, err6); err != nil {
		return nil, err
	}

	b := Builder{ordered: ordered}
	child := b.Child
	if ordered {
		child = b.Append
	}
	for row, parent := range parents {
		if nodes[row] != row || parent < -1 || parent >= row {
			return nil, fmt.Errorf("row %d has node %d with parent %d: rows were dropped or moved, or form a cycle", row, nodes[row], parent)
		}
		if child(Ref(parent+1), b.Frame(Frame{names[row], binaries[row], files[row], lines[row]})) != Ref(row+1) {
			return nil, fmt.Errorf("row %d repeats the path of an earlier row", row)
		}
	}
	t := b.tree()
	if !slices.IsSorted(b.number) {
		return nil, errors.New("the rows are not in pre-order")
	}
	return t, nil
}

// integers returns a column with the given value for null.
func integers(rec arrow.Record, name string, null int) ([]int, error) {
	a := column.Named(rec, name)
	if a == nil || !arrow.IsInteger(a.DataType().ID()) {
		return nil, fmt.Errorf("no column %q of integers", name)
	}
	values, err := column.Values[int](a)
	for i := range values {
		if a.IsNull(i) {
			values[i] = null
		}
	}
	return values, err
}

// texts returns a column of strings, in a dictionary or not, with "" for null.
func texts(a arrow.Array, name string) ([]string, error) {
	source, index := a, func(row int) int { return row }
	if d, ok := a.(*array.Dictionary); ok {
		source, index = d.Dictionary(), d.GetValueIndex
	}
	strs, ok := source.(interface{ Value(int) string })
	if !ok {
		return nil, fmt.Errorf("no column %q of strings", name)
	}
	values, copies := make([]string, a.Len()), map[string]string{}
	for row := range values {
		if a.IsNull(row) || source.IsNull(index(row)) {
			continue
		}
		s := strs.Value(index(row))
		if values[row], ok = copies[s]; !ok {
			values[row] = strings.Clone(s)
			copies[s] = values[row]
		}
	}
	return values, nil
}

func (p *Profile) restoreColumn(metadata arrow.Metadata, a arrow.Array) error {
	for key, restore := range map[string]func(*Metric, arrow.Array) error{ranksOfKey: (*Metric).restoreRanks, weightsOfKey: (*Metric).restoreWeights} {
		name, ok := metadata.GetValue(key)
		switch m := p.Metric(name); {
		case ok && m == nil:
			return p.noMetric(name)
		case ok:
			return restore(m, a)
		}
	}
	if name, ok := metadata.GetValue(attributeOfKey); ok {
		values, err := texts(a, name)
		p.Attributes = append(p.Attributes, Attribute{name, values})
		return err
	}
	name, ok := metadata.GetValue(metricKey)
	if !ok {
		return nil
	}
	values, err := column.Float64s(a)
	m := Metric{
		Name:      name,
		Unit:      valueOf(metadata, column.UnitKey),
		Inclusive: valueOf(metadata, inclusiveKey) == "true",
		Twin:      valueOf(metadata, twinKey),
		Integer:   valueOf(metadata, integerKey) == "true",
		Quantity:  valueOf(metadata, quantityKey),
		Formula:   valueOf(metadata, formulaKey),
		Values:    slices.Clone(values),
	}
	m.NumRanks, _ = strconv.Atoi(valueOf(metadata, numRanksKey)) // Version 1 has none.
	err = errors.Join(err, m.OverRanks.UnmarshalText([]byte(valueOf(metadata, overRanksKey))),
		m.OverRegions.UnmarshalText([]byte(cmp.Or(valueOf(metadata, overRegionsKey), Sum.String()))))
	p.Metrics = append(p.Metrics, m)
	return err
}

func (m *Metric) restoreWeights(a arrow.Array) error {
	weights, err := column.Float64s(a)
	m.Weights = slices.Clone(weights)
	return err
}

func (m *Metric) restoreRanks(a arrow.Array) error {
	errType := errors.New("not a list of ranks and values")
	lists, ok := a.(array.ListLike)
	if !ok {
		return errType
	}
	pairs, ok := lists.ListValues().(*array.Struct)
	if !ok || pairs.NumField() < 2 {
		return errType
	}
	ranks, err1 := column.Values[int](pairs.Field(0))
	values, err2 := column.Float64s(pairs.Field(1))
	weights, err3 := column.Float64s(pairs.Field(pairs.NumField() - 1))
	if errors.Join(err1, err2, err3) != nil {
		return errType
	}
	for node := range lists.Len() {
		for i, end := lists.ValueOffsets(node); i < end && lists.IsValid(node); i++ {
			m.ByRank = append(m.ByRank, combiner{rule: m.OverRegions}.rankValue(node, ranks[i], cell{values[i], weights[i]}))
		}
	}
	m.tidyRanks()
	return nil
}

func (p *Profile) restoreMetadata(metadata arrow.Metadata) error {
	for i, key := range metadata.Keys() {
		if key, ok := strings.CutPrefix(key, metadataPrefix); ok {
			if p.Metadata == nil {
				p.Metadata = map[string]string{}
			}
			p.Metadata[key] = metadata.Values()[i]
		}
	}
	var stored []storedWarning
	if err := json.Unmarshal([]byte(valueOf(metadata, warningsKey)), &stored); err != nil {
		return fmt.Errorf("%s: %w", warningsKey, err)
	}
	for _, w := range stored {
		place := perfwarp.Place{File: w.File, Line: w.Line, Column: w.Column, Offset: w.Offset}
		p.Warnings = append(p.Warnings, perfwarp.Warning{Place: place, Message: w.Message, Count: w.Count})
	}
	return nil
}
