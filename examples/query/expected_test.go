package main

import (
	"cmp"
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query/benchpark"
)

const own = "../../caliper/testdata/own"

// A recorded query has what benchpark does, and what its documentation says.
type recorded struct {
	Name     string
	Args     []string
	Upstream struct {
		CSV, Error  string
		Paths       [][]string
		PathsByRule [][]string `json:"paths_by_rule"`
		Rows        []struct {
			File  string
			Value any
		}
	}
	Documented struct {
		Rows []documentedRow
	}
}

type documentedRow struct {
	File         string
	Text         []any
	Regions      *int
	Sum          *float64
	Outermost    *float64 `json:"sum_outermost"`
	Exclusive    *float64 `json:"sum_exclusive"`
	LessExcluded *float64 `json:"sum_outermost_less_excluded"`
}

// value applies the rule that each second counts once.
func (r documentedRow) value(args []string) float64 {
	metric := args[slices.Index(args, "--metric")+1]
	v := r.Sum
	if inclusive := strings.HasSuffix(metric, "time/rank") || metric == "Total time"; inclusive {
		if v = r.Outermost; slices.Contains(args, "--exclude-regions") {
			v = cmp.Or(r.Exclusive, r.LessExcluded)
		}
	}
	return *cmp.Or(v, new(math.NaN()))
}

// mistakes are the queries that must fail, with a part of the message.
var mistakes = map[string]string{
	"query-case-sensitive":  `no name contains "solve"; did you mean "Solve"`,
	"exclude-the-query":     "once the exclusions are taken away",
	"error-no-selector":     "--query-regions-byname",
	"error-exclude-alone":   "--query-regions-byname",
	"error-unknown-metric":  `no metric "nope" in any profile; the nearest are`,
	"error-unknown-column":  `no metadata key "nope"`,
	"error-filter-no-match": `no name starts with "nothing"`,
	"error-no-files":        "json-split: no .cali file is under this folder",
	"unreadable":            "none of the 2 files can be read",
}

func near(a, b float64) bool {
	return math.Abs(a-b) <= 1e-9*math.Abs(b) || math.IsNaN(a) && math.IsNaN(b)
}

func TestOwnQueries(t *testing.T)    { checkQueries(t, own) }
func TestPublicQueries(t *testing.T) { checkQueries(t, testenv.Data(t, "caliper", "public")) }

func checkQueries(t *testing.T, dir string) {
	if filepath.Separator != '/' {
		t.Skip("the answers depend on the text of the paths")
	}
	t.Chdir(dir)
	var expected struct{ Queries []recorded }
	if err := json.Unmarshal(testenv.ReadFile(t, "expected.json"), &expected); err != nil {
		t.Fatal(err)
	}
	for _, q := range expected.Queries {
		t.Run(q.Name, func(t *testing.T) {
			if message, ok := mistakes[q.Name]; ok {
				r := clitest.Run(t, run, append(q.Args, "--output", "-")...)
				if r.Status != 1 || r.Stdout != "" || !strings.Contains(r.Stderr, message) {
					t.Errorf("got %+v, want a failure with %q", r, message)
				}
				return
			}
			checkDocumented(t, q)
			if q.Upstream.Error == "" {
				checkCompat(t, q)
			}
		})
	}
}

func runTable(t *testing.T, args ...string) (*benchpark.Table, clitest.Result) {
	t.Helper()
	r := clitest.OK(t, run, slices.Concat(args, []string{"--output", "-"})...)
	table, err := benchpark.ReadCSV(t.Context(), strings.NewReader(r.Stdout), benchpark.ReadOptions{})
	if err != nil || len(table.Warnings) > 0 {
		t.Fatalf("reading our own CSV: %v %v\n%s", err, table, r.Stdout)
	}
	return table, r
}

func checkDocumented(t *testing.T, q recorded) {
	table, r := runTable(t, q.Args...)
	if q.Name == "file-as-argument" { // which has no recorded answer
		if len(table.Rows) != 1 || !(table.Rows[0].Value > 0) {
			t.Errorf("got %+v", table.Rows)
		}
		return
	}
	if len(table.Rows) != len(q.Documented.Rows) {
		t.Fatalf("%d rows, want %d", len(table.Rows), len(q.Documented.Rows))
	}
	differs := false
	for i, want := range q.Documented.Rows {
		got := table.Rows[i]
		for c, text := range want.Text {
			cell := got.Text
			if c < len(table.Columns) {
				cell = got.Metadata[table.Columns[c]]
			}
			if cell != cellText(text) {
				t.Errorf("%s: cell %d is %q, want %v", want.File, c, cell, text)
			}
		}
		if want.Regions == nil {
			continue
		}
		if !near(got.Value, want.value(q.Args)) {
			t.Errorf("%s: got %v, want %v", want.File, got.Value, want.value(q.Args))
		}
		for _, u := range q.Upstream.Rows {
			differs = differs || u.File == want.File && !near(got.Value, u.Value.(float64))
		}
	}
	if noted := strings.Contains(r.Stderr, "--compat benchpark"); q.Upstream.Error == "" && noted != differs {
		t.Errorf("the values differ from benchpark's: %v; but the notes are %q", differs, r.Stderr)
	}
}

func cellText(stored any) string {
	if list, ok := stored.([]any); ok {
		return "['" + list[0].(string) + "', '" + list[1].(string) + "']"
	}
	text, _ := stored.(string)
	return text
}

// checkCompat compares all of the CSV with benchpark's: the text, but for the last
// digits of the values and the known differences of the tree.
func checkCompat(t *testing.T, q recorded) {
	_, r := runTable(t, append(q.Args, "--compat", "benchpark")...)
	got := strings.Replace(r.Stdout, " --compat benchpark --output -\n", "\n", 1)
	gotRows, gotTree, _ := strings.Cut(got, "\n\n")
	wantRows, wantTree, _ := strings.Cut(q.Upstream.CSV, "\n\n")
	sameRow := gocmp.Comparer(func(a, b string) bool {
		i, j := strings.LastIndex(a, ",")+1, strings.LastIndex(b, ",")+1
		x, err1 := strconv.ParseFloat(a[i:], 64)
		y, err2 := strconv.ParseFloat(b[j:], 64)
		return a == b || err1 == nil && err2 == nil && a[:i] == b[:j] && near(x, y) && strings.Contains(a[i:], ".") == strings.Contains(b[j:], ".")
	})
	if diff := gocmp.Diff(strings.Split(wantRows, "\n"), strings.Split(gotRows, "\n"), sameRow); diff != "" {
		t.Errorf("rows (-benchpark +ours):\n%s", diff)
	}
	// benchpark prints only the nodes of its first profile, and may misplace one.
	paths := q.Upstream.Paths
	if n := strings.Count(gotTree, "\n"); n != len(paths) {
		t.Errorf("the tree has %d nodes, want %d:\n%s", n, len(paths), gotTree)
	}
	if q.Upstream.PathsByRule == nil && strings.Count(wantTree, "\n") == len(paths) && gotTree != wantTree {
		t.Errorf("tree (-benchpark +ours):\n%s", gocmp.Diff(wantTree, gotTree))
	}
}
