package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

var errLocked = errors.New("another program is using it")

// Lock claims a file that the program will read and then write again, so that two
// programs do not undo each other's work. It fails if another has the claim. The
// lock is on a hidden file beside it, since each write replaces the file itself.
func Lock(path string) (unlock func(), _ error) {
	if info, err := os.Stat(path); path == "-" || err == nil && !info.Mode().IsRegular() {
		return func() {}, nil
	}
	dir, name := filepath.Split(resolved(path))
	err := os.MkdirAll(filepath.Clean(dir), 0o777)
	if err == nil {
		unlock, err = lockFile(dir + "." + name + ".lock")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	return unlock, nil
}
