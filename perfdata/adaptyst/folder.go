package adaptyst

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// A folder is the listing of one folder. Files are reached only through listings,
// so nothing that a file says can make a path.
type folder struct {
	fsys    fs.FS
	path    string // in fsys
	name    string // for the user
	entries []fs.DirEntry
	limits  perfwarp.Limits
}

func (f *folder) list() (err error) {
	f.entries, err = fs.ReadDir(f.fsys, f.path)
	if err != nil {
		return input.PathError(f.name, err)
	}
	// Copying a folder by way of macOS leaves hidden files in it.
	f.entries = slices.DeleteFunc(f.entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), ".") })
	return nil
}

// find returns the entry with a name, in any case and perhaps with ".gz", or "".
func (f *folder) find(name string) (found string) {
	for _, e := range f.entries {
		if e.Name() == name {
			return name
		}
		if strings.EqualFold(e.Name(), name) || strings.EqualFold(e.Name(), name+".gz") {
			found = e.Name()
		}
	}
	return found
}

func (f *folder) has(name string) bool { return f.find(name) != "" }

func (f *folder) place(name string) perfwarp.Place {
	return perfwarp.Place{File: filepath.Join(f.name, name)}
}

func (f *folder) base() string { return path.Base(f.path) }

// folders lists the folders in f, and the links to folders.
func (f *folder) folders() (subs []*folder, err error) {
	for _, e := range f.entries {
		sub := &folder{fsys: f.fsys, path: path.Join(f.path, e.Name()), name: f.place(e.Name()).File, limits: f.limits}
		isDir := e.IsDir()
		if e.Type()&fs.ModeSymlink != 0 {
			info, err := fs.Stat(f.fsys, sub.path)
			isDir = err == nil && info.IsDir()
		}
		if !isDir {
			continue
		}
		if err := sub.list(); err != nil {
			return nil, err
		}
		subs = append(subs, sub)
	}
	return subs, nil
}

// A missingError reports a file that a result folder lacks. It counts as a truncated input.
type missingError struct{}

func (missingError) Error() string { return "it is missing, as when a run is killed" }
func (missingError) Unwrap() error { return perfwarp.ErrTruncated }

// open opens a file only if it is a regular one, because a pipe or a device could block for ever.
func (f *folder) open(name string) (fs.File, error) {
	found, at := f.find(name), f.place(name)
	if found == "" {
		return nil, diag.At(at, missingError{})
	}
	full := path.Join(f.path, found)
	info, err := fs.Stat(f.fsys, full)
	if err != nil {
		return nil, input.PathError(at.File, err)
	}
	if !info.Mode().IsRegular() {
		return nil, diag.At(at, diag.Formatf("this is not a regular file"))
	}
	file, err := f.fsys.Open(full)
	if err != nil {
		return nil, input.PathError(at.File, err)
	}
	return file, nil
}

func (f *folder) readText(name string) ([]byte, error) {
	file, err := f.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := input.Text(file, f.limits)
	if err != nil {
		return nil, diag.At(f.place(name), err)
	}
	data, err := input.ReadAll(text, f.limits)
	return data, diag.At(f.place(name), err)
}

func (f *folder) readJSON(name string, into any) error {
	data, err := f.readText(name)
	if err != nil {
		return err
	}
	return decodeJSON(f.place(name), data, into, f.limits)
}

func decodeJSON(at perfwarp.Place, data []byte, into any, limits perfwarp.Limits) error {
	// A value of three bytes can take a hundred in memory.
	if most := limits.DocumentBytes / 32; int64(bytes.Count(data, []byte{','})) > most {
		return diag.At(at, diag.Limit("values in a file", most, "Limits.DocumentBytes"))
	}
	if most := limits.DocumentBytes / 112; int64(bytes.Count(data, []byte{'{'})) > most {
		return diag.At(at, diag.Limit("objects in a file", most, "Limits.DocumentBytes"))
	}
	err := json.Unmarshal(data, into)
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		at.Offset = bad.Offset
		return diag.Errorf(at, "a JSON %s is out of place here", bad.Value)
	}
	bad, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return diag.At(at, err)
	}
	switch text := bytes.TrimSpace(data); {
	case len(text) > 0 && text[0] != '{' && text[0] != '[':
		return input.WrongKind(at.File, data[:min(len(data), input.HeadBytes)], input.JSON)
	case nesting(data[:bad.Offset]) > 10000:
		err = fmt.Errorf("%w: JSON nests more than 10,000 deep, which is 5,000 calls", perfwarp.ErrLimit)
	case errors.Is(json.NewDecoder(bytes.NewReader(data)).Decode(new(struct{})), io.ErrUnexpectedEOF), len(text) == 0:
		err = diag.Truncatedf("its JSON does not end")
	}
	at.Offset = bad.Offset
	return diag.At(at, err)
}

// nesting returns how many brackets are open at the end of some JSON. It assumes that the brackets
// inside strings are balanced.
func nesting(text []byte) int {
	count := func(bracket byte) int { return bytes.Count(text, []byte{bracket}) }
	return count('{') + count('[') - count('}') - count(']')
}
