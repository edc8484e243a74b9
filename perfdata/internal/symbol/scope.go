package symbol

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/internal/input"
)

// A scope is the code of a function, or of one inlined call of it.
type scope struct {
	entry  reference
	ranges [][2]uint64
	calls  []span[*scope] // that are inlined into it

	callFile int64
	callLine int
	lastLine int // 0 until it is needed
}

// A reference is the position of an entry, in the binary's DWARF or in dwz's.
type reference struct {
	offset dwarf.Offset
	shared bool
}

// An origin is what the entries of a function say of it. An inlined call refers
// to an abstract entry, and that to a declaration.
type origin struct {
	name, linkageName string
	entries           []reference
	file              int64
	line              int
}

const (
	attrMIPSLinkageName dwarf.Attr = 0x2007 // before DWARF 4
	maxNesting                     = 1 << 10
)

// A level is the scope, function and module that enclose a DWARF entry.
type level struct {
	scope    *scope
	function bool // The entry is inside a function, which may have no code.
	module   string
}

// decodeScopes finds the functions of a unit, and the calls inlined into them.
func (d *debugInfo) decodeScopes(u *unit, top *dwarf.Entry) error {
	u.starts, u.outlined, u.modules = map[int64][]int{}, map[reference]uint64{}, map[reference]string{}
	defer u.sort()
	r := d.data.Reader()
	r.Seek(top.Offset)
	var path []level
	for here := (level{}); d.room >= 0 && len(path) < maxNesting; {
		e, err := r.Next()
		if e == nil {
			return err
		}
		if e.Tag == 0 && len(path) > 0 {
			here, path = path[len(path)-1], path[:len(path)-1]
		} else if below := d.visit(u, e, here); e.Children {
			here, path = below, append(path, here)
		}
		if len(path) == 0 {
			return nil
		}
	}
	return errTooLarge
}

// visit takes note of an entry, and returns the level of its children.
func (d *debugInfo) visit(u *unit, e *dwarf.Entry, at level) level {
	switch e.Tag {
	case dwarf.TagModule:
		at.module = d.text(e, dwarf.AttrName)
	case dwarf.TagSubprogram:
		if line := number(e, dwarf.AttrDeclLine); line > 0 && !at.function {
			file := number(e, dwarf.AttrDeclFile)
			u.starts[file] = append(u.starts[file], int(line))
		}
		if at.module != "" && !at.function {
			u.modules[reference{offset: e.Offset}] = at.module
		}
		at.function, at.scope = true, d.newScope(e)
		if at.scope == nil {
			break
		}
		u.functions = addSpans(u.functions, at.scope.ranges, at.scope)
		if abstract, ok := follow(e, dwarf.AttrAbstractOrigin, false); ok {
			u.outlined[abstract] = at.scope.ranges[0][0]
		}
	case dwarf.TagInlinedSubroutine:
		caller := at.scope
		at.scope = d.newScope(e)
		if at.scope != nil && caller != nil {
			at.scope.callFile, at.scope.callLine = number(e, dwarf.AttrCallFile), int(number(e, dwarf.AttrCallLine))
			caller.calls = addSpans(caller.calls, at.scope.ranges, at.scope)
		}
	}
	return at
}

// newScope returns nil for an entry that has no code.
func (d *debugInfo) newScope(e *dwarf.Entry) *scope {
	const scopeRows = 4 // its size, in rows
	ranges, _ := d.data.Ranges(e)
	d.room--
	if len(ranges) == 0 {
		return nil
	}
	d.room -= int64(scopeRows + len(ranges))
	return &scope{entry: reference{offset: e.Offset}, ranges: ranges}
}

func (u *unit) sort() {
	for _, lines := range u.starts {
		slices.Sort(lines)
	}
	sortSpans(u.functions)
	seen := map[*scope]bool{}
	for pending := slices.Clone(u.functions); len(pending) > 0; {
		s := pending[len(pending)-1].of
		pending = pending[:len(pending)-1]
		if len(s.calls) > 0 && !seen[s] {
			sortSpans(s.calls)
			seen[s], pending = true, append(pending, s.calls...)
		}
	}
}

func number(e *dwarf.Entry, a dwarf.Attr) int64 {
	n, _ := e.Val(a).(int64)
	return n
}

func (d *debugInfo) text(e *dwarf.Entry, a dwarf.Attr) string {
	switch v := e.Val(a).(type) {
	case string:
		return input.String([]byte(v[:min(len(v), maxName)]))
	case int64: // a position among dwz's strings
		if d.sharedText != nil {
			return input.String(d.sharedText.nameAt(uint32(v)))
		}
	}
	return ""
}

// follow returns the entry that an attribute refers to.
func follow(e *dwarf.Entry, a dwarf.Attr, fromShared bool) (reference, bool) {
	switch v := e.Val(a).(type) {
	case dwarf.Offset:
		return reference{v, fromShared}, true
	case int64:
		return reference{dwarf.Offset(v), true}, true
	}
	return reference{}, false
}

func (d *debugInfo) entry(at reference) *dwarf.Entry {
	data := d.data
	if at.shared {
		data = d.shared
	}
	if data == nil {
		return nil
	}
	r := data.Reader()
	r.Seek(at.offset)
	e, _ := r.Next() // a damaged entry leaves a function without a name
	return e
}

func (d *debugInfo) origin(start reference) *origin {
	const longestChain = 8
	o := d.origins[start]
	if o != nil {
		return o
	}
	o = &origin{file: -1}
	d.origins[start] = o
	for at, more := start, true; more && len(o.entries) < longestChain; {
		e := d.entry(at)
		if e == nil {
			break
		}
		o.entries = append(o.entries, at)
		o.name = cmp.Or(o.name, d.text(e, dwarf.AttrName))
		o.linkageName = cmp.Or(o.linkageName, d.text(e, dwarf.AttrLinkageName), d.text(e, attrMIPSLinkageName))
		o.line = cmp.Or(o.line, int(number(e, dwarf.AttrDeclLine)))
		if file, ok := e.Val(dwarf.AttrDeclFile).(int64); ok && o.file < 0 {
			o.file = file
		}
		shared := at.shared
		at, more = follow(e, dwarf.AttrAbstractOrigin, shared)
		if !more {
			at, more = follow(e, dwarf.AttrSpecification, shared)
		}
	}
	return o
}

// name returns the name of a scope's function. Where possible, it is the same whether or not the
// function was inlined.
func (d *debugInfo) name(u *unit, s *scope) string {
	o := d.origin(s.entry)
	if o.linkageName != "" {
		return o.linkageName
	}
	for _, at := range o.entries { // GCC gives no linkage name to a function that is private
		if module := u.modules[at]; module != "" {
			return "__" + module + "_MOD_" + o.name
		}
		if symbol := d.symbols.Name(u.outlined[at]); strings.HasPrefix(symbol, "_Z") {
			return symbol
		}
	}
	return o.name
}
