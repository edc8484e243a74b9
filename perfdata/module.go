package perfdata

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp/perfdata/internal/symbol"
	"github.com/perfwarp/perfwarp/perfdata/internal/wire"
)

type moduleKind uint8

const (
	fileModule    moduleKind = iota // an executable or a library
	jitModule                       // generated code
	kernelImage                     // the kernel itself
	kernelModule                    // a module that is loaded into the kernel
	specialModule                   // code that has no file, such as [vdso]
	dataModule                      // not code
)

// A moduleKey tells modules apart.
type moduleKey struct {
	kind          moduleKind
	path, buildID string
	inode         uint64 // It can tell apart two builds that have no build id.
	pid           int32  // It is set only for generated code, which belongs to one process.
}

// A module is the binary, or other content, behind a memory mapping. Its symbols are read when
// they are first needed.
type module struct {
	moduleKey
	label   string // the name of a frame without a symbol
	sites   map[siteKey]*site
	loaded  bool
	binary  *symbol.Binary
	mapped  time.Time // It was first mapped at or before this date. Zero means unknown.
	damaged bool      // A warning has reported that the binary is damaged.
}

type siteKey struct {
	offset   uint64
	returned bool // The address is a return address.
}

func keyOfMapping(r *wire.Record) moduleKey {
	key := moduleKey{path: r.Detail.Name, buildID: r.Detail.BuildID, inode: r.Detail.Inode}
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

// describe makes the site for a place in a module.
func (z *resolver) describe(m *module, key siteKey) *site {
	at := &site{Frame: Frame{Name: m.label, Binary: m.path, Offset: key.offset}, traits: hasUser, kind: m.kind}
	z.sites++
	switch m.kind {
	case kernelImage, kernelModule:
		at.Kernel, at.traits = true, 0
		at.Name = cmp.Or(z.readable(z.kernelName(m.kind, key.offset)), at.Name)
	case jitModule:
		z.describeGenerated(m, at)
	case dataModule:
		at.traits |= hasNonCode
	case fileModule, specialModule:
		z.describeCompiled(m, key, at)
	}
	return at
}

// readable returns a symbol's name as it is shown.
func (z *resolver) readable(mangled string) string {
	name, ok := z.names[mangled]
	if !ok {
		name = mangled
		if !z.opts.NoDemangle {
			name = symbol.Demangle(mangled)
		}
		z.names[mangled] = name
	}
	return name
}

// describeCompiled fills in what a binary tells of a site.
func (z *resolver) describeCompiled(m *module, key siteKey, at *site) {
	if !m.loaded {
		m.loaded, m.binary = true, z.loadBinary(m)
	}
	if m.binary == nil {
		return
	}
	address, ok := m.binary.Address(key.offset)
	if !ok {
		return
	}
	instruction := address
	if key.returned {
		instruction-- // Look up the call itself, which may be the last instruction of its function.
	}
	at.rule = m.binary.Rule(instruction)
	if at.rule != nil {
		if at.rule.HidesCaller {
			at.traits |= hasSkippedCaller
		}
		if at.rule.Signal { // The return address of a signal handler does not follow a call.
			instruction = address
		}
	}
	if key.returned && m.binary.IsGoSignalReturn(address) {
		instruction = address
	}
	for i, p := range m.binary.Places(instruction) {
		if i > 0 {
			at.inner = &site{Frame: Frame{Binary: m.path, Offset: key.offset, Inlined: true}}
			at, z.sites = at.inner, z.sites+1
		}
		at.Name, at.HasDebugInfo = cmp.Or(z.readable(p.Name), at.Name), p.HasDebugInfo || i > 0
		if z.opts.SourceLines {
			at.File, at.Line, at.FirstLine, at.LastLine = p.File, p.Line, p.First, p.Last
		}
	}
	if err := m.binary.Damage(); err != nil && !m.damaged {
		m.damaged = true
		z.warnf("some names, lines or callers in %q are missing: %v", m.path, err)
	}
}

func (z *resolver) loadBinary(m *module) *symbol.Binary {
	query := symbol.Query{Path: m.path, BuildID: cmp.Or(m.buildID, z.header.BuildIDs[m.path]), Mapped: m.mapped, Folder: z.origin.folder}
	if m.kind == specialModule {
		return z.loadVDSO(query)
	}
	b, written, err := z.store.Find(query)
	const remedy = "name a folder of the recorded binaries as the symfs"
	switch {
	case err == nil:
		if !m.mapped.IsZero() && written.After(m.mapped) { // The file is a later copy of the binary that ran.
			written = m.mapped
		}
		z.binaries = append(z.binaries, Binary{m.path, written})
	case errors.Is(err, fs.ErrNotExist) && z.opts.SymFS != "":
		z.warnf("no symbols for %q: it is not under %q", m.path, z.opts.SymFS)
	case errors.Is(err, fs.ErrNotExist):
		z.warnf("no symbols for %q: it is not on this machine; "+remedy, m.path)
	case errors.Is(err, symbol.ErrOtherBuild), errors.Is(err, symbol.ErrChanged):
		z.warnf("no symbols for %q: %v; "+remedy, m.path, err)
	default:
		z.warnf("no symbols for %q: %v", m.path, err)
	}
	return b
}

// loadVDSO returns perf's copy of the recorded vDSO, or that of the running kernel
// if it is the recorded one, or nil.
func (z *resolver) loadVDSO(query symbol.Query) *symbol.Binary {
	if query.Path != symbol.VDSO {
		return nil
	}
	b, _, err := z.store.Find(query)
	if err != nil && z.ranHere("") {
		b, _ = z.store.RunningVDSO() // Without it, frames in the vDSO are unwound by frame pointers.
	}
	return b
}
