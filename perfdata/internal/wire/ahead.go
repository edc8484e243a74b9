package wire

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/perfwarp/perfwarp/internal/parallel"
)

const (
	// aheadBytes is the file size from which decoding on a second core saves time.
	aheadBytes = 4 << 20
	// aheadBatches is how far the decoder may run ahead. It covers a whole round of large buffers,
	// since a round is decoded completely before any of it is released.
	aheadBatches = 32
)

// Stream yields the records in time order, each as soon as no earlier one can
// follow. A batch is valid until use returns. Stream can be called once.
//
// A large file is decoded on another core. A pipe is not: its header changes,
// and a read that blocks could not be ended.
func (f *File) Stream(ctx context.Context, use func(Batch) bool) error {
	yield := func(b Batch) bool {
		defer recycle(b.Records)
		return use(b)
	}
	if f.Pipe || f.Size < aheadBytes || runtime.GOMAXPROCS(0) == 1 {
		return f.stream(ctx, yield)
	}
	return f.streamAhead(ctx, yield)
}

func (f *File) streamAhead(ctx context.Context, yield func(Batch) bool) (err error) {
	full, empty := make(chan Batch, aheadBatches), make(chan []Record, aheadBatches+2)
	decoding, stop := context.WithCancel(ctx)
	var decoder errgroup.Group
	decoder.Go(parallel.Guard(func() error {
		defer close(full)
		return f.stream(decoding, func(b Batch) bool {
			select {
			case f.batch = <-empty:
			default:
				f.batch = nil
			}
			full <- b
			return true
		})
	}))
	stopped := true // It stays true if the caller stops the loop early.
	defer func() {
		stop()
		for range full {
			continue
		}
		if failure := decoder.Wait(); !stopped {
			err = failure
		}
	}()
	for b := range full {
		if !yield(b) {
			return nil
		}
		empty <- b.Records
	}
	stopped = false
	return nil
}
