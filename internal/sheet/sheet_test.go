package sheet_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/sheet"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// show reads a text and writes each column as its name and its values.
func show(text string, opts sheet.Options) (string, []perfwarp.Warning, error) {
	t, err := sheet.Read(context.Background(), strings.NewReader(text), opts)
	if err == nil {
		err = t.CheckTotals()
	}
	if err != nil {
		return "", nil, err
	}
	var columns []string
	for col, name := range t.Header {
		numeric := t.MostlyNumbers(col) && !t.MayBeLists(col)
		values := make([]float64, t.Len())
		for row := range values {
			if !numeric {
				name += "/" + t.Cell(row, col)
			} else if values[row], err = t.Float(row, col); err != nil {
				return "", nil, err
			}
		}
		if numeric {
			name += fmt.Sprint(values)
		}
		columns = append(columns, name)
	}
	return strings.Join(columns, " "), t.Warnings, nil
}

const (
	clean = "name,x,n\né,1.5,1234\nb,-2250.125,7\n"
	want  = "name/é/b x[1.5 -2250.125] n[1234 7]"
)

func TestFormsReadAlike(t *testing.T) {
	_, body, _ := strings.Cut(clean, "\n")
	tests := []struct{ name, text, warning string }{
		{"clean", clean, ""},
		{"tabs", strings.ReplaceAll(clean, ",", "\t"), ""},
		{"aligned", "name    x   n\n  é  1.5\t 1234 \nb  -2250.125  7\n", ""},
		{"aligned with decimal commas", "name x n\né 1,5 1234\nb -2250,125 7\n", ""},
		{"spaces after commas", strings.ReplaceAll(clean, ",", " , "), ""},
		{"decimal commas", "name;x;n\né;1,5;1234\nb;-2.250,125;7\n", ""},
		{"quoted decimal commas", "name,x,n\né,\"1,5\",1234\nb,\"-2250,125\",7\n", ""},
		{"quoted thousands", "name,x,n\né,1.5,1234\nb,\"-2,250.125\",7\n", ""},
		{"spaces as group marks", "name;x;n\né;1,5;1\u00a0234\nb;−2\u202f250,125;7\n", ""},
		{"percent signs", "name,x,n\né,1.5%,1234\nb,-2250.125 %,7\n", ""},
		{"sep line", "sep=|\n" + strings.ReplaceAll(clean, ",", "|"), ""},
		{"old Mac", strings.ReplaceAll(clean, "\n", "\r"), ""},
		{"empty last columns", strings.ReplaceAll(clean, "\n", ",,\n") + ",,,,\n", ""},
		{"comments", "# a, b; c\n" + clean + "# end\n", "comment"},
		{"commented header", "# made by hand\n# " + clean, ""},
		{"title", "Results of the run\n\n" + clean, "title"},
		{"title with commas", "Results, run 3, Monday\n\n" + clean, "title"},
		{"padded title", "Results,,\n,,\n" + clean, "title"},
		{"details", "Exported:,today\nRuns,12\n\n" + clean, "title"},
		{"group names", ",Measured,\n" + clean, "title"},
		{"units", "name,x,n\n,(s),-\n" + body, "units"},
		{"comment with a quote", clean + "# say,\"hi\n", "comment"},
		{"all quoted", "\"name\", \"x\", \"n\"\n\"é\", \"1.5\", \"1234\"\n\"b\", \"-2250.125\", \"7\"\n", ""},
		{"two files joined", "name,x,n\né,1.5,1234\nname,x,n\nb,-2250.125,7\n", "repetition"},
		{"padded with NUL", strings.Replace(clean, "b,", "b\x00,", 1), ""},
	}
	for _, test := range tests {
		got, warnings, err := show(test.text, sheet.Options{})
		if got != want || !strings.Contains(fmt.Sprint(warnings), test.warning) || test.warning == "" && warnings != nil {
			t.Errorf("%s: got %q, %v, %v", test.name, got, warnings, err)
		}
	}
	for name, text := range testenv.SavedForms([]byte(clean)) {
		if got, _, err := show(string(text), sheet.Options{}); got != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestShapes(t *testing.T) {
	for text, want := range map[string]string{
		"1,2\n3,4\n":                          "[1 3] [2 4]",
		"1,5;2\n3;4,5\n":                      "[1.5 3] [2 4.5]",
		"a,1\nb,2\n":                          "/a/b [1 2]",
		"time (s)\n1.234\n2\n":                "time (s)[1.234 2]",
		"x,y\n":                               "x y",
		"x,y\n\n1,2\n":                        "x[1] y[2]",
		"a,b\nRUN SETUP,x y\n":                "a/RUN SETUP b/x y",
		"x,y\n1,n/a\n#N/A,inf\n":              "x[1 NaN] y[NaN +Inf]",
		",y\nb,2\n":                           "/b y[2]",
		"#,name,t\n1,a,2\n":                   "#[1] name/a t[2]",
		"event_type,y\n#pragma omp,2\n":       "event_type/#pragma omp y[2]",
		"a,y\n\"b,\"\"\n# c\",2\n5\" e,3\n":   "a/b,\"\n# c/5\" e y[2 3]",
		"a,y\n0x10,18446744073709551616\n":    "a/0x10 y[1.8446744073709552e+19]",
		"Runs:,12\n\nx,y\n1,2\n3,4\n5,6\n":    "x[1 3 5] y[2 4 6]",
		"Name,Note,n\n\na,b,1\n\nc,d,2\n\n\n": "Name/a/c Note/b/d n[1 2]",
	} {
		if got, _, err := show(text, sheet.Options{}); got != want {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
	if got, _, _ := show("name,1,2\na,3,4\n", sheet.Options{HasHeader: true}); got != "name/a 1[3] 2[4]" {
		t.Errorf("numbers in a header: got %q", got)
	}
}

func TestNoRowIsDroppedForItsName(t *testing.T) {
	for _, name := range []string{"sum", "Total", "s", "count", "name", "#1", "#pragma omp", "(other)", "-"} {
		for _, rows := range [][]string{{name + ",0.4,2", "dot,2,1", "axpy,3.5,4"}, {"dot,2,1", "axpy,3.5,4", name + ",0.4,2"}} {
			text := "name,time,calls\n" + strings.Join(rows, "\n") + "\n"
			table, err := sheet.Read(t.Context(), strings.NewReader(text), sheet.Options{})
			if err != nil || table.Len() != 3 || table.Warnings != nil || table.CheckTotals() != nil {
				t.Errorf("%q: got %v, %v", text, table, err)
			}
		}
	}
}

func TestEachColumnHasItsOwnMark(t *testing.T) {
	for text, want := range map[string]string{
		"ipc\tcpus\n1.473\t0,4\n1.571\t1,5\n":        "ipc[1.473 1.571] cpus/0,4/1,5",
		"n,cpus\n1,\"0,4\"\n2,\"1,5\"\n":             "n[1 2] cpus/0,4/1,5",
		"n,cpus\n1,\"100,101,102\"\n":                "n[1] cpus/100,101,102",
		"x;ip\n1,5;192.168.100.101\n":                "x[1.5] ip/192.168.100.101",
		"x\ty\n0,4\t1\n1,5\t2\n":                     "x[0.4 1.5] y[1 2]",
		"x;y\n1,234;5\n":                             "x[1.234] y[5]",
		"x;y\n1.234;0.5\n2.345,5;1.25\n":             "x[1234 2345.5] y[0.5 1.25]",
		"x,y\n\"1,234\",5\n\"321,123,456\",6\n7,7\n": "x[1234 3.21123456e+08 7] y[5 6 7]",
	} {
		if got, _, err := show(text, sheet.Options{}); got != want {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestOnlyItsOwnColumnMakesACommaAGroupMark(t *testing.T) {
	for cells, want := range map[string]string{
		"1,024 2,048 512":    "x[1024 2048 512]",
		"1,250 7":            "x[1250 7]",
		"1,234 12,345,678":   "x[1234 1.2345678e+07]",
		"1,250 0,050":        "x[1.25 0.05]",
		"1,250 2,500 13,125": "", // three decimals each
		"1,250 n/a":          "",
		"1 1,875 3,612":      "", // speed-ups
		"100 97,512":         "", // efficiencies
		"1,234 2048":         "",
	} {
		for _, sep := range []string{",", "\t"} {
			for _, neighbour := range []string{"1", "1.5", "word"} {
				text := "x" + sep + "y\n\"" + strings.ReplaceAll(cells, " ", `"`+sep+neighbour+"\n\"") + `"` + sep + neighbour + "\n"
				got, _, err := show(text, sheet.Options{})
				got, _, _ = strings.Cut(got, " y")
				if got != want || want == "" && !errors.Is(err, sheet.ErrAmbiguous) {
					t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	tests := []struct {
		text, message string
		kind          error
		limits        perfwarp.Limits
	}{
		{text: "x;y\n1,234;0.5\n", message: `t:2:1: "1,234" in column "x" reads both`},
		{text: "x;y\n1.234;0,5\n", message: `t:2:1: "1.234" in column "x" reads both`},
		{text: "x;y\n1,250;a\n512;b\n", message: "reads both"},
		{text: "x\ty\n1.234\t-0,5\n", message: "reads both"},
		{text: "x,y\n\"1,234\",\"0,5\"\n", message: "reads both"},
		{text: clean + "Total,-2248.625,1241\n", message: `t:4:1: "Total" in column "name" labels a row that holds the sums`},
		{text: "x,y\nTOTAL:,6\n1,2\n3,4\n", message: "t:2:1: "},
		{text: clean + "# c,2,3\n", message: "t:4: this line may be a comment or a row"},
		{text: "#1,2\n3,4\n", message: "t:1: this line may be a comment or a row"},
		{text: ",0,1\n0,5,6\n", message: "t:1: this row may be data"},
		{text: "0,1\n0.5,1.5\n", message: "t:1: this row may be data"},
		{text: "a,y\n\"d\" e,3\nf,4\n\"g\",5\n", message: "t:2: a quote opens a cell"},
		{text: "x y\n1 0.5 0.6\n2 0.7 0.8\n", message: "has 3 cells"},
		{text: "name,x\nb,1\ncaf\xe9,2\n", message: "t:3: this line is not valid text; save it as UTF-8"},
		{text: "x\x00,\x00y\x00\n\x00", message: "save it as UTF-8", kind: perfwarp.ErrFormat},
		{text: "x\ty\n1,234\t5\n", message: "reads both"},
		{text: "x\n1,5\n2,5\n", message: "decimal comma"},
		{text: "x,y\n1,2\n1,234,5\n3,4\n", message: `t:3: the row "1,234,5" has 3 cells`},
		{text: "x,y\n1,2,3\n4,5,6\n", message: `t:2: the row "1,2,3" has 3 cells`},
		{text: "x,y\n1\n2,3\n", message: `t:2: the row "1" has 1 cells`},
		{text: "x,y\n1,2\nabout 3,4\n5,6\n", message: `t:3:1: "about 3" in column "x" is not a number`},
		{text: "x,y\n1e999,2\n1,2\n3,4\n", message: "is not a number"},
		{text: "x,y\n1,2\n3", message: "t:3:", kind: perfwarp.ErrTruncated},
		{text: "x,y\n1,2\n\"3,4\n", message: "t:3:", kind: perfwarp.ErrTruncated},
		{text: `{"x": 1}`, message: "JSON", kind: perfwarp.ErrFormat},
		{text: "", message: "empty", kind: perfwarp.ErrFormat},
		{text: "# nothing\n", message: "comments", kind: perfwarp.ErrFormat},
		{text: clean, message: "DocumentBytes", kind: perfwarp.ErrLimit, limits: perfwarp.Limits{DocumentBytes: 20}},
		{text: "x,y\n1,2\n3,4\n5,6\n", message: "cells", kind: perfwarp.ErrLimit, limits: perfwarp.Limits{DocumentBytes: 20}},
		{text: clean, message: "Threads", kind: perfwarp.ErrLimit, limits: perfwarp.Limits{Threads: 2}},
	}
	for _, test := range tests {
		got, _, err := show(test.text, sheet.Options{Name: "t", Limits: test.limits})
		if err == nil || !strings.Contains(err.Error(), test.message) || test.kind != nil && !errors.Is(err, test.kind) {
			t.Errorf("%q: got %q, %v; want an error with %q", test.text, got, err, test.message)
		}
		testenv.CheckTyped(t, test.text, err)
	}
	if got, warnings, err := show("x,y\n1,2\n3", sheet.Options{KeepPartial: true}); got != "x[1] y[2]" || len(warnings) != 1 {
		t.Errorf("KeepPartial: got %q, %v, %v", got, warnings, err)
	}
}

func TestCellsAndColumns(t *testing.T) {
	text := "# unit: ns\nRun_Setup,big,share\na,9007199254740993,5%\nTOTAL,\"1,000\",5%\n"
	table, err := sheet.Read(t.Context(), strings.NewReader(text), sheet.Options{})
	if err != nil {
		t.Fatal(err)
	}
	big, _, _ := table.Number(0, 1)
	grouped, _, _ := table.Number(1, 1)
	got := fmt.Sprint(table.Comments, table.Column("none", "run setup"), table.Column("none"), " "+big, " "+grouped+" ", table.Place(1, 2).Line)
	if want := "[unit: ns] 0 -1 9007199254740993 1000 4"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReadsWhatEncodingCSVWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := [][]string{{"name", "value", "note"}}
		word := rapid.StringMatching(`k[a-z,;"\n ]{0,6}z`)
		for range rapid.IntRange(1, 8).Draw(t, "rows") {
			rows = append(rows, []string{word.Draw(t, "name"), fmt.Sprint(rapid.Float64().Draw(t, "value")), word.Draw(t, "note")})
		}
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		w.Comma = rapid.SampledFrom([]rune(",;\t")).Draw(t, "separator")
		_ = w.WriteAll(rows)
		table, err := sheet.Read(context.Background(), &text, sheet.Options{})
		if err != nil {
			t.Fatal(err)
		}
		got := [][]string{table.Header}
		for row := range table.Len() {
			got = append(got, []string{table.Cell(row, 0), table.Cell(row, 1), table.Cell(row, 2)})
		}
		if diff := cmp.Diff(rows, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestACutInGzipKeepsTheWholeRows(t *testing.T) {
	text := []byte("name,n\n")
	for i := range 5000 {
		text = fmt.Appendf(text, "é%d,%d\n", i, i*i)
	}
	packed := testenv.Gzip(text)
	for end := len(packed) / 2; end < len(packed); end += 997 {
		_, err := sheet.Read(t.Context(), bytes.NewReader(packed[:end]), sheet.Options{})
		if cut, ok := errors.AsType[*perfwarp.Error](err); !ok || !cut.Keepable() || cut.Line == 0 {
			t.Fatalf("got %v, want a cut with its line", err)
		}
		kept, err := sheet.Read(t.Context(), bytes.NewReader(packed[:end]), sheet.Options{KeepPartial: true})
		if err != nil || len(kept.Warnings) != 1 {
			t.Fatalf("got %v, want one warning", err)
		}
		if i := kept.Len() - 1; kept.Cell(i, 0) != fmt.Sprint("é", i) || kept.Cell(i, 1) != fmt.Sprint(i*i) {
			t.Errorf("row %d is %q, %q", i, kept.Cell(i, 0), kept.Cell(i, 1))
		}
	}
}

func TestDamaged(t *testing.T) {
	for name, text := range testenv.Damaged([]byte("Title\n# c\n,\"a\";x\n"+clean+"total,1,1241\n"), 300) {
		_, _, err := show(string(text), sheet.Options{})
		testenv.CheckTyped(t, name, err)
	}
}

// FuzzRead checks that a number that strconv reads has the same value here, unless a
// point may group it.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{clean, "sep=;\nx;y\n1.234,5;2%\n", "T\n\n,a\n0,\"1\"\ntotal,1", "# x y\n1 2\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		table, err := sheet.Read(t.Context(), strings.NewReader(text), sheet.Options{})
		if testenv.CheckTyped(t, "read", err); err != nil {
			return
		}
		for col := range table.Header {
			for row := range table.Len() {
				cell := table.Cell(row, col)
				v, err := table.Float(row, col)
				if plain, bad := strconv.ParseFloat(cell, 64); err == nil && bad == nil && v != plain && !math.IsNaN(v) && !strings.Contains(cell, ".") {
					t.Fatalf("%q is read as %v", cell, v)
				}
			}
		}
	})
}

func BenchmarkMillionRows(b *testing.B) {
	random, text := rand.New(rand.NewPCG(1, 1)), []byte("x,y\n")
	for range 1_000_000 {
		text = fmt.Appendf(text, "%.6f,%.6f\n", random.NormFloat64(), 100*random.Float64())
	}
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		table, err := sheet.Read(b.Context(), bytes.NewReader(text), sheet.Options{})
		if err != nil {
			b.Fatal(err)
		}
		for col := range table.Header {
			for row := range table.Len() {
				if _, err := table.Float(row, col); err != nil {
					b.Fatal(err)
				}
			}
		}
	}
}
