package symbol

import (
	"debug/elf"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// These errors mean that a file is not the one that was recorded.
var (
	ErrOtherBuild = errors.New("its build id is not the recorded one")
	ErrChanged    = errors.New("it has changed since the recording")
)

// A Query describes a binary as a recording does.
type Query struct {
	Path string
	// BuildID may be empty. In that case a file on this machine is accepted only if it is no newer
	// than Mapped, or if Mapped is zero.
	BuildID string
	Mapped  time.Time
	// Folder is the folder that holds the recording, or "".
	Folder string
}

// Find returns a recorded binary, and the time when its file was last written. The
// error is that of the recorded path, which is tried first.
func (s *Store) Find(q Query) (*Binary, time.Time, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var first error
	for _, at := range s.locations(q) {
		l := s.loadOnce(at)
		switch {
		case l.err != nil:
		case q.BuildID != "" && !sameID(l.binary.id, q.BuildID):
			l.err = ErrOtherBuild
		case q.BuildID == "" && at.root == "" && !q.Mapped.IsZero() && l.file.ModTime().After(q.Mapped):
			l.err = ErrChanged
		default:
			return l.binary, l.file.ModTime(), nil
		}
		if first == nil || errors.Is(first, fs.ErrNotExist) {
			first = l.err
		}
	}
	return nil, time.Time{}, first
}

// locations lists the places where a binary may be. A place that neither the recording nor the
// user names is listed only if there is a build id to check the file against.
func (s *Store) locations(q Query) []location {
	name := strings.TrimSuffix(q.Path, " (deleted)")
	list := []location{{s.Root, q.Path}}
	addEnds := func(root string) {
		const maxParts = 16
		parts := strings.Split(path.Clean(name), "/")
		for i := max(len(parts)-maxParts, 1); root != "" && i < len(parts); i++ {
			list = append(list, location{root, "/" + path.Join(parts[i:]...)})
		}
	}
	addEnds(s.Root)
	if s.Root != "" {
		if !s.rootIsFlat() {
			return list
		}
		list = append(list, location{"", q.Path})
	}
	if len(q.BuildID) < 2 {
		return list
	}
	addEnds(q.Folder)
	if home, _ := os.UserHomeDir(); home != "" { // perf keeps a copy of each binary, which outlives a rebuild
		kept := path.Join(filepath.ToSlash(home), ".debug", idPath(q.BuildID))
		list = append(list, location{"", kept + "/elf"}, location{"", kept + "/vdso"})
	}
	return list
}

// rootIsFlat reports whether Root directly holds binaries. Such a folder is not a copy of another
// machine's file system, so this machine's libraries are used alongside it.
func (s *Store) rootIsFlat() bool {
	if s.flat == nil {
		entries, _ := os.ReadDir(s.Root) // a folder that cannot be listed is not flat
		s.flat = new(slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isELF(location{s.Root, "/" + e.Name()}) }))
	}
	return *s.flat
}

func isELF(at location) bool {
	f, info, err := at.open()
	if err != nil {
		return false
	}
	defer f.Close()
	magic, _ := io.ReadAll(io.LimitReader(f, min(info.Size(), int64(len(elf.ELFMAG)))))
	return string(magic) == elf.ELFMAG
}

func idPath(buildID string) string {
	text := hex.EncodeToString([]byte(buildID))
	return ".build-id/" + text[:2] + "/" + text[2:]
}

// A loadedFile is the result of reading a binary. It is shared by all paths that lead to that
// file.
type loadedFile struct {
	file   os.FileInfo
	binary *Binary
	err    error
}

func (s *Store) loadOnce(at location) loadedFile {
	f, info, err := at.open()
	if err != nil {
		return loadedFile{err: err}
	}
	defer f.Close()
	for _, l := range s.bySize[info.Size()] {
		if os.SameFile(l.file, info) && l.file.ModTime().Equal(info.ModTime()) {
			return l
		}
	}
	l := loadedFile{file: info}
	l.binary, l.err = s.read(f, info.Size(), at)
	if s.bySize == nil {
		s.bySize = make(map[int64][]loadedFile)
	}
	s.bySize[info.Size()] = append(s.bySize[info.Size()], l)
	return l
}

func (s *Store) read(r io.ReaderAt, size int64, at location) (_ *Binary, err error) {
	defer diag.Recover(perfwarp.Place{}, &err)
	main, err := s.object(r, size)
	if err != nil {
		return nil, err
	}
	return s.load(main, at), nil
}
