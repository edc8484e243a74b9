package capped

import (
	"archive/zip"
	"bufio"
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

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
			each(w, i)
			if i%1000 == 0 {
				w.Round()
			}
		}
	}
}

// packedRecording is a perf stream with so many megabytes of padding, which zstd
// packed with the given window.
func packedRecording(window, megabytes int) writer {
	return func(out *bufio.Writer) {
		perftest.NewWriter(out, perftest.Clock)
		packedRecords(window, megabytes)(out)
	}
}

// packedRecords are the records of packedRecording. A 64th of each megabyte is
// random, which keeps within Limits.Expansion.
func packedRecords(window, megabytes int) writer {
	return func(out *bufio.Writer) {
		var packed bytes.Buffer
		z, _ := zstd.NewWriter(&packed, zstd.WithWindowSize(window), zstd.WithEncoderLevel(zstd.SpeedFastest))
		inner, random, body := perftest.Records(z), rand.NewChaCha8([32]byte{}), make([]byte, mib/32)
		for range 32 * megabytes {
			_, _ = random.Read(body[:len(body)/64])
			inner.Record(1000, 0, body)
		}
		_ = z.Close()
		for body := range slices.Chunk(packed.Bytes(), 60_000) {
			perftest.Records(out).Record(81, 0, body)
		}
	}
}

// manyEvents is a perf stream whose samples, all of one stack, take turns among so many events.
func manyEvents(events, samples, depth int) writer {
	return func(out *bufio.Writer) {
		list := make([]perftest.Event, events)
		for i := range list {
			list[i] = perftest.Event{Type: 4, Config: uint64(i)}
		}
		w := perftest.NewWriter(out, list...)
		for i := range samples {
			w.Sample(task(1, i+1), i%events, 1, slices.Repeat([]uint64{1}, depth)...)
			if i%1000 == 0 {
				w.Round()
			}
		}
	}
}

// deepStacks is a perf stream of stacks as deep as a record allows, no two with one root.
func deepStacks(n int) writer {
	chain := slices.Repeat([]uint64{1}, 8100)
	return recording(n, func(w *perftest.Writer, i int) {
		if i == 0 {
			w.Mmap(task(1, 1), 0, 1<<40, 0, "[code]")
		}
		chain[len(chain)-1] = uint64(i + 2)
		w.Sample(task(1, i+2), 0, 1, chain...)
	})
}

// An elfSection has the content that its writer gives.
type elfSection struct {
	name    string
	kind    elf.SectionType
	link    uint32
	content writer
}

// elfFile is a 64-bit program with the given sections, which count from 1.
func elfFile(sections ...elfSection) writer {
	return func(w *bufio.Writer) {
		names := "\x00"
		for _, s := range sections {
			names += s.name + "\x00"
		}
		all := slices.Concat(sections, []elfSection{{kind: elf.SHT_STRTAB, content: text(names)}})
		header := elf.Header64{
			Type: uint16(elf.ET_DYN), Machine: uint16(elf.EM_X86_64), Version: 1,
			Phoff: 64, Phentsize: 56, Phnum: 1, Shoff: 120, Shentsize: 64, Shnum: uint16(len(all) + 1), Shstrndx: uint16(len(all)),
		}
		copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
		table, body := make([]elf.Section64, 1), new(bytes.Buffer)
		for _, s := range all {
			start := body.Len()
			_ = s.content.to(body)
			table = append(table, elf.Section64{
				Name: uint32(strings.Index(names, s.name+"\x00")), Type: uint32(s.kind), Link: s.link,
				Off: uint64(120 + 64*(len(all)+1) + start), Size: uint64(body.Len() - start),
			})
		}
		for _, part := range []any{header, elf.Prog64{Type: uint32(elf.PT_LOAD), Filesz: 0x1000}, table} {
			_ = binary.Write(w, binary.LittleEndian, part)
		}
		_, _ = body.WriteTo(w)
	}
}

// elfSymbols is a table of functions in no order, which all have the first name.
func elfSymbols(size int) elfSection {
	return elfSection{".symtab", elf.SHT_SYMTAB, 2, func(w *bufio.Writer) {
		const function = 1 | uint64(elf.STT_FUNC)<<32 | 1<<48 // its name, type and section
		for i := range uint64(size / elf.Sym64Size) {
			_, _ = w.Write(perftest.Words(function, i*0x9e3779b97f4a7c15>>8, 8))
		}
	}}
}

func elfNames(size int) elfSection {
	return elfSection{".strtab", elf.SHT_STRTAB, 0, times(size/2, "\x00a")}
}

func elfDebug(size int, names ...string) (sections []elfSection) {
	for _, name := range names {
		sections = append(sections, elfSection{".debug_" + name, elf.SHT_PROGBITS, 0, times(size, "\x00")})
	}
	return sections
}

// sources is Adaptyst's archive of one source file, beside so many empty ones.
func sources(content writer, empty int) writer {
	return func(w *bufio.Writer) {
		z := zip.NewWriter(w)
		for name, write := range map[string]writer{"index.json": text(`{"/a.c": "a"}`), "a": content} {
			member, _ := z.Create(name)
			_ = write.to(member)
		}
		for i := range empty {
			_, _ = z.CreateRaw(&zip.FileHeader{Name: strconv.Itoa(i)})
		}
		_ = z.Close()
	}
}
