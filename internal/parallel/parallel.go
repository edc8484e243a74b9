// Package parallel runs work on all cores, stops it on cancellation, and
// returns a worker's panic as an error, since the library runs inside other
// people's programs.
package parallel

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Guard returns f with a panic turned into its error. Wrap the body of every
// goroutine in it.
func Guard(f func() error) func() error {
	return func() (err error) {
		defer func() {
			if v := recover(); v != nil {
				err = fmt.Errorf("perfwarp: internal error: %v\n%s", v, debug.Stack())
			}
		}()
		return f()
	}
}

// Workers returns how many workers [For] uses for n tasks.
func Workers(n int) int { return max(1, min(n, runtime.GOMAXPROCS(0))) }

// For calls f for each task in [0, n) and waits for all. The worker number, in
// [0, workers), indexes scratch space. If tasks fail, the error is that of the
// lowest one, so it does not depend on scheduling.
func For(ctx context.Context, workers, n int, f func(worker, task int) error) error {
	type failure struct {
		task int
		err  error
	}
	var (
		next     atomic.Int64
		group    errgroup.Group
		failures = make([]failure, workers)
	)
	for worker := range workers {
		own := &failures[worker]
		loop := Guard(func() error {
			for {
				own.task = int(next.Add(1)) - 1
				if own.task >= n {
					return nil
				}
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := f(worker, own.task); err != nil {
					return err
				}
			}
		})
		group.Go(func() error {
			own.err = loop()
			if own.err != nil {
				next.Store(int64(n))
			}
			return own.err
		})
	}
	if group.Wait() == nil {
		return nil
	}
	first := failure{task: n}
	for _, f := range failures {
		if f.err != nil && f.task < first.task {
			first = f
		}
	}
	return first.err
}

// Each calls f for each task in [0, n), as [For] does on all cores.
func Each(ctx context.Context, n int, f func(task int) error) error {
	return For(ctx, Workers(n), n, func(_, task int) error { return f(task) })
}

// Ranges calls f on consecutive ranges of [0, n) of the given size. The ranges
// do not depend on the number of cores, so neither do sums kept by range.
func Ranges(ctx context.Context, n, size int, f func(lo, hi int) error) error {
	return Each(ctx, (n+size-1)/size, func(task int) error { return f(task*size, min(n, (task+1)*size)) })
}

// Do is [Ranges] for a pass that is short and cannot fail. A panic reaches the
// caller, as it would from a plain loop.
func Do(n, size int, f func(lo, hi int)) {
	if 0 < n && n <= size {
		f(0, n)
		return
	}
	err := Ranges(context.Background(), n, size, func(lo, hi int) error {
		f(lo, hi)
		return nil
	})
	if err != nil {
		panic(err)
	}
}
