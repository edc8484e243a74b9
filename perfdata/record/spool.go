package record

import (
	"bytes"
	"io"
	"sync"
)

// A spool takes perf's output as fast as it comes. A reader pauses whenever it
// loads symbols, and if perf had to wait for it, the kernel would drop records.
type spool struct {
	mu      sync.Mutex
	changed sync.Cond
	data    bytes.Buffer
	err     error // of the source, once it has ended
}

// spoolBytes is the backlog at which perf does have to wait.
const spoolBytes = 256 << 20

// newSpool reads source until that ends or is closed.
func newSpool(source io.Reader) *spool {
	s := new(spool)
	s.changed.L = &s.mu
	go func() {
		chunk := make([]byte, 64<<10)
		for {
			n, err := source.Read(chunk)
			if s.add(chunk[:n], err); err != nil {
				return
			}
		}
	}()
	return s
}

func (s *spool) add(b []byte, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.data.Len() > spoolBytes {
		s.changed.Wait()
	}
	s.data.Write(b)
	s.err = err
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
