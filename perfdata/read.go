package perfdata

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/perfdata/internal/symbol"
)

// Read reads a whole recording in the file or the pipe form, gzipped or not.
// The file form has its event names at the end, so it is held in memory unless
// r is an [io.ReaderAt] and an [io.Seeker], as files are.
//
// Cancelling ctx interrupts a blocked read if r has a SetReadDeadline method.
func Read(ctx context.Context, r io.Reader, opts Options) (*Recording, error) {
	s, err := newSource(ctx, r, newStore(opts), opts)
	if err != nil {
		return nil, err
	}
	return s.readAll(func() {})
}

// ReadFile is [Read] for a path, which may also be the folder that
// perf record --threads writes.
func ReadFile(ctx context.Context, path string, opts Options) (*Recording, error) {
	return readFile(ctx, path, newStore(opts), opts)
}

func readFile(ctx context.Context, path string, store *symbol.Store, opts Options) (*Recording, error) {
	s, err := openSource(ctx, path, store, opts)
	if err != nil {
		return nil, err
	}
	return s.readAll(func() {})
}

func (s *source) readAll(pause func()) (*Recording, error) {
	defer s.close()
	s.keep = true
	if err := s.run(func() bool { pause(); return true }); err != nil {
		return nil, err
	}
	return s.result(), nil
}

// ReadFiles reads several recordings in parallel, such as one for each rank of an MPI job, and
// combines them with [Merge]. Each binary's symbols are read once. With more than one path,
// Options.Progress counts files and Options.Name is not used. It is an error if the recordings
// have no event in common.
func ReadFiles(ctx context.Context, paths []string, opts Options) (*Recording, error) {
	if len(paths) == 1 {
		return ReadFile(ctx, paths[0], opts)
	}
	store, progress := newStore(opts), opts.Progress
	opts.Name, opts.Progress = "", nil
	var mu sync.Mutex
	var done int64
	parts := make([]*Recording, len(paths))
	err := parallel.Each(ctx, len(paths), func(i int) (err error) {
		parts[i], err = readFile(ctx, paths[i], store, opts)
		if progress != nil {
			mu.Lock()
			defer mu.Unlock()
			done++
			progress(done, int64(len(paths)))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	labelFiles(paths, parts)
	merged := Merge(parts...)
	if !merged.sampled() && slices.ContainsFunc(parts, (*Recording).sampled) {
		other := max(slices.IndexFunc(parts, func(r *Recording) bool { return r.DefaultEvent() != parts[0].DefaultEvent() }), 0)
		return nil, diag.Errorf(perfwarp.Place{File: paths[other]}, "the recordings have no event in common: this one has %q, and %s has %q",
			parts[other].DefaultEvent(), paths[0], parts[0].DefaultEvent())
	}
	return merged, nil
}

// Follow is [Read] for the pipe of a program that is still running. While
// records arrive, it calls show with the recording so far, leaving at least the
// given interval between calls.
//
// Show runs on another goroutine, so that perf is not held up, but never twice
// at once nor after Follow returns. It may keep its argument.
func Follow(ctx context.Context, r io.Reader, interval time.Duration, show func(*Recording), opts Options) (*Recording, error) {
	s, err := newSource(ctx, r, newStore(opts), opts)
	if err != nil {
		return nil, err
	}
	snapshots, idle, done := make(chan *Recording, 1), make(chan struct{}, 1), make(chan struct{})
	var group errgroup.Group
	group.Go(parallel.Guard(func() error {
		for {
			select {
			case <-done:
				return nil
			case <-time.After(interval):
			}
			idle <- struct{}{}
			select {
			case <-done:
				return nil
			case snapshot := <-snapshots:
				show(snapshot)
			}
		}
	}))
	whole, err := s.readAll(func() {
		select {
		case <-idle:
			snapshots <- s.snapshot()
		default:
		}
	})
	close(done)
	if err = cmp.Or(err, group.Wait()); err != nil {
		return nil, err
	}
	return whole, nil
}
