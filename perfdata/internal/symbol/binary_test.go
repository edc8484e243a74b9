package symbol

import (
	"debug/elf"
	"encoding/hex"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const (
	symfs   = "../../testdata/symfs"
	demo    = "/opt/demo/bin/demo"
	library = "/opt/demo/lib/libkern.so"
)

func find(s *Store, path string) (*Binary, error) {
	b, _, err := s.Find(Query{Path: path})
	return b, err
}

func innermost(b *Binary, address uint64) Place {
	places := b.Places(address)
	return places[len(places)-1]
}

func functionsOf(tb testing.TB, path string) map[string]elf.Symbol {
	f, err := elf.Open(path)
	if err != nil {
		tb.Fatal(err)
	}
	defer f.Close()
	all, _ := f.Symbols()
	functions := map[string]elf.Symbol{}
	for _, s := range all {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Size > 0 {
			functions[s.Name] = s
		}
	}
	return functions
}

func mustLoad(t *testing.T, root, name string) *Binary {
	t.Helper()
	b, err := find(&Store{Root: root, Lines: true, Inlined: true}, name)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// tool runs one of the GNU binary utilities, or skips the test.
func tool(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), name, args...).Output()
	if err != nil {
		t.Skipf("%s does not work on x86-64 ELF here: %v", name, err)
	}
	return string(out)
}

func TestSymbolsAreThoseOfDebugELF(t *testing.T) {
	b, functions := mustLoad(t, symfs, demo), functionsOf(t, symfs+demo)
	for name, s := range functions {
		if first, last := b.symbols.Name(s.Value), b.symbols.Name(s.Value+s.Size-1); first != name || last != name {
			t.Errorf("%s runs from %q to %q", name, first, last)
		}
	}
	if len(functions) < 10 {
		t.Errorf("only %d functions", len(functions))
	}
}

func TestSlotsAreThoseOfObjdump(t *testing.T) {
	b, slots := mustLoad(t, symfs, demo), 0
	for line := range strings.Lines(tool(t, "objdump", "-d", "-j", ".plt", symfs+demo)) {
		if at, name, ok := strings.Cut(strings.TrimSpace(line), " <"); ok && strings.HasSuffix(name, "@plt>:") {
			address, _ := strconv.ParseUint(at, 16, 64)
			if slots++; b.symbols.Name(address+6)+">:" != name {
				t.Errorf("the slot of %s is named %s", name, b.symbols.Name(address+6))
			}
		}
	}
	if slots < 10 {
		t.Errorf("only %d slots", slots)
	}
}

func TestLinesAreThoseOfAddr2line(t *testing.T) {
	b, args := mustLoad(t, symfs, demo), []string{"-e", symfs + demo}
	var got []string
	for name, s := range functionsOf(t, symfs+demo) {
		for address := s.Value; address < s.Value+s.Size && name != "_start"; address++ {
			p := innermost(b, address)
			args, got = append(args, strconv.FormatUint(address, 16)), append(got, p.File+":"+strconv.Itoa(p.Line))
		}
	}
	for i, line := range strings.Split(strings.TrimSpace(tool(t, "addr2line", args...)), "\n") {
		if want := filepath.ToSlash(filepath.Clean(strings.Fields(line)[0])); got[i] != want {
			t.Fatalf("address %s is at %s, want %s", args[2+i], got[i], want)
		}
	}
}

func TestDebugFiles(t *testing.T) {
	hidden := functionsOf(t, symfs+library)["dot_inner"].Value // not among the dynamic symbols
	id := hex.EncodeToString([]byte(mustLoad(t, symfs, library).id))
	for _, c := range []struct {
		name, source, place string
		options             []string
		found               bool
	}{
		{"by build id", library, "usr/lib/debug/.build-id/" + id[:2] + "/" + id[2:] + ".debug", nil, true},
		{"by link, compressed", library, ".debug/kern.dbg", []string{"--compress-debug-sections"}, true},
		{"by link and checksum", library, "kern.dbg", []string{"--remove-section=.note.gnu.build-id"}, true},
		{"of another build", demo, "kern.dbg", nil, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := t.TempDir()
			debug := filepath.Join(root, c.place)
			if err := os.MkdirAll(filepath.Dir(debug), 0o750); err != nil {
				t.Fatal(err)
			}
			tool(t, "objcopy", append(c.options, "--only-keep-debug", symfs+c.source, debug)...)
			tool(t, "objcopy", append(c.options, "--strip-all", "--add-gnu-debuglink="+debug, symfs+library, filepath.Join(root, "lib.so"))...)
			b := mustLoad(t, root, "/lib.so")
			line := innermost(b, hidden).Line
			if name := b.symbols.Name(hidden); (name == "dot_inner") != c.found || (line > 0) != c.found {
				t.Errorf("got %q at line %d", name, line)
			}
			if name := b.symbols.Name(functionsOf(t, symfs+library)["lib_dot"].Value); name != "lib_dot" {
				t.Errorf("the exported function is named %q", name)
			}
		})
	}
}

func TestPathsStayUnderTheRoot(t *testing.T) {
	outside := testenv.WriteFile(t, "outside", testenv.ReadFile(t, symfs+library))
	root := filepath.Join(filepath.Dir(outside), "root")
	if err := os.Mkdir(root, 0o750); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"up": "../outside", "absolute": outside, "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip(err)
		}
	}
	for _, name := range []string{"/../outside", "../outside", outside, "/up", "/absolute", "/loop", "/", "/a\x00b"} {
		if _, err := find(&Store{Root: root}, name); err == nil {
			t.Errorf("%q was opened", name)
		}
	}
}

func TestOnlyRegularFilesAreOpened(t *testing.T) {
	root := t.TempDir()
	tool(t, "mkfifo", filepath.Join(root, "fifo"), filepath.Join(root, "perf-1.map")) // opening one would block
	_, err1 := find(&Store{Root: root}, "/fifo")
	_, err2 := find(new(Store), filepath.Join(root, "fifo"))
	_, err3 := new(Store).RefreshJIT(&JIT{PID: 1, Dir: root})
	for _, err := range []error{err1, err2, err3} {
		if !errors.Is(err, errNotRegular) {
			t.Errorf("got %v", err)
		}
	}
}

func TestSectionLimit(t *testing.T) {
	b := testenv.Must(find(&Store{Root: symfs, Limits: perfwarp.Limits{DocumentBytes: 100}}, demo))
	if err := b.Damage(); !errors.Is(err, perfwarp.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

// checkELF loads any bytes. A symbol that is found must hold its address.
func checkELF(t *testing.T, root string, data []byte) {
	if err := os.WriteFile(filepath.Join(root, "file"), data, 0o600); err != nil {
		t.Fatal(err)
	}
	b, err := find(&Store{Root: root, Lines: true, Inlined: true, Limits: perfwarp.Limits{DocumentBytes: 1 << 20}}, "/file")
	if err != nil {
		return
	}
	for offset := uint64(0x1000); offset < 0x1400; offset += 16 {
		address, _ := b.Address(offset)
		if p := innermost(b, address); p.Line < 0 || p.Line == 0 && p.File != "" || p.Last < p.First {
			t.Fatalf("address %#x is at %+v", address, p)
		}
		b.Rule(address)
		if i, ok := b.symbols.find(address); ok {
			if s := b.symbols.symbols[i]; address < s.start || address >= s.end || strings.Contains(b.symbols.Name(address), "\x00") {
				t.Fatalf("address %#x is in %+v", address, s)
			}
		}
	}
}

func TestDamagedELF(t *testing.T) {
	root := t.TempDir()
	for _, data := range testenv.Damaged(testenv.ReadFile(t, symfs+library), 200) {
		checkELF(t, root, data)
	}
}

func FuzzELF(f *testing.F) {
	f.Add(testenv.ReadFile(f, symfs+library))
	root := f.TempDir()
	if out := filepath.Join(root, "seed"); !testing.Short() && exec.Command("gcc", "-O2", "-g1", "-shared", "-o", out, "../../../internal/perftest/testdata/programs/frames.c", "-fPIC").Run() == nil {
		f.Add(testenv.ReadFile(f, out)) // which has inlined calls
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkELF(t, root, data) })
}
