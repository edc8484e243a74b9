package perfdata

import (
	"cmp"
	"slices"
	"time"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/perfdata/internal/symbol"
	"github.com/perfwarp/perfwarp/perfdata/internal/wire"
)

// A resolver turns call chains, which are lists of addresses, into stacks of named frames.
type resolver struct {
	opts     Options
	header   *wire.Header
	store    *symbol.Store
	warnings diag.Warnings
	live     bool  // The program may still be running.
	round    int64 // The current records came in this round of perf's.
	origin   origin

	kernel    kernel
	modules   map[moduleKey]*module
	names     map[string]string // This maps a mangled name to the one that is shown.
	binaries  []Binary
	generated generatedCode
	unwinding
	stacks stackTable
	// sites and mappings count how many of each were made, for the limit on memory.
	sites, mappings int64
	// These frames stand for addresses outside all mappings, in user space and elsewhere.
	unknownUser, unknownOther *site
	// truncated holds the root frame of stacks that end early, one for each reason.
	truncated map[traits]*Stack

	recent    [1 << recentBits]recentSite
	resolved  []*[pageChains]resolvedChain // by slot
	addresses []wire.Address               // scratch
}

const (
	pageChains = 256
	recentBits = 13
)

// A resolvedChain caches the stack of a chain of callers, with the inputs that produced it.
type resolvedChain struct {
	resolution
	stack *Stack
	// leaves caches the first few stacks that add a sampled instruction to these callers. It
	// spares most samples a search of the stack table.
	leaves [5]leaf
}

type leaf struct {
	address uint64
	stack   *Stack
}

// A resolution holds all the inputs on which the stack of a chain depends.
type resolution struct {
	chain        *wire.Chain
	user, kernel *space
	base         *Stack
	walk         walk
}

// A walk is the way in which the program's part of a chain was found.
type walk struct {
	// maxDepth is the kernel's limit if it followed frame pointers, and else 0.
	maxDepth int32
	branches bool // The chain comes from the processor's last branch record.
}

// An origin is what is known of a recording's file.
type origin struct {
	folder  string    // or ""
	written time.Time // or zero
}

func newResolver(header *wire.Header, store *symbol.Store, opts Options) *resolver {
	return &resolver{
		opts: opts, header: header, store: store,
		modules:      make(map[moduleKey]*module),
		names:        make(map[string]string),
		truncated:    make(map[traits]*Stack),
		unknownUser:  &site{Frame: Frame{Name: unknownName}, traits: hasUser | hasNonCode, kind: dataModule},
		unknownOther: &site{Frame: Frame{Name: unknownName, Kernel: true}, kind: dataModule},
	}
}

func (z *resolver) warnf(format string, args ...any) {
	z.warnings.Addf(perfwarp.Place{File: z.opts.Name}, format, args...)
}

func (z *resolver) module(key moduleKey) *module {
	if z.modules[key] == nil {
		z.modules[key] = &module{moduleKey: key, label: key.label(), sites: make(map[siteKey]*site)}
	}
	return z.modules[key]
}

// addMapping applies an Mmap record to a space.
func (z *resolver) addMapping(s *space, r *wire.Record) *space {
	key, d := keyOfMapping(r), r.Detail
	m := mapping{start: d.Start, end: saturatingAdd(d.Start, d.Length), offset: d.FileOffset, module: z.module(key)}
	if key.kind == kernelImage || key.kind == kernelModule || key.kind == jitModule {
		m.offset = m.start // The symbols of these have absolute addresses.
	}
	switch key.kind {
	case kernelImage:
		z.placeKernel(&m, d)
	case fileModule:
		if m.module.mapped.IsZero() {
			m.module.mapped = cmp.Or(z.header.Date(r.Time), z.origin.written)
		}
		z.noteJITDump(r)
	}
	if m.start == m.end {
		return s
	}
	z.mappings++
	return s.with(m)
}

// stack returns base followed by the chain of r, under a process's mappings.
func (z *resolver) stack(base *Stack, r *wire.Record, user *space, how walk) *Stack {
	at := wire.Address{Value: r.Leaf, Mode: r.Mode}
	switch {
	case !r.HasLeaf:
		return base
	case r.Callers == nil:
		return z.stacks.push(base, z.site(at, user))
	}
	callers := z.callers(int(r.Slot), resolution{r.Callers, user, z.kernel.space, base, how})
	for i := range callers.leaves {
		l := &callers.leaves[i]
		if l.stack == nil {
			*l = leaf{r.Leaf, z.stacks.push(callers.stack, z.site(at, user))}
		}
		if l.address == r.Leaf { // The chain includes the leaf's mode, so the address is enough to compare.
			return l.stack
		}
	}
	return z.stacks.push(callers.stack, z.site(at, user))
}

func (z *resolver) callers(slot int, key resolution) *resolvedChain {
	for slot/pageChains >= len(z.resolved) {
		z.resolved = append(z.resolved, new([pageChains]resolvedChain))
	}
	known := &z.resolved[slot/pageChains][slot%pageChains]
	if known.resolution != key {
		s := key.base
		z.addresses = key.chain.AppendTo(z.addresses[:0])
		if s == nil && z.endsEarly(z.addresses, key) {
			s = z.truncatedBy(tooDeep)
		}
		for _, a := range slices.Backward(z.addresses) {
			s = z.stacks.push(s, z.site(a, key.user))
		}
		*known = resolvedChain{resolution: key, stack: s}
	}
	return known
}

// endsEarly reports whether the callers of a chain lack their root.
func (z *resolver) endsEarly(callers []wire.Address, key resolution) bool {
	if len(callers) == 0 {
		return false
	}
	root := z.site(callers[len(callers)-1], key.user)
	if key.walk.branches {
		return root.rule != nil && !root.rule.Outermost
	}
	// A chain that ends in addresses outside all code counts as broken and not as cut, however
	// long it is.
	return key.walk.maxDepth > 0 && len(callers)+1 >= int(key.walk.maxDepth) && root.traits&hasNonCode == 0
}

func (z *resolver) truncatedBy(reason traits) *Stack {
	if z.truncated[reason] == nil {
		z.truncated[reason] = z.stacks.pushFrame(nil, &Frame{Name: Truncated}, reason)
	}
	return z.truncated[reason]
}

// A recentSite is an entry in a cache of addresses, which spares a search of the mappings and of a
// module's sites.
type recentSite struct {
	address wire.Address
	space   *space
	site    *site
}

func (z *resolver) site(a wire.Address, user *space) *site {
	mappings := user
	if a.Mode == wire.Kernel {
		mappings = z.kernel.space
	}
	const golden = 0x9e3779b97f4a7c15
	r := &z.recent[a.Value*golden>>(64-recentBits)]
	if r.address != a || r.space != mappings || r.site == nil {
		*r = recentSite{a, mappings, z.findSite(a, mappings)}
	}
	return r.site
}

func (z *resolver) findSite(a wire.Address, mappings *space) *site {
	var m *mapping
	if a.Mode == wire.User || a.Mode == wire.Kernel {
		m = mappings.find(a.Value)
	}
	switch {
	case m == nil && a.Mode == wire.User:
		return z.unknownUser
	case m == nil:
		return z.unknownOther
	}
	key := siteKey{a.Value - m.start + m.offset, a.Return}
	at := m.module.sites[key]
	if at == nil {
		at = z.describe(m.module, key)
		m.module.sites[key] = at
	}
	return at
}
