package hpctoolkit

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// These are the sections of meta.db.
const (
	generalSection = iota
	kindsSection
	metricsSection
	contextsSection
)

// These are the kinds of context.
const (
	functionContext = iota
	loopContext
	lineContext
	instructionContext
)

// A context relates to its parent in one of these ways.
const (
	nested = iota
	called
	inlined
)

// The flags of a context tell which facts follow its fixed part, in this order.
const (
	hasFunction = 1 << iota
	hasLine
	hasAddress
)

const (
	contextBytes = 0x20
	wordBytes    = 8
)

// A siblings value holds the children of a context that are still to be read.
type siblings struct {
	of      record
	at, end uint64
	parent  calltree.Ref
}

// addTree adds the contexts under each entry point.
func (r *reader) addTree() {
	section := r.meta.section(contextsSection, 0x0b, "the tree of contexts")
	for entry := range section.array(0, section.u16(0x08), section.u8(0x0a), 0x20, "the entry points") {
		root := r.builder.Child(calltree.Top, r.builder.Name(cmp.Or(r.text(entry, 0x18), "unknown entry")))
		r.define(entry, root)
		r.roots[root] = true
		stack := []siblings{childrenOf(entry, root)}
		for len(stack) > 0 && r.meta.err == nil {
			top := &stack[len(stack)-1]
			if top.at >= top.end {
				stack = stack[:len(stack)-1]
				continue
			}
			c := top.next()
			stack = append(stack, childrenOf(c, r.addContext(c, top.parent)))
			if len(stack) > r.Limits.Depth {
				r.meta.fail(c.at, diag.Limit("nested contexts", int64(r.Limits.Depth), "Limits.Depth"))
			}
		}
	}
}

func childrenOf(c record, node calltree.Ref) siblings {
	size, at := c.u64(0x00), c.u64(0x08)
	if size == 0 || !c.file.holds(c.at, at, size, "the children of a context") {
		return siblings{}
	}
	return siblings{c, at, at + size, node}
}

// next returns the next context, including the words that follow its fixed part.
func (s *siblings) next() record {
	words := s.of.other(s.at, contextBytes, "a context").u8(0x17)
	c := s.of.other(s.at, contextBytes+words*wordBytes, "a context")
	s.at += uint64(len(c.bytes))
	if s.at > s.end {
		c.failf("a context reaches beyond its siblings")
	}
	return c
}

// addContext returns the node that the children of a context belong under.
func (r *reader) addContext(c record, parent calltree.Ref) calltree.Ref {
	relation := c.u8(0x15)
	if relation > inlined {
		c.failf("a context has the unknown relation %d to its parent", relation)
	}
	if relation == nested && !r.Lines {
		r.define(c, calltree.Top)
		return parent
	}
	node := r.builder.Child(parent, r.frameID(c))
	r.define(c, node)
	return node
}

// frameID returns the frame of a context. It decodes each function or line once, however many contexts refer to it.
func (r *reader) frameID(c record) calltree.FrameID {
	facts := string(c.bytes[0x14:]) // These bytes follow the context's children and its id.
	id, ok := r.frames[facts]
	if !ok {
		f := r.frame(c)
		r.meta.fail(c.at, r.budget.Spend(len(facts)+len(f.Name)+len(f.Binary)+len(f.File), "names"))
		id = r.builder.Frame(f)
		r.frames[facts] = id
	}
	return id
}

// define notes the node that the values of a context go to. No id may come twice, which rules out cycles.
func (r *reader) define(c record, node calltree.Ref) {
	const nodeBytes = 96
	id := c.u32(0x10)
	if _, seen := r.nodes[id]; seen || id == wholeRun {
		c.failf("the id %d is that of another context", id)
	}
	r.nodes[id] = node
	r.meta.fail(c.at, cmp.Or(r.ctx.Err(), r.budget.Spend(nodeBytes, "contexts")))
}

// frame describes a context by its function, or else by its source line or its address.
func (r *reader) frame(c record) calltree.Frame {
	flags, word := c.u8(0x14), contextBytes
	take := func(flag, words int) (field int, ok bool) {
		if flags&flag == 0 {
			return 0, false
		}
		field, word = word, word+words*wordBytes
		if word > len(c.bytes) {
			c.failf("a context has too few words for its flags")
		}
		return field, word <= len(c.bytes)
	}
	var f calltree.Frame
	var offset uint64
	if field, ok := take(hasFunction, 1); ok && c.u64(field) != 0 {
		function := c.follow(field, 0x24, "a function")
		f = calltree.Frame{Name: r.text(function, 0x00), Binary: r.path(function, 0x08), File: r.path(function, 0x18), Line: int(function.u32(0x20))}
		offset = function.u64(0x10)
	}
	if field, ok := take(hasLine, 2); ok {
		f.File, f.Line = r.path(c, field), int(c.u32(field+wordBytes))
	}
	if field, ok := take(hasAddress, 2); ok {
		f.Binary, offset = r.path(c, field), c.u64(field+wordBytes)
	}
	f.Name = cmp.Or(f.Name, nameOf(c.u8(0x16), f, offset))
	if f.Line <= 0 && strings.HasPrefix(f.File, "[") { // The name of a binary in brackets stands for code with no source.
		f.File = ""
	}
	return f
}

// nameOf names a context that is not a known function.
func nameOf(kind int, f calltree.Frame, offset uint64) string {
	line := fmt.Sprintf("%s:%d", path.Base(f.File), f.Line)
	switch {
	case kind == loopContext && f.File != "":
		return "loop at " + line
	case kind == lineContext && f.File != "":
		return line
	case f.Binary != "":
		return fmt.Sprintf("%s+%#x", path.Base(f.Binary), offset)
	case f.File != "":
		return line
	}
	return "[unknown]"
}

// path returns the path of the source file or binary that a field points to, if any.
func (r *reader) path(from record, field int) string {
	if from.u64(field) == 0 {
		return ""
	}
	return r.text(from.follow(field, 0x10, "a file"), 0x08)
}

// text returns the string that a field points to. It reads each string of meta.db once.
func (r *reader) text(from record, field int) string {
	text, ok := r.texts[from.u64(field)]
	if !ok {
		text = from.text(field, &r.budget)
		r.texts[from.u64(field)] = text
	}
	return text
}
