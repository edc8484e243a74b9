//go:build unix

package cli

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func groupOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Gid) }

func mayWrite(path string) bool { return !errors.Is(unix.Access(path, unix.W_OK), unix.EACCES) }

// lockFile makes and locks the file at path. The system drops the lock with the
// process, so a file that a killed one left behind does no harm.
func lockFile(path string) (unlock func(), _ error) {
	for {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
			_ = f.Close()
			if errors.Is(err, unix.EWOULDBLOCK) {
				return nil, errLocked
			}
			return nil, err
		}
		// The last holder may have removed the file since it was opened.
		held, _ := f.Stat()
		if named, err := os.Stat(path); err == nil && os.SameFile(held, named) {
			return func() { _, _ = os.Remove(path), f.Close() }, nil
		}
		_ = f.Close()
	}
}
