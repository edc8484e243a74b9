package paraver

import (
	"context"
	"runtime"
	"sync"

	"github.com/perfwarp/perfwarp/internal/parallel"
)

// maxWorkers bounds the parsers. This many outrun the single goroutine that consumes their blocks.
const maxWorkers = 8

// A block is a run of whole lines, and what a worker made of them.
type block struct {
	text   []byte
	offset int64
	read   int64 // bytes of the file taken so far
	err    error // what follows the lines: io.EOF, or a fault
	parsed
	output []byte

	done chan struct{}
}

// A stream reads a text in blocks, processes them on all cores, and returns them in order. The
// workers take turns to read and decompress, while the others process their blocks.
type stream struct {
	ctx         context.Context
	stop        context.CancelFunc
	workers     sync.WaitGroup
	free, queue chan *block
	current     *block
	work        func(*block)

	turn  sync.Mutex // guards what follows
	text  *text
	ended bool
	large chan struct{} // It holds a token while a block with a very long line is in use.
	spare block         // These are the buffers of the last such block, kept for the next.
}

func newStream(ctx context.Context, t *text, work func(*block)) *stream {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	blocks := 2*workers + 2
	s := &stream{text: t, work: work, free: make(chan *block, blocks), queue: make(chan *block, blocks), large: make(chan struct{}, 1)}
	s.ctx, s.stop = context.WithCancel(ctx)
	for range blocks {
		s.free <- &block{done: make(chan struct{}, 1)}
	}
	for range workers {
		s.workers.Go(s.run)
	}
	return s
}

func (s *stream) run() {
	for b := s.read(); b != nil; b = s.read() {
		if err := parallel.Guard(func() error { s.work(b); return nil })(); err != nil {
			b.lines, b.err = nil, err
		}
		b.done <- struct{}{}
	}
}

// read fills and queues the next block, or returns nil if there is none.
func (s *stream) read() *block {
	s.turn.Lock()
	defer s.turn.Unlock()
	if s.ended || s.ctx.Err() != nil {
		return nil
	}
	select {
	case s.large <- struct{}{}:
	case <-s.ctx.Done():
		return nil
	}
	var b *block
	select {
	case b = <-s.free:
	case <-s.ctx.Done():
		return nil
	}
	if s.spare.text != nil {
		b.text, b.numbers, b.output, s.spare = s.spare.text, s.spare.numbers, s.spare.output, block{}
	}
	buf := b.text
	b.text, b.offset = buf[:0], s.text.offset
	b.err = parallel.Guard(func() (err error) { b.text, err = s.text.next(buf); return err })()
	b.read, s.ended = s.text.file.done.Load(), b.err != nil
	if !b.isLarge() {
		<-s.large
	}
	s.queue <- b
	return b
}

func (b *block) isLarge() bool { return cap(b.text) > 8*blockBytes }

// next returns the next block, which is valid until the next call. It must not
// be called after a block with an error.
func (s *stream) next() (*block, error) {
	if b := s.current; b != nil {
		if b.isLarge() {
			if len(b.text) > blockBytes {
				s.spare = *b
			}
			*b = block{done: b.done}
			<-s.large
		}
		s.current = nil
		s.free <- b
	}
	select {
	case b := <-s.queue:
		<-b.done
		s.current = b
		return b, s.ctx.Err()
	case <-s.ctx.Done():
		return nil, s.ctx.Err()
	}
}

// close returns once no goroutine reads the text any more.
func (s *stream) close() {
	s.stop()
	s.workers.Wait()
}
