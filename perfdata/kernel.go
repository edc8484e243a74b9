package perfdata

import (
	"cmp"
	"math"
	"strings"
	"sync"

	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/perfdata/internal/symbol"
	"github.com/perfwarp/perfwarp/perfdata/internal/wire"
)

const kernelName = "[kernel.kallsyms]"

// A kernel is where the recorded kernel was, and its symbols if they can be had.
type kernel struct {
	space   *space
	assumed bool   // the space is a guess, until the first mapping
	anchor  string // a symbol, such as "_text"
	address uint64 // of the anchor in the recording, or 0

	symbols func() *symbol.Kernel // nil until it is known whose to take
	loading sync.WaitGroup
}

// useKernel sets the symbols that the user gave. They serve for all addresses
// of a recording that lacks the kernel's mappings.
func (z *resolver) useKernel(symbols *symbol.Kernel) {
	k := &z.kernel
	k.symbols = func() *symbol.Kernel { return symbols }
	k.space, k.assumed = k.space.with(mapping{end: math.MaxUint64, module: z.module(moduleKey{kind: kernelImage, path: kernelName})}), true
}

// placeKernel takes note of the mapping of the kernel itself.
func (z *resolver) placeKernel(m *mapping, d *wire.Detail) {
	anchor, ok := strings.CutPrefix(d.Name, kernelName)
	if !ok {
		return
	}
	k := &z.kernel
	if k.anchor, k.address = anchor, d.FileOffset; m.start == 0 && m.end == 0 { // hidden from the recorder
		m.end = math.MaxUint64
	}
	if k.symbols != nil {
		return
	}
	k.symbols = func() *symbol.Kernel { return nil }
	if z.ranHere(d.BuildID) {
		k.symbols = sync.OnceValue(z.runningKernel)
		k.loading.Go(func() { k.symbols() }) // the kernel takes 50 ms to list them
	}
}

// ranHere reports whether the recording is of the running kernel, and is to be
// read with this machine's files. The kernel's build id may be "".
func (z *resolver) ranHere(buildID string) bool {
	about := z.header.Metadata
	return z.opts.SymFS == "" && symbol.IsRunning(cmp.Or(buildID, z.header.BuildIDs[kernelName]), about["kernel"], about["host"])
}

// kernelName returns the name of a function in the kernel, or "".
func (z *resolver) kernelName(kind moduleKind, address uint64) string {
	table, address := z.kernel.find(kind, address)
	if table == nil && kind == kernelImage && !z.warnings.Has(noKernelNames) {
		z.warnf(noKernelNames)
	}
	return table.Name(address)
}

const noKernelNames = "the kernel's functions have no names; give a copy of the file kallsyms that root has taken " +
	"in the recording's boot, or read the recording in that boot with the sysctls kernel.kptr_restrict=0 and kernel.perf_event_paranoid=1"

// runningKernel returns nil for most users, who see only zeros for addresses.
func (z *resolver) runningKernel() (symbols *symbol.Kernel) {
	_ = parallel.Guard(func() (err error) {
		symbols, err = z.store.Kernel(symbol.RunningKallsyms)
		return err
	})()
	return symbols
}

// find returns the table and the address to look up. Another boot of the same
// kernel has the same symbols elsewhere, but not the same modules.
func (k *kernel) find(kind moduleKind, address uint64) (*symbol.Table, uint64) {
	if k.symbols == nil || k.symbols() == nil {
		return nil, 0
	}
	if now := k.symbols().Anchors[k.anchor]; now != 0 && k.address != 0 && now != k.address {
		if kind != kernelImage {
			return nil, 0
		}
		address += now - k.address
	}
	return k.symbols().Symbols, address
}
