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

func TestParts(t *testing.T) {
	for _, c := range [][3]string{
		{"mpi_", "MPI_Send", "MPI_"},
		{"MIP_", "MPI_Send", "MPI_"},
		{"solv", "doSolve", "Solv"},
		{"Alreduce", "MPI_Allreduce", "Allreduce"},
		{"mpi", "compile", ""},
		{"MPI_", "API_call", ""},
		{"level2", "level3", ""},
		{"MPI_Reduce", "MPI_Allreduce", ""},
	} {
		var got string
		for _, part := range Parts(c[0], c[1]) {
			got = c[1][part[0]:part[1]]
		}
		if got != c[2] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}
