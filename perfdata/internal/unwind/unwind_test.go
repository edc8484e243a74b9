package unwind

import (
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/perftest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const demo = "../../testdata/symfs/opt/demo/bin/demo"

func open(tb testing.TB, path string) *elf.File {
	f, err := elf.Open(path)
	if err != nil || ForMachine(f.Machine) == nil {
		tb.Skipf("%s is no ELF file of x86-64 or arm64: %v", path, err)
	}
	tb.Cleanup(func() { f.Close() })
	return f
}

func tableOf(f *elf.File, section string) *Table {
	s := f.Section(section)
	if section == ".debug_frame" {
		return DebugFrame(ForMachine(f.Machine), testenv.Must(s.Data()))
	}
	return EHFrame(ForMachine(f.Machine), testenv.Must(s.Data()), s.Addr)
}

var amd64Names = strings.Fields("rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15")

func (a *Arch) name(register uint8) string {
	switch {
	case register == pc:
		return "rip"
	case a == AMD64:
		return amd64Names[register]
	case register == a.sp:
		return "sp"
	}
	return fmt.Sprint("x", register)
}

// columns spells a rule as readelf does, by the headings of its table.
func (a *Arch) columns(r *Rule) map[string]string {
	columns := map[string]string{"CFA": "exp"}
	if r.cfa.kind == inRegister {
		columns["CFA"] = fmt.Sprintf("%s%+d", a.name(r.cfa.base), r.cfa.offset)
	}
	for _, at := range r.saved {
		heading := a.name(at.register)
		if at.register == r.returnTo {
			heading = "ra"
		}
		columns[heading] = map[placeKind]string{
			atOffset: fmt.Sprintf("c%+d", at.offset), isOffset: fmt.Sprintf("v%+d", at.offset), inRegister: fmt.Sprint("r", at.base),
			atExpression: "exp", isExpression: "vexp",
		}[at.kind]
	}
	return columns
}

func TestRulesAreThoseOfReadelf(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, build, file, section string }{
		{"C library", "", "/lib/x86_64-linux-gnu/libc.so.6", ".eh_frame"},
		{"C library of arm64", "", "/usr/aarch64-linux-gnu/lib/libc.so.6", ".eh_frame"},
		{"debug_frame", "gcc -O2 -g -fno-asynchronous-unwind-tables -o app frames.c", "app", ".debug_frame"},
		{"64-bit DWARF", "gcc -O2 -g -gdwarf64 -fno-dwarf2-cfi-asm -fno-asynchronous-unwind-tables -o app frames.c", "app", ".debug_frame"},
		{"signed addresses", "aarch64-linux-gnu-gcc -O2 -mbranch-protection=pac-ret+b-key -o app frames.c", "app", ".eh_frame"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f, path := perftest.NewFolder(t), c.file
			if c.build != "" {
				f.Run(c.build)
				path = f.Path(c.file)
			}
			table := tableOf(open(t, path), c.section)
			_, listing, _ := strings.Cut(f.Run("readelf --debug-dump=frames-interp,no-follow-links "+c.file), "Contents of the "+c.section)
			listing, _, _ = strings.Cut(listing, "Contents of")
			if rows := compareRows(t, table, listing); rows < 20 {
				t.Errorf("only %d rows", rows)
			}
		})
	}
}

func compareRows(t *testing.T, table *Table, listing string) (rows int) {
	var headings []string
	var end uint64 // of the function, or 0 in a CIE
	for line := range strings.Lines(listing) {
		cells := slices.DeleteFunc(strings.Fields(line), func(cell string) bool { return cell[0] == '(' })
		switch {
		case len(cells) < 2, cells[1] == "ZERO":
		case strings.Contains(line, " CIE") || strings.Contains(line, " FDE"):
			_, last, _ := strings.Cut(cells[len(cells)-1], "..")
			end, _ = strconv.ParseUint(last, 16, 64)
		case cells[0] == "LOC":
			headings = cells
		case len(cells) == len(headings):
			address, _ := strconv.ParseUint(cells[0], 16, 64)
			if address >= end {
				continue
			}
			rule := table.Rule(address)
			if rows++; rule == nil {
				t.Fatalf("no rule for %s", line)
			}
			got := table.arch.columns(rule)
			for i, heading := range headings[1:] {
				followed := heading[0] != 'v' && !strings.HasPrefix(heading, "xmm")
				if want := cells[1+i]; followed && got[heading] != want && (got[heading] != "" || want != "u" && want != "s") {
					t.Fatalf("got %v, want %q under %q", got, cells, headings)
				}
			}
		}
	}
	return rows
}

func goTableOf(f *elf.File) *GoTable {
	return NewGoTable(ForMachine(f.Machine), testenv.Must(f.Section(".gopclntab").Data()), f.Section(".text").Addr)
}

func TestGoTableAgreesWithDebugFrame(t *testing.T) {
	t.Parallel()
	for _, arch := range []string{"amd64", "arm64"} {
		folder := perftest.NewFolder(t)
		folder.Run("CGO_ENABLED=0 GOOS=linux GOARCH=" + arch + " go build -o app primes.go")
		f := open(t, folder.Path("app"))
		own, twin, text, compared := goTableOf(f), tableOf(f, ".debug_frame"), f.Section(".text"), 0
		for address := text.Addr; address < text.Addr+text.Size; address += 52 {
			got, want := own.Rule(address), twin.Rule(address)
			if got == nil || want == nil || got.Outermost {
				continue
			}
			a, b := own.arch.columns(got), own.arch.columns(want)
			if compared++; a["CFA"] != b["CFA"] || a["ra"] != b["ra"] {
				t.Fatalf("%s: %#x has %v, want %v", arch, address, a, b)
			}
		}
		if uint64(compared) < text.Size/52*9/10 {
			t.Errorf("%s: only %d addresses have both rules", arch, compared)
		}
	}
}

// start puts a walker of x86-64 at an address, with the stack pointer at 0x1000.
func start(w *Walker, address, framePointer uint64, stack []byte) {
	w.Start(1<<6|1<<7|1<<8, []uint64{framePointer, 0x1000, address}, stack)
}

// The linker describes all slots by one expression of the instruction pointer.
func TestProcedureLinkageTable(t *testing.T) {
	f, w := open(t, demo), NewWalker(AMD64)
	slot := f.Section(".plt").Addr + 32
	for address, want := range map[uint64]uint64{slot: 111, slot + 6: 111, slot + 11: 222} { // the last follows a push
		start(w, address, 0, perftest.Words(111, 222))
		err := w.Step(tableOf(f, ".eh_frame").Rule(address))
		if got, returned := w.PC(); err != nil || got != want || !returned {
			t.Errorf("%#x returns to %d, want %d: %v", address, got, want, err)
		}
	}
}

func TestGuess(t *testing.T) {
	const code = 0x7777
	for name, c := range map[string]struct {
		framePointer uint64
		stack        []uint64
		want         error
	}{
		"a stub":                  {0, []uint64{code}, nil},
		"a frame pointer":         {0x1008, []uint64{1, 0, code}, nil},
		"a pointer to data":       {0x1008, []uint64{1, 2, 3}, ErrLost},
		"a pointer past the copy": {0x1100, []uint64{1}, ErrBeyondCopy},
		"a number":                {1 << 40, []uint64{1}, ErrLost},
	} {
		w := NewWalker(AMD64)
		start(w, 1, c.framePointer, perftest.Words(c.stack...))
		err := w.Guess(true, func(address uint64) bool { return address == code })
		if got, _ := w.PC(); !errors.Is(err, c.want) || err == nil && got != code {
			t.Errorf("%s: got %#x and %v", name, got, err)
		}
	}
}

func TestDamageCostsOnlyItsFunction(t *testing.T) {
	whole := tableOf(open(t, demo), ".eh_frame")
	data, victim := slices.Clone(whole.data), whole.fdes[len(whole.fdes)/2]
	data[victim.from] = 0x3f // no instruction
	damaged := EHFrame(AMD64, data, whole.address)
	for _, f := range whole.fdes {
		if sound := damaged.Rule(f.end-1) != nil; sound == (f == victim) {
			t.Errorf("whether %#x has a rule is %v", f.start, sound)
		}
	}
}

// checkWalk steps by one rule for as long as it can, which must not be for ever.
func checkWalk(t *testing.T, arch *Arch, rule *Rule, stack []byte) {
	w := NewWalker(arch)
	w.Start(perftest.ARM64Registers, slices.Repeat([]uint64{0x1000}, registers), stack)
	for steps := 0; rule != nil && w.Step(rule) == nil; steps++ {
		if steps > 2*len(stack)+2 {
			t.Fatalf("the walk by %+v does not end", rule)
		}
	}
}

func FuzzTable(f *testing.F) {
	seed := tableOf(open(f, demo), ".eh_frame")
	f.Add(seed.data[:400], perftest.Words(0x1008, 0x1010, 0x1018))
	f.Fuzz(func(t *testing.T, data, stack []byte) {
		for _, table := range []*Table{EHFrame(AMD64, data, seed.address), EHFrame(ARM64, data, seed.address), DebugFrame(AMD64, data)} {
			for _, entry := range table.fdes {
				checkWalk(t, table.arch, table.Rule(entry.end-1), stack)
			}
		}
	})
}

func FuzzExpression(f *testing.F) {
	f.Add([]byte{opBreg0 + 7, 8, opLit0 + 15, opAnd, opDup, opGe, opDeref}, perftest.Words(0x1008, 0x1010))
	f.Fuzz(func(t *testing.T, code, stack []byte) {
		checkWalk(t, AMD64, &Rule{returnTo: pc, cfa: place{kind: isExpression, code: code}, saved: []place{{kind: atExpression, register: pc, code: code}}}, stack)
	})
}

func FuzzGoTable(f *testing.F) {
	header := perftest.Words(8<<56|1<<48|go120, 1, 0, 0, 72, 0, 0, 72, 80)
	f.Add(slices.Concat(header, []byte{0, 2, 4, 16, 60, 0, 0, 0}, perftest.Words(16<<32, 64, 0, 0, 1, 0, 0, 0)), uint64(9))
	f.Fuzz(func(t *testing.T, data []byte, address uint64) {
		checkWalk(t, ARM64, NewGoTable(ARM64, data, 0).Rule(address), data)
	})
}
