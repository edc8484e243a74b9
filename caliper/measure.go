package caliper

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// A measure is what one record means for a profile.
type measure struct {
	region calltree.Ref // Top if the record does not count
	rank   int          // or none
	values []value

	otherChannel     bool
	activity, kernel string // on a GPU
}

type value struct {
	attribute int32
	value     float64
}

// A role is what an attribute means for a profile.
type role struct {
	kind   roleKind
	metric int   // its index in the tree, or none until a record counts
	line   int64 // where it last gave a value
}

type roleKind uint8

const (
	ignoredRole roleKind = iota
	regionRole
	metricRole
	rankRole
	channelRole
	activityRole
	kernelRole
)

func roleOf(a *Attribute, metrics []string) roleKind {
	switch a.Name {
	case rankAttribute:
		return rankRole
	case "spot.channel":
		return channelRole
	case "cupti.activity.kind", "rocm.activity":
		return activityRole
	case "cupti.kernel.name", "rocm.kernel.name":
		return kernelRole
	}
	switch column := a.Column(); {
	case a.Properties&hidden != 0:
		return ignoredRole
	case a.Properties&Nested != 0:
		return regionRole
	case !a.Type.numeric() || a.Properties&Global != 0 || !wanted(column, metrics):
		return ignoredRole
	case column == "Node order" || strings.HasSuffix(a.Name, "aggregate.slot"):
		return ignoredRole
	}
	return metricRole
}

// assignRoles catches up with the attributes that the decoder has met.
func (p *profiler) assignRoles() {
	for i := len(p.roles); i < len(p.attributes); i++ {
		p.roles = append(p.roles, role{kind: roleOf(&p.attributes[i], p.opts.Metrics), metric: none})
	}
}

// interpret returns the meaning of the current record. It is valid until the next.
func (p *profiler) interpret() (*measure, error) {
	m := &p.measure
	*m = measure{rank: none, values: m.values[:0]}
	p.assignRoles()
	nested := false
	for i, a := range slices.Backward(p.own) {
		if kind := p.roles[a].kind; kind == regionRole {
			nested = true
		} else if kind != ignoredRole {
			if err := p.note(a, p.line.value(i)); err != nil {
				return nil, err
			}
		}
	}
	for _, ref := range slices.Backward(p.refs) {
		if err := p.noteChain(ref); err != nil {
			return nil, err
		}
	}
	if m.otherChannel {
		return m, nil
	}
	return m, p.locate(nested)
}

// note takes one value of the record into its measure. If an attribute has
// several, the first that is noted holds, which is the innermost.
func (p *profiler) note(attribute int32, text []byte) error {
	m, role, line := &p.measure, &p.roles[attribute], p.lines.Place().Line
	if role.line == line {
		return nil
	}
	role.line = line
	switch role.kind {
	case channelRole:
		m.otherChannel = string(bytes.TrimSpace(text)) != "regionprofile"
		return nil
	case activityRole:
		m.activity = input.String(text)
		return nil
	case kernelRole:
		m.kernel = input.String(text)
		return nil
	}
	v, ok := parseNumber(text)
	switch {
	case !ok:
		return notANumber(&p.attributes[attribute], input.String(text))
	case math.IsNaN(v):
	case role.kind == metricRole:
		m.values = append(m.values, value{attribute, v})
	case v >= float64(p.limits.Threads):
		return diag.Limit("ranks", int64(p.limits.Threads), "Limits.Threads")
	case v >= 0:
		m.rank = int(v)
	}
	return nil
}

func notANumber(a *Attribute, text string) error {
	return fmt.Errorf("the value of %.80q is no %s: %.40q", a.Name, a.Type, text)
}

// locate finds the region of the record, which has nested values of its own or not.
func (p *profiler) locate(nested bool) error {
	m, before := &p.measure, p.tree.Len()
	for _, ref := range p.refs {
		m.region = p.descend(m.region, p.chains[ref].nested)
		if p.tree.Len() > before && p.checkSize() != nil {
			break
		}
	}
	for i := 0; nested && i < len(p.own); i++ {
		if p.roles[p.own[i]].kind == regionRole {
			m.region = p.tree.Child(m.region, p.tree.Name(input.String(p.line.value(i))))
		}
	}
	if m.region != calltree.Top && m.activity != "" {
		m.region = p.tree.Child(m.region, p.tree.Name(cmp.Or(m.kernel, m.activity)))
	}
	return p.checkSize()
}
