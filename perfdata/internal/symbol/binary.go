package symbol

import (
	"cmp"
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/perfwarp/perfwarp/internal/diag"
)

// ErrOtherBuild means that a file is not the one that was recorded.
var ErrOtherBuild = errors.New("its build id is not the recorded one")

// A Binary is the symbols of an executable or a library. It is safe for
// concurrent use, and holds no open file.
type Binary struct {
	Symbols *Table // by the address that [Binary.Address] gives

	id       string
	segments []elf.ProgHeader

	mu       sync.Mutex
	lines    *lineTables
	linesErr error
}

// Address turns an offset in the file into the address that the linker gave it.
func (b *Binary) Address(offset uint64) (address uint64, ok bool) {
	for _, s := range b.segments {
		if offset >= s.Off && offset-s.Off < s.Filesz {
			return offset - s.Off + s.Vaddr, true
		}
	}
	return 0, false
}

// Line returns the source of an address, or line 0. An error says why some
// lines of the binary cannot be had.
func (b *Binary) Line(address uint64) (file string, line int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.lines != nil {
		file, line, err = b.lines.find(address)
	}
	b.linesErr = cmp.Or(b.linesErr, err)
	return file, line, b.linesErr
}

// Binary returns the symbols of a recorded path. The build id may be "".
func (s *Store) Binary(name, buildID string) (*Binary, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b, err := s.binaryAt(name, buildID)
	if home, _ := os.UserHomeDir(); err != nil && len(buildID) > 1 && s.Root == "" && home != "" {
		// perf record keeps a copy of each binary, which outlives a rebuild.
		copied := path.Join(filepath.ToSlash(home), ".debug", idPath(buildID), "elf")
		if b, err := s.binaryAt(copied, buildID); err == nil {
			return b, nil
		}
	}
	return b, err
}

func idPath(buildID string) string {
	text := hex.EncodeToString([]byte(buildID))
	return ".build-id/" + text[:2] + "/" + text[2:]
}

// A loaded is the outcome of reading a file, under whatever name.
type loaded struct {
	file   os.FileInfo
	binary *Binary
	err    error
}

func (s *Store) binaryAt(name, buildID string) (*Binary, error) {
	f, info, err := s.open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	l := s.loadOnce(name, f, info)
	if l.err == nil && buildID != "" && !sameID(l.binary.id, buildID) {
		return nil, ErrOtherBuild
	}
	return l.binary, l.err
}

func (s *Store) loadOnce(name string, f *os.File, info os.FileInfo) loaded {
	for _, l := range s.bySize[info.Size()] {
		if os.SameFile(l.file, info) {
			return l
		}
	}
	l := loaded{file: info}
	l.binary, l.err = s.load(name, f)
	if s.bySize == nil {
		s.bySize = make(map[int64][]loaded)
	}
	s.bySize[info.Size()] = append(s.bySize[info.Size()], l)
	return l
}

func (s *Store) load(name string, f *os.File) (_ *Binary, err error) {
	defer diag.Recover(diag.Place{}, &err)
	main, err := s.object(f)
	if err != nil {
		return nil, err
	}
	b := &Binary{id: main.buildID()}
	for _, p := range main.Progs {
		if p.Type == elf.PT_LOAD {
			b.segments = append(b.segments, p.ProgHeader)
		}
	}
	named, described := main, main
	stripped := main.SectionByType(elf.SHT_SYMTAB) == nil
	if stripped || s.Lines && !main.hasDWARF() {
		if debug := s.debugFile(name, main, b.id); debug != nil {
			defer debug.source.Close()
			if described = debug; stripped {
				named = debug
			}
		}
	}
	if named.SectionByType(elf.SHT_SYMTAB) != nil {
		b.Symbols, err = named.functions(elf.SHT_SYMTAB)
	} else {
		b.Symbols, err = main.functions(elf.SHT_DYNSYM)
	}
	if err = cmp.Or(err, main.addPLT(b.Symbols)); err != nil {
		return nil, err
	}
	b.Symbols.finish()
	if s.Lines && described.hasDWARF() {
		b.lines, b.linesErr = described.lineTables()
	}
	return b, nil
}

func (s *Store) object(f *os.File) (*object, error) {
	info, err := f.Stat()
	if err != nil || info.Size() == 0 { // as in /proc, where a read can have effects
		return nil, errors.New("it is empty")
	}
	parsed, err := parseELF(f)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("it is cut short: %w", err)
	}
	return &object{File: parsed, source: f, size: info.Size(), limit: s.Limits.OrDefault().DocumentBytes}, err
}

// debugFile looks for a separate debug file where debuggers do.
func (s *Store) debugFile(name string, main *object, buildID string) *object {
	const global = "/usr/lib/debug"
	var places []string
	if len(buildID) > 1 {
		places = append(places, path.Join(global, idPath(buildID)+".debug"), path.Join(global, name+".debug"), path.Join(global, name))
	}
	link, crc := main.debugLink()
	if dir := path.Dir(name); link != "" && link == path.Base(link) {
		places = append(places, path.Join(dir, link), path.Join(dir, ".debug", link), path.Join(global, dir, link))
	}
	for _, place := range places {
		f, _, err := s.open(place)
		if err != nil {
			continue
		}
		o, err := s.object(f)
		// The link may be the binary's own name, so the file must add something.
		if err == nil && place != name && o.buildID() == buildID && (buildID != "" || checksum(f) == crc) {
			return o
		}
		_ = f.Close()
	}
	return nil
}

func checksum(r io.Reader) uint32 {
	sum := crc32.NewIEEE()
	_, _ = io.Copy(sum, r) // a failure gives a sum that does not match
	return sum.Sum32()
}
