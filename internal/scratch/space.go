// Package scratch keeps long lists in a file that is mapped into memory, so that code
// which indexes them as plain slices runs unchanged within a bound on its memory.
//
// The system reads and writes the pages of the file as they are used. A watcher takes them out of
// the process whenever they grow too many, and stops the work if the rest of the process is too large.
package scratch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/perfwarp/perfwarp"
)

// ErrInMemory is the cause of an error for a scratch file that would save no memory.
var ErrInMemory = errors.New("lies in memory itself; choose a folder on a disk")

// A Space hands out the bytes of a file. A nil Space stands for Go's heap. It is safe for concurrent use.
type Space struct {
	file *os.File
	code int64 // These bytes were mapped before the file was, and are mostly the program itself.

	mutex     sync.Mutex // It guards what follows.
	scattered bool
	size      int64    // of the file
	extents   [][]byte // These are the mappings, which cover the file.
	rest      []byte   // This is the unused end of one of them.
}

type spaceKey struct{}

// From returns the space of the call of [Do] that made a context, or nil.
func From(ctx context.Context) *Space {
	s, _ := ctx.Value(spaceKey{}).(*Space)
	return s
}

// Do calls work with a context that has a space in an empty file, and keeps the resident memory of the
// process within so many bytes meanwhile. No list of the space may be used afterwards. The file is left empty.
func Do(ctx context.Context, file *os.File, memory int64, work func(context.Context) error) (err error) {
	if err := checkFile(file); err != nil {
		return err
	}
	s := &Space{file: file}
	if _, s.code, err = resident(); err != nil {
		return err
	}
	if err := s.check(memory); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()

	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, spaceKey{}, s))
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel(nil)
	watcher.Go(func() { cancel(s.watch(ctx, memory)) })

	err = work(ctx)
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// watch checks the memory until the context ends or the bound cannot be kept.
func (s *Space) watch(ctx context.Context, memory int64) error {
	ticker := time.NewTicker(4 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if err := s.check(memory); err != nil {
			return err
		}
	}
}

// check acts well before the bound is reached, since the work goes on between two checks.
func (s *Space) check(memory int64) error {
	own, mapped, err := resident()
	own, mapped = own+s.code, mapped-s.code // Evict cannot take those out.
	switch {
	case err != nil:
		return err
	case own > memory/4*3:
		return fmt.Errorf("%w: %dMB of memory are too few, since what cannot lie in the scratch file takes over three quarters of them",
			perfwarp.ErrLimit, memory/1e6)
	case mapped > (memory-own)/4:
		s.Evict()
	}
	return nil
}

// Evict takes all pages of the file out of the process. They come back as they are used.
func (s *Space) Evict() {
	s.mutex.Lock()
	extents := s.extents
	s.mutex.Unlock()
	for _, extent := range extents {
		evict(extent)
	}
}

// ExpectScattered tells that the lists which are made from now on will be used at thousands of places
// at once. The system then reads single pages, each of which costs far less to bring back than a run of them.
func (s *Space) ExpectScattered() {
	if s != nil {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.scattered = true
	}
}

// take returns n bytes that are zero. If the file cannot grow, it panics with a value for [Catch].
func (s *Space) take(n int) []byte {
	const (
		alignment   = 16
		leastExtent = 16 << 20 // It is a multiple of every size of page.
	)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	n = roundUp(n, alignment)
	if n > len(s.rest) {
		size := roundUp(max(n, int(s.size/64)), leastExtent)
		extent, err := extend(s.file, s.size, size)
		if err != nil {
			panic(failure{fmt.Errorf("the scratch file %s cannot grow to %dMB: %w", s.file.Name(), (s.size+int64(size))/1e6, err)})
		}
		if s.scattered {
			adviseScattered(extent)
		}
		s.size, s.extents, s.rest = s.size+int64(size), append(s.extents, extent), extent
	}
	bytes := s.rest[:n]
	s.rest = s.rest[n:]
	return bytes
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// A failure is why a list could not be made.
type failure struct{ error }

// Catch sets an error if a list could not be made. Each entry to code that makes lists defers it.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.error
	default:
		panic(cause)
	}
}

func (s *Space) close() error {
	var err error
	for _, extent := range s.extents {
		err = errors.Join(err, unmap(extent))
	}
	return errors.Join(err, s.file.Truncate(0))
}
