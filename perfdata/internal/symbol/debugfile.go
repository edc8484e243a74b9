package symbol

import (
	"bytes"
	"debug/elf"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path"

	"github.com/ulikunitz/xz"
)

const debugFolder = "/usr/lib/debug"

// debugFile looks for a separate debug file where debuggers do. The caller closes it.
func (s *Store) debugFile(main *object, at location) (*object, io.Closer) {
	id, dir := main.buildID(), path.Dir(at.path)
	var places []string
	if len(id) > 1 {
		places = append(places, path.Join(debugFolder, idPath(id)+".debug"), path.Join(debugFolder, at.path+".debug"), path.Join(debugFolder, at.path))
	}
	link, rest := main.link(".gnu_debuglink")
	// The link may be the binary's own name, which would add nothing.
	for _, folder := range []string{dir, path.Join(dir, ".debug"), path.Join(debugFolder, dir)} {
		if place := path.Join(folder, link); len(rest) >= 4 && link == path.Base(link) && place != at.path {
			places = append(places, place)
		}
	}
	return s.firstObject(at.root, places, func(o *object, f *os.File) bool {
		return o.buildID() == id && (id != "" || checksum(f) == main.ByteOrder.Uint32(rest[len(rest)-4:]))
	})
}

// sharedFile looks for the file into which dwz has moved what several debug
// files have in common. The caller closes it.
func (s *Store) sharedFile(debug *object, at location) (*object, io.Closer) {
	link, id := debug.link(".gnu_debugaltlink")
	if len(id) < 2 {
		return nil, nil
	}
	places := []string{path.Join(debugFolder, idPath(string(id))+".debug"), link, path.Join(path.Dir(at.path), link)}
	return s.firstObject(at.root, places, func(o *object, _ *os.File) bool { return o.buildID() == string(id) })
}

func (s *Store) firstObject(root string, places []string, fits func(*object, *os.File) bool) (*object, io.Closer) {
	for _, place := range places {
		f, info, err := location{root, place}.open()
		if err != nil {
			continue
		}
		if o, err := s.object(f, info.Size()); err == nil && fits(o, f) {
			return o, f
		}
		_ = f.Close()
	}
	return nil, nil
}

// link returns the file that a section names, and the bytes that identify it.
func (o *object) link(section string) (name string, identity []byte) {
	content, _ := o.section(o.Section(section))
	text, rest, _ := bytes.Cut(content, []byte{0})
	return string(text), rest
}

func checksum(r io.Reader) uint32 {
	sum := crc32.NewIEEE()
	_, _ = io.Copy(sum, r) // a failure gives a sum that does not match
	return sum.Sum32()
}

// addMiniDebugInfo adds the functions that a stripped binary does not export. Fedora and related
// systems keep their symbols in the section .gnu_debugdata, as a compressed ELF file.
func (s *Store) addMiniDebugInfo(t *Table, main *object) error {
	packed, err := main.section(main.Section(".gnu_debugdata"))
	if packed == nil {
		return err
	}
	var data []byte
	r, err := xz.NewReader(bytes.NewReader(packed))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(r, main.limit))
	}
	var inner *object
	if err == nil {
		inner, err = s.object(bytes.NewReader(data), int64(len(data)))
	}
	if err != nil {
		return fmt.Errorf(".gnu_debugdata: %w", err)
	}
	more, err := inner.functions(elf.SHT_SYMTAB)
	t.addAll(more)
	return err
}
