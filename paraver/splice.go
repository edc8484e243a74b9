package paraver

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// An origin is what writing a trace back needs to know of its first reading.
type origin struct {
	path    string       // It is "" if the trace came from a reader.
	foreign trace.Source // It is nil unless the trace is of another format.
	opts    Options
	header  *Header
	marks   *marks
	length  int64 // This counts the bytes of the text, or of its whole lines if it is cut.
	cut     bool
	eol     string
}

func newOrigin(s *source, path string, m *marks) origin {
	o := origin{path: path, opts: s.opts, header: s.header, marks: m, length: s.whole, cut: s.cut, eol: "\n"}
	if s.crlf {
		o.eol = "\r\n"
	}
	return o
}

func (o *origin) reopen() (*os.File, error) {
	if o.path == "" {
		return nil, errors.New("paraver: the bursts did not come from a path; see WriteTraceFrom")
	}
	if info, err := os.Stat(o.path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, diag.Errorf(perfwarp.Place{File: o.opts.Name}, "writing ids back reads the trace twice, which a pipe does not allow")
	}
	return input.Open(o.path)
}

var errChanged = errors.New("the trace has changed since its bursts were read")

// A splicer copies blocks of a trace, and puts ids where the marks are.
type splicer struct {
	*origin
	ids   []ClusterID // They are by serial. A stretch that turned out to be no burst has End.
	first int64       // This is the serial of ids[0].
	part  Range       // Only the lines that start in this range are written.
}

// lineAt returns where in a text of whole lines the first one starts that is at or after an offset.
func lineAt(text []byte, offset int64) int {
	if offset <= 0 {
		return 0
	}
	_, after, _ := bytes.Cut(text[min(offset-1, int64(len(text))):], []byte("\n"))
	return len(text) - len(after)
}

// splice fills the output of a block. It is safe for concurrent use.
func (s *splicer) splice(b *block) {
	text := b.text[:lineAt(b.text, min(s.length, s.part.end())-b.offset)]
	out, copied := b.output[:0], lineAt(text, s.part.From-b.offset)
	marks, loose := s.marks.between(b.offset+int64(copied), b.offset+int64(len(text)))
	for len(marks) > 0 || len(loose) > 0 {
		isLoose := len(loose) > 0 && (len(marks) == 0 || loose[0].at <= marks[0].at)
		var at int
		if isLoose {
			at = int(loose[0].at - b.offset)
		} else {
			at = int(marks[0].at - b.offset)
		}
		head := lineHead(text[at:])
		if at > 0 && text[at-1] != '\n' || head == nil {
			b.output, b.err = out[:0], errChanged
			return
		}
		out, copied = s.copy(out, text[copied:at]), at
		if isLoose {
			out, loose = s.appendLoose(out, loose[0]), loose[1:]
		} else {
			out, marks = s.appendIDs(out, head, marks)
		}
	}
	out = s.copy(out, text[copied:])
	if len(out) > 0 && out[len(out)-1] != '\n' {
		out = append(bytes.TrimSuffix(out, []byte("\r")), s.eol...)
	}
	b.output = out
}

// lineHead returns ":CPU:APP:TASK:THREAD:TIME" of the record that starts the
// text, or nil if there is none.
func lineHead(text []byte) []byte {
	start, colons := 0, 0
	for i, c := range text {
		if c == ':' {
			if colons++; colons == 1 {
				start = i
			} else if colons == 1+atTime {
				return text[start:i]
			}
		} else if c == '\n' {
			break
		}
	}
	return nil
}

const clusterType = ":90000001:"

// appendIDs appends one line for all the marks at the first one's offset, and
// returns the others.
func (s *splicer) appendIDs(out, head []byte, marks []mark) ([]byte, []mark) {
	start, at := len(out), marks[0].at
	out = append(append(out, '2'), head...)
	empty := len(out)
	for ; len(marks) > 0 && marks[0].at == at; marks = marks[1:] {
		if serial := marks[0].burst; serial == burstEnd {
			out = append(out, clusterType+"0"...)
		} else if id := s.ids[serial-s.first]; id != End {
			out = strconv.AppendInt(append(out, clusterType...), int64(id), 10)
		}
	}
	if len(out) == empty {
		return out[:start], marks
	}
	return append(out, s.eol...), marks
}

func (s *splicer) appendLoose(out []byte, e looseEnd) []byte {
	t := s.header.Threads[e.thread]
	return fmt.Appendf(out, "2:%d:%d:%d:%d:%d%s0%s", e.cpu, t.Application, t.Task, t.Thread, e.time, clusterType, s.eol)
}

// copy appends whole lines, less the ids that they have.
func (s *splicer) copy(out, lines []byte) []byte {
	for s.marks.oldIDs {
		i := bytes.Index(lines, []byte(clusterType[1:9]))
		if i < 0 {
			break
		}
		start, end := bytes.LastIndexByte(lines[:i], '\n')+1, len(lines)
		if n := bytes.IndexByte(lines[i:], '\n'); n >= 0 {
			end = i + n + 1
		}
		out, lines = appendWithoutIDs(append(out, lines[:start]...), lines[start:end]), lines[end:]
	}
	return append(out, lines...)
}

// appendWithoutIDs appends a line without its pairs of type ClusterEvent, or
// nothing if it has no others.
func appendWithoutIDs(out, line []byte) []byte {
	is := func(field []byte, number string) bool {
		return string(bytes.TrimLeft(bytes.TrimSpace(field), "+0")) == number
	}
	colon := []byte(":")
	kind, _, _ := bytes.Cut(line, colon)
	head := lineHead(line)
	if !is(kind, "2") || head == nil {
		return append(out, line...)
	}
	start, body := len(out), bytes.TrimRight(line, ": \t\r\n")
	out = append(out, line[:len(kind)+len(head)]...)
	empty := len(out)
	for pairs := body[min(len(kind)+len(head)+1, len(body)):]; len(pairs) > 0; {
		var typ, value []byte
		typ, pairs, _ = bytes.Cut(pairs, colon)
		value, pairs, _ = bytes.Cut(pairs, colon)
		if !is(typ, clusterType[1:9]) {
			out = append(append(append(append(out, ':'), typ...), ':'), value...)
		}
	}
	if len(out) == empty {
		return out[:start]
	}
	return append(out, line[len(body):]...)
}

// finish writes the spliced blocks that next yields, up to the end of the part.
func (s *splicer) finish(w io.Writer, next func() (*block, error)) error {
	for {
		b, err := next()
		if err != nil {
			return err
		}
		if _, err := w.Write(b.output); err != nil {
			return err
		}
		end := b.offset + int64(len(b.text))
		switch {
		case errors.Is(b.err, errChanged):
			return diag.At(perfwarp.Place{File: s.opts.Name}, b.err)
		case end >= s.part.end():
			return nil
		case s.cut && end >= s.length, errors.Is(b.err, io.EOF) && end == s.length:
			return s.writeLastEnds(w)
		case errors.Is(b.err, io.EOF), end > s.length:
			return diag.At(perfwarp.Place{File: s.opts.Name}, errChanged)
		case b.err != nil:
			return diag.At(perfwarp.Place{File: s.opts.Name, Offset: end}, b.err)
		}
	}
}

// writeLastEnds writes the ends of bursts that lie after the trace's last line. They belong to the last part.
func (s *splicer) writeLastEnds(w io.Writer) error {
	if s.part.To != 0 {
		return nil
	}
	var out []byte
	_, loose := s.marks.between(s.length, math.MaxInt64)
	for _, e := range loose {
		out = s.appendLoose(out, e)
	}
	_, err := w.Write(out)
	return err
}
