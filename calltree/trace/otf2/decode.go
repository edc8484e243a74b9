package otf2

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"math"
)

// These are the types of record in a file of events. The decoder passes over all others.
const (
	timestamp          = 5
	attributes         = 6
	bufferFlush        = 10
	measurementSwitch  = 11
	enter              = 12
	leave              = 13
	send               = 14
	sendStart          = 15
	sendComplete       = 16
	receivePost        = 17
	receive            = 18
	receiveComplete    = 19
	requestTest        = 20
	requestCancel      = 21
	collectiveEnd      = 23
	oldFork            = 24
	oldJoin            = 25
	oldTaskCreate      = 28
	oldTaskSwitch      = 29
	oldTaskComplete    = 30
	reading            = 31
	windowCollective   = 38
	put                = 46
	get                = 47
	accessComplete     = 49
	fork               = 53
	join               = 54
	teamBegin          = 55
	threadBegin        = 63
	threadEnd          = 65
	contextEnter       = 66
	contextLeave       = 67
	sample             = 68
	programBegin       = 83
	programEnd         = 84
	collectivePost     = 85
	collectiveComplete = 86
)

// A record is an event with the archive's ids and time. Its kind says which fields are set.
type record struct {
	tick    uint64
	value   uint64 // This is the bytes sent or received, the bits of a reading, or the last tick of a flush.
	second  uint64 // This is the bytes that a collective receives.
	request uint64
	index   int32  // This is the index of a region, communicator, calling context or metric member, or the id of a window.
	rank    uint32 // This is the rank of the peer or the root in the communicator.
	tag     uint32 // For a collective this is its operation, and for a reading its type.
	kind    byte
	flag    bool // It says that measurement is switched off, or that a reading is synchronous.
}

// A decoder reads the events of one location.
type decoder struct {
	*file
	*locals
	archive   *archive
	local     uint64 // This is the last timestamp as it is stored.
	tick      uint64 // This is the same time on the archive's clock.
	timed     bool
	seen      uint64 // This counts the events of the chunk that have been read.
	exhausted bool

	regions          [512]recent // This cache is indexed by a region's local id modulo its length.
	lastCommunicator recent
}

// A recent is a cached region id, which spares the decoder two lookups for most events.
type recent struct {
	id    uint32
	index int32 // It counts from 1 here.
}

// newDecoder opens the files of a location. It reuses a buffer, which may be nil.
func (a *archive) newDecoder(l *location, buffer []byte) (*decoder, error) {
	own, err := a.readLocals(l)
	if err != nil {
		return nil, err
	}
	d := &decoder{archive: a, locals: own}
	d.file, err = openFile(a.pathOf(l, ".evt"), a.eventChunk, buffer, a.Limits)
	if errors.Is(err, fs.ErrNotExist) && l.events == 0 {
		d.file, d.exhausted, err = &file{closer: io.NopCloser(nil), buffer: buffer}, true, nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, a.lacks(a.pathOf(l, ".evt"))
	}
	return d, err
}

// decode appends records until there are nearly most, for which the slice has room. With the last ones it returns [io.EOF].
func (d *decoder) decode(records []record, most int) ([]record, error) {
	if d.exhausted {
		return records, io.EOF
	}
	most -= math.MaxUint8 // One event has at most this many readings.
	for len(records) < most {
		records = d.decodeCommon(records, most)
		left, whole := len(d.data), len(records)
		var err error
		switch kind := d.byte(); kind {
		case timestamp:
			err = d.advance(left)
		case enter, leave:
			id := d.id()
			known := &d.regions[id%uint32(len(d.regions))]
			if known.id != id || known.index == 0 {
				*known = recent{id, 1 + d.archive.regions.index(d.mappings[mapRegions].global(id))}
			}
			if known.index == 0 || d.failed() || !d.timed {
				return records, d.refuse(left, kind, "region", id)
			}
			d.seen++
			records = append(records, record{kind: kind, tick: d.tick, index: known.index - 1})
		case endOfChunk, endOfBuffer, endOfFile:
			err = d.endChunk(left, kind)
		case attributes:
			d.body()
			if d.short {
				err = d.fault(left, kind)
			}
		default:
			records, err = d.decodeRare(records, left, kind)
		}
		if err != nil {
			return records[:whole], err
		}
	}
	return records, nil
}

// decodeCommon is the fast way through timestamps, and enters and leaves of recent regions, which are most
// of a file. It stops before anything else, before anything that is wrong, and at a number of records.
func (d *decoder) decodeCommon(records []record, most int) []record {
	if d.bigEndian || !d.timed {
		return records
	}
	data, local, tick, n := d.data, d.local, d.tick, len(records)
	records = records[:most]
	for len(data) > 10 && n < len(records) {
		kind := data[0]
		if kind == timestamp {
			next := binary.LittleEndian.Uint64(data[1:])
			if next < local {
				break
			}
			data, local, tick = data[9:], next, max(tick, d.correct(next))
			continue
		}
		size := data[1]
		id := uint32(binary.LittleEndian.Uint64(data[2:]) & (1<<(8*(size&7)) - 1))
		known := d.regions[id%uint32(len(d.regions))]
		if kind != enter && kind != leave || size > 4 || known.id != id || known.index == 0 {
			break
		}
		r := &records[n]
		r.kind, r.tick, r.index = kind, tick, known.index-1
		data, n = data[2+size:], n+1
		d.seen++
	}
	d.data, d.local, d.tick = data, local, tick
	return records[:n]
}

func (d *decoder) advance(left int) error {
	local := d.full()
	switch {
	case d.short:
		return d.fault(left, timestamp)
	case local < d.local:
		return d.damaged(left, "time runs backwards here, from tick %d to %d", d.local, local)
	}
	d.local, d.tick, d.timed = local, max(d.tick, d.correct(local)), true
	return nil
}

func (d *decoder) endChunk(left int, kind byte) error {
	switch {
	case left == 0 && len(d.buffer) > 0 && d.isLastChunk():
		return d.cutShort()
	case d.seen != d.events:
		return d.damaged(left, "a chunk ends after %d events, and its header announces %d", d.seen, d.events)
	case kind == endOfChunk:
		d.seen = 0
		return d.nextChunk()
	}
	if err := d.end(left); err != nil {
		return err
	}
	return io.EOF
}

// refuse returns the error for an event that is unreadable, has no time, or refers to what is not defined.
func (d *decoder) refuse(left int, kind byte, what string, id uint32) error {
	switch {
	case d.failed():
		return d.fault(left, kind)
	case !d.timed:
		return d.damaged(left, "an event comes before the first timestamp")
	}
	return d.damaged(left, "an event refers to %s %d, which is not defined", what, id)
}

// decodeRare reads any event but an enter or a leave.
func (d *decoder) decodeRare(records []record, left int, kind byte) ([]record, error) {
	d.seen++
	r := &records[:len(records)+1][len(records)] // Filling it in place is much faster than copying it there.
	*r = record{}
	r.kind, r.tick = kind, d.tick
	var body fields
	switch kind {
	case sendComplete, receivePost, requestTest, requestCancel, oldFork, oldTaskCreate, oldTaskSwitch, oldTaskComplete:
		r.request = d.number() // These have one number and no length.
	default:
		body = d.body()
	}
	if d.failed() || !d.timed {
		return records, d.refuse(left, kind, "", 0)
	}
	var err error
	switch kind {
	case reading:
		records, err = d.decodeReadings(records, left, &body)
	case contextEnter, contextLeave, sample:
		id := body.id()
		r.index = d.archive.contexts.index(d.mappings[mapContexts].global(id))
		if r.index >= 0 {
			records = records[:len(records)+1]
		} else if id != undefined || kind != sample {
			err = d.refuse(left, kind, "calling context", id)
		}
	default:
		if d.fill(r, &body) {
			records = records[:len(records)+1]
		}
	}
	if body.failed() {
		err = d.fault(left, kind)
	}
	return records, err
}

// fill reads the fields of an event, and reports whether the event is needed.
func (d *decoder) fill(r *record, f *fields) bool {
	const off = 2
	switch r.kind {
	case send, receive:
		r.rank, r.index, r.tag, r.value = f.id(), d.communicator(f.id()), f.id(), f.number()
	case sendStart, receiveComplete:
		r.rank, r.index, r.tag, r.value, r.request = f.id(), d.communicator(f.id()), f.id(), f.number(), f.number()
	case collectiveEnd, collectiveComplete:
		r.tag, r.index, r.rank, r.value, r.second = uint32(f.byte()), d.communicator(f.id()), f.id(), f.number(), f.number()
		if r.kind == collectiveComplete {
			r.request = f.number()
		}
	case collectivePost:
		r.request = f.number()
	case windowCollective:
		f.byte() // This is the operation.
		f.skip() // This says what the operation synchronises.
		r.index = int32(d.mappings[mapWindows].global(f.id()))
	case bufferFlush:
		r.value = d.tick + max(f.full(), d.local) - d.local
	case measurementSwitch:
		r.flag = f.byte() == off
	case oldFork:
		r.kind = fork
	case oldJoin:
		r.kind = join
	case sendComplete, receivePost, requestCancel, put, get, accessComplete, fork, join, teamBegin, threadBegin, threadEnd, programBegin, programEnd:
	default:
		return false
	}
	return true
}

// communicator returns the index of a communicator, or -1 if it is not defined. The rest of the archive is then still usable.
func (d *decoder) communicator(id uint32) int32 {
	if last := &d.lastCommunicator; last.id != id || last.index == 0 {
		*last = recent{id, 1 + d.archive.communicators.index(d.mappings[mapCommunicators].global(id))}
	}
	return d.lastCommunicator.index - 1
}

// decodeReadings makes a record of each value of a metric.
func (d *decoder) decodeReadings(records []record, left int, f *fields) ([]record, error) {
	id, metrics := f.id(), &d.archive.metrics
	i := metrics.index(d.mappings[mapMetrics].global(id))
	synchronous := i >= 0 && metrics.list[i].synchronous
	if i >= 0 && metrics.list[i].class != undefined {
		i = metrics.index(metrics.list[i].class)
	}
	if i < 0 {
		return records, d.refuse(left, reading, "metric", id)
	}
	members := metrics.list[i].members
	n := int(f.byte())
	if n != len(members) {
		return records, d.damaged(left, "an event has %d values for a metric of %d", n, len(members))
	}
	for _, member := range members {
		r := record{kind: reading, tick: d.tick, index: d.archive.members.index(member), flag: synchronous, tag: uint32(f.byte()), value: f.number()}
		if r.index < 0 {
			return records, d.refuse(left, reading, "metric member", member)
		}
		records = append(records, r)
	}
	return records, nil
}
