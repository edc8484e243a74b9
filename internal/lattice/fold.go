package lattice

// A Star lists the neighbours before and after a node along each axis. Where there is no
// neighbour, on the boundary or beyond the lattice's axes, it lists the node itself.
type Star [MaxDim][2]int32

// Stars returns the star of each node.
func (l *Lattice) Stars() []Star {
	stars := make([]Star, len(l.Nodes))
	for p := range stars {
		for a := range MaxDim {
			before, after := p, p
			if a < l.Dim {
				i := l.Index(p, a)
				before -= min(i, 1) * l.Stride[a]
				after += min(l.Shape[a]-1-i, 1) * l.Stride[a]
			}
			stars[p][a] = [2]int32{int32(before), int32(after)}
		}
	}
	return stars
}

// Open reports whether each cell has an open corner at node p: the determinant of
// its edges there is above slack times the product of their lengths, and no
// edge is shorter than shortest.
//
// If all its corners are open, a quadrilateral is convex, so in one and two dimensions
// the map is then one to one. In three and four dimensions open corners are necessary
// for that, but not sufficient.
func (l *Lattice) Open(p int32, star *Star, slack, shortest float64) bool {
	if l.Dim == 2 {
		return l.openInPlane(p, star, slack*slack, shortest*shortest)
	}
	var edges [MaxDim][2]Vec
	var squares [MaxDim][2]float64
	for a := range MaxDim {
		for side := range 2 {
			e := &edges[a][side]
			if a < l.Dim {
				from, to := l.edge(p, &star[a], side)
				e[0], e[1], e[2], e[3] = to[0]-from[0], to[1]-from[1], to[2]-from[2], to[3]-from[3]
			} else {
				e[a] = 1
			}
			squares[a][side] = e[0]*e[0] + e[1]*e[1] + e[2]*e[2] + e[3]*e[3]
			if !(squares[a][side] > shortest*shortest) {
				return false
			}
		}
	}
	return nearlyUpright(&edges, &squares, slack) || allCornersOpen(&edges, &squares, slack*slack)
}

// edge returns the ends of the edge before (side 0) or after p along an axis. On
// the boundary the one edge that exists serves for both.
func (l *Lattice) edge(p int32, neighbours *[2]int32, side int) (from, to *Vec) {
	if neighbours[0] == p || side == 1 && neighbours[1] != p {
		return &l.Nodes[p], &l.Nodes[neighbours[1]]
	}
	return &l.Nodes[neighbours[0]], &l.Nodes[p]
}

func (l *Lattice) openInPlane(p int32, star *Star, slack2, shortest2 float64) bool {
	var x, y, square [4]float64
	for k := range 4 {
		from, to := l.edge(p, &star[k/2], k%2)
		x[k], y[k] = to[0]-from[0], to[1]-from[1]
		square[k] = x[k]*x[k] + y[k]*y[k]
	}
	for k := range 4 {
		i, j := k/2, 2+k%2
		det := x[i]*y[j] - y[i]*x[j]
		if !(det > 0 && det*det > slack2*square[i]*square[j] && square[k] > shortest2) {
			return false
		}
	}
	return true
}

// nearlyUpright is a quick proof for the many nodes whose edges lean little. If
// each unit edge has at least 0.9 along its own axis, the rest of it has a 1-norm
// under 0.755, and Ostrowski's bound for a dominant diagonal puts the determinant
// above 0.145^4.
func nearlyUpright(edges *[MaxDim][2]Vec, squares *[MaxDim][2]float64, slack float64) bool {
	for a := range MaxDim {
		for side := range 2 {
			if own := edges[a][side][a]; own <= 0 || own*own < 0.81*squares[a][side] {
				return false
			}
		}
	}
	return slack <= 4e-4
}

// allCornersOpen tests the sixteen corners at a node, and shares the minors of their
// determinants.
func allCornersOpen(edges *[MaxDim][2]Vec, squares *[MaxDim][2]float64, slack2 float64) bool {
	var far [4]bivector
	var farSquare [4]float64
	for k := range far {
		far[k].wedge(&edges[2][k/2], &edges[3][k%2])
		farSquare[k] = squares[2][k/2] * squares[3][k%2]
	}
	for k := range 4 {
		var near bivector
		near.wedge(&edges[0][k/2], &edges[1][k%2])
		least := slack2 * squares[0][k/2] * squares[1][k%2]
		for m := range far {
			if det := near.volume(&far[m]); !(det > 0 && det*det > least*farSquare[m]) {
				return false
			}
		}
	}
	return true
}
