package symbol

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/perfwarp/perfwarp"
)

// A Store finds the files that recordings name, and reads each once. It is safe
// for concurrent use once its fields are set.
type Store struct {
	// Root is the folder under which recorded paths are opened, and which they cannot leave. If it
	// is empty, they are opened on this machine as they are.
	Root string
	// Lines and Inlined ask for source lines and for inlined calls.
	Lines, Inlined bool
	Limits         perfwarp.Limits

	mu     sync.Mutex
	bySize map[int64][]loadedFile
	flat   *bool // Root holds binaries itself; nil until that is known

	kernelMu sync.Mutex
	kernels  map[string]*Kernel
}

var errNotRegular = errors.New("it is not a regular file")

// A location is an absolute path that is opened under the folder root and cannot leave it. An
// empty root means this machine's own file system.
type location struct{ root, path string }

// open opens the file if it is a regular one. Opening a device can have effects,
// and reading a FIFO can block.
func (l location) open() (*os.File, fs.FileInfo, error) {
	if !path.IsAbs(l.path) {
		return nil, nil, errors.New("its path is not absolute")
	}
	name := filepath.FromSlash(path.Clean(l.path))
	if l.root == "" {
		return OpenRegular(name)
	}
	root, err := os.OpenRoot(l.root)
	if err != nil {
		return nil, nil, withoutPath(err)
	}
	defer root.Close()
	return openChecked("."+name, root.Stat, root.OpenFile)
}

// OpenRegular opens a file that the user did not name, unless it is a device, a
// FIFO, a socket or a folder.
func OpenRegular(name string) (*os.File, fs.FileInfo, error) {
	return openChecked(name, os.Stat, os.OpenFile)
}

func openChecked(name string, stat func(string) (fs.FileInfo, error), open func(string, int, fs.FileMode) (*os.File, error)) (*os.File, fs.FileInfo, error) {
	info, err := stat(name)
	if err != nil {
		return nil, nil, withoutPath(err)
	}
	if !info.Mode().IsRegular() {
		return nil, nil, errNotRegular
	}
	f, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, withoutPath(err)
	}
	if now, err := f.Stat(); err != nil || !os.SameFile(info, now) {
		_ = f.Close()
		return nil, nil, errNotRegular
	}
	return f, info, nil
}

// withoutPath drops the path from an error, because the caller reports the recorded path instead.
func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
