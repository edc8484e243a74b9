package page

import (
	"testing"

	"github.com/perfwarp/perfwarp"
)

func TestWithoutFolders(t *testing.T) {
	for text, want := range map[string]string{
		"before MPI_Send in f (/home/u/src/a.c:7)": "before MPI_Send in f (a.c:7)",
		"!$omp for @/home/u/a.c:8 [/srv/b.c]":      "!$omp for @a.c:8 [b.c]",
		"/home/u/a.c:7":                            "a.c:7",
		"I/O, a / b, operator/(x/y) and src/a.c":   "I/O, a / b, operator/(x/y) and src/a.c",
	} {
		if got := WithoutFolders(text); got != want {
			t.Errorf("%q becomes %q, want %q", text, got, want)
		}
	}
}

func TestWarningsLoseTheirFolders(t *testing.T) {
	w := perfwarp.Warning{Count: 1, Message: `no symbols for "/home/a b/app": open /srv/x/y: use -e cs/period=1/`}
	w.File = "/home/u/perf.data"
	if got, want := Note(w), `perf.data: no symbols for "app": open y: use -e cs/period=1/`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
