package wire

import (
	"errors"
	"math/bits"
)

// syntheticTimes is the start of the time stamps that perf invents for its sums of off-CPU time.
const syntheticTimes = 0xFFFFFFFF00000000

// A counter is one running total of a read group.
type counter struct {
	id  uint64
	tid int32 // 0 unless each thread counts for itself
}

// decodeSample queues the samples of one record: one, or one for each member
// of a read group.
func (f *File) decodeSample(r *Record, c *cursor) error {
	if len(f.Attrs) == 0 {
		return errors.New("a sample comes before the description of any event")
	}
	var known bool
	r.Event, known = f.sampleEvent(*c)
	if !known {
		f.warnf("skipped a sample of an event that the recording does not describe")
		return nil
	}
	a := f.Attrs[r.Event]
	f.decodeFixed(r, a, c)
	var group cursor
	if a.sampleType&hasRead != 0 {
		group = cutGroup(a.readFormat, c)
	}
	var chain, raw cursor
	if a.Chains() {
		chain = c.words(c.u64())
	}
	if a.sampleType&hasRaw != 0 && (a.OffCPU() || a.SchedSwitch() || a.BranchStacks() || a.Unwound()) {
		raw = c.sub(uint64(c.u32()))
	}
	if a.BranchStacks() {
		chain = f.withCalls(r, chain, cutBranches(a, c))
	} else if a.Unwound() && a.sampleType&hasBranches != 0 {
		cutBranches(a, c)
	}
	var dump rawDump
	if a.Unwound() {
		dump = cutDump(a, c)
	}
	r.Leaf, r.HasLeaf = r.IP, a.sampleType&hasIP != 0
	callers := splitChain(r, chain)
	switch {
	case a.sampleType&hasRaw == 0:
	case a.OffCPU():
		callers = decodeOffCPU(r, &raw)
	case a.SchedSwitch():
		r.Detail = &Detail{Switch: a.tracepoint.readSwitch(raw)}
	}
	if r.Time >= syntheticTimes && a.OffCPU() {
		r.Time = 0
	}
	switch {
	case c.short || raw.short:
		return errors.New("a sample is shorter than its event's fields")
	case a.sampleType&hasRead != 0:
		f.chains.intern(r, callers)
		f.queueGroup(*r, a, group, dump)
	default:
		r.Dump = dump.copy(a)
		f.chains.intern(r, callers)
		f.queue.push(r)
	}
	return nil
}

// sampleEvent finds the id, which all events of a file have in the same place.
func (f *File) sampleEvent(c cursor) (event int32, known bool) {
	first := f.Attrs[0]
	switch {
	case len(f.Attrs) == 1 || first.sampleType&(hasIdentifier|hasID) == 0:
		return 0, true
	case first.sampleType&hasIdentifier == 0:
		c.words(first.wordsOf(hasIP | hasTID | hasTime | hasAddr))
	}
	id := c.u64()
	event, known = f.byID[id]
	return event, known || id == 0
}

// decodeFixed reads the leading fields, which have one word each.
func (f *File) decodeFixed(r *Record, a *Attr, c *cursor) {
	fields := a.sampleType
	if fields&hasIdentifier != 0 {
		c.u64()
	}
	if fields&hasIP != 0 {
		r.IP = c.u64()
	}
	if fields&hasTID != 0 {
		r.PID, r.TID = c.i32(), c.i32()
	}
	r.order = f.queue.latest
	if fields&hasTime != 0 {
		r.Time = c.u64()
		r.order = r.Time
	}
	if fields&hasAddr != 0 {
		r.Addr = c.u64()
	}
	c.words(a.wordsOf(hasID | hasStreamID))
	if fields&hasCPU != 0 {
		r.CPU = c.i32()
		c.u32()
	}
	r.Weight = a.period
	if fields&hasPeriod != 0 {
		r.Weight = c.u64()
	}
}

// decodeOffCPU reads a wait from the raw data of a BPF sample. The sample's ordinary fields
// describe whichever thread happened to run, so they are replaced.
func decodeOffCPU(r *Record, raw *cursor) (callers []byte) {
	r.PID, r.TID, r.Weight = raw.i32(), raw.i32(), raw.u64()
	r.Mode, r.HasLeaf, r.Cookie = User, false, 0
	callers = splitChain(r, raw.words(raw.u64()))
	r.IP = r.Leaf
	return callers
}

// cutGroup returns the members of a READ field.
func cutGroup(format uint64, c *cursor) cursor {
	times := uint64(bits.OnesCount64(format & (readEnabled | readRunning)))
	member := 1 + uint64(bits.OnesCount64(format&(readID|readLost)))
	if format&readGroup == 0 {
		return c.words(member + times)
	}
	n := min(c.u64(), 1<<32)
	c.words(times)
	return c.words(member * n)
}

// queueGroup queues a sample for each member whose total has risen. A counter
// writes to one buffer, so its totals are in order in the file.
func (f *File) queueGroup(r Record, leader *Attr, members cursor, dump rawDump) {
	format := leader.readFormat
	for position := r.Event; len(members.b) > 0; position++ {
		total := members.u64()
		if format&readGroup == 0 {
			members.words(uint64(bits.OnesCount64(format & (readEnabled | readRunning))))
		}
		key, known := counter{id: uint64(position)<<32 | uint64(uint32(r.CPU))}, int(position) < len(f.Attrs)
		r.Event = position
		if format&readID != 0 {
			key.id = members.u64()
			if len(f.byID) > 0 {
				r.Event, known = f.byID[key.id]
			}
		}
		if format&readLost != 0 {
			members.u64()
		}
		if !known {
			f.warnf("skipped a counter of an event that the recording does not describe")
			continue
		}
		if f.Attrs[r.Event].flags&flagInherit != 0 {
			key.tid = r.TID
		}
		r.Weight = total
		if last := f.totals[key]; last <= total { // A lower total means that a new thread has reused the id.
			r.Weight -= last
		}
		f.totals[key] = total
		if r.Weight > 0 {
			r.Dump = dump.copy(leader)
			f.queue.push(&r)
		}
	}
}
