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

// A measure holds what one record adds to a profile: its region, its rank and its values.
type measure struct {
	region calltree.Ref // Top if the record does not count
	rank   int          // or none
	values []value

	texts []text

	channel          channel
	activity, kernel string // on a GPU
	function         string // that a sample fell in
	hasCallPath      bool
	snapshot         string // in a time series
}

// A channel is the part of a spot file that a record belongs to.
type channel uint8

const (
	noChannel      channel = iota // The file is no spot file.
	profileChannel                // The record is of the region profile.
	otherChannel                  // The record is of another part, such as the time series.
)

// A text is the value of an attribute that describes the record's region.
type text struct {
	attribute int32
	value     string
}

type value struct {
	attribute int32
	value     float64
}

// A role is what an attribute means for a profile.
type role struct {
	kind   roleKind
	metric int   // its index in the tree, or none until a record counts
	record int64 // the last in which it gave a value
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
	functionRole
	snapshotRole
	textRole
)

func (p *profiler) roleOf(a *Attribute) roleKind {
	switch a.Name {
	case rankAttribute:
		return rankRole
	case "spot.channel":
		return channelRole
	case "cupti.activity.kind", "rocm.activity":
		return activityRole
	case "cupti.kernel.name", "rocm.kernel.name":
		return kernelRole
	case "source.function#cali.sampler.pc":
		return functionRole
	case callPathAttribute:
		return regionRole
	}
	switch column := a.Column(); {
	case a.Properties&hidden != 0:
		return ignoredRole
	case a.Properties&Nested != 0:
		return regionRole
	case p.opts.Snapshots && a.Name == p.snapshotAttribute():
		return snapshotRole
	case column == "Function" && p.json != nil: // JSON keeps only the alias.
		return functionRole
	case a.Properties&Global != 0 || strings.HasPrefix(a.Name, "event.") || strings.HasPrefix(a.Name, "cali."):
		return ignoredRole
	case a.Type == String:
		return textRole
	case !a.Type.numeric() || column == "Node order" || strings.HasSuffix(a.Name, "aggregate.slot") || !p.wanted(a):
		return ignoredRole
	}
	return metricRole
}

// assignRoles gives a role to each attribute that the decoder has met since the last call.
func (p *profiler) assignRoles() {
	for i := len(p.roles); i < len(p.attributes); i++ {
		p.roles = append(p.roles, role{kind: p.roleOf(&p.attributes[i]), metric: none})
		if p.roles[i].kind == textRole {
			p.texts++
		}
	}
}

// interpret returns the meaning of the current record. It is valid until the next.
func (p *profiler) interpret() (*measure, error) {
	m := &p.measure
	*m = measure{rank: none, values: m.values[:0], texts: m.texts[:0]}
	p.records++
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
	switch {
	case p.opts.Snapshots && m.snapshot == "":
		if m.channel == noChannel && len(m.values) > 0 {
			p.warnings.Addf(p.lines.Place(), "a record belongs to no snapshot, and is left out")
		}
		return m, nil
	case !p.opts.Snapshots && m.channel == otherChannel:
		return m, nil
	}
	return m, p.locate(nested)
}

// note takes one value of the record into its measure. If an attribute has
// several, the first that is noted holds, which is the innermost.
func (p *profiler) note(attribute int32, written []byte) error {
	m, role := &p.measure, &p.roles[attribute]
	if role.record == p.records {
		return nil
	}
	role.record = p.records
	switch role.kind {
	case metricRole, rankRole:
		return p.noteNumber(attribute, written)
	case channelRole:
		m.channel = otherChannel
		if string(bytes.TrimSpace(written)) == "regionprofile" {
			m.channel = profileChannel
		}
	case activityRole:
		m.activity = input.String(written)
		m.texts = append(m.texts, text{attribute, m.activity})
	case kernelRole:
		m.kernel = input.String(written)
	case functionRole:
		m.function = input.String(written)
	case snapshotRole:
		m.snapshot = input.String(written)
	default:
		m.texts = append(m.texts, text{attribute, input.String(written)})
	}
	return nil
}

func (p *profiler) noteNumber(attribute int32, text []byte) error {
	m, role := &p.measure, &p.roles[attribute]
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

// locate finds the region of the record. If nested is set, some of the record's own values
// are regions too.
func (p *profiler) locate(nested bool) error {
	m, before := &p.measure, p.tree.Len()
	top := calltree.Top
	if p.opts.Snapshots {
		top = p.snapshotRoot(m.snapshot)
	}
	m.region = top
	for _, ref := range p.refs {
		innermost := p.chains[ref].nested
		m.hasCallPath = m.hasCallPath || innermost != none && p.attributes[p.nodes[innermost].attribute].Name == callPathAttribute
		m.region = p.descend(m.region, innermost)
		if p.tree.Len() > before && p.checkSize() != nil {
			break
		}
	}
	for i := 0; nested && i < len(p.own); i++ {
		if p.roles[p.own[i]].kind == regionRole {
			m.region = p.tree.Child(m.region, p.tree.Name(input.String(p.line.value(i))))
		}
	}
	switch {
	case p.opts.Hatchet:
	case m.function != "" && !m.hasCallPath:
		m.region = p.tree.Child(m.region, p.tree.Name(m.function))
	case m.region == top:
		// The time of a region that has just ended is not time outside all regions.
		m.values = slices.DeleteFunc(m.values, func(v value) bool { return strings.Contains(p.attributes[v.attribute].Name, "time.inclusive.") })
		if len(m.values) == 0 {
			m.region = calltree.Top
			return nil
		}
		m.region = p.tree.Child(top, p.tree.Name(calltree.Outside))
	}
	if m.activity != "" && m.region != calltree.Top {
		m.region = p.tree.Child(m.region, p.tree.Name(cmp.Or(m.kernel, m.activity)))
	}
	return p.checkSize()
}
