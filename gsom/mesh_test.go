package gsom

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func TestCheckNamesTheFault(t *testing.T) {
	for want, spoil := range map[string]func(*Mesh){
		"folded at node":   func(m *Mesh) { m.Nodes[0][4] = 2.5 },
		"off the boundary": func(m *Mesh) { m.Nodes[0][1] = 0.1 },
		"is at NaN":        func(m *Mesh) { m.Nodes[1][4] = math.NaN() },
		"have 8 nodes":     func(m *Mesh) { m.Nodes[1] = m.Nodes[1][:8] },
		"have 1 axes":      func(m *Mesh) { m.Shape = []int{9} },
		"1 nodes along":    func(m *Mesh) { m.Shape = []int{9, 1} },
		"no extent":        func(m *Mesh) { slices.Reverse(m.Nodes[0]) },
		"no nodes":         func(m *Mesh) { *m = Mesh{} },
	} {
		m := &Mesh{Shape: []int{3, 3}, Nodes: [][]float64{{0, 0, 0, 1, 1, 1, 2, 2, 2}, {0, 1, 2, 0, 1, 2, 0, 1, 2}}}
		if err := m.Check(); err != nil {
			t.Fatal(err)
		}
		spoil(m)
		if err := m.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestGrid(t *testing.T) {
	for _, c := range []struct {
		text string
		axes int
		want []int
	}{
		{"auto", 2, []int{49, 49}},
		{" AUTO", 4, []int{17, 17, 17, 17}},
		{"12", 3, []int{12, 12, 12}},
		{"10X20", 2, []int{10, 20}},
		{"10x20", 3, []int{10, 20, 20}},
		{"10x20", 1, []int{200}},
		{"1", 2, nil},
		{"10x", 2, nil},
		{"2x2x2x2x2", 2, nil},
	} {
		opts := Options{}.withDefaults()
		var got []int
		if opts.Grid.UnmarshalText([]byte(c.text)) == nil {
			got, _ = opts.shape(c.axes, 1000)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%q with %d axes: got %v, want %v", c.text, c.axes, got, c.want)
		}
	}
}
