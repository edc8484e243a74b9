package symbol

import (
	"bytes"
	"debug/elf"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/perfwarp/perfwarp/internal/perftest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func needELF(t *testing.T, file string) {
	f, err := elf.Open(file)
	if err != nil {
		t.Skipf("the compiler here makes no ELF files: %v", err)
	}
	f.Close()
}

// plainBuild is the build that several tests share.
const plainBuild = "g++ -O2 -g -o app nbody.cc"

var plainApp struct {
	sync.Mutex
	content []byte
}

// runBuild runs a command in a folder. For plainBuild it compiles only the first time, and
// afterwards copies the program.
func runBuild(t *testing.T, f perftest.Folder, command string) {
	if command != plainBuild {
		f.Run(command)
		return
	}
	plainApp.Lock()
	defer plainApp.Unlock()
	if plainApp.content == nil {
		f.Run(command)
		plainApp.content = testenv.ReadFile(t, f.Path("app"))
	} else if err := os.WriteFile(f.Path("app"), plainApp.content, 0o700); err != nil {
		t.Fatal(err)
	}
}

// elfutilsLine matches a frame as eu-addr2line prints it, without the column.
var elfutilsLine = regexp.MustCompile(`^(?: \(inlined by\) )?(.*?) at (\S+?):(\d+)(:\d+| \(discriminator \d+\))?$`)

func TestInlinedCallsAreThoseOfElfutils(t *testing.T) {
	t.Parallel()
	for name, build := range map[string][]string{
		"C++":       {plainBuild},
		"DWARF 4":   {"g++ -O2 -gdwarf-4 -gz -o app nbody.cc"},
		"link time": {"g++ -O2 -g -flto -o app nbody.cc"},
		"dwz":       {plainBuild, "cp app twin", "dwz -m common -r app twin"},
		"arm64":     {"aarch64-linux-gnu-gcc -O2 -g -o app frames.c"},
		"Fortran":   {"gfortran -O2 -g -o app heat.f90"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := perftest.NewFolder(t)
			for _, command := range build {
				runBuild(t, f, command)
			}
			needELF(t, f.Path("app"))
			b, deepest := mustLoad(t, "", f.Path("app")), 0
			var addresses []uint64
			// elfutils misses calls in Fortran modules and across units. binutils has their
			// lines, but misnames some functions and files.
			command, named := "eu-addr2line -a -f -i --pretty-print -e app", name != "Fortran" && name != "link time"
			if !named {
				command = "addr2line -a -f -i -p -e app"
			}
			same := func(p Place, printed string) bool { return samePlace(p, printed, named) }
			for _, s := range functionsOf(t, f.Path("app")) {
				for address := s.Value; address < s.Value+s.Size && innermost(b, address).Line > 0; address += 7 {
					addresses, command = append(addresses, address), fmt.Sprintf("%s %#x", command, address)
				}
			}
			for i, answer := range regexp.MustCompile(`(?m)^0x\w+: `).Split(f.Run(command), -1)[1:] {
				got, want := b.Places(addresses[i]), strings.Split(strings.TrimSpace(answer), "\n")
				slices.Reverse(want)
				if deepest = max(deepest, len(got)); !slices.EqualFunc(got, want, same) {
					t.Fatalf("%#x is at %+v, want %q", addresses[i], got, want)
				}
			}
			if deepest < 2 || b.Damage() != nil {
				t.Errorf("the most frames are %d, and the damage is %v", deepest, b.Damage())
			}
		})
	}
}

// samePlace allows for a name that is qualified where elfutils has it plain.
func samePlace(p Place, printed string, byName bool) bool {
	m := elfutilsLine.FindStringSubmatch(printed)
	if m == nil {
		return false
	}
	plain, _, _ := strings.Cut(m[1], "<")
	named := !byName || p.Name == m[1] || strings.Contains(Demangle(p.Name), plain) || Demangle(p.Name) == Demangle(m[1])
	return named && (path.Base(p.File) == path.Base(m[2]) || !byName) && fmt.Sprint(p.Line) == m[3]
}

func TestFunctionsSpanTheirLines(t *testing.T) {
	t.Parallel()
	f := perftest.NewFolder(t)
	runBuild(t, f, plainBuild)
	needELF(t, f.Path("app"))
	b, got := mustLoad(t, "", f.Path("app")), map[string][2]int{}
	for _, s := range functionsOf(t, f.Path("app")) {
		for address := s.Value; address < s.Value+s.Size; address++ {
			for _, p := range b.Places(address) {
				name, _, _ := strings.Cut(Demangle(p.Name), "(")
				got[name] = [2]int{p.First, max(got[name][1], p.Last)}
			}
		}
	}
	// An inlined function has no code at its closing brace, nor maybe at its return.
	for name, want := range map[string][3]int{"double field<double>": {20, 23, 24}, "sweep": {28, 30, 32}, "energy": {35, 35, 35}, "main": {49, 56, 56}} {
		if span := got[name]; span[0] != want[0] || span[1] < want[1] || span[1] > want[2] {
			t.Errorf("%s spans %v, want %v", name, span, want)
		}
	}
}

func TestMiniDebugInfo(t *testing.T) {
	t.Parallel()
	f := perftest.NewFolder(t)
	if err := os.WriteFile(f.Path("lib.so"), testenv.ReadFile(t, symfs+library), 0o600); err != nil {
		t.Fatal(err)
	}
	tool(t, "objcopy", "--only-keep-debug", f.Path("lib.so"), f.Path("mini"))
	f.Run("objcopy --strip-all --keep-symbol=dot_inner mini")
	f.Run("xz mini")
	f.Run("objcopy --strip-all --add-section .gnu_debugdata=mini.xz lib.so")
	b, functions := mustLoad(t, f.Dir, "/lib.so"), functionsOf(t, symfs+library)
	for _, name := range []string{"dot_inner", "lib_dot"} { // hidden, and exported
		if got := innermost(b, functions[name].Value).Name; got != name {
			t.Errorf("%s is named %q", name, got)
		}
	}
	for _, data := range testenv.Damaged(testenv.ReadFile(t, f.Path("lib.so")), 50) {
		checkELF(t, f.Dir, data)
	}
}

func TestStrippedGoHasItsNames(t *testing.T) {
	t.Parallel()
	for _, target := range []string{"GOOS=linux GOARCH=amd64 go build", "GOOS=linux GOARCH=amd64 go build -buildmode=pie"} {
		f := perftest.NewFolder(t)
		f.Run("CGO_ENABLED=0 " + target + " -o whole primes.go")
		tool(t, "objcopy", "--strip-all", f.Path("whole"), f.Path("stripped"))
		b, want := mustLoad(t, f.Dir, "/stripped"), functionsOf(t, f.Path("whole"))["main.isPrime"]
		if p := innermost(b, want.Value); p.Name != want.Name || path.Base(p.File) != "primes.go" || p.Line == 0 || b.Rule(want.Value) == nil {
			t.Errorf("%s: main.isPrime is %+v", target, p)
		}
	}
}

var damages = flag.Int("damages", 10, "how many damaged copies of each section to read")

// A fuzzer seldom gets past the headers of an ELF file, so this aims at its sections.
func TestDamagedSectionsCostOnlyThemselves(t *testing.T) {
	t.Parallel()
	for build, sections := range map[string]string{
		plainBuild: ".debug_info .debug_abbrev .debug_line .debug_rnglists .eh_frame",
		"CGO_ENABLED=0 GOOS=linux go build -ldflags=-s -o app primes.go": ".gopclntab",
	} {
		f, random := perftest.NewFolder(t), rand.New(rand.NewPCG(1, 2))
		runBuild(t, f, build)
		needELF(t, f.Path("app"))
		whole := testenv.ReadFile(t, f.Path("app"))
		parsed := testenv.Must(elf.NewFile(bytes.NewReader(whole)))
		for name := range strings.FieldsSeq(sections) {
			for i := range *damages {
				data, s := slices.Clone(whole), parsed.Section(name)
				for range 1 + i%8 { // most of them near the start, which describes the rest
					data[s.Offset+random.Uint64N(max(s.Size>>random.IntN(14), 1))] = byte(random.Uint32())
				}
				b, err := (&Store{Lines: true, Inlined: true}).read(bytes.NewReader(data), int64(len(data)), location{f.Dir, "/app"})
				if err != nil {
					t.Fatalf("%s, copy %d: %v", name, i, err)
				}
				text := parsed.Section(".text")
				for address := text.Addr; address < text.Addr+text.Size; address += text.Size / 200 {
					if b.Rule(address); b.Places(address)[0].Name == "" && b.symbols.Name(address) != "" {
						t.Fatalf("%s, copy %d: %#x has lost its symbol", name, i, address)
					}
				}
			}
		}
	}
}
