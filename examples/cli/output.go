package cli

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// outputs are the files that a run has written under temporary names.
type outputs struct {
	files      sync.Mutex // guards the fields below while files are written
	inputs     []string
	inputsSeen int // how many of them the audience knows
	audience   audience
	temps      []string // all that were made, finished or not
	staged     []stagedFile
	outdated   []string

	committed sync.Map        // the paths that this run has written, and may write again unchecked
	ctx       context.Context // ends the writing
}

type stagedFile struct {
	temp, path string
	replace    bool
}

// Protect names inputs. No output may replace one, under any of its names, nor
// a data file within one that is a folder. Nobody gets to read an output whom the
// permissions of an input keep out.
func (e *Env) Protect(paths ...string) {
	e.files.Lock()
	defer e.files.Unlock()
	e.inputs = append(e.inputs, paths...)
}

// WriteAfterInterrupt lets outputs be written after Ctrl-C, for a program that
// takes it as the end of its input. A second Ctrl-C still ends the process.
func (e *Env) WriteAfterInterrupt() { e.ctx = context.WithoutCancel(e.ctx) }

// Write has write fill the file at path, and makes its folder if need be. The
// file takes its name at [Env.Commit], together with the others; until then an
// earlier file of that name stays whole. The path "-" is standard output.
//
// It replaces only an empty file or an earlier output of the same kind, and neither if
// it is read-only. Several goroutines may write files at once.
func (e *Env) Write(path string, write func(io.Writer) error) error {
	return e.stage(path, true, write)
}

// WriteAll is [Env.Write] for files that are filled together. Write gets a writer
// for each path.
func (e *Env) WriteAll(paths []string, write func([]io.Writer) error) error {
	if len(paths) == 0 {
		return write(nil)
	}
	return e.Write(paths[0], func(first io.Writer) error {
		return e.WriteAll(paths[1:], func(rest []io.Writer) error { return write(append([]io.Writer{first}, rest...)) })
	})
}

// WriteNew is [Env.Write] for a file that must not exist yet. If it does, the
// error matches [fs.ErrExist].
func (e *Env) WriteNew(path string, write func(io.Writer) error) error {
	return e.stage(path, false, write)
}

// Supersede names the files that a program may write. At [Env.Commit], those that an earlier
// run has left and this one has not written are removed, so that the outputs are all of one run.
// An input stays. A read-only file is an error, as it would be if it were written.
func (e *Env) Supersede(paths ...string) error {
	for _, path := range paths {
		old, err := os.Lstat(path)
		switch {
		case err != nil || !old.Mode().IsRegular() || e.inputAt(path, old) != "":
		case readOnly(path, old):
			return fmt.Errorf("%s is of an earlier run, and is read-only: choose another folder", path)
		default:
			e.files.Lock()
			e.outdated = append(e.outdated, path)
			e.files.Unlock()
		}
	}
	return nil
}

func (e *Env) stage(path string, replace bool, write func(io.Writer) error) error {
	if path == "-" {
		e.clearBar()
		return e.fill(e.Stdout, write)
	}
	old, err := e.existing(path, replace)
	switch {
	case err != nil:
		return err
	case old != nil && !old.Mode().IsRegular(): // a device or a pipe cannot be renamed over
		return e.fillFile(path, path, os.O_WRONLY, write)
	}
	return e.stageFile(path, old, replace, func(temp string) error {
		return e.fillFile(path, temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, write)
	})
}

// adopt is [Env.Write] for content that is whole in a private file, which it moves if it can.
func (e *Env) adopt(path, file string) error {
	if old, err := os.Lstat(path); err == nil && !old.Mode().IsRegular() { // A link may lead to another file system.
		return e.Write(path, func(w io.Writer) error {
			f, err := os.Open(file)
			if err != nil {
				return err
			}
			defer f.Close()
			_, err = io.Copy(w, f)
			return err
		})
	}
	old, err := e.existing(path, true)
	if err != nil {
		return err
	}
	return e.stageFile(path, old, true, func(temp string) error { return os.Rename(file, temp) })
}

// stageFile has create make a private file, which will take the name path at [Env.Commit].
// The file that has that name is old, or nil.
func (e *Env) stageFile(path string, old fs.FileInfo, replace bool, create func(temp string) error) error {
	target := resolved(path)
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	temp := tempName(filepath.Dir(target))
	e.files.Lock()
	e.temps = append(e.temps, temp)
	e.files.Unlock()
	if err := e.prepare(path, temp, old, create); err != nil {
		_ = os.Remove(temp)
		return err
	}
	e.files.Lock()
	defer e.files.Unlock()
	e.staged = append(e.staged, stagedFile{temp, target, replace})
	return nil
}

// prepare creates temp, which is private until it is whole, and makes it fit to take
// the name path. The file that has that name is old, or nil.
func (e *Env) prepare(path, temp string, old fs.FileInfo, create func(temp string) error) error {
	if err := create(temp); err != nil {
		return err
	}
	if _, own := e.committed.Load(resolved(path)); old != nil && !own {
		if err := cmp.Or(e.checkKind(path, temp), e.checkGlob(path, temp)); err != nil {
			return err
		}
	}
	mode, err := e.modeOf(temp, old)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	_ = os.Chmod(temp, mode) // not every file system has modes
	return nil
}

func tempName(dir string) string { return filepath.Join(dir, ".perfwarp-"+rand.Text()+".tmp") }

// resolved returns the file that a link leads to, or else the path itself.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// fillFile writes the file at, whose errors go by the name path.
func (e *Env) fillFile(path, at string, mode int, write func(io.Writer) error) error {
	f, err := os.OpenFile(at, mode, 0o600)
	if err == nil {
		err = e.fill(f, write)
		if closeErr := f.Close(); err == nil {
			err = closeErr
		}
	}
	if own, ok := errors.AsType[*fs.PathError](err); ok && own.Path == at {
		return fmt.Errorf("cannot write %s: %w", path, own.Err)
	}
	return err
}

func (e *Env) fill(w io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(cancellable{w, e.ctx.Err}, 64<<10)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

type cancellable struct {
	w         io.Writer
	cancelled func() error
}

func (c cancellable) Write(p []byte) (int, error) {
	if err := c.cancelled(); err != nil {
		return 0, err
	}
	return c.w.Write(p)
}

// Commit gives the files written so far their names. [Run] calls it after a
// success; a long program may call it sooner.
func (e *Env) Commit() error {
	for _, path := range e.outdated {
		if slices.ContainsFunc(e.staged, func(s stagedFile) bool { return s.path == path || s.path == resolved(path) }) {
			continue
		}
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot remove the earlier %s: %w", path, err)
		}
	}
	e.outdated = nil
	for len(e.staged) > 0 {
		s := e.staged[0]
		e.staged = e.staged[1:]
		if err := s.commit(); err != nil {
			_ = os.Remove(s.temp) // so that the program may try another name
			return fmt.Errorf("cannot write %s: %w", s.path, err)
		}
		e.committed.Store(resolved(s.path), nil)
	}
	return e.printErr
}

func (s stagedFile) commit() error {
	if !s.replace {
		// A link fails if the name was taken meanwhile, where a rename would not.
		switch err := os.Link(s.temp, s.path); {
		case err == nil:
			return os.Remove(s.temp)
		case errors.Is(err, fs.ErrExist):
			return fs.ErrExist
		}
	}
	return os.Rename(s.temp, s.path)
}

// discard removes the files that have not got their names.
func (o *outputs) discard() {
	o.files.Lock()
	defer o.files.Unlock()
	for _, temp := range o.temps {
		_ = os.Remove(temp)
	}
	o.temps = nil
}

// WriteFile is [Env.Protect], [Env.Write] and [Env.Commit] for code that does not
// run under [Main], such as a worker of a pipeline.
func WriteFile(ctx context.Context, path string, inputs []string, write func(io.Writer) error) error {
	return WriteFiles(ctx, inputs, func(e *Env) error { return e.Write(path, write) })
}

// WriteFiles is [WriteFile] for all the files that write makes through an [Env].
func WriteFiles(ctx context.Context, inputs []string, write func(*Env) error) error {
	env := &Env{Stdout: os.Stdout, outputs: outputs{ctx: ctx, inputs: inputs}}
	defer env.discard()
	if err := write(env); err != nil {
		return err
	}
	return env.Commit()
}
