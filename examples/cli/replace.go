package cli

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/query/load"
)

// CheckOutput returns the error that [Env.Write] would, for a file of the given format.
// A program asks this before work that is costly to do again. No path is no error.
func (e *Env) CheckOutput(path string, format load.Format) error {
	if path == "" || path == "-" {
		return nil
	}
	switch old, err := e.existing(path, true); {
	case err != nil, old != nil && !old.Mode().IsRegular():
		return err
	case old != nil:
		if err := refusal(path, format.CheckReplace(e.ctx, path)); err != nil {
			return err
		}
	}
	temp := tempName(nearestFolder(resolved(path)))
	defer os.Remove(temp)
	return e.fillFile(path, temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, func(io.Writer) error { return nil })
}

// nearestFolder returns the innermost folder of a path that need not be made.
func nearestFolder(path string) string {
	dir := filepath.Dir(path)
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) && dir != path {
		return nearestFolder(dir)
	}
	return dir
}

// Divert keeps the earlier file at path, if it has any content, by giving what was written
// for it a name with a further suffix. It returns the name that [Env.Commit] will give.
func (e *Env) Divert(path, suffix string) (string, error) {
	target := resolved(path)
	i := slices.IndexFunc(e.staged, func(s stagedFile) bool { return s.path == target })
	if old, err := os.Stat(path); i < 0 || err != nil || old.Size() == 0 {
		return path, nil
	}
	other := target + suffix
	old, err := e.existing(other, true)
	if old != nil {
		err = e.checkKind(other, e.staged[i].temp)
	}
	if err != nil {
		e.staged = slices.Delete(e.staged, i, i+1)
		return "", err
	}
	e.staged[i].path = other
	return other, nil
}

// existing returns the file that has the name of an output, or nil if there is none or
// no output at all may replace it.
func (e *Env) existing(path string, replace bool) (fs.FileInfo, error) {
	if path != "" && os.IsPathSeparator(path[len(path)-1]) {
		return nil, fmt.Errorf("cannot write %s: it names a folder, and not a file", path)
	}
	old, err := os.Stat(path)
	if err != nil {
		return nil, nil // Writing will tell what is wrong with the path.
	}
	switch input := e.inputAt(path, old); {
	case input != "":
		return nil, fmt.Errorf("%s would replace the input %s: choose another output", path, input)
	case old.IsDir():
		return nil, fmt.Errorf("cannot write %s: it is a folder", path)
	case !replace:
		return nil, fmt.Errorf("cannot write %s: %w", path, fs.ErrExist)
	case old.Mode().IsRegular() && readOnly(path, old):
		return nil, fmt.Errorf("cannot write %s: it is read-only", path)
	}
	return old, nil
}

func (e *Env) checkKind(path, temp string) error {
	return refusal(path, load.CheckReplace(e.ctx, path, temp))
}

func refusal(path string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("will not replace %s: %w; choose another output, or remove that file", path, cause)
}

// checkGlob refuses the slip "--folded *.folded", in which a flag takes the first input
// for its output. An input of the output's kind then follows. Running a command again
// looks the same, but changes nothing.
func (e *Env) checkGlob(path, temp string) error {
	i := slices.Index(e.Args, path)
	if i < 1 || i+1 == len(e.Args) || !strings.HasPrefix(e.Args[i-1], "-") {
		return nil
	}
	next := e.Args[i+1]
	info, err := os.Stat(next)
	if err != nil || !info.Mode().IsRegular() || e.inputAt(next, info) == "" || load.CheckReplace(e.ctx, next, temp) != nil || losesNothing(path, temp) {
		return nil
	}
	return fmt.Errorf("will not replace %s: it stands before %s as if a pattern had named both as inputs; if it is the output, put %s %[1]s last",
		path, next, e.Args[i-1])
}

// losesNothing reports whether the file at old is empty, or has the content of that at next.
func losesNothing(old, next string) bool {
	was, size, err1 := digest(old)
	will, _, err2 := digest(next)
	return errors.Join(err1, err2) == nil && (size == 0 || bytes.Equal(was, will))
}

func digest(path string) (sum []byte, size int64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer f.Close()
	h := sha256.New()
	size, err = io.Copy(h, f)
	return h.Sum(nil), size, err
}

func (e *Env) inputAt(path string, file fs.FileInfo) string {
	e.files.Lock()
	defer e.files.Unlock()
	for _, input := range e.inputs {
		if info, err := os.Stat(input); err == nil && (os.SameFile(file, info) || info.IsDir() && isDataIn(info, path)) {
			return input
		}
	}
	return ""
}

// isDataIn reports whether path lies under a folder, and is named like the files
// that results are made of. A picture or a page there is an earlier output.
func isDataIn(folder fs.FileInfo, path string) bool {
	if !slices.Contains([]string{"", ".csv", ".dat", ".json", ".zip"}, strings.ToLower(filepath.Ext(path))) {
		return false
	}
	for dir, _ := filepath.Abs(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Dir(dir)); err == nil && os.SameFile(folder, info) {
			return true
		}
	}
	return false
}
