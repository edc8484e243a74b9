package record

import (
	"bytes"
	"cmp"
	"io"
	"sync"
)

// A spool buffers perf's output as fast as it comes. A reader pauses whenever it loads symbols,
// and if perf had to wait for it, the kernel would drop records.
type spool struct {
	mu      sync.Mutex
	changed sync.Cond
	data    bytes.Buffer
	err     error // of the source, once it has ended
}

// spoolBytes is the backlog at which perf does have to wait.
const spoolBytes = 256 << 20

func newSpool() *spool {
	s := new(spool)
	s.changed.L = &s.mu
	return s
}

// await returns once the backlog is at most a number of bytes.
func (s *spool) await(backlog int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.data.Len() > backlog {
		s.changed.Wait()
	}
}

func (s *spool) Write(b []byte) (int, error) {
	s.await(spoolBytes)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changed.Broadcast()
	return s.data.Write(b)
}

// end marks the end of the data. After that data the reader gets err, or io.EOF if err is nil.
func (s *spool) end(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(err, io.EOF)
	s.changed.Broadcast()
}

func (s *spool) Read(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.data.Len() == 0 {
		if s.err != nil {
			return 0, s.err
		}
		s.changed.Wait()
	}
	s.changed.Broadcast()
	return s.data.Read(b)
}
