package suggest

import "testing"

func TestHint(t *testing.T) {
	names := []string{"Avg time/rank", "Max time/rank", "Final-FOM", "time", "cluster"}
	for typed, want := range map[string]string{
		"avg time/rank": `; did you mean "Avg time/rank" or "Max time/rank"?`,
		"tiem":          `; did you mean "time"?`,
		"fom":           `; did you mean "Final-FOM"?`,
		"nope":          "",
	} {
		if got := Hint(typed, names); got != want {
			t.Errorf("Hint(%q) = %q, want %q", typed, got, want)
		}
	}
}

func TestNearest(t *testing.T) {
	if got, want := Nearest("nope", []string{"cluster", "time", "time"}), `; the nearest are "time", "cluster"`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
