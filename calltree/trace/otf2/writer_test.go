package otf2

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// A draft is a simulated archive under construction. TestDraftsAreWhatTheLibraryReads checks it against otf2-print.
type draft struct {
	order       binary.AppendByteOrder
	chunk       int
	substrate   byte
	definitions [][]byte
	locations   []*track
	ids         map[string]int // of strings, regions and so on, by a prefix and a name
	counts      map[string]int
}

// A track is the files of one location.
type track struct {
	*draft
	id             uint64
	events, locals [][]byte // Each event comes with its timestamp.
}

type full uint64 // It is stored in all its bytes.

// newDraft returns an archive of some ranks of MPI, with a tick of a nanosecond. Communicator 0 has them all.
func newDraft(ranks int) *draft { return newDraftIn(binary.LittleEndian, ranks) }

func newDraftIn(order binary.AppendByteOrder, ranks int) *draft {
	d := &draft{order: order, chunk: 256 << 10, substrate: 1, ids: map[string]int{}, counts: map[string]int{}}
	d.define(defineClock, 1_000_000_000, 0, 1<<50)
	d.define(defineSystemNode, 0, d.text("node"), d.text("node"), -1)
	var all []int
	for rank := range ranks {
		d.define(defineLocationGroup, rank, d.text("rank"), byte(1), 0)
		d.location(rank, 1)
		all = append(all, rank)
	}
	d.group(worldGroup, 0, all...)
	d.communicator(all...)
	return d
}

func (d *draft) encode(values ...any) []byte {
	var b []byte
	for _, v := range values {
		switch v := v.(type) {
		case byte:
			b = append(b, v)
		case full:
			b = d.order.AppendUint64(b, uint64(v))
		case string:
			b = append(append(b, v...), 0)
		case []int:
			for _, n := range v {
				b = append(b, d.encode(n)...)
			}
		case int:
			n, whole := (bits.Len64(uint64(v))+7)/8, d.order.AppendUint64(nil, uint64(v))
			switch {
			case v == -1:
				b = append(b, 0xFF)
			case d.order == binary.BigEndian:
				b = append(append(b, byte(n)), whole[8-n:]...)
			default:
				b = append(append(b, byte(n)), whole[:n]...)
			}
		default:
			panic(fmt.Sprintf("%T cannot be stored", v))
		}
	}
	return b
}

func (d *draft) record(kind byte, values ...any) []byte {
	body := d.encode(values...)
	if len(body) >= 0xFF {
		return append(d.encode(kind, byte(0xFF), full(len(body))), body...)
	}
	return append([]byte{kind, byte(len(body))}, body...)
}

func (d *draft) define(kind byte, values ...any) {
	d.definitions = append(d.definitions, d.record(kind, values...))
}

func (d *draft) next(kind string) int {
	d.counts[kind]++
	return d.counts[kind] - 1
}

func (d *draft) text(s string) int {
	if _, ok := d.ids["text "+s]; !ok {
		d.ids["text "+s] = d.next("text")
		d.define(defineString, d.ids["text "+s], s)
	}
	return d.ids["text "+s]
}

func (d *draft) location(group int, kind byte) *track {
	t := &track{draft: d, id: uint64(len(d.locations))}
	d.define(defineLocation, int(t.id), d.text("CUDA[0:7]"), kind, 1, group)
	d.locations = append(d.locations, t)
	return t
}

func (d *draft) group(kind byte, flags int, members ...int) int {
	id := d.next("group")
	d.define(defineGroup, id, d.text(""), byte(0), len(members), members, kind, byte(paradigmMPI), flags)
	return id
}

func (d *draft) communicator(members ...int) int {
	return d.communicatorOf(d.group(rankGroup, 0, members...))
}

func (d *draft) communicatorOf(group int) int {
	id := d.next("communicator")
	d.define(defineCommunicator, id, d.text(fmt.Sprint("comm ", id)), group, -1)
	return id
}

// region returns the id of a region, which is the user's function unless it was defined with a role.
func (d *draft) region(name string, roleAndParadigm ...byte) int {
	if _, ok := d.ids["region "+name]; !ok {
		d.ids["region "+name] = d.next("region")
		kind := append(slices.Clone(roleAndParadigm), 1, 1)
		d.define(defineRegion, d.ids["region "+name], d.text(name), d.text(""), byte(0), d.text("/src/a.c"), 7, 9, d.text(name), kind[0], kind[1], 0)
	}
	return d.ids["region "+name]
}

// counter defines a class with one member, which counts from the start.
func (d *draft) counter(name string) int {
	id := d.next("metric")
	d.define(defineMetricMember, id, d.text(name), d.text(""), byte(1), byte(0), byte(4), byte(1), 0, d.text("#"))
	d.define(defineMetricClass, id, byte(1), id, byte(0), byte(1))
	return id
}

func (t *track) event(time int, kind byte, values ...any) *track {
	stored := t.record(kind, values...)
	if bytes.IndexByte([]byte{enter, leave, sendComplete, receivePost, requestTest, requestCancel, oldFork}, kind) >= 0 {
		stored = append([]byte{kind}, t.encode(values...)...)
	}
	t.events = append(t.events, append(t.encode(byte(timestamp), full(time)), stored...))
	return t
}

func (t *track) enter(time int, name string) *track { return t.event(time, enter, t.region(name)) }
func (t *track) leave(time int, name string) *track { return t.event(time, leave, t.region(name)) }

func (t *track) visit(begin, end int, name string) *track {
	return t.enter(begin, name).leave(end, name)
}

// call is a visit with an event at its end.
func (t *track) call(begin, end int, name string, kind byte, values ...any) *track {
	return t.enter(begin, name).event(end, kind, values...).leave(end, name)
}

func (t *track) read(time, counter, total int) *track {
	return t.event(time, reading, counter, byte(1), byte(4), total)
}

func (d *draft) orderMark() byte {
	if d.order == binary.BigEndian {
		return bigEndian
	}
	return littleEndian
}

func (d *draft) chunks(records [][]byte, counted bool) []byte {
	const header = 18
	var file []byte
	for done := 0; ; {
		first, size := done, header
		for done < len(records) && size+len(records[done])+2 <= d.chunk {
			size, done = size+len(records[done]), done+1
		}
		numbers := d.encode(full(1), full(0))
		if counted {
			numbers = d.encode(full(first+1), full(done))
		}
		file = append(append(append(file, chunkHeader, d.orderMark()), numbers...), bytes.Join(records[first:done], nil)...)
		if done == len(records) {
			return append(file, endOfFile, endOfBuffer)
		}
		file = append(file, make([]byte, d.chunk-size)...)
	}
}

func (d *draft) files() map[string][]byte {
	files := map[string][]byte{
		"traces.def": d.chunks(d.definitions, false),
		"traces.otf2": d.encode(byte(3), d.orderMark(), "OTF2", byte(3), byte(2), byte(3), byte(0), byte(2), full(d.chunk), full(d.chunk), d.substrate, byte(1),
			full(len(d.locations)), full(len(d.definitions)), "", "simulated", "", full(0), full(0), byte(0), byte(0), byte(0), byte(0), byte(endOfFile), byte(endOfBuffer)),
	}
	for _, t := range d.locations {
		files[fmt.Sprintf("traces/%d.evt", t.id)], files[fmt.Sprintf("traces/%d.def", t.id)] = d.chunks(t.events, true), d.chunks(t.locals, false)
	}
	return files
}

func (d *draft) write(tb testing.TB) Source { return writeFiles(tb, tb.TempDir(), d.files()) }

func writeFiles(tb testing.TB, dir string, files map[string][]byte) Source {
	tb.Helper()
	if err := os.MkdirAll(filepath.Join(dir, "traces"), 0o700); err != nil {
		tb.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	return Source{Path: filepath.Join(dir, "traces.otf2")}
}
