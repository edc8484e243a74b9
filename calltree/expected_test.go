package calltree_test

import (
	"cmp"
	"encoding/json"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/caliper"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestQueriesMatchHatchet(t *testing.T) {
	const folder = "../caliper/testdata/own/"
	var expected struct {
		Queries struct {
			File  string
			Cases []struct {
				Query   json.RawMessage
				Matched [][]string
			}
		} `json:"path_queries"`
	}
	if err := json.Unmarshal(testenv.ReadFile(t, folder+"expected.json"), &expected); err != nil {
		t.Fatal(err)
	}
	p, err := caliper.ReadFile(t.Context(), folder+expected.Queries.File, caliper.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range expected.Queries.Cases {
		text := string(c.Query)
		_ = json.Unmarshal(c.Query, &text) // a list stays as its JSON
		s, parseErr := calltree.Parse(text)
		nodes, err := p.Select(s)
		var got [][]string
		for node := range nodes.Nodes() {
			got = append(got, p.Tree.Path(node))
		}
		slices.SortFunc(got, slices.Compare)
		if err := cmp.Or(parseErr, err); err != nil || !slices.EqualFunc(got, c.Matched, slices.Equal) {
			t.Errorf("%s: got %v, %v; want %v", text, got, err, c.Matched)
		}
	}
	if n := len(expected.Queries.Cases); n != 9 {
		t.Errorf("%d queries, want 9", n)
	}
}
