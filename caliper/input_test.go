package caliper

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

const jsonFile = "testdata/own/json-split/per-rank.json"

var samples = []string{spotFile, jsonFile, "testdata/own/trace/rank-1.cali", "testdata/own/per-rank/profile.cali", "testdata/own/timeseries/profile.cali"}

func TestSavedForms(t *testing.T) {
	for _, file := range samples {
		text := testenv.ReadFile(t, file)
		want := read(t, string(text), Options{})
		forms := testenv.SavedForms(text)
		if file == jsonFile {
			parent := regexp.MustCompile(`("parent": *)(\d+)`)
			if !parent.Match(text) {
				t.Fatal("the sample has no parent to rewrite")
			}
			forms["parents as fractions"] = parent.ReplaceAll(text, []byte("$1$2.0"))
			forms["parents as text"] = parent.ReplaceAll(text, []byte(`$1"$2"`))
		}
		forms["trailing blanks"] = bytes.ReplaceAll(text, []byte("\n"), []byte("  \n"))
		for name, form := range forms {
			got := read(t, string(form), Options{})
			if diff := cmp.Diff(cells(want), cells(got)) + cmp.Diff(want.Metadata, got.Metadata); diff != "" {
				t.Errorf("%s as %s:\n%s", file, name, diff)
			}
			if warned := len(got.Warnings) > 0; warned != (name == "no last newline" && file != jsonFile) {
				t.Errorf("%s as %s: warnings %v", file, name, got.Warnings)
			}
		}
	}
}

func TestAStrayByteInANameIsEscaped(t *testing.T) {
	text := preamble + "__rec=node,id=40,attr=21,data=caf\xe9\n__rec=node,id=41,attr=21,data=caf\xe8\n" +
		"__rec=ctx,ref=40,attr=23,data=1\n__rec=ctx,ref=41,attr=23,data=2\n__rec=globals\n"
	if tree := read(t, text, Options{}).Tree; tree.Find(`caf\xe9`) < 0 || tree.Find(`caf\xe8`) < 0 {
		t.Errorf("got %v", tree)
	}
	split := `{"columns":["time","path"],"column_metadata":[{"is_value":true},{}],"nodes":[{"label":"caf` + "\xe9" + `"}],"data":[[1,0]]}`
	if tree := read(t, split, Options{}).Tree; tree.Find("caf\ufffd") < 0 {
		t.Errorf("got %v", tree)
	}
}

func TestBadInput(t *testing.T) {
	const split = `{"columns":["path"],"column_metadata":[{}],`
	for name, c := range map[string]struct {
		text, want string
		limits     Limits
		kind       error
	}{
		"empty":            {text: "", want: "f: this is an empty file", kind: ErrFormat},
		"LFS pointer":      {text: "version https://git-lfs.github.com/spec/v1\n", want: "Git LFS pointer", kind: ErrFormat},
		"other JSON":       {text: `{"a": 1}`, want: "JSON of another kind", kind: ErrFormat},
		"no globals":       {text: preamble, want: "f:9: the file is cut short", kind: ErrTruncated},
		"unknown record":   {text: preamble + "__rec=what\n", want: `f:10: unknown kind of record "what"`},
		"stray text":       {text: preamble + "Segmentation fault\n", want: "f:10: not a field"},
		"lines run on":     {text: preamble + "__rec=ctx,ref=30,__rec=ctx\n", want: "occurs twice"},
		"undefined node":   {text: preamble + "__rec=ctx,ref=99\n", want: "node 99 is not defined"},
		"no attribute":     {text: preamble + "__rec=ctx,attr=30,data=1\n", want: "attribute 30 is not defined"},
		"too few values":   {text: preamble + "__rec=ctx,ref=30,attr=23=26,data=1\n", want: "2 attributes but 1 values"},
		"decimal comma":    {text: preamble + "__rec=ctx,ref=30,attr=23,data=1\\,5\n", want: `the value of "time" is no double: "1,5"`},
		"cycle":            {text: preamble + "__rec=node,id=40,attr=21,data=a,parent=40\n", want: "cycle"},
		"defined twice":    {text: preamble + "__rec=node,id=30,attr=21,data=b\n", want: "defined twice"},
		"long line":        {text: preamble, limits: Limits{LineBytes: 20}, want: "Limits.LineBytes", kind: ErrLimit},
		"deep":             {text: preamble, limits: Limits{Depth: 1}, want: "Limits.Depth", kind: ErrLimit},
		"many nodes":       {text: preamble, limits: Limits{DocumentBytes: 100}, want: "bytes of nodes", kind: ErrLimit},
		"high rank":        {text: preamble + "__rec=ctx,ref=30,attr=25,data=4000000000\n", want: "Limits.Threads", kind: ErrLimit},
		"many regions":     {text: preamble + "__rec=ctx,ref=31" + strings.Repeat("=31", 20) + "\n", limits: Limits{DocumentBytes: 1000}, want: "bytes of regions", kind: ErrLimit},
		"many values":      {text: preamble + "__rec=ctx,attr=23,data" + strings.Repeat("=", 1<<21) + "\n", want: "values in one record", kind: ErrLimit},
		"many JSON nodes":  {text: split + `"nodes":[` + strings.Repeat("{},", 99) + `{}],"data":[]}`, limits: Limits{DocumentBytes: 2000}, want: "bytes of nodes", kind: ErrLimit},
		"long JSON":        {text: split, limits: Limits{DocumentBytes: 10}, want: "Limits.DocumentBytes", kind: ErrLimit},
		"cut JSON":         {text: split, want: "f:1: the file is cut short", kind: ErrTruncated},
		"JSON cycle":       {text: split + `"nodes":[{"parent":0}],"data":[]}`, want: "cycle"},
		"JSON bad parent":  {text: split + `"nodes":[{},{"parent":0.5}],"data":[]}`, want: `"0.5" is not the index of a node`},
		"JSON bad index":   {text: split + `"nodes":[],"data":[[0]]}`, want: `row 1 of the data: "0" is not the index of a node`},
		"JSON ragged rows": {text: split + `"nodes":[],"data":[[null],[]]}`, want: "row 2 of the data: it has 0 plain cells"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Read(t.Context(), strings.NewReader(c.text), Options{Name: "f", Limits: c.limits})
			testenv.CheckTyped(t, name, err)
			if err == nil || !strings.Contains(err.Error(), c.want) || c.kind != nil && !errors.Is(err, c.kind) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestNoCutPassesForWhole(t *testing.T) {
	text := testenv.ReadFile(t, "testdata/own/trace/rank-0.cali")
	whole := cells(read(t, string(text), Options{}))
	lastLine := bytes.LastIndex(text, []byte("__rec=globals"))
	for n := 6; n < len(text); n += 1 + min(len(text)-n, 4000)/sized(200) {
		p, err := Read(t.Context(), bytes.NewReader(text[:n]), Options{})
		if !errors.Is(err, ErrTruncated) && (err != nil || n < lastLine || len(p.Warnings) == 0) {
			t.Fatalf("cut at %d: %v", n, err)
		}
		p = read(t, string(text[:n]), Options{KeepPartial: true})
		for key, v := range cells(p) {
			if v > whole[key] || len(p.Warnings) == 0 {
				t.Fatalf("cut at %d: %s is %v of %v, with the warnings %v", n, key, v, whole[key], p.Warnings)
			}
		}
	}
}

func TestCutGzipKeepsItsStart(t *testing.T) {
	trace, _ := simulatedTrace(t, 1<<20)
	packed := testenv.Gzip(trace)
	packed = packed[:len(packed)/2]
	if _, err := Read(t.Context(), bytes.NewReader(packed), Options{}); !errors.Is(err, ErrTruncated) {
		t.Errorf("got %v", err)
	}
	if p := read(t, string(packed), Options{KeepPartial: true}); p.Tree.Len() < 50 || len(p.Warnings) != 1 {
		t.Errorf("%d nodes, warnings %v", p.Tree.Len(), p.Warnings)
	}
	if rows, err := countRows(t, packed, Options{KeepPartial: true}); err != nil || rows < 5000 {
		t.Errorf("%d rows, error %v", rows, err)
	}
}

func TestCancel(t *testing.T) {
	testenv.CheckGoroutines(t)
	trace, _ := simulatedTrace(t, 4<<20)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Read(ctx, bytes.NewReader(trace), Options{Progress: func(done, _ int64) {
		if done > 1<<20 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func countRows(t *testing.T, text []byte, opts Options) (rows int64, err error) {
	opts.Allocator = testenv.Allocator(t)
	r, err := NewReader(t.Context(), bytes.NewReader(text), opts)
	if err != nil {
		return 0, err
	}
	batches := r.Batches(3)
	defer batches.Release()
	for batches.Next() {
		if rows += batches.Record().NumRows(); batches.Record().NumRows() > 3 {
			t.Errorf("a batch has %d rows", batches.Record().NumRows())
		}
	}
	return rows, batches.Err()
}

// checkAnyInput checks that every way of reading ends in a result or a typed error,
// and that the ways agree.
func checkAnyInput(t *testing.T, name string, text []byte) {
	opts := Options{Limits: Limits{DocumentBytes: 1 << 22}}
	p, err := Read(t.Context(), bytes.NewReader(text), opts)
	testenv.CheckTyped(t, name, err)
	rows, batchErr := countRows(t, text, opts)
	testenv.CheckTyped(t, name, batchErr)
	if err != nil || batchErr != nil {
		return
	}
	r, _ := NewReader(t.Context(), bytes.NewReader(text), opts)
	for ; r.Scan(); rows-- {
		_, gpu1 := r.Record().Get("cupti.activity.kind")
		_, gpu2 := r.Record().Get("rocm.activity")
		_, spot := r.Record().Get("spot.channel")
		if path := r.Record().Path(); len(path) > 0 && !gpu1 && !gpu2 && !spot && p.Tree.Find(path...) < 0 {
			t.Errorf("%s: the tree lacks %q", name, path)
		}
	}
	if rows != 0 || r.Err() != nil {
		t.Errorf("%s: batches and records differ by %d rows, error %v", name, rows, r.Err())
	}
}

func TestDamaged(t *testing.T) {
	testenv.CheckGoroutines(t)
	err := filepath.WalkDir("testdata/own", func(file string, _ fs.DirEntry, err error) error {
		n := 10 // the others are much like the samples
		if slices.Contains(samples, filepath.ToSlash(file)) {
			n = 100
		} else if filepath.Ext(file) != ".cali" {
			return err
		}
		for name, text := range testenv.Damaged(testenv.ReadFile(t, file), sized(n)) {
			checkAnyInput(t, file+", "+name, text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(preamble + "__rec=ctx,ref=31=30,attr=23=25=21,data=1.5=2=a\\=b\n__rec=globals,ref=31\n"))
	f.Add([]byte(`{"data":[[1,0,"x",1]],"columns":["time","mpi.rank","s","path"],"cluster":"a",
"column_metadata":[{"is_value":true,"attribute.alias":"t"},{"is_value":true},{"is_value":true},{}],"nodes":[{"label":"a"},{"label":"b","parent":0}]}`))
	f.Fuzz(func(t *testing.T, text []byte) { checkAnyInput(t, "input", text) })
}

// FuzzLine checks the parser of usual lines against that of all lines.
func FuzzLine(f *testing.F) {
	for text := range strings.Lines(preamble + "__rec=ctx,ref=1=2,attr=3=4,data=0.000314909=abc\n__rec=ctx,ref=1\n") {
		f.Add([]byte(strings.TrimSuffix(text, "\n")))
	}
	meaning := func(l *line, err error) []any {
		ids, idErr := appendIDs(nil, l.attributes)
		if err != nil || idErr != nil && l.kind == recordLine {
			return nil
		}
		parts := []any{l.kind, l.refs, ids}
		if l.kind == nodeLine {
			parts = []any{l.id, l.attribute, l.hasParent, l.parent}
		}
		for i := range l.ends {
			parts = append(parts, string(l.value(i)))
		}
		return parts
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var fast, slow line
		if diff := cmp.Diff(meaning(&slow, slow.parseAny(text)), meaning(&fast, fast.parse(text)), cmpopts.EquateEmpty()); diff != "" {
			t.Error(diff)
		}
	})
}

func TestPlainDecimalEqualsStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[0-9]{0,10}\.?[0-9.]{0,10}`).Draw(t, "text")
		want, err := strconv.ParseFloat(text, 64)
		if got, ok := plainDecimal([]byte(text)); ok && (err != nil || math.Float64bits(got) != math.Float64bits(want)) {
			t.Fatalf("got %v, want %v (%v)", got, want, err)
		}
	})
}
