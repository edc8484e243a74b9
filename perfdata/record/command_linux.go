package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// A startError explains why a command did not start, and wraps the system's error.
type startError struct {
	text  string
	cause error
}

func (e startError) Error() string { return e.text }
func (e startError) Unwrap() error { return e.cause }

// explainStart names the cause of an error from starting cmd. The system says "no such
// file" also for a missing interpreter, and "permission denied" for a folder.
func explainStart(cmd *exec.Cmd, err error) error {
	name, path := cmd.Path, cmd.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(cmd.Dir, path)
	}
	info, statErr := os.Stat(path)
	var cause string
	switch missing := errors.Is(err, exec.ErrNotFound) || errors.Is(statErr, fs.ErrNotExist); {
	case errors.Is(err, exec.ErrDot), missing && statErr == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0:
		cause = "it is in this folder, and not on the PATH; write ./" + filepath.Base(name)
	case missing && strings.Contains(name, "="):
		cause = "no shell is involved, so put env before a setting"
	case missing && strings.Contains(name, " "):
		cause = "there is no such program; give each argument as a word of its own, or use sh -c"
	case errors.Is(err, exec.ErrNotFound):
		cause = "there is no such program on the PATH"
	case missing:
		cause = "there is no such file"
	case statErr != nil:
		return err
	case info.IsDir():
		cause = "it is a folder"
	case errors.Is(err, syscall.EACCES) && info.Mode()&0o111 == 0:
		cause = "it is not executable; if it is a program, use chmod +x"
	case errors.Is(err, syscall.ENOEXEC):
		cause = "it is neither a program for this machine nor a script that begins with #!"
	case errors.Is(err, fs.ErrNotExist):
		cause = missingInterpreter(path)
	default:
		return err
	}
	return startError{fmt.Sprintf("cannot run %q: %s", name, cause), err}
}

func missingInterpreter(path string) string {
	var head []byte
	if f, err := os.Open(path); err == nil {
		head, _ = io.ReadAll(io.LimitReader(f, 256)) // The kernel reads no more.
		_ = f.Close()
	}
	line, _, _ := bytes.Cut(head, []byte("\n"))
	if interpreter, ok := bytes.CutPrefix(line, []byte("#!")); ok {
		return fmt.Sprintf("its interpreter %q is missing", interpreter)
	}
	return "the dynamic loader that it was built for is missing"
}
