package caliper

import (
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
)

// A chain caches what a node of Caliper's context tree and its ancestors mean for a profile, so
// that reading a record takes the same time at any depth.
type chain struct {
	known    bool
	nested   int32        // the innermost node that is a region, or none
	from, to int32        // notes[from:to] are the innermost nodes of the attributes with other roles
	region   calltree.Ref // of a nested node; Top until a record lies in it
}

// A continuation is the path of a nested node, appended below a region. A record that refers
// to several nodes has their paths one after the other.
type continuation struct {
	below  calltree.Ref
	nested int32
}

var emptyChain = chain{nested: none}

func (p *profiler) chainAbove(node int32) *chain {
	if parent := p.nodes[node].parent; parent != none {
		return &p.chains[parent]
	}
	return &emptyChain
}

// noteChain notes the values of a node and its ancestors that are no regions.
func (p *profiler) noteChain(node int32) error {
	if int(node) >= len(p.chains) || !p.chains[node].known {
		if err := p.learnChain(node); err != nil {
			return err
		}
	}
	for _, i := range p.notes[p.chains[node].from:p.chains[node].to] {
		p.scratch = append(p.scratch[:0], p.nodes[i].text...)
		if err := p.note(p.nodes[i].attribute, p.scratch); err != nil {
			return err
		}
	}
	return nil
}

func (p *profiler) learnChain(node int32) error {
	p.chains = append(p.chains, make([]chain, len(p.nodes)-len(p.chains))...)
	p.stack = p.stack[:0]
	for i := node; i != none && !p.chains[i].known; i = p.nodes[i].parent {
		if _, err := p.attributeOf(i); err != nil {
			return err
		}
		p.stack = append(p.stack, i)
	}
	p.assignRoles()
	for _, i := range slices.Backward(p.stack) {
		above := p.chainAbove(i)
		c := chain{known: true, nested: above.nested, from: above.from, to: above.to}
		if kind := p.roles[p.nodes[i].attribute].kind; kind == regionRole {
			c.nested = i
		} else if kind != ignoredRole {
			c.from, c.to = p.appendNotes(i, above)
		}
		p.chains[i] = c
		if 8*int64(len(p.notes)) > p.limits.DocumentBytes || len(p.notes) > math.MaxInt32/2 {
			return tooLarge("nested values", p.limits)
		}
	}
	return nil
}

// appendNotes appends a node to p.notes, followed by the noted ancestors that are of other attributes.
func (p *profiler) appendNotes(node int32, above *chain) (from, to int32) {
	from = int32(len(p.notes))
	p.notes = append(p.notes, node)
	for _, i := range p.notes[above.from:above.to] {
		if p.nodes[i].attribute != p.nodes[node].attribute {
			p.notes = append(p.notes, i)
		}
	}
	return from, int32(len(p.notes))
}

// descend returns the region at the path of a nested node below another region,
// and adds what the tree lacks of it.
func (p *profiler) descend(below calltree.Ref, nested int32) calltree.Ref {
	region := below
	p.stack = p.stack[:0]
	for i := nested; i != none; i = p.chainAbove(i).nested {
		if known := p.knownRegion(continuation{below, i}); known != calltree.Top {
			region = known
			break
		}
		p.stack = append(p.stack, i)
	}
	for _, i := range slices.Backward(p.stack) {
		region = p.tree.Child(region, p.tree.Name(p.nodes[i].text))
		p.learnRegion(continuation{below, i}, region)
	}
	return region
}

func (p *profiler) knownRegion(g continuation) calltree.Ref {
	if g.below == calltree.Top {
		return p.chains[g.nested].region
	}
	return p.continuations[g]
}

func (p *profiler) learnRegion(g continuation, region calltree.Ref) {
	if g.below == calltree.Top {
		p.chains[g.nested].region = region
		return
	}
	if p.continuations == nil || len(p.continuations) > 1<<20 {
		p.continuations = map[continuation]calltree.Ref{}
	}
	p.continuations[g] = region
}
