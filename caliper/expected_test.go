package caliper_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfwarp/perfwarp/caliper"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// An answer is what cali-query and Hatchet make of a file.
type answer struct {
	Records     *int
	Lines       int `json:"ctx_lines"`
	Globals     map[string]any
	GlobalTypes map[string]caliper.Type `json:"global_types"`
	Attributes  map[string]struct {
		Type        caliper.Type
		Prop        caliper.Properties
		Alias, Unit string
		Records     int
		Sum         *float64
	}
	Tree *struct {
		Nodes   int
		Columns []string
		Rows    []answerRow
	}
}

type answerRow struct {
	Path   []string
	Rank   *int
	Values []*float64
	Filled bool
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) }

func TestOwnFiles(t *testing.T)    { checkFolder(t, "testdata/own") }
func TestPublicFiles(t *testing.T) { checkFolder(t, testenv.Data(t, "caliper", "public")) }

func checkFolder(t *testing.T, dir string) {
	var expected struct{ Files map[string]answer }
	if err := json.Unmarshal(testenv.ReadFile(t, filepath.Join(dir, "expected.json")), &expected); err != nil {
		t.Fatal(err)
	}
	causes := map[string]string{"unreadable/empty.cali": "empty file", "unreadable/json-array.cali": "JSON of another kind"}
	for name, want := range expected.Files {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(dir, name)
			p, err := caliper.ReadFile(t.Context(), path, caliper.Options{Hatchet: true})
			if cause := causes[name]; cause != "" {
				if !errors.Is(err, caliper.ErrFormat) || !strings.Contains(err.Error(), cause) {
					t.Fatalf("got %v, want the cause %q", err, cause)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			checkRecords(t, path, want)
			checkBatches(t, path, want)
			if want.Tree != nil {
				checkTree(t, p, want, strings.HasSuffix(name, ".json"))
			}
		})
	}
}

func checkRecords(t *testing.T, path string, want answer) {
	r, err := caliper.Open(t.Context(), path, caliper.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	records, uses, sums := 0, map[string]int{}, map[string]float64{}
	for ; r.Scan(); records++ {
		for _, a := range r.Attributes() {
			if e, ok := r.Record().Get(a.Name); ok {
				uses[a.Name]++
				sums[a.Name] += e.Float()
			}
		}
	}
	if r.Err() != nil || len(r.Warnings()) > 0 || records != *cmp.Or(want.Records, &want.Lines) {
		t.Fatalf("%d records, error %v, warnings %v", records, r.Err(), r.Warnings())
	}
	if want.Attributes == nil {
		return
	}
	if len(r.Attributes()) != len(want.Attributes) {
		t.Errorf("%d attributes, want %d", len(r.Attributes()), len(want.Attributes))
	}
	for _, a := range r.Attributes() {
		w := want.Attributes[a.Name]
		if a.Type != w.Type || a.Properties != w.Prop || a.Alias != w.Alias || w.Unit != "" && a.Unit != w.Unit ||
			uses[a.Name] != w.Records || w.Sum != nil && !near(sums[a.Name], *w.Sum) {
			t.Errorf("%+v in %d records with sum %v, want %+v", a, uses[a.Name], sums[a.Name], w)
		}
	}
	checkGlobals(t, r.Globals(), want)
}

func checkGlobals(t *testing.T, globals caliper.Record, want answer) {
	got := map[string]any{}
	for _, e := range globals {
		name := e.Attribute.Name
		switch old := got[name].(type) {
		case nil:
			got[name] = e.Text
		case string:
			got[name] = []any{old, e.Text}
		case []any:
			got[name] = append(old, e.Text)
		}
		if w := cmp.Or(want.GlobalTypes[name], caliper.String); e.Attribute.Type != w {
			t.Errorf("global %s has type %s, want %s", name, e.Attribute.Type, w)
		}
	}
	if diff := gocmp.Diff(want.Globals, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("globals (-want +got):\n%s", diff)
	}
}

func checkBatches(t *testing.T, path string, want answer) {
	r, err := caliper.Open(t.Context(), path, caliper.Options{Allocator: testenv.Allocator(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	batches := r.Batches(0)
	if err := r.Err(); err != nil {
		t.Fatal(err)
	}
	defer batches.Release()
	rows, uses, sums := 0, map[string]int{}, map[string]float64{}
	for batches.Next() {
		rec := batches.Record()
		rows += int(rec.NumRows())
		for i, c := range rec.Columns() {
			uses[rec.ColumnName(i)] += c.Len() - c.NullN()
			sums[rec.ColumnName(i)] += sumOf(c)
		}
	}
	if batches.Err() != nil || rows != *cmp.Or(want.Records, &want.Lines) {
		t.Fatalf("%d rows, error %v", rows, batches.Err())
	}
	for name, w := range want.Attributes {
		name = (&caliper.Attribute{Name: name, Alias: w.Alias}).Column()
		if uses[name] != w.Records || w.Sum != nil && !near(sums[name], *w.Sum) {
			t.Errorf("column %s has %d values with sum %v, want %+v", name, uses[name], sums[name], w)
		}
	}
}

func sumOf(c arrow.Array) (sum float64) {
	values, _ := column.Float64s(c) // none for text
	for _, v := range values {
		if !math.IsNaN(v) {
			sum += v
		}
	}
	return sum
}

// checkTree compares a profile with Hatchet's table. For json-split the table
// has only the last name of each path, so rows of one name are compared as sums.
func checkTree(t *testing.T, p *calltree.Profile, want answer, byName bool) {
	if p.Tree.Len() != want.Tree.Nodes {
		t.Errorf("%d nodes, want %d", p.Tree.Len(), want.Tree.Nodes)
	}
	for _, m := range p.Metrics {
		if !slices.Contains(want.Tree.Columns, m.Name) {
			t.Errorf("Hatchet has no column %q", m.Name)
		}
	}
	for c, name := range want.Tree.Columns {
		if p.Metric(name) == nil {
			if _, global := p.Metadata[name]; !global {
				t.Errorf("no metric %q", name)
			}
			continue
		}
		// The table of a json-split file does not mark the ranks that Hatchet filled.
		filled := cmpopts.IgnoreMapEntries(func(_ string, v float64) bool { return byName && v == 0 })
		if diff := gocmp.Diff(tableCells(want.Tree.Rows, c), profileCells(p, name, byName), cmpopts.EquateApprox(1e-9, 0), filled); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// tableCells returns the values of a column by path and rank, less the zeros of filled ranks.
func tableCells(rows []answerRow, column int) map[string]float64 {
	cells := map[string]float64{}
	for _, row := range rows {
		if v := row.Values[column]; v != nil && (!row.Filled || row.Rank == nil) {
			cells[fmt.Sprintf("%q %d", row.Path, *cmp.Or(row.Rank, new(-1)))] += *v
		}
	}
	return cells
}

func profileCells(p *calltree.Profile, metric string, byName bool) map[string]float64 {
	m := p.Metric(metric)
	values := m.ByRank
	for node, v := range m.Values {
		if len(m.ByRank) == 0 && !math.IsNaN(v) {
			values = append(values, calltree.RankValue{Node: node, Rank: -1, Value: v})
		}
	}
	cells := map[string]float64{}
	for _, v := range values {
		path := p.Tree.Path(v.Node)
		if byName {
			path = path[len(path)-1:]
		}
		cells[fmt.Sprintf("%q %d", path, v.Rank)] += v.Value
	}
	return cells
}
