package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

// Stamp describes some files by their total size and their last change, so that the shards of a job can
// tell whether they read the same input. It passes over a file that does not exist.
func Stamp(paths ...string) (string, error) {
	var size int64
	var changed time.Time
	for _, path := range paths {
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return "", err
		}
		size += info.Size()
		if info.ModTime().After(changed) {
			changed = info.ModTime()
		}
	}
	return fmt.Sprintf("%d bytes, last changed at %s", size, changed.UTC().Format(time.RFC3339Nano)), nil
}
