package perfdata

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/perfwarp/perfwarp/perfdata/internal/symbol"
	"github.com/perfwarp/perfwarp/perfdata/internal/wire"
)

type moduleKind uint8

const (
	fileModule    moduleKind = iota // an executable or a library
	jitModule                       // generated code
	kernelImage                     // the kernel itself
	kernelModule                    // loaded into it
	specialModule                   // code that has no file, such as [vdso]
	dataModule                      // not code
)

// A moduleKey tells modules apart.
type moduleKey struct {
	kind          moduleKind
	path, buildID string
	pid           int32 // of generated code
}

// A module is what a mapping shows. Its symbols are read when first needed.
type module struct {
	moduleKey
	label  string // the name of a frame without a symbol
	sites  map[siteKey]*site
	loaded bool
	binary *symbol.Binary

	linesFailed bool // and a warning says so
	jit         symbol.JIT
	jitRound    int // in which its file was last looked at
}

type siteKey struct {
	offset   uint64
	returned bool // set only where it changes the source line
}

func keyOfMapping(r *wire.Record) moduleKey {
	key := moduleKey{path: r.Detail.Name, buildID: r.Detail.BuildID}
	switch {
	case r.Mode == wire.Kernel && isKernelImage(key.path):
		key.kind, key.path = kernelImage, kernelName
	case r.Mode == wire.Kernel:
		key.kind = kernelModule
	case r.Detail.Data:
		key.kind = dataModule
	case isAnonymous(key.path):
		key.kind, key.pid = jitModule, r.PID
	case !strings.HasPrefix(key.path, "/"):
		key.kind = specialModule
	}
	return key
}

func isKernelImage(name string) bool {
	return strings.HasPrefix(name, "[kernel.kallsyms") || strings.HasPrefix(name, "__entry_SYSCALL") || strings.Contains(path.Base(name), "vmlinux")
}

func isAnonymous(name string) bool {
	for _, prefix := range []string{"//anon", "/dev/zero", "/anon_hugepage", "[heap]", "[stack", "[anon:", "/SYSV", "/memfd:"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

func (k moduleKey) label() string {
	name := path.Base(k.path)
	if k.kind == kernelModule && !strings.HasPrefix(name, "[") {
		name, _, _ = strings.Cut(name, ".ko")
		name = strings.ReplaceAll(name, "-", "_")
	}
	switch {
	case k.path == "":
		return unknownName
	case strings.HasPrefix(k.path, "["):
		return k.path
	}
	return "[" + name + "]"
}

// describe makes the frame for a place in a module.
func (z *resolver) describe(m *module, key siteKey) *site {
	at := &site{Frame: Frame{Name: m.label, Binary: m.path, Offset: key.offset}, traits: hasUser}
	table, address := (*symbol.Table)(nil), key.offset
	switch m.kind {
	case kernelImage, kernelModule:
		at.Kernel, at.traits = true, 0
		table, address = z.kernel.find(m.kind, address)
	case jitModule:
		table = z.jitSymbols(m, address)
	case dataModule:
		at.traits |= hasStray
	case fileModule:
		table, address = z.fileSymbols(m, key, &at.Frame)
	}
	if i, ok := table.Find(address); ok {
		at.Name = z.symbolName(table, i)
	}
	return at
}

type symbolKey struct {
	table  *symbol.Table
	number int
}

func (z *resolver) symbolName(table *symbol.Table, number int) string {
	name, ok := z.names[symbolKey{table, number}]
	if !ok {
		if name = table.Name(number); !z.opts.NoDemangle {
			name = symbol.Demangle(name)
		}
		z.names[symbolKey{table, number}] = name
	}
	return name
}

// fileSymbols returns the table and the address to look up, and fills in the
// source line.
func (z *resolver) fileSymbols(m *module, key siteKey, f *Frame) (*symbol.Table, uint64) {
	if !m.loaded {
		m.loaded, m.binary = true, z.loadBinary(m)
	}
	if m.binary == nil {
		return nil, 0
	}
	address, ok := m.binary.Address(key.offset)
	if !ok {
		return nil, 0
	}
	if z.opts.SourceLines {
		instruction := address
		if key.returned {
			instruction-- // into the call
		}
		var err error
		if f.File, f.Line, err = m.binary.Line(instruction); err != nil && !m.linesFailed {
			m.linesFailed = true
			z.warnf("source lines of %q are missing: %v", m.path, err)
		}
	}
	return m.binary.Symbols, address
}

func (z *resolver) loadBinary(m *module) *symbol.Binary {
	id := m.buildID
	if id == "" {
		id = z.header.BuildIDs[m.path]
	}
	b, err := z.store.Binary(m.path, id)
	switch {
	case errors.Is(err, fs.ErrNotExist) && z.opts.SymFS != "":
		z.warnf("no symbols for %q: it is not under %q", m.path, z.opts.SymFS)
	case errors.Is(err, fs.ErrNotExist):
		z.warnf("no symbols for %q: it is not on this machine; name a folder of the recorded binaries as the symfs", m.path)
	case errors.Is(err, symbol.ErrOtherBuild):
		z.warnf("no symbols for %q: its build id is not the recorded one; name a folder of the recorded binaries as the symfs", m.path)
	case err != nil:
		z.warnf("no symbols for %q: %v", m.path, err)
	}
	return b
}

// jitSymbols reads the map again for an address that it lacks, if the program
// may still be running.
func (z *resolver) jitSymbols(m *module, address uint64) *symbol.Table {
	if _, ok := m.jit.Symbols.Find(address); !m.loaded || !ok && z.live && m.jitRound != z.round {
		m.loaded, m.jitRound = true, z.round
		if err := z.store.RefreshJIT(&m.jit, z.opts.JITDir, int(m.pid)); err != nil {
			z.warnf("no names for generated code: %v", err)
		}
	}
	return m.jit.Symbols
}
