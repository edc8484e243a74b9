package perfdata

import (
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/perfdata/internal/symbol"
	"github.com/perfwarp/perfwarp/perfdata/internal/wire"
)

// A resolver turns call chains into stacks.
type resolver struct {
	opts     Options
	header   *wire.Header
	store    *symbol.Store
	warnings diag.Warnings
	live     bool // the program may still be running
	round    int  // counts the batches

	kernel  kernel
	modules map[moduleKey]*module
	names   map[symbolKey]string
	stacks  stackTable
	// unknown are the frames outside all mappings: the program's, and any other.
	unknownUser, unknownOther *site

	resolved  []resolvedChain // by slot
	addresses []wire.Address  // scratch
}

// A resolvedChain remembers the stack of a chain, and all that it depends on.
type resolvedChain struct {
	resolution
	stack *Stack
}

type resolution struct {
	chain        *wire.Chain
	user, kernel *space
	base         *Stack
}

func newResolver(header *wire.Header, store *symbol.Store, opts Options) *resolver {
	return &resolver{
		opts: opts, header: header, store: store,
		modules:      make(map[moduleKey]*module),
		names:        make(map[symbolKey]string),
		unknownUser:  &site{Frame{Name: unknownName}, hasUser | hasStray},
		unknownOther: &site{Frame{Name: unknownName, Kernel: true}, 0},
	}
}

func (z *resolver) warnf(format string, args ...any) {
	z.warnings.Addf(diag.Place{File: z.opts.Name}, format, args...)
}

// addMapping applies an Mmap record to a space.
func (z *resolver) addMapping(s *space, r *wire.Record) *space {
	key, d := keyOfMapping(r), r.Detail
	m := mapping{start: d.Start, end: addUp(d.Start, d.Length), offset: d.FileOffset, module: z.modules[key]}
	if m.module == nil {
		m.module = &module{moduleKey: key, label: key.label(), sites: make(map[siteKey]*site)}
		z.modules[key] = m.module
	}
	if key.kind == kernelImage || key.kind == kernelModule || key.kind == jitModule {
		m.offset = m.start // their symbols have absolute addresses
	}
	if anchor, ok := strings.CutPrefix(d.Name, kernelName); ok && key.kind == kernelImage {
		z.kernel.anchor, z.kernel.address, z.kernel.buildID = anchor, d.FileOffset, d.BuildID
		if m.start == 0 && m.end == 0 { // the addresses were hidden from the recorder
			m.end = math.MaxUint64
		}
	}
	if m.start == m.end {
		return s
	}
	return s.with(m)
}

// stack returns base followed by the chain of r, under a process's mappings.
func (z *resolver) stack(base *Stack, r *wire.Record, user *space) *Stack {
	if r.Callers != nil {
		base = z.callers(resolution{r.Callers, user, z.kernel.space, base})
	}
	if !r.HasLeaf {
		return base
	}
	return z.stacks.push(base, z.site(wire.Address{Value: r.Leaf, Mode: r.Mode}, user))
}

func (z *resolver) callers(key resolution) *Stack {
	for key.chain.Slot >= len(z.resolved) {
		z.resolved = append(z.resolved, resolvedChain{})
	}
	known := &z.resolved[key.chain.Slot]
	if known.resolution != key {
		s := key.base
		z.addresses = key.chain.AppendTo(z.addresses[:0])
		for _, a := range slices.Backward(z.addresses) {
			s = z.stacks.push(s, z.site(a, key.user))
		}
		*known = resolvedChain{key, s}
	}
	return known.stack
}

func (z *resolver) site(a wire.Address, user *space) *site {
	var m *mapping
	switch a.Mode {
	case wire.User:
		if m = user.find(a.Value); m == nil {
			return z.unknownUser
		}
	case wire.Kernel:
		m = z.kernel.space.find(a.Value)
	}
	if m == nil {
		return z.unknownOther
	}
	key := siteKey{a.Value - m.start + m.offset, a.Return && z.opts.SourceLines}
	at := m.module.sites[key]
	if at == nil {
		at = z.describe(m.module, key)
		m.module.sites[key] = at
	}
	return at
}
