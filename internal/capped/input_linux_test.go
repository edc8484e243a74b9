package capped

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/perfwarp/perfwarp/internal/perftest"
)

const (
	mib = 1 << 20
	// These lie just within the defaults of Limits.
	line     = 63 * mib
	document = 255 * mib
	quarter  = 63 * mib
	small    = 8*mib - 1024
	threads  = 1<<20 - 8
	depth    = 1<<20 - 8
)

// A writer makes an input. Its errors stay in the buffer.
type writer func(*bufio.Writer)

func (write writer) create(path string) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write.to(f), f.Close())
}

func (write writer) to(w io.Writer) error {
	buffer := bufio.NewWriterSize(w, mib)
	write(buffer)
	return buffer.Flush()
}

func text(s string) writer { return func(w *bufio.Writer) { _, _ = w.WriteString(s) } }

func join(parts ...writer) writer {
	return func(w *bufio.Writer) {
		for _, write := range parts {
			write(w)
		}
	}
}

// times writes a unit n times, with each "@" as a count from 100 and each "^" as one less.
func times(n int, unit string) writer {
	return func(w *bufio.Writer) {
		if !strings.ContainsAny(unit, "@^") {
			block := strings.Repeat(unit, min(n, mib/len(unit)+1))
			for left := n * len(unit); left > 0; left -= len(block) {
				_, _ = w.WriteString(block[:min(left, len(block))])
			}
			return
		}
		for i := range int64(n) {
			buf, rest := w.AvailableBuffer(), unit
			for at := strings.IndexAny(rest, "@^"); at >= 0; at = strings.IndexAny(rest, "@^") {
				count := 100 + i
				if rest[at] == '^' {
					count--
				}
				buf, rest = strconv.AppendInt(append(buf, rest[:at]...), count, 10), rest[at+1:]
			}
			_, _ = w.Write(append(buf, rest...))
		}
	}
}

// fill writes a head, a unit as often as fits in size bytes, and a tail.
func fill(size int, head, unit, tail string) writer {
	const digits = 8
	length := len(unit) + (digits-1)*(strings.Count(unit, "@")+strings.Count(unit, "^"))
	return join(text(head), times(size/length, unit), text(tail))
}

// zipped compresses as far as gzip can.
func zipped(write writer) writer {
	return func(w *bufio.Writer) {
		z, _ := gzip.NewWriterLevel(w, 7)
		_, _ = write.to(z), z.Close()
	}
}

// recording calls each n times to write the records of a perf stream.
func recording(n int, each func(w *perftest.Writer, i int)) writer {
	return func(out *bufio.Writer) {
		w := perftest.NewWriter(out, perftest.Clock)
		for i := range n {
			if each(w, i); i%1000 == 0 {
				w.Round()
			}
		}
	}
}
