package burstset

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// The files come from an implementation in Python.
func checkAgainstFile(t *testing.T, path string, seed uint64, dim int) {
	t.Helper()
	want, err := ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	got, labels := Generate(seed, dim, 0)
	if !slices.Equal(labels, want.Labels) {
		t.Fatalf("%s: labels differ", path)
	}
	for a := range got {
		if !floats.EqualApprox(got[a], want.Points[a], 1e-12) {
			t.Errorf("%s: coordinate %d differs", path, a)
		}
	}
}

func TestGenerateEqualsSample(t *testing.T) {
	checkAgainstFile(t, "testdata/burst2d_3.csv", 3, 2)
}

func TestGenerateEqualsReferenceSets(t *testing.T) {
	for i, dim := range []int{2, 2, 2, 2, 2, 2, 3, 4} {
		checkAgainstFile(t, testenv.Data(t, "clusters", fmt.Sprintf("burst%dd_%d.csv", dim, i+1)), uint64(i+1), dim)
	}
}
