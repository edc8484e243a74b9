package symbol

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const (
	kallsymsText = "ffff1000 t __alias\nffff1000 T _text\nffff1100 D data\nffff1200 t probe\t[mod]\n"
	jitText      = "100 10 old\n0x100 0x10 LazyCompile: café /home/a b/app.js:1\n\n200 8 b\n30"
)

func checkNames(t *testing.T, form string, table *Table, want map[uint64]string) {
	t.Helper()
	for address, name := range want {
		if got := table.Name(address); got != name {
			t.Errorf("%s: %#x is in %q, want %q", form, address, got, name)
		}
	}
}

func TestKallsyms(t *testing.T) {
	for form, text := range testenv.SavedForms([]byte(kallsymsText)) {
		k, err := new(Store).parseKallsyms(bytes.NewReader(text), "kallsyms")
		if err != nil {
			t.Fatalf("%s: %v", form, err)
		}
		checkNames(t, form, k.Symbols, map[uint64]string{0xffff0fff: "", 0xffff11ff: "_text", 0xffff1200: "probe", 0xffff9000: ""})
	}
	_, err := new(Store).parseKallsyms(strings.NewReader("0000000000000000 T _text\n"), "kallsyms")
	if err == nil || !strings.Contains(err.Error(), "as root") {
		t.Errorf("hidden addresses gave %v", err)
	}
	_, err = (&Store{Limits: perfwarp.Limits{DocumentBytes: 100}}).parseKallsyms(strings.NewReader(kallsymsText), "kallsyms")
	if !errors.Is(err, perfwarp.ErrLimit) {
		t.Errorf("a large file gave %v", err)
	}
}

func TestJITMap(t *testing.T) {
	for form, text := range testenv.SavedForms([]byte(jitText)) {
		table, err := new(Store).parseJIT(bytes.NewReader(text), "map")
		if err != nil {
			t.Fatalf("%s: %v", form, err)
		}
		checkNames(t, form, table, map[uint64]string{0x10f: "LazyCompile: café app.js:1", 0x110: "", 0x207: "b", 0x30: ""})
	}
}

func TestJITMapGrows(t *testing.T) {
	dir, text := t.TempDir(), ""
	j := JIT{PID: 7, Dir: dir}
	for i, name := range []string{"first", "second"} {
		text += fmt.Sprintf("%x 1 %s\n", i, name)
		if err := os.WriteFile(filepath.Join(dir, "perf-7.map"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if changed, err := new(Store).RefreshJIT(&j); !changed || err != nil {
			t.Fatalf("the map was not read: %v", err)
		}
		checkNames(t, name, j.symbols, map[uint64]string{uint64(i): name})
	}
}

// FuzzText checks that each symbol of a text is found at its own start.
func FuzzText(f *testing.F) {
	f.Add([]byte(kallsymsText))
	f.Add([]byte(jitText))
	f.Fuzz(func(t *testing.T, text []byte) {
		table, err := new(Store).parseJIT(bytes.NewReader(text), "map")
		testenv.CheckTyped(t, "a JIT map", err)
		k, err := new(Store).parseKallsyms(bytes.NewReader(text), "kallsyms")
		if testenv.CheckTyped(t, "kallsyms", err); err == nil {
			table = k.Symbols
		}
		for i, s := range table.symbols {
			if got, ok := table.find(s.start); s.start < s.end && (!ok || got != i) {
				t.Fatalf("symbol %d, %+v, is found as %d", i, s, got)
			}
		}
	})
}
