package symbol

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
)

// A JIT has the names that one process gives to the code that it generates. They
// are in a map, perf-PID.map, or in a dump, jit-PID.dump.
type JIT struct {
	PID int
	// If Dir is set, maps are looked for only there. Folder is the folder of the recording, or "".
	Dir, Folder string
	// DumpPath is the recorded path of the dump, if the process mapped one.
	DumpPath string

	symbols           *Table
	loads             loads
	mapFile, dumpFile fs.FileInfo // as they were last read
}

// Name returns the name of the code at an address, or "". The time is that of
// CLOCK_MONOTONIC, or 0 if unknown.
func (j *JIT) Name(address, time uint64) string {
	if name, known := j.loads.name(address, time); known {
		return name
	}
	return j.symbols.Name(address)
}

// Reused reports whether an address had several names in turn.
func (j *JIT) Reused() bool { return j.loads.overlap }

// RefreshJIT reads the files of a process that have changed, and reports whether
// any has. A file that is not there is no error.
func (s *Store) RefreshJIT(j *JIT) (changed bool, err error) {
	refresh := func(name string, places []location, last *fs.FileInfo, parse func(io.Reader) error) error {
		f, info, err := openFirst(places)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		defer f.Close()
		if old := *last; old != nil && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime()) {
			return nil
		}
		*last, changed = info, true
		return parse(io.LimitReader(f, info.Size()))
	}
	name := fmt.Sprintf("perf-%d.map", j.PID)
	places := under(name, j.Dir)
	if j.Dir == "" { // most runtimes ignore TMPDIR
		places = slices.Concat(under("tmp/"+name, s.Root), under(name, s.Root, j.Folder, os.TempDir(), "/tmp"))
	}
	err = refresh(name, places, &j.mapFile, func(r io.Reader) (err error) {
		j.symbols, err = s.parseJIT(r, name)
		return err
	})
	if j.DumpPath == "" || err != nil {
		return changed, err
	}
	name = path.Base(j.DumpPath)
	err = refresh(name, append(under(name, j.Dir, s.Root, j.Folder), location{s.Root, j.DumpPath}), &j.dumpFile, func(r io.Reader) (err error) {
		if j.loads, err = parseJITDump(r, s.Limits.OrDefault().DocumentBytes); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
	return changed, err
}

// under returns the location of a file in each of the folders that is not "".
func under(name string, folders ...string) (places []location) {
	for _, folder := range folders {
		if folder != "" {
			places = append(places, location{folder, "/" + name})
		}
	}
	return places
}

func openFirst(places []location) (*os.File, fs.FileInfo, error) {
	for _, at := range places {
		if f, info, err := at.open(); !errors.Is(err, fs.ErrNotExist) {
			return f, info, err
		}
	}
	return nil, nil, fs.ErrNotExist
}

// parseJIT reads lines "start size name". A later line replaces an earlier one
// with the same start.
func (s *Store) parseJIT(r io.Reader, file string) (*Table, error) {
	t := new(Table)
	err := s.scanLines(r, file, func(line []byte) {
		start, rest, ok1 := cutHex(line)
		size, name, ok2 := cutHex(rest)
		if ok1 && ok2 && size > 0 && len(name) > 0 {
			t.add(start, size, withoutFolders(name), len(t.symbols))
		}
	})
	t.finish()
	return t, err
}

// scriptFolders matches the folders of the absolute path that Python and Node.js
// put into the name of a function.
var scriptFolders = regexp.MustCompile(`([ :])/.*/`)

// withoutFolders removes a script's folders from a function's name. The name then does not depend
// on where the script lies, and reveals no private path.
func withoutFolders(name []byte) []byte {
	if bytes.IndexByte(name, '/') < 0 {
		return name
	}
	return scriptFolders.ReplaceAll(name, []byte("$1"))
}
