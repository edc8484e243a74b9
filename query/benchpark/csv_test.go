package benchpark

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const appended = `# benchpark query a --metric 'Avg time/rank'
cluster,application_name,version,Avg time/rank
alder,amg,7.20,1.5
,amg,6.4.2,

# Solve
# └─ say,"hi
# benchpark query b --metric 'Avg time/rank' --metadata-columns cluster application_name
cluster,application_name,trial,Avg time/rank
sapé,"a,b",2,2.5e-05
`

const appendedRows = "[cluster application_name version trial] Avg time/rank " +
	"map[application_name:amg cluster:alder version:7.20] 1.5 map[application_name:amg version:6.4.2] NaN " +
	"map[application_name:a,b cluster:sapé trial:2] 2.5e-05"

func readCSV(t *testing.T, text string) (*Table, error) {
	return ReadCSV(t.Context(), strings.NewReader(text), ReadOptions{Name: "f"})
}

func TestReadAppendedAndResavedFiles(t *testing.T) {
	forms := testenv.SavedForms([]byte(strings.ReplaceAll(appended, "└─", "`-")))
	forms["as written"] = []byte(appended)
	forms["a spreadsheet's"] = []byte(`Results;;;
cluster;application_name;version;Avg time/rank
alder;amg;7.20;1,5
;amg;6.4.2;
;;;
"# └─ say;hi";;;
"cluster";"application_name";"trial";"Avg time/rank"
sapé;a,b;2;0,000025
`)
	for name, text := range forms {
		table, err := readCSV(t, string(text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := fmt.Sprintf("%v %s", table.Columns, table.Metric)
		for _, row := range table.Rows {
			got += fmt.Sprintf(" %v %v", row.Metadata, row.Value)
		}
		if got != appendedRows {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestTheCommandNamesTheMetric(t *testing.T) {
	table, err := readCSV(t, "# benchpark query a --metric 'Avg time/rank'\nCluster,Application_Name,Avg time/rank,Remarks\nalder,amg,1.5,7\n")
	if err != nil || table.Metric != "Avg time/rank" || table.Rows[0].Value != 1.5 || table.Rows[0].Metadata["cluster"] != "alder" {
		t.Errorf("got %+v, %v", table, err)
	}
}

func TestReadNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"cluster,application_name,time,Remarks\na,b,1.5,slow\n": "move the metric",
		"x,y\n1,2\n": "not the CSV of a query",
		appended + "cluster,application_name,other\n": `f:11: this header lacks the metric "Avg time/rank"`,
		appended + "a,b,3,4\na,b,3,5\na,b,3,six\n":    "f:13:4: ",
		appended + "a,b": "f:11: the file is cut short",
		"cluster,application_name\nalder,amg\nalder,x\n": "no metric",
	} {
		if _, err := readCSV(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := ReadCSV(t.Context(), strings.NewReader(appended), ReadOptions{Limits: perfwarp.Limits{DocumentBytes: 9}}); !errors.Is(err, perfwarp.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestReadDamaged(t *testing.T) {
	for name, text := range testenv.Damaged([]byte(appended), 300) {
		_, err := readCSV(t, string(text))
		testenv.CheckTyped(t, name, err)
	}
}

func FuzzReadCSV(f *testing.F) {
	f.Add(appended)
	f.Fuzz(func(t *testing.T, text string) {
		table, err := readCSV(t, text)
		if testenv.CheckTyped(t, "input", err); err == nil && len(table.Rows) > len(text) && len(text) > 0 && text[0] != 0x1f {
			t.Errorf("%d rows from %d bytes", len(table.Rows), len(text))
		}
	})
}

// FuzzWriteCSV puts a name in every place of the file. It must stay text there,
// even for a reader that knows no comments, and come back from its cell.
func FuzzWriteCSV(f *testing.F) {
	for _, name := range []string{
		"=1+1", "-", "-1,5%", "\t", "-O3", "a,=cmd()", `x,"y`, "a;@b", "two\nlines", "a\n# b", "\x1b[2J", "# hash", " padded ", "'=quoted", "a\rb", "\xff",
		"cluster,application_name", "# benchpark query", "total", "\xcc\n\xa2", "```", "\n2 \x1c\b",
	} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		var b calltree.Builder
		b.Path(name, name)
		row := Row{Metadata: map[string]string{"cluster": name, "application_name": "app", "k": name}, Text: "1.5", Value: 1.5}
		table := Table{Args: []string{name}, Columns: []string{"cluster", "application_name", "k"}, Metric: "m", Rows: []Row{row, {row.Metadata, "2.0", 2}}, Regions: b.Profile().Tree}
		var out strings.Builder
		if err := table.WriteCSV(&out); err != nil {
			t.Fatal(err)
		}
		naive := csv.NewReader(strings.NewReader(out.String()))
		naive.FieldsPerRecord, naive.LazyQuotes = -1, true
		records, err := naive.ReadAll()
		if err != nil || len(records) != 6 {
			t.Fatalf("%d records, error %v:\n%s", len(records), err, &out)
		}
		for _, cell := range slices.Concat(records...) {
			negative := strings.TrimRight(cell, "0123456789.,%") == "-" // A dash or a number is no formula.
			if plain.Text(cell) != cell || plain.Cell(cell) != cell && cell[0] != '\'' && !negative {
				t.Errorf("the cell %q is live", cell)
			}
		}
		back, err := readCSV(t, out.String())
		if err != nil || len(back.Rows) != 2 {
			t.Fatalf("read back %v, error %v:\n%s", back, err, &out)
		}
		if line := strings.ReplaceAll(name, "\n", " "); plain.Line(line) == line && name != "" {
			if diff := cmp.Diff(table.Rows, back.Rows, cmpopts.EquateNaNs()); diff != "" {
				t.Error(diff)
			}
		}
	})
}

func TestDeepTreeStaysLinear(t *testing.T) {
	var b calltree.Builder
	b.Path(slices.Repeat([]string{"f"}, 20_000)...)
	var out strings.Builder
	if err := (&Table{Regions: b.Profile().Tree}).WriteCSV(&out); err != nil || out.Len() > 20_000*500 || !strings.HasSuffix(out.String(), "(level 19999) f\n") {
		t.Errorf("%d bytes, error %v", out.Len(), err)
	}
}
