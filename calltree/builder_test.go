package calltree

import (
	"fmt"
	"testing"
)

func TestBuilderNumbersInPreOrder(t *testing.T) {
	var b Builder
	time := b.Metric(Metric{Name: "time"})
	b.Add(b.Path("main", "solve"), time, 1)
	b.Add(b.Path("init"), time, 2)
	b.AddRank(b.Path("main", "io"), time, 3, 4)
	b.Add(b.Path("main", "solve"), time, 8)
	p := b.Profile()
	got := fmt.Sprint(p.Metrics[0].Values, p.Metrics[0].ByRank, p.Tree.Path(2), p.Tree.Find("init"), p.Tree.End(0))
	if want := "[NaN 9 4 2] [{2 3 4}] [main io] 3 3"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
