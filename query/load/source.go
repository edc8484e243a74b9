package load

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// A source is a file or a folder that is open, with the options for reading it.
type source struct {
	ctx  context.Context
	path string
	TableOptions
	metrics []string // If there are any, a profile needs no others.

	format  *format
	file    *os.File
	regular bool          // It is no pipe, so a reader may open the path again.
	content *bufio.Reader // It is unpacked and unread. For a folder it is nil.
	kind    input.Kind
	begins  []byte // This is the result of start, once that is known.
}

// open opens a file or a folder and finds its format. The caller closes s.file.
func open(ctx context.Context, path string, opts TableOptions) (*source, error) {
	s := &source{ctx: ctx, path: path, TableOptions: opts}
	if err := s.open(); err != nil {
		return nil, err
	}
	s.format = formatOf(s)
	return s, nil
}

func (s *source) open() (err error) {
	if s.file, err = os.Open(s.path); err != nil {
		return input.PathError(s.path, err)
	}
	if err := s.readHead(); err != nil {
		_ = s.file.Close() // It was only read.
		return input.PathError(s.path, err)
	}
	return nil
}

func (s *source) readHead() error {
	info, err := s.file.Stat()
	if err != nil || info.IsDir() {
		return err
	}
	s.regular = info.Mode().IsRegular()
	unpacked, err := input.Decompress(s.file, s.Limits) // A pprof file is gzip already, and may be gzipped again.
	if err != nil {
		return err
	}
	if s.content, err = input.Text(unpacked, s.Limits); err != nil {
		return err
	}
	head, err := s.content.Peek(input.HeadBytes)
	if len(head) == 0 && !errors.Is(err, io.EOF) {
		return err
	}
	s.kind = input.Detect(head)
	return nil
}

func (s *source) isFolder() bool { return s.content == nil }

// startBytes is how far into a file the formats without a mark are looked for.
const startBytes = 1 << 20

// start returns the first startBytes of the content, which stays unread.
func (s *source) start() []byte {
	if s.begins == nil {
		s.begins, _ = io.ReadAll(io.LimitReader(s.content, startBytes)) // The content repeats an error to its reader.
		s.content = input.Buffer(io.MultiReader(bytes.NewReader(s.begins), s.content))
	}
	return s.begins
}

// refuse returns the error for a source that is not what the caller wants.
func (s *source) refuse(want string) error {
	return diag.At(perfwarp.Place{File: s.path}, diag.Formatf("this is %s, not %s", s.format.name, want))
}

func (s *source) profile() (*calltree.Profile, error) {
	if s.format.profile == nil {
		return nil, s.refuse("a profile, recording or trace")
	}
	if s.Snapshots && !isCaliper(s) && !isJSONSplit(s) && !isJSONRecords(s) {
		return nil, s.refuse("a time series of Caliper")
	}
	return s.format.profile(s)
}

// with opens a source for the time of one call.
func with[T any](ctx context.Context, path string, opts TableOptions, read func(*source) (T, error)) (T, error) {
	s, err := open(ctx, path, opts)
	if err != nil {
		var none T
		return none, err
	}
	defer s.file.Close()
	return read(s)
}
