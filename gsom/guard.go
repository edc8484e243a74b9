package gsom

import (
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/internal/lattice"
)

const (
	leastSine    = 0.02 // the least sine of the angle at a corner
	shortestEdge = 1e-4 // as a fraction of an unbent edge; it bounds how much the map enlarges rounding errors
	halvings     = 4    // how often a step that spoils a corner is halved before it is given up
)

// A guard moves the nodes of a lattice without ever folding it. A trainer proposes a
// step for each node that it wants to move, and then commits them together.
type guard struct {
	*lattice.Lattice
	stars           []lattice.Star
	slack, shortest float64

	moves    []move
	moveOf   []int32 // for each node, 1 + its index in moves, or 0
	seen     []bool  // marks the nodes of suspects
	suspects []int32 // the nodes whose corners must be checked
	held     []int32 // the indices of the moves that must be shortened
}

// A move is a step that has been proposed for a node.
type move struct {
	from, step lattice.Vec
	node       int32
	held       bool // whether the move is listed in guard.held
}

func newGuard(l *lattice.Lattice) *guard {
	return &guard{
		Lattice: l, stars: l.Stars(), slack: math.Pow(leastSine, float64(max(1, l.Dim-1))),
		shortest: shortestEdge * spacing(slices.Max(l.Shape[:])),
		moveOf:   make([]int32, len(l.Nodes)), seen: make([]bool, len(l.Nodes)),
	}
}

// propose starts a move of node p, and returns its step, which the caller must fill in
// before it proposes another. A node may get only one step between two commits.
func (g *guard) propose(p int) *lattice.Vec {
	g.moves = append(g.moves, move{})
	g.moveOf[p] = int32(len(g.moves))
	m := &g.moves[len(g.moves)-1]
	m.from, m.node = g.Nodes[p], int32(p)
	return &m.step
}

// commit takes the proposed steps, and shortens those around each corner that they
// spoil. The loop ends, because the steps finally become zero and the lattice was valid
// before them.
func (g *guard) commit() {
	for i := range g.moves {
		m := &g.moves[i]
		for a, pair := range g.stars[m.node][:g.Dim] {
			if pair[0] == m.node || pair[1] == m.node {
				m.step[a] = 0 // A node on the boundary slides along it, so the outline stays a box.
			}
		}
		g.take(m)
	}
	for round := 0; len(g.suspects) > 0; round++ {
		g.holdAroundSpoiledCorners()
		share := 0.5
		if round >= halvings {
			share = 0
		}
		for _, i := range g.held {
			m := &g.moves[i]
			for a := range m.step {
				m.step[a] *= share
			}
			m.held = false
			g.take(m)
		}
	}
	for i := range g.moves {
		g.moveOf[g.moves[i].node] = 0
	}
	g.moves = g.moves[:0]
}

// take moves a node, and marks it and its neighbours for a check of their corners.
func (g *guard) take(m *move) {
	at := &g.Nodes[m.node]
	for a := range at {
		at[a] = m.from[a] + m.step[a]
	}
	g.suspect(m.node)
	for _, pair := range g.stars[m.node][:g.Dim] {
		g.suspect(pair[0])
		g.suspect(pair[1])
	}
}

func (g *guard) suspect(p int32) {
	if !g.seen[p] {
		g.seen[p] = true
		g.suspects = append(g.suspects, p)
	}
}

// holdAroundSpoiledCorners checks and empties the list of suspects. It lists in held the
// moves of each node with a spoiled corner, and those of its neighbours.
func (g *guard) holdAroundSpoiledCorners() {
	g.held = g.held[:0]
	for _, p := range g.suspects {
		g.seen[p] = false
		if g.Open(p, &g.stars[p], g.slack, g.shortest) {
			continue
		}
		g.hold(p)
		for _, pair := range g.stars[p][:g.Dim] {
			g.hold(pair[0])
			g.hold(pair[1])
		}
	}
	g.suspects = g.suspects[:0]
}

func (g *guard) hold(p int32) {
	if i := g.moveOf[p] - 1; i >= 0 && !g.moves[i].held && g.moves[i].step != (lattice.Vec{}) {
		g.moves[i].held = true
		g.held = append(g.held, i)
	}
}
