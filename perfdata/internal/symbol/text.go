package symbol

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// scanLines calls f with each line of a text. The caller keeps what it parses, so the whole text
// counts against Limits.DocumentBytes.
func (s *Store) scanLines(r io.Reader, name string, f func(line []byte)) error {
	text, err := input.Text(r, s.Limits)
	if err != nil {
		return diag.At(perfwarp.Place{File: name}, err)
	}
	limit := s.Limits.OrDefault().DocumentBytes
	lines, left := input.NewLines(text, name, s.Limits), limit
	for lines.Scan() {
		const overhead = 32 // of a symbol
		left -= int64(len(lines.Bytes())) + overhead
		if left < 0 {
			return diag.At(lines.Place(), diag.Limit("bytes of symbols", limit, "Limits.DocumentBytes"))
		}
		f(bytes.TrimSpace(lines.Bytes()))
	}
	return lines.Err()
}

// cutField splits a trimmed line at its first blank or tab.
func cutField(line []byte) (field, rest []byte) {
	field, _, _ = bytes.Cut(line, []byte{' '})
	if tab := bytes.IndexByte(field, '\t'); tab >= 0 {
		field = field[:tab]
	}
	return field, bytes.TrimSpace(line[len(field):])
}

func cutHex(line []byte) (value uint64, rest []byte, ok bool) {
	field, rest := cutField(line)
	if len(field) > 2 && field[0] == '0' && field[1]|' ' == 'x' {
		field = field[2:]
	}
	if len(field) == 0 || len(field) > 16 {
		return 0, rest, false
	}
	digits, word := []byte("0000000000000000"), make([]byte, 8)
	copy(digits[16-len(field):], field)
	_, err := hex.Decode(word, digits)
	return binary.BigEndian.Uint64(word), rest, err == nil
}

// A Kernel is the symbols of one boot of a kernel.
type Kernel struct {
	Symbols *Table
	// Anchors has the addresses of the symbols by which perf tells where the
	// kernel was loaded.
	Anchors map[string]uint64
}

// RunningKallsyms is where the running kernel lists its symbols.
const RunningKallsyms = "/proc/kallsyms"

// Kernel reads a file of lines "address type name [module]".
func (s *Store) Kernel(name string) (*Kernel, error) {
	s.kernelMu.Lock()
	defer s.kernelMu.Unlock()
	if k := s.kernels[name]; k != nil {
		return k, nil
	}
	f, err := input.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	k, err := s.parseKallsyms(f, name)
	if s.kernels == nil {
		s.kernels = make(map[string]*Kernel)
	}
	s.kernels[name] = k
	return k, err
}

// codeTypes are the types of the kernel's code symbols.
const codeTypes = "wWtT"

func (s *Store) parseKallsyms(r io.Reader, file string) (*Kernel, error) {
	table := new(Table)
	k := &Kernel{Symbols: table, Anchors: make(map[string]uint64)}
	hidden := false
	err := s.scanLines(r, file, func(line []byte) {
		address, rest, ok := cutHex(line)
		if !ok || len(rest) < 3 || rest[1] > ' ' {
			return
		}
		kind := rest[0]
		name, _ := cutField(bytes.TrimSpace(rest[2:]))
		if len(name) == 0 || name[0] == '$' {
			return
		}
		hidden = hidden || address == 0
		if string(name) == "_text" || string(name) == "_stext" {
			k.Anchors[string(name)] = address
		}
		if strings.IndexByte(codeTypes, kind) >= 0 && address != 0 {
			if len(table.symbols) == 1<<10 { // The file has no size, but so many symbols suggest a whole kernel.
				const usual = 1 << 17
				table.symbols, table.text = slices.Grow(table.symbols, usual), slices.Grow(table.text, 32*usual)
			}
			k.Symbols.add(address, 0, name, len(table.symbols)) // the last alias wins, as in perf
		}
	})
	switch place := (perfwarp.Place{File: file}); {
	case err != nil:
		return nil, err
	case len(k.Symbols.symbols) == 0 && hidden:
		return nil, diag.At(place, errors.New("all addresses are 0: copy /proc/kallsyms as root"))
	case len(k.Symbols.symbols) == 0:
		return nil, diag.At(place, diag.Formatf("this is not a copy of /proc/kallsyms"))
	}
	k.Symbols.finish()
	return k, nil
}

// IsRunning reports whether a kernel is the one that runs here: by its build
// id, or without one by its release and the name of its host.
func IsRunning(buildID, release, host string) bool {
	if notes, err := os.ReadFile("/sys/kernel/notes"); err == nil && buildID != "" {
		return sameID(noteBuildID(notes, binary.NativeEndian), buildID)
	}
	ownRelease, err1 := os.ReadFile("/proc/sys/kernel/osrelease")
	ownHost, err2 := os.Hostname()
	return cmp.Or(err1, err2) == nil && release == string(bytes.TrimSpace(ownRelease)) && host == ownHost
}
