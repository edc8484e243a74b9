package caliper

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/perfwarp/perfwarp/internal/input"
)

// These are the ids of the attributes that describe attributes, and the number of ids
// that a file may use without defining them.
const (
	nameID, typeID, propertiesID = 8, 9, 10
	builtinIDs                   = 12
)

// none is the index of no node and no attribute.
const none = -1

// A node is one value in Caliper's context tree. Its parent has a lower index,
// so there are no cycles.
type node struct {
	text      string
	key       uint64 // the id of its attribute
	parent    int32
	depth     int32
	attribute int32 // its attribute's index once that was needed, or none
	defines   int32 // the index of the attribute that it defines once that was needed, or none
}

// nodeBytes is the memory of a node, with that of the tables that are kept by node.
const nodeBytes = 64

// A table holds the nodes of a file by index, in the order of their definition.
type table struct {
	limits     Limits
	nodes      []node
	attributes []Attribute      // those that were needed so far
	small      []int32          // index by id, plus one
	large      map[uint64]int32 // the same for ids too sparse for a slice
	arena      strings.Builder  // backs the texts of many nodes, to save allocations
	bytes      int64
}

var builtins = [builtinIDs]node{
	{key: typeID, text: "usr", parent: none},
	{key: typeID, text: "int", parent: none},
	{key: typeID, text: "uint", parent: none},
	{key: typeID, text: "string", parent: none},
	{key: typeID, text: "addr", parent: none},
	{key: typeID, text: "double", parent: none},
	{key: typeID, text: "bool", parent: none},
	{key: typeID, text: "type", parent: none},
	{key: nameID, text: "cali.attribute.name", parent: 3},
	{key: nameID, text: "cali.attribute.type", parent: 7},
	{key: nameID, text: "cali.attribute.prop", parent: 1},
	{key: typeID, text: "ptr", parent: none},
}

// reset empties t down to the built-in nodes and keeps its slices.
func (t *table) reset(limits Limits) {
	*t = table{limits: limits, nodes: t.nodes[:0], attributes: t.attributes[:0], small: t.small[:0]}
	for id, n := range builtins {
		n.attribute, n.defines = none, none
		t.nodes = append(t.nodes, n)
		t.bind(uint64(id))
	}
}

// find returns the index of the node with the given id, or none.
func (t *table) find(id uint64) int32 {
	if id < uint64(len(t.small)) && t.small[id] != 0 {
		return t.small[id] - 1
	}
	if t.large == nil {
		return none
	}
	return t.large[id] - 1
}

// bind records the id of the node that was added last.
func (t *table) bind(id uint64) {
	n := len(t.nodes)
	if id >= uint64(len(t.small)) && id < uint64(4096+8*n) {
		t.small = append(t.small, make([]int32, int(id)+256-len(t.small))...)
	}
	if id < uint64(len(t.small)) {
		t.small[id] = int32(n)
		return
	}
	if t.large == nil {
		t.large = map[uint64]int32{}
	}
	t.large[id] = int32(n)
}

// define adds the node on a line.
func (t *table) define(l *line) error {
	n := node{key: l.attribute, parent: none, attribute: none, defines: none}
	if l.hasParent {
		n.parent = t.find(l.parent)
		if n.parent == none {
			return fmt.Errorf("node %d comes before its parent %d: that is missing, or the parents form a cycle", l.id, l.parent)
		}
	}
	text := l.value(0)
	if i := t.find(l.id); i >= builtinIDs { // An old file defines the built-in nodes anew.
		if old := t.nodes[i]; old.key != n.key || old.parent != n.parent || old.text != input.String(text) {
			return fmt.Errorf("node %d is defined twice, in different ways", l.id)
		}
		return nil
	}
	if err := t.add(n, text); err != nil {
		return err
	}
	t.bind(l.id)
	return nil
}

// add appends a node with its text, within the limits.
func (t *table) add(n node, text []byte) error {
	if n.parent != none {
		n.depth = t.nodes[n.parent].depth + 1
	}
	t.bytes += nodeBytes + int64(len(text))
	switch {
	case int(n.depth) >= t.limits.Depth:
		return tooDeep(t.limits)
	case t.bytes > t.limits.DocumentBytes || len(t.nodes) == math.MaxInt32:
		return tooLarge("nodes", t.limits)
	}
	n.text = t.keep(text)
	t.nodes = append(t.nodes, n)
	return nil
}

// keep returns text as a string.
func (t *table) keep(text []byte) string {
	if !utf8.Valid(text) {
		return input.String(text)
	}
	if t.arena.Cap()-t.arena.Len() < len(text) {
		t.arena = strings.Builder{}
		t.arena.Grow(max(2048, len(text)))
	}
	start := t.arena.Len()
	t.arena.Write(text)
	return t.arena.String()[start:]
}

// attributeOf returns the index of the attribute of a node. An old file may
// define that after the node, though before a record needs it.
func (t *table) attributeOf(i int32) (int32, error) {
	n := &t.nodes[i]
	var err error
	if n.attribute == none {
		n.attribute, err = t.attribute(n.key)
	}
	return n.attribute, err
}

// attribute returns the index of the attribute with the given id.
func (t *table) attribute(id uint64) (int32, error) {
	i := t.find(id)
	if i == none || t.nodes[i].key != nameID {
		return none, fmt.Errorf("attribute %d is not defined", id)
	}
	n := &t.nodes[i]
	if n.defines == none {
		a, err := t.describe(n)
		if err != nil {
			return none, err
		}
		n.defines = int32(len(t.attributes))
		t.attributes = append(t.attributes, a)
	}
	return n.defines, nil
}

// maxFacts bounds the nodes that describe one attribute, such as its type, unit and alias.
// Caliper writes about six.
const maxFacts = 256

// describe gathers the facts above the node that names an attribute. The
// nearest of each kind holds.
func (t *table) describe(name *node) (Attribute, error) {
	a := Attribute{Name: name.text}
	if name.depth > maxFacts {
		return a, fmt.Errorf("attribute %.40q has more than %d facts", a.Name, maxFacts)
	}
	var properties string
	for i := name.parent; i != none; i = t.nodes[i].parent {
		switch fact := &t.nodes[i]; fact.key {
		case typeID:
			a.Type = cmp.Or(a.Type, Type(fact.text))
		case propertiesID:
			properties = cmp.Or(properties, fact.text)
		default:
			switch t.name(fact.key) {
			case "attribute.alias":
				a.Alias = cmp.Or(a.Alias, fact.text)
			case "attribute.unit", "time.unit":
				a.Unit = cmp.Or(a.Unit, fact.text)
			}
		}
	}
	bits, err := strconv.Atoi(cmp.Or(strings.TrimSpace(properties), "0"))
	if err != nil {
		return a, fmt.Errorf("the properties of attribute %.40q are not a number: %.40q", a.Name, properties)
	}
	if a.Type == "" {
		return a, fmt.Errorf("attribute %.40q has no type", a.Name)
	}
	a.Properties = Properties(bits)
	return a, nil
}

func (t *table) name(id uint64) string {
	if i := t.find(id); i != none {
		return t.nodes[i].text
	}
	return ""
}

// precedesGlobals reports whether the file is from before Caliper wrote
// globals: it spells out the built-in nodes, or its version is no global.
func (t *table) precedesGlobals() bool {
	if t.find(nameID) != nameID {
		return true
	}
	for i := range t.nodes {
		if n := &t.nodes[i]; n.key == nameID && n.text == "cali.caliper.version" {
			a, err := t.describe(n)
			return err == nil && a.Properties&Global == 0
		}
	}
	return false
}
