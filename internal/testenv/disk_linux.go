package testenv

import (
	"testing"

	"golang.org/x/sys/unix"
)

// DiskDir returns a temporary folder on a disk. It skips the test if such folders lie in memory.
func DiskDir(tb testing.TB) string {
	tb.Helper()
	dir := tb.TempDir()
	var system unix.Statfs_t
	if err := unix.Statfs(dir, &system); err != nil || system.Type == unix.TMPFS_MAGIC {
		tb.Skip("needs a TMPDIR on a disk")
	}
	return dir
}
