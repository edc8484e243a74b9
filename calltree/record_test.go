package calltree

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/arrowipc"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// rich returns a profile that uses all that version 1 can hold. It is what
// testdata/profile-v1.arrow stores.
func rich() *Profile {
	var b Builder
	own := b.Metric(Metric{Name: "name", Unit: "sec", Twin: "max"})
	most := b.Metric(Metric{Name: "max", Inclusive: true, Twin: "name", OverRanks: Max, Integer: true})
	main := b.Append(Top, b.Frame(Frame{Name: "main", Binary: "/bin/app", File: "main.c", Line: 7}))
	b.Add(main, most, 9)
	for rank, name := range []string{"é\n", "", "é\n"} {
		b.AddRank(b.Append(main, b.Name(name)), own, 100*rank, 0.1+float64(rank))
	}
	p := b.Profile()
	p.Metadata = map[string]string{"version": "7.20", "empty": ""}
	p.Warnings = []perfwarp.Warning{{Message: "cut", Count: 2}}
	p.Warnings[0].File, p.Warnings[0].Line = "a.cali", 3
	return p
}

// richer adds what version 2 can hold. It is what testdata/profile-v2.arrow stores.
func richer() *Profile {
	p := rich()
	p.Attributes = []Attribute{{"kind", []string{"", "copy", "", "kernel"}}}
	p.Metrics = append(p.Metrics,
		Metric{Name: "mean", OverRanks: Mean, NumRanks: 4, Quantity: "time", Values: []float64{1, 2, 3, 4}, Weights: []float64{4, 1, 4, 2}},
		Metric{
			Name: "rate", OverRegions: Mean, OverRanks: Mean, NumRanks: 3, Values: []float64{0.5, math.NaN(), 1, 2},
			Weights: []float64{2, math.NaN(), 1, 1}, ByRank: []RankValue{{0, 0, 0.5, 2}, {2, 0, 1, 1}, {3, 100, 2, 1}},
		})
	return testenv.Must(p.Derive("mean/max", "mean / max"))
}

func export(tb testing.TB, p *Profile) []byte {
	rec := p.Record()
	defer rec.Release()
	var file bytes.Buffer
	if err := arrowipc.Write(&file, rec); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

func importFile(file []byte) (*Profile, error) {
	rec, err := arrowipc.Read(bytes.NewReader(file), "profile", perfwarp.Limits{DocumentBytes: 1 << 20})
	if err != nil {
		return nil, err
	}
	defer rec.Release()
	return FromRecord(rec)
}

func TestProfileSurvivesExport(t *testing.T) {
	equal(t, "rich", testenv.Must(importFile(export(t, rich()))), rich())
	rapid.Check(t, func(r *rapid.T) {
		p := anyProfile.Draw(r, "profile")
		equal(r, "imported", testenv.Must(importFile(export(t, p))), p)
	})
}

func TestStoredVersion1(t *testing.T) {
	equal(t, "stored", testenv.Must(importFile(testenv.ReadFile(t, "testdata/profile-v1.arrow"))), rich())
}

func TestStoredVersion2(t *testing.T) {
	equal(t, "stored", testenv.Must(importFile(testenv.ReadFile(t, "testdata/profile-v2.arrow"))), richer())
	equal(t, "exported", testenv.Must(importFile(export(t, richer()))), richer())
}

// The files are what version 1 made of the Caliper files of the same names.
func TestVersion1LearnsItsRules(t *testing.T) {
	for _, c := range []struct {
		file, metric string
		want         float64
	}{
		{"min-max-summed", "Msg size (max)", 1000},
		{"min-max-summed", "Msg size (min)", 8},
		{"min-max-summed", "time", 4},
		{"region-on-one-rank", "Avg time/rank (exc)", 10},
		{"first-metric", "Retiring", 0.4},
	} {
		p := testenv.Must(importFile(testenv.ReadFile(t, "testdata/"+c.file+"-v1.arrow")))
		if got, err := p.Total(c.metric, All()); err != nil || math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%s of %s: got %v, %v, want %v", c.metric, c.file, got, err, c.want)
		}
	}
}

// Version 1 added up the time stamps of a trace's records, which cannot be undone.
func TestASumOverSnapshotsIsNotTakenForAMaximum(t *testing.T) {
	p := testenv.Must(importFile(testenv.ReadFile(t, "testdata/trace-v1.arrow")))
	if p.Metric("time.offset.ns") != nil || p.Metric("sum of time.offset.ns") == nil || p.Metric("time.duration.ns") == nil || len(p.Warnings) != 1 {
		t.Errorf("got %s and %v", p.metricNames(), p.Warnings)
	}
}

func TestBadRecords(t *testing.T) {
	rec := sample(t).Record()
	defer rec.Release()
	withParents := func(parents ...int32) arrow.Record {
		a := column.Wrap(arrow.PrimitiveTypes.Int32, parents, nil)
		defer a.Release()
		return testenv.Must(rec.SetColumn(1, a))
	}
	withMetadata := func(m map[string]string) arrow.Record {
		metadata := arrow.MetadataFrom(m)
		return array.NewRecord(arrow.NewSchema(rec.Schema().Fields(), &metadata), rec.Columns(), rec.NumRows())
	}
	for want, bad := range map[string]arrow.Record{
		"cycle":                withParents(1, 0, 1, 1, 0, -1, 5),
		"pre-order":            withParents(-1, 0, 1, 0, 1, -1, 5),
		"repeats the path":     withParents(-1, 0, 1, 1, 0, -1, 1),
		"dropped or moved":     rec.NewSlice(2, 5),
		"not a stored profile": withMetadata(nil),
		`version "3"`:          withMetadata(map[string]string{versionKey: "3"}),
	} {
		_, err := FromRecord(bad)
		if _, ok := errors.AsType[*perfwarp.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		bad.Release()
	}
}

func checkImport(t *testing.T, file []byte) {
	p, err := importFile(file)
	if testenv.CheckTyped(t, "import", err); err == nil {
		testenv.Must(p.Filter(Leaf()))
		equal(t, "second trip", testenv.Must(importFile(export(t, p))).String(), p.String())
	}
}

func TestDamagedExport(t *testing.T) {
	for _, file := range testenv.Damaged(export(t, richer()), 400) {
		checkImport(t, file)
	}
}

func FuzzFromRecord(f *testing.F) {
	f.Add(testenv.ReadFile(f, "testdata/profile-v1.arrow"))
	f.Add(testenv.ReadFile(f, "testdata/profile-v2.arrow"))
	f.Fuzz(checkImport)
}
