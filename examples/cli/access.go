package cli

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
)

// The permissions of a file's group, and of all other users.
const (
	groupBits fs.FileMode = 0o070
	otherBits fs.FileMode = 0o007
)

// An audience tells who, besides its owner, may read all the inputs of a run.
type audience struct {
	notOthers, notGroup bool         // some input is closed to them
	groups              map[int]bool // those of the inputs that not everybody may read
}

// narrow takes in a file, or a folder with all that it holds.
func (a *audience) narrow(path string) {
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	if a.narrowTo(info); !info.IsDir() {
		return
	}
	// The separator makes the walk follow a link to a folder.
	_ = filepath.WalkDir(path+string(filepath.Separator), func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(path); err == nil {
			a.narrowTo(info)
		}
		return nil
	})
}

func (a *audience) narrowTo(info fs.FileInfo) {
	const groupReads, othersRead = 0o040, 0o004
	mode := info.Mode()
	if !mode.IsRegular() && !mode.IsDir() || mode&groupReads != 0 && mode&othersRead != 0 {
		return // The mode of a pipe says nothing of its data.
	}
	if a.groups == nil {
		a.groups = map[int]bool{}
	}
	a.notOthers, a.notGroup, a.groups[groupOf(info)] = true, a.notGroup || mode&groupReads == 0, true
}

// limit returns a mode without the permissions of those who may not read the inputs,
// for a file of the given group.
func (a *audience) limit(mode fs.FileMode, group int) fs.FileMode {
	if a.notOthers {
		mode &^= otherBits
	}
	if a.notGroup || len(a.groups) > 1 || len(a.groups) == 1 && !a.groups[group] {
		mode &^= groupBits
	}
	return mode
}

// KeepPrivate makes the outputs that follow readable by their owner alone.
func (e *Env) KeepPrivate() {
	e.files.Lock()
	defer e.files.Unlock()
	e.audience.notOthers, e.audience.notGroup = true, true
}

// modeOf returns the permissions for the finished output in temp, which will replace
// old unless that is nil.
func (e *Env) modeOf(temp string, old fs.FileInfo) (fs.FileMode, error) {
	info, err := newFileIn(filepath.Dir(temp))
	if err != nil {
		return 0, err
	}
	mode := info.Mode().Perm()
	if old != nil {
		mode = old.Mode().Perm()
		if groupOf(old) != groupOf(info) && mode&otherBits == 0 {
			mode &^= groupBits
		}
	}
	e.files.Lock()
	defer e.files.Unlock()
	for ; e.inputsSeen < len(e.inputs); e.inputsSeen++ {
		input := e.inputs[e.inputsSeen]
		if f, ok := e.Stdin.(*os.File); ok && input == "-" {
			input = f.Name() // That is /dev/stdin, which leads to a file that the shell opened.
		}
		e.audience.narrow(input)
	}
	if isRecording(temp) { // It holds command lines and memory, so perf keeps its own files private too.
		mode &^= groupBits | otherBits
	}
	return e.audience.limit(mode, groupOf(info)), nil
}

// newFileIn describes a new file in a folder, whose mode and group depend on the
// umask and on the folder.
func newFileIn(dir string) (fs.FileInfo, error) {
	f, err := os.OpenFile(tempName(dir), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	defer os.Remove(f.Name())
	defer f.Close()
	return f.Stat()
}

func isRecording(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	magic := make([]byte, 8)
	_, _ = f.Read(magic)
	return bytes.Equal(magic, []byte("PERFILE2")) || bytes.Equal(magic, []byte("2ELIFREP"))
}

// readOnly reports whether a file is marked so, which the superuser honours too, or
// is closed to this user. Renaming over it would succeed all the same.
func readOnly(path string, info fs.FileInfo) bool {
	return info.Mode()&0o200 == 0 || !mayWrite(path)
}
