package calltree

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// ErrFormat means that a record does not hold a profile.
var ErrFormat = diag.ErrFormat

// FromRecord restores a profile from what [Profile.Record] gave, also after a
// trip through a file. It copies what it keeps, and ignores columns that were
// added. An error is an [*Error].
func FromRecord(rec arrow.Record) (*Profile, error) {
	p, err := restore(rec)
	return p, diag.At(diag.Place{}, err)
}

func restore(rec arrow.Record) (*Profile, error) {
	metadata := rec.Schema().Metadata()
	switch version := valueOf(metadata, versionKey); version {
	case recordVersion:
	case "":
		return nil, diag.Formatf("the table is not a stored profile: its schema lacks %s", versionKey)
	default:
		return nil, fmt.Errorf("the stored profile has version %q, and this library reads %s", version, recordVersion)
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
	names, err4 := texts(rec, "name")
	binaries, err5 := texts(rec, "binary")
	files, err6 := texts(rec, "file")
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
func texts(rec arrow.Record, name string) ([]string, error) {
	a := column.Named(rec, name)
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
	if name, ok := metadata.GetValue(ranksOfKey); ok {
		m := p.Metric(name)
		if m == nil {
			return p.noMetric(name)
		}
		return m.restoreRanks(a)
	}
	name, ok := metadata.GetValue(metricKey)
	if !ok {
		return nil
	}
	statistic := slices.Index(statisticWords, valueOf(metadata, statisticKey))
	if statistic < 0 {
		return fmt.Errorf("unknown statistic %q", valueOf(metadata, statisticKey))
	}
	values, err := column.Float64s(a)
	p.Metrics = append(p.Metrics, Metric{
		Name:      name,
		Unit:      valueOf(metadata, column.UnitKey),
		Inclusive: valueOf(metadata, inclusiveKey) == "true",
		Twin:      valueOf(metadata, twinKey),
		Statistic: Statistic(statistic),
		Integer:   valueOf(metadata, integerKey) == "true",
		Values:    slices.Clone(values),
	})
	return err
}

func (m *Metric) restoreRanks(a arrow.Array) error {
	errType := errors.New("not a list of ranks and values")
	lists, ok := a.(array.ListLike)
	if !ok {
		return errType
	}
	pairs, ok := lists.ListValues().(*array.Struct)
	if !ok || pairs.NumField() != 2 {
		return errType
	}
	ranks, err1 := column.Values[int](pairs.Field(0))
	values, err2 := column.Float64s(pairs.Field(1))
	if err1 != nil || err2 != nil {
		return errType
	}
	for node := range lists.Len() {
		for i, end := lists.ValueOffsets(node); i < end && lists.IsValid(node); i++ {
			m.ByRank = append(m.ByRank, RankValue{node, ranks[i], values[i]})
		}
	}
	m.ByRank = tidyRanks(m.ByRank)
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
		place := diag.Place{File: w.File, Line: w.Line, Column: w.Column, Offset: w.Offset}
		p.Warnings = append(p.Warnings, Warning{Place: place, Message: w.Message, Count: w.Count})
	}
	return nil
}
