package plain

import (
	"fmt"
	"math"
	"testing"
)

func TestQuantity(t *testing.T) {
	got := fmt.Sprintf("%q", []string{Quantity(822939965, ""), Quantity(999.6, "ns"), Quantity(7.2e12, "ns"), Quantity(0.4812, ""), Quantity(math.NaN(), "")})
	if want := `["823 M" "1 µs" "7200 s" "0.481" "-"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestShortPaths(t *testing.T) {
	for want, paths := range map[string][]string{
		"[a b]":         {"/x/y/a.prv.gz", "/x/y/b.prv.gz"},
		"[4/run 8/run]": {"x/4/run.prv", "x/8/run.prv"},
		"[a.prv b.gz]":  {"a.prv", "b.gz"},
	} {
		if got := fmt.Sprint(ShortPaths(paths)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
