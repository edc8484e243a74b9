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

// A kernel holds the address ranges of the recorded kernel, and its symbols if they are available.
type kernel struct {
	space   *space
	assumed bool   // The space is a guess until the first mapping of the kernel is read.
	anchor  string // perf gives the kernel's position by this symbol, such as "_text".
	address uint64 // The anchor had this address in the recording. It is 0 if unknown.

	symbols func() *symbol.Kernel // It is nil until the source of the symbols is chosen.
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
	k.anchor, k.address = anchor, d.FileOffset
	if m.start == 0 && m.end == 0 { // The kernel hid its addresses from perf.
		m.end = math.MaxUint64
	}
	if k.symbols != nil {
		return
	}
	k.symbols = func() *symbol.Kernel { return nil }
	if z.ranHere(d.BuildID) {
		k.symbols = sync.OnceValue(z.runningKernel)
		k.loading.Go(func() { k.symbols() }) // Start early, as the kernel takes 50 ms to list them.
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

// runningKernel returns the symbols of the running kernel. It returns nil for most users, from
// whom /proc/kallsyms hides the addresses.
func (z *resolver) runningKernel() (symbols *symbol.Kernel) {
	_ = parallel.Guard(func() (err error) {
		symbols, err = z.store.Kernel(symbol.RunningKallsyms)
		return err
	})()
	return symbols
}

// find returns the symbol table for a kernel address, and the address to look up in it. If the
// symbols are from another boot, the kernel has moved by a constant that the anchor reveals. Its
// modules have moved independently, so they get no names.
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
