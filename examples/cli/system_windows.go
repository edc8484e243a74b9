package cli

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/windows"
)

func groupOf(fs.FileInfo) int { return 0 }

func mayWrite(string) bool { return true } // The rename fails where it is not allowed.

// lockFile makes the file at path and shares it with nobody. The system deletes it
// with the process.
func lockFile(path string) (unlock func(), _ error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	h, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return nil, errLocked
	}
	return func() { _ = windows.CloseHandle(h) }, err
}
