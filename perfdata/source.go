package perfdata

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/perfdata/internal/symbol"
	"github.com/perfwarp/perfwarp/perfdata/internal/wire"
)

// A source is an open recording, and the state of its replay.
type source struct {
	*replay
	ctx     context.Context
	file    *wire.File
	cleanup []func()
	// mayBlock says that the next batch may be long in coming.
	mayBlock bool
}

func newStore(opts Options) *symbol.Store {
	return &symbol.Store{Root: opts.SymFS, Lines: opts.SourceLines, Inlined: !opts.NoInline, Limits: opts.Limits}
}

// newSource reads the header of r, which is a whole recording in one file.
func newSource(ctx context.Context, r io.Reader, store *symbol.Store, opts Options) (*source, error) {
	s := &source{ctx: ctx}
	err := s.start(r, store, opts)
	if err == nil && s.file.Directory {
		err = diag.At(perfwarp.Place{File: opts.Name}, diag.Formatf("this is only the header of a recording made with --threads: open its folder"))
	}
	return s.orClose(err)
}

// openSource opens a file, or the folder that perf record --threads writes.
func openSource(ctx context.Context, path string, store *symbol.Store, opts Options) (*source, error) {
	s := &source{ctx: ctx}
	opts.Name = cmp.Or(opts.Name, path)
	f, folder, err := openHeader(path)
	if err != nil {
		return nil, err
	}
	s.cleanup = append(s.cleanup, func() { _ = f.Close() })
	err = s.start(f, store, opts)
	if err == nil && s.file.Directory {
		err = s.addParts(folder)
	}
	if err == nil {
		s.origin.folder = folder
	}
	return s.orClose(err)
}

func openHeader(path string) (f *os.File, folder string, err error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if f, _, err := symbol.OpenRegular(filepath.Join(path, "data")); err == nil {
			return f, path, nil
		}
	}
	f, err = input.Open(path)
	return f, filepath.Dir(path), err
}

// addParts opens data.0, data.1 and so on.
func (s *source) addParts(folder string) error {
	for n := 0; ; n++ {
		path := filepath.Join(folder, fmt.Sprint("data.", n))
		f, info, err := symbol.OpenRegular(path)
		if errors.Is(err, fs.ErrNotExist) {
			return s.checkParts(folder, n)
		} else if err != nil {
			return input.PathError(path, err)
		}
		if info.Size() == 0 {
			_ = f.Close()
			continue
		}
		s.cleanup = append(s.cleanup, func() { _ = f.Close() })
		s.file.AddPart(path, f, info.Size())
	}
}

// checkParts reports a missing file data.N. One is missing if there are none, or if a later one
// exists.
func (s *source) checkParts(folder string, found int) error {
	entries, _ := os.ReadDir(folder) // Without a listing there is nothing to compare.
	later := slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		var n int
		_, err := fmt.Sscanf(e.Name(), "data.%d", &n)
		return err == nil && n > found
	})
	if found > 0 && !later {
		return nil
	}
	return s.file.KeepCut(perfwarp.Place{File: s.opts.Name}, diag.Truncatedf("the recording's folder lacks data.%d", found))
}

func (s *source) start(r io.Reader, store *symbol.Store, opts Options) (err error) {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	if pipe, ok := r.(interface{ SetReadDeadline(time.Time) error }); ok {
		stop := context.AfterFunc(s.ctx, func() { _ = pipe.SetReadDeadline(time.Now()) })
		s.cleanup = append(s.cleanup, func() { stop() })
	}
	opts.Limits = opts.Limits.OrDefault()
	if s.file, err = wire.Open(r, wire.Config{Name: opts.Name, KeepPartial: opts.KeepPartial, Limits: opts.Limits}); err != nil {
		return cmp.Or(s.ctx.Err(), err)
	}
	s.replay = &replay{
		resolver:  newResolver(&s.file.Header, store, opts),
		tasks:     make(map[int32]*task),
		processes: make(map[int32]*process),
	}
	s.live, s.cleanup = s.file.Size == 0, append(s.cleanup, s.kernel.loading.Wait)
	s.addNewEvents(s.header)
	if f, ok := r.(fs.File); ok && !s.live {
		if info, err := f.Stat(); err == nil {
			s.origin.written = info.ModTime()
		}
	}
	if opts.SymFS != "" {
		if _, err := os.Stat(opts.SymFS); err != nil {
			return input.PathError(opts.SymFS, err)
		}
	}
	if opts.Kallsyms != "" {
		var symbols *symbol.Kernel
		symbols, err = store.Kernel(opts.Kallsyms)
		s.useKernel(symbols)
	}
	return err
}

func (s *source) orClose(err error) (*source, error) {
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *source) close() {
	for _, f := range s.cleanup {
		f()
	}
	s.cleanup = nil
}

// run replays the recording, and calls pause after each batch of records. It
// stops early if that returns false.
func (s *source) run(pause func() bool) error {
	var failure error
	stopped := false
	err := s.file.Stream(s.ctx, func(b wire.Batch) bool {
		failure = s.applyBatch(b)
		stopped = failure != nil || !pause()
		return !stopped
	})
	if err == nil && !stopped {
		s.addNewEvents(s.header)
		s.finish()
		s.checkStacks()
		if s.live && s.keep {
			s.renameAll()
		}
		if s.opts.Progress != nil && s.file.Size > 0 {
			s.opts.Progress(s.file.Size, s.file.Size)
		}
		pause()
	}
	return cmp.Or(failure, err)
}

func (s *source) applyBatch(b wire.Batch) error {
	s.addNewEvents(s.header)
	s.round, s.mayBlock = b.Round, s.live && !b.Full()
	for i := range b.Records {
		s.apply(&b.Records[i])
		if err := s.checkLimits(b.Done); err != nil {
			return diag.At(perfwarp.Place{File: s.opts.Name}, err)
		}
	}
	s.checkStacks()
	if s.opts.Progress != nil {
		s.opts.Progress(b.Done, s.file.Size)
	}
	return s.ctx.Err()
}

// checkLimits refuses a recording that takes too much memory. Decompression and the replay each
// multiply the size of a file, so the memory is also bounded relative to the bytes read.
func (s *source) checkLimits(read int64) error {
	const stackBytes, siteBytes, mappingBytes, threadBytes = 48, 256, 512, 512 // These sizes are estimates.
	held := s.stacks.made*stackBytes + s.sites*siteBytes + s.mappings*mappingBytes + int64(len(s.all))*threadBytes
	switch limits := &s.opts.Limits; {
	case len(s.all) > limits.Threads:
		return diag.Limit("threads", int64(limits.Threads), "Limits.Threads")
	case s.stacks.deepest > limits.Depth:
		return diag.Limit("frames in a stack", int64(limits.Depth), "Limits.Depth")
	case held > limits.DocumentBytes && held/int64(limits.Expansion) > read:
		return diag.Limit("bytes of stacks, mappings and threads for each byte of the file", int64(limits.Expansion), "Limits.Expansion")
	}
	return nil
}

func (s *source) allWarnings() []Warning {
	return slices.Concat(s.file.Warnings(), s.notes(s.opts.Name), s.warnings.List())
}

// result returns the recording so far. It shares its threads with the replay.
func (s *source) result() *Recording {
	s.labelRanks()
	r := s.recording(s.header)
	r.Binaries, r.Warnings = slices.Clip(s.binaries), s.allWarnings()
	return r
}

// snapshot returns the recording so far, with copies of the threads, so that the replay can go on.
// The copies share the elements of their slices, which the replay appends to but never changes.
func (s *source) snapshot() *Recording {
	r := s.result()
	r.Threads = cloneThreads(r.Threads)
	return r
}
