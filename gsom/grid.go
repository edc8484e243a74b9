package gsom

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/internal/diag"
)

// A Grid is the number of nodes along each axis of a mesh. Nil is automatic.
//
// One grid suits any number of features: its last side repeats for further axes,
// and sides left over multiply the last axis. As text it is "auto", "N", "RxC",
// "AxBxC" or "AxBxCxD".
type Grid []int

func (g Grid) String() string {
	if len(g) == 0 {
		return "auto"
	}
	sides := make([]string, len(g))
	for a, side := range g {
		sides[a] = strconv.Itoa(side)
	}
	return strings.Join(sides, "x")
}

// MarshalText returns the text of [Grid.String].
func (g Grid) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// UnmarshalText reads the text of [Grid.String], in either letter case.
func (g *Grid) UnmarshalText(text []byte) error {
	var sides Grid
	if s := strings.ToLower(strings.TrimSpace(string(text))); s != "auto" {
		for field := range strings.SplitSeq(s, "x") {
			side, err := strconv.Atoi(strings.TrimSpace(field))
			if err != nil || side < 2 || len(sides) == MaxDim {
				return fmt.Errorf("a grid is auto, N or RxC, with at least 2 nodes a side, not %q", text)
			}
			sides = append(sides, side)
		}
	}
	*g = sides
	return nil
}

// shape returns the number of nodes along each axis of a mesh for n points.
func (o *Options) shape(axes, n int) ([]int, error) {
	grid := o.Grid
	if len(grid) == 0 {
		grid = Grid{o.automaticSide(axes, n)}
	}
	sides := make([]float64, axes) // as floats, which cannot overflow
	for a := range max(axes, len(grid)) {
		if side := float64(grid[min(a, len(grid)-1)]); a < axes {
			sides[a] = side
		} else {
			sides[axes-1] *= side
		}
	}
	shape, nodes := make([]int, axes), 1.0
	for a, side := range sides {
		side = max(2, math.Round(side*o.GridScale))
		nodes *= side
		if nodes > float64(o.MaxNodes) {
			return nil, diag.Limit(fmt.Sprintf("nodes in a mesh of %d axes with grid %v and scale %g", axes, grid, o.GridScale), int64(o.MaxNodes), "MaxNodes")
		}
		shape[a] = int(side)
	}
	return shape, nil
}

func (o *Options) automaticSide(axes, n int) int {
	if o.Trainer == Online {
		// Vesanto's rule gives a plane 5√n nodes. The lattice is coarser than the batch
		// trainer's, since every iteration looks at every node.
		side := int(math.Round(math.Sqrt(5 * math.Sqrt(float64(n)))))
		return max(6, min(side, [...]int{1: 49, 2: 49, 3: 13, 4: 8}[axes]))
	}
	return [...]int{1: 97, 2: 49, 3: 25, 4: 17}[axes]
}
