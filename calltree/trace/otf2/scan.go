package otf2

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/perfwarp/perfwarp/internal/parallel"
)

// A batch has many records, since waking another core for it costs as much as decoding a thousand.
// The first batch of a location is small, because the survey seldom needs more.
const firstRecords, batchRecords = 1 << 11, 1 << 14

var batches = sync.Pool{New: func() any { return new([batchRecords]record) }}

// errEnough ends the scan of a location early.
var errEnough = errors.New("no more records are needed")

// scanOne decodes a location, and hands on each batch of its records, which take must release.
// The buffer is kept for the next call.
func (a *archive) scanOne(ctx context.Context, l *location, buffer *[]byte, take func(*decoder, []record) error) error {
	d, err := a.newDecoder(l, *buffer)
	if err != nil {
		return err
	}
	defer func() {
		*buffer = d.buffer
		d.close()
	}()
	for most := firstRecords; err == nil; most = batchRecords {
		if err := ctx.Err(); err != nil {
			return err
		}
		var records []record
		records, err = d.decode(batches.Get().(*[batchRecords]record)[:0], most)
		stop := take(d, records)
		if errors.Is(stop, errEnough) {
			return nil
		} else if stop != nil {
			return stop
		}
	}
	if err == io.EOF { //nolint:errorlint // The decoder returns it bare, and a wrapped one is a fault.
		return nil
	}
	return err
}

func release(records []record) { batches.Put((*[batchRecords]record)(records[:batchRecords])) }

// A scanFunc visits the records of one location, which are valid only during each call.
type scanFunc func(visit func(*decoder, []record) error) error

// scanEach runs a function for each thread, on all cores.
func (a *archive) scanEach(ctx context.Context, each func(*location, scanFunc) error) error {
	buffers := make([][]byte, parallel.Workers(len(a.byThread)))
	return parallel.For(ctx, len(buffers), len(a.byThread), func(worker, thread int) error {
		l := a.byThread[thread]
		return each(l, func(visit func(*decoder, []record) error) error {
			return a.scanOne(ctx, l, &buffers[worker], func(d *decoder, records []record) error {
				defer release(records)
				return visit(d, records)
			})
		})
	})
}

// A feed brings the records of some locations from the core that decodes them.
type feed chan delivery

// A delivery is some records, or the end of a location.
type delivery struct {
	records []record // It is nil at the end.
	err     error
}

// A scanner gives the records of some locations, one location after another, while other cores decode those that come next.
type scanner struct {
	feeds []feed // Location i comes through feed i modulo their number.
	at    int
	stop  context.CancelFunc
	group sync.WaitGroup
}

// newScanner starts decoding. The caller closes the scanner.
func (a *archive) newScanner(ctx context.Context, locations []*location) *scanner {
	const mostWorkers, ahead = 8, 2 // One visitor cannot keep up with more workers.
	s := &scanner{feeds: make([]feed, min(parallel.Workers(len(locations)), mostWorkers))}
	ctx, s.stop = context.WithCancel(ctx)
	for worker := range s.feeds {
		out := make(feed, ahead)
		s.feeds[worker] = out
		s.group.Go(func() {
			defer close(out)
			var buffer []byte
			for i := worker; i < len(locations) && ctx.Err() == nil; i += len(s.feeds) {
				out <- delivery{err: parallel.Guard(func() error {
					return a.scanOne(ctx, locations[i], &buffer, func(_ *decoder, records []record) error {
						out <- delivery{records: records}
						return nil
					})
				})()}
			}
		})
	}
	return s
}

// next visits the records of the next location, which are valid only during each call.
func (s *scanner) next(ctx context.Context, visit func([]record) error) error {
	from := s.feeds[s.at%len(s.feeds)]
	s.at++
	for d := range from {
		if d.records == nil {
			return d.err
		}
		err := visit(d.records)
		release(d.records)
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (s *scanner) close() {
	s.stop()
	for _, f := range s.feeds {
		for range f { // Draining lets a worker see that it is stopped.
		}
	}
	s.group.Wait()
}
