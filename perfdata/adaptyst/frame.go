package adaptyst

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/perfdata"
)

// noStack is the symbol of a sample that has no frames.
const noStack = "(just thread/process)"

// symbols maps each of Adaptyst's short codes to a function and its binary. Each folder has its
// own codes.
type symbols map[string][2]string

func readSymbols(dir *folder) (s symbols, err error) {
	err = dir.readJSON(symbolsFile, &s)
	return s, err
}

// frame returns the frame that a code stands for. Code without a symbol is named as in package
// perfdata, so that profiles from both can be compared.
func (s symbols) frame(code string) (perfdata.Frame, error) {
	symbol, ok := s[code]
	if !ok {
		return perfdata.Frame{}, fmt.Errorf("the code %q is not in %s", code, symbolsFile)
	}
	f := perfdata.Frame{Name: symbol[0], Binary: symbol[1], Kernel: strings.HasPrefix(symbol[1], "[kernel.")}
	switch {
	case f.Name == "" || f.Name == "[]" || strings.HasPrefix(f.Name, "[0x"):
		f.Name = "[unknown]"
	case f.Name == "["+f.Binary+"]" && strings.HasPrefix(f.Binary, "["):
		f.Name = f.Binary
	case f.Name == "["+f.Binary+"]":
		f.Name = "[" + path.Base(f.Binary) + "]"
	}
	return f, nil
}

type sourceLine struct {
	File string
	Line int
}

// locate adds to f the source line of a hexadecimal offset, if Options.SourceLines is set.
func (m *module) locate(f perfdata.Frame, offset string) perfdata.Frame {
	if !m.opts.SourceLines {
		return f
	}
	f.Offset, _ = strconv.ParseUint(offset, 0, 64) // 0 is unknown
	if at := m.lines[f.Binary][offset]; at.File != "" && at.File != "??" && at.Line > 0 {
		f.File, f.Line = at.File, at.Line
	}
	return f
}

// A stackTable gives one pointer for equal stacks.
type stackTable struct {
	limits perfwarp.Limits
	frames map[perfdata.Frame]*perfdata.Frame
	stacks map[call]*perfdata.Stack
}

type call struct {
	caller *perfdata.Stack
	callee *perfdata.Frame
}

func newStackTable(limits perfwarp.Limits) *stackTable {
	return &stackTable{limits, map[perfdata.Frame]*perfdata.Frame{}, map[call]*perfdata.Stack{}}
}

func (t *stackTable) push(caller *perfdata.Stack, f perfdata.Frame) (*perfdata.Stack, error) {
	const stackBytes = 64 // about what one takes, with its entry in the map
	if f.Name == noStack {
		return caller, nil
	}
	callee := t.frames[f]
	if callee == nil {
		callee = new(f)
		t.frames[f] = callee
	}
	s := t.stacks[call{caller, callee}]
	switch most := t.limits.DocumentBytes / stackBytes; {
	case s != nil:
		return s, nil
	case caller.Depth() >= t.limits.Depth:
		return nil, diag.Limit("frames in a stack", int64(t.limits.Depth), "Limits.Depth")
	case int64(len(t.stacks)) >= most:
		return nil, diag.Limit("call paths", most, "Limits.DocumentBytes")
	}
	s = caller.Push(callee)
	t.stacks[call{caller, callee}] = s
	return s, nil
}
