package calltree

// An Attribute is a text that describes some nodes of a tree, such as the kind of a GPU's
// activity. Where nodes or records that disagree on it become one node, that has none.
type Attribute struct {
	Name   string
	Values []string // by node; empty where a node has none
}

// Attribute returns the attribute with the given name, or nil.
func (p *Profile) Attribute(name string) *Attribute {
	for i := range p.Attributes {
		if p.Attributes[i].Name == name {
			return &p.Attributes[i]
		}
	}
	return nil
}

// An attributeTable gathers the texts of nodes.
type attributeTable struct {
	names []string
	texts map[attributeKey]string // empty where they disagree
}

type attributeKey struct {
	name string
	node int
}

func (t *attributeTable) set(name string, node int, text string) {
	if text == "" {
		return
	}
	if t.texts == nil {
		t.texts = map[attributeKey]string{}
	}
	if _, listed := t.texts[attributeKey{name, -1}]; !listed {
		t.names, t.texts[attributeKey{name, -1}] = append(t.names, name), ""
	}
	if old, ok := t.texts[attributeKey{name, node}]; ok && old != text {
		text = ""
	}
	t.texts[attributeKey{name, node}] = text
}

// add sets the texts of attributes at the nodes that theirs go to, if any.
func (t *attributeTable) add(attributes []Attribute, to []int32) {
	for _, a := range attributes {
		for node, text := range a.Values {
			if to[node] >= 0 {
				t.set(a.Name, int(to[node]), text)
			}
		}
	}
}

// list returns the attributes of a tree of n nodes. Unless it is nil, number gives the
// place in that tree of each node that was set.
func (t *attributeTable) list(n int, number []int32) []Attribute {
	var attributes []Attribute
	values := map[string][]string{}
	for _, name := range t.names {
		values[name] = make([]string, n)
		attributes = append(attributes, Attribute{name, values[name]})
	}
	for key, text := range t.texts {
		switch {
		case key.node < 0:
		case number == nil:
			values[key.name][key.node] = text
		default:
			values[key.name][number[key.node]] = text
		}
	}
	return attributes
}
