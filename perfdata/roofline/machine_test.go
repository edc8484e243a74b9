package roofline

import (
	"math"
	"slices"
	"testing"
)

// FuzzParseMachine holds that accepted ceilings give finite roofs, lowest first.
func FuzzParseMachine(f *testing.F) {
	f.Add("L1=288, DRAM=12.5,FP=24,FMA=48")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := ParseMachine(text)
		if err != nil {
			return
		}
		roofs := m.Roofs(1)
		bad := func(r Roof) bool { return r.Name == "" || !(r.Rate > 0) || math.IsInf(r.Rate, 0) }
		if len(roofs) == 0 || slices.ContainsFunc(roofs, bad) || !slices.IsSortedFunc(roofs, byRate) {
			t.Errorf("%+v has the roofs %v", m, roofs)
		}
	})
}
