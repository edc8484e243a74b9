package cube

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// An anchor is what anchor.xml defines: the metrics, the call tree and the system.
type anchor struct {
	attributes []attribute
	metrics    []metric // A parent precedes its children.
	regions    map[int]*region
	cnodes     []cnode // They are in pre-order.
	groups     []group

	open []int // These cnodes enclose the place that is being read.
}

type attribute struct {
	Key   string `xml:"key,attr"`
	Value string `xml:"value,attr"`
}

type metric struct {
	ID       int      `xml:"id,attr"`
	Kind     string   `xml:"type,attr"`
	Display  string   `xml:"viztype,attr"`
	Name     string   `xml:"uniq_name"`
	Type     string   `xml:"dtype"`
	Unit     string   `xml:"uom"`
	Children []metric `xml:"metric"`
}

type region struct {
	ID       int    `xml:"id,attr"`
	Module   string `xml:"mod,attr"`
	Begin    int    `xml:"begin,attr"`
	Name     string `xml:"name"`
	Paradigm string `xml:"paradigm"`
	Role     string `xml:"role"`
}

// A cnode is a call path. Its subtree is the range from its own index up to end.
type cnode struct {
	callee        *region
	parent, end   int // A root has the parent -1.
	hasParameters bool
}

// A group is a process or a device, and its locations are threads or streams.
type group struct {
	Name       string      `xml:"name"`
	Rank       int         `xml:"rank"`
	Type       string      `xml:"type"`
	Attributes []attribute `xml:"attr"`
	Locations  []location  `xml:"location"`
	Threads    []location  `xml:"thread"` // This was their name up to Cube 4.1.
}

type location struct {
	ID   int    `xml:"Id,attr"`
	Type string `xml:"type"`
}

func readAnchor(ctx context.Context, m *member, limits perfwarp.Limits) (*anchor, error) {
	unpacked, err := input.Text(m, limits)
	if err != nil {
		return nil, m.at(0, err)
	}
	text, err := input.ReadAll(unpacked, input.Share(limits, 4))
	if err != nil {
		return nil, m.at(0, err)
	}
	source := &tokens{ctx: ctx, raw: xml.NewDecoder(strings.NewReader(input.String(text))), maxDepth: limits.Depth, budget: input.NewBudget(limits)}
	a := &anchor{regions: map[int]*region{}}
	if err := a.decode(xml.NewTokenDecoder(source)); err != nil {
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			err = errors.New(syntax.Msg) // The syntax error's own line number is not always set.
		}
		line, _ := source.raw.InputPos()
		return nil, m.at(0, fmt.Errorf("line %d: %w", line, err))
	}
	return a, nil
}

// decode keeps its own stack of cnodes, since a call tree may be deeper than package xml recurses.
func (a *anchor) decode(d *xml.Decoder) error {
	for depth := 0; ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return errors.New("it has no element <cube>")
		} else if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.StartElement:
			entered, err := a.start(d, &t, depth)
			if err != nil {
				return err
			}
			if entered {
				depth++
			}
		case xml.EndElement:
			if t.Name.Local == "cnode" {
				last := len(a.open) - 1
				a.cnodes[a.open[last]].end, a.open = len(a.cnodes), a.open[:last]
			}
			depth--
			if depth == 0 {
				return nil
			}
		}
	}
}

// start handles the start tag of an element. It either reads the whole element, or reports that it has entered it.
func (a *anchor) start(d *xml.Decoder, e *xml.StartElement, depth int) (entered bool, err error) {
	switch name := e.Name.Local; {
	case depth == 0 && (name != "cube" || !strings.HasPrefix(attr(e, "version"), "4")):
		return false, diag.Formatf("it starts with <%s version=%q>, and only Cube 4 is read", name, attr(e, "version"))
	case depth == 1 && name == "attr":
		a.attributes = append(a.attributes, attribute{attr(e, "key"), attr(e, "value")})
	case name == "metric":
		var m metric
		err := d.DecodeElement(&m, e)
		a.addMetric(m)
		return false, err
	case name == "region":
		return false, a.addRegion(d, e)
	case name == "cnode":
		return true, a.addCnode(attr(e, "calleeId"))
	case name == "parameter" && len(a.open) > 0:
		a.cnodes[a.open[len(a.open)-1]].hasParameters = true
	case name == "locationgroup" || name == "process":
		var g group
		err := d.DecodeElement(&g, e)
		g.Locations = append(g.Locations, g.Threads...)
		a.groups = append(a.groups, g)
		return false, err
	}
	return true, nil
}

func attr(e *xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// addMetric adds a metric and its children. Package xml has already bounded their depth.
func (a *anchor) addMetric(m metric) {
	a.metrics = append(a.metrics, m)
	for _, child := range m.Children {
		a.addMetric(child)
	}
}

func (a *anchor) addRegion(d *xml.Decoder, e *xml.StartElement) error {
	r := new(region)
	if err := d.DecodeElement(r, e); err != nil {
		return err
	}
	if a.regions[r.ID] != nil {
		return fmt.Errorf("two regions have the id %d", r.ID)
	}
	a.regions[r.ID] = r
	return nil
}

func (a *anchor) addCnode(callee string) error {
	id, err := strconv.Atoi(callee)
	if err != nil || a.regions[id] == nil {
		return fmt.Errorf("a call path ends in the region %.40q, which is not defined", callee)
	}
	c := cnode{callee: a.regions[id], parent: -1}
	if len(a.open) > 0 {
		c.parent = a.open[len(a.open)-1]
	}
	a.open, a.cnodes = append(a.open, len(a.cnodes)), append(a.cnodes, c)
	return nil
}

// children yields the cnodes right below one.
func (a *anchor) children(parent int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for child := parent + 1; child < a.cnodes[parent].end; child = a.cnodes[child].end {
			if !yield(child) {
				return
			}
		}
	}
}

// rowOrder returns the cnode of each row number. An exclusive metric has them in pre-order.
// An inclusive one numbers all the children of a cnode when that walk reaches it.
func (a *anchor) rowOrder(inclusive bool) []int {
	order := make([]int, 0, len(a.cnodes))
	for i, c := range a.cnodes {
		if !inclusive || c.parent < 0 {
			order = append(order, i)
		}
		if inclusive {
			order = slices.AppendSeq(order, a.children(i))
		}
	}
	return order
}

// A tokens value passes on the tokens of a document for as long as the document keeps to the limits.
type tokens struct {
	ctx             context.Context
	raw             *xml.Decoder
	depth, maxDepth int
	budget          input.Budget
}

func (t *tokens) Token() (xml.Token, error) {
	const elementBytes = 96
	token, err := t.raw.RawToken()
	switch token.(type) {
	case xml.StartElement:
		t.depth++
		if t.depth > t.maxDepth {
			return nil, diag.Limit("nested elements", int64(t.maxDepth), "Limits.Depth")
		}
		if err := cmp.Or(t.ctx.Err(), t.budget.Spend(elementBytes, "definitions")); err != nil {
			return nil, err
		}
	case xml.EndElement:
		t.depth--
	}
	return token, err
}
