// Package wire decodes the containers and records of perf.data, and puts the
// records in time order. It knows nothing of threads or symbols.
package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// Config is what a [File] needs of a reader's options.
type Config struct {
	Name        string
	KeepPartial bool
	Limits      perfwarp.Limits
}

// A File is a recording that is being read.
type File struct {
	Header
	// Pipe says that the header is part of the records. Otherwise the header
	// does not change after Open.
	Pipe bool
	// Directory says that the records are in other files; see [File.AddPart].
	Directory bool
	// Size is the number of bytes of records, or 0 if unknown.
	Size int64
	// Counts holds the number of records of each type so far.
	Counts [128]int64

	config     Config
	big        bool
	unfinished bool // perf was killed before it finished the file.
	cut        bool // A warning has reported that the file is cut.

	stored  int64 // This counts the bytes read from a pipe stream, before gzip is undone.
	parts   []*part
	current *part
	chains  chainTable
	totals  map[counter]uint64
	scratch []byte
	ordering

	mu       sync.Mutex
	warnings diag.Warnings
}

const (
	pipeHeaderSize = 16
	fileHeaderSize = 104
)

// Open reads the header of a recording. The file form has its event names and
// build ids at the end, so unless r can seek it is read into memory.
func Open(r io.Reader, config Config) (*File, error) {
	config.Limits = config.Limits.OrDefault()
	f := &File{Header: newHeader(), config: config, totals: make(map[counter]uint64)}
	if err := f.open(r); err != nil {
		return nil, diag.At(perfwarp.Place{File: config.Name}, err)
	}
	return f, nil
}

func (f *File) open(r io.Reader) error {
	whole := seekable(r)
	if whole != nil {
		r = io.NewSectionReader(whole, 0, whole.Size())
	}
	stream, err := input.Decompress(readerFunc(func(b []byte) (int, error) {
		n, err := r.Read(b)
		f.stored += int64(n)
		return n, err
	}), f.config.Limits)
	if err != nil {
		return err
	}
	if f.Pipe, err = f.readMagic(stream); err != nil {
		return err
	}
	f.chains.big = f.big
	if f.Pipe {
		f.addPart(f.config.Name, stream, 0)
		f.parts[0].outer.size = pipeHeaderSize
		if isPlain(whole) {
			f.Size = whole.Size()
		}
		return nil
	}
	if !isPlain(whole) {
		if whole, err = f.readWhole(stream); err != nil {
			return err
		}
	}
	return f.readHeader(whole)
}

// seekable returns the rest of r if it allows random access, or else nil.
func seekable(r io.Reader) *io.SectionReader {
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, err1 := file.Seek(0, io.SeekCurrent)
	end, err2 := file.Seek(0, io.SeekEnd)
	if err1 != nil || err2 != nil || end <= start {
		return nil
	}
	return io.NewSectionReader(file, start, end-start)
}

// isPlain reports whether the input allows random access and is not gzipped.
func isPlain(whole *io.SectionReader) bool {
	if whole == nil {
		return false
	}
	var magic [8]byte
	n, _ := whole.ReadAt(magic[:], 0)
	return input.Detect(magic[:n]) == input.PerfData
}

func (f *File) readWhole(r io.Reader) (*io.SectionReader, error) {
	var all bytes.Buffer
	limit := f.config.Limits.DocumentBytes
	n, err := all.ReadFrom(io.LimitReader(r, limit+1))
	switch {
	case n > limit:
		return nil, diag.Limit("bytes in a perf.data file that is gzipped or piped, and so held whole", limit, "Limits.DocumentBytes")
	case errors.Is(err, perfwarp.ErrTruncated):
		err = f.KeepCut(perfwarp.Place{File: f.config.Name, Offset: n}, err)
	}
	return io.NewSectionReader(bytes.NewReader(all.Bytes()), 0, n), err
}

func (f *File) readMagic(r *bufio.Reader) (pipe bool, err error) {
	head, err := r.Peek(pipeHeaderSize) // Peek no further, as a live stream may pause here.
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	switch magic := string(head[:min(8, len(head))]); magic {
	case "PERFILE2", "2ELIFREP":
		f.big = magic == "2ELIFREP"
	case "PERFFILE":
		return false, diag.Formatf("this is the first version of perf.data, from before Linux 3.4, which is not supported")
	default:
		return false, input.WrongKind(f.config.Name, input.Head(r), input.PerfData)
	}
	c := cursor{b: head[8:], big: f.big}
	switch size := c.u64(); {
	case c.short:
		return false, f.cutAt(int64(len(head)), "its header")
	case size != pipeHeaderSize && size < fileHeaderSize:
		return false, fmt.Errorf("the recording is damaged: no header has %d bytes", size)
	default:
		return size == pipeHeaderSize, nil
	}
}

func (f *File) cutAt(offset int64, inside string) error {
	return diag.At(perfwarp.Place{File: f.config.Name, Offset: offset}, diag.Truncatedf("the recording ends inside %s", inside))
}

// KeepCut turns an error about a truncated file into a warning if Config.KeepPartial is set. It
// returns any other error with its place.
func (f *File) KeepCut(p perfwarp.Place, err error) error {
	if !errors.Is(err, perfwarp.ErrTruncated) || !f.config.KeepPartial {
		return diag.At(p, err)
	}
	if e, ok := errors.AsType[*perfwarp.Error](err); ok {
		p, err = e.Place, e.Err
	}
	if !f.cut {
		f.warnAt(p, "%v; the result is partial", err)
	}
	f.cut = true
	return nil
}

// AddPart adds one of the files of bare records of the directory form.
func (f *File) AddPart(name string, r io.Reader, size int64) {
	f.addPart(name, r, 0)
	f.Size += size
}

func (f *File) addPart(name string, r io.Reader, offset int64) {
	outer := scanner{r: bufio.NewReaderSize(r, bufferSize), big: f.big, offset: offset}
	f.parts = append(f.parts, &part{file: f, name: name, outer: outer})
}

// Warnings returns the warnings so far. It may be called at any time.
func (f *File) Warnings() []perfwarp.Warning {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.warnings.List()
}

func (f *File) warnf(format string, args ...any) { f.warnAt(f.current.place(), format, args...) }

func (f *File) warnAt(p perfwarp.Place, format string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.warnings.Addf(p, format, args...)
}
