package paraver

import (
	"errors"
	"maps"
	"math"
	"slices"
)

// A Leg is a range of a trace's text, with what a reader that starts after it needs to know
// of it. Its fields are exported so that it can be stored.
type Leg struct {
	Range
	// Bursts counts the bursts that open in the leg. All of them have closed at the offset Reach.
	Bursts, Reach int64
	// Lead is how many bytes a reader must look back beyond the usual 8 MiB, since with
	// many threads the records of one instant fill more text.
	Lead int64 `json:",omitempty"`
	// Left has the regions that were entered before the leg and are left in it. Each entry is
	// the index of a thread, an event type, and how many regions of that type it leaves.
	Left [][3]uint64 `json:",omitempty"`
	// Entered has the regions that are entered in the leg and are open at its end, the outermost
	// first. Each entry is the index of a thread, an event type and a value.
	Entered [][3]uint64 `json:",omitempty"`
}

// Legs are those of a trace or of a range of it, in their order.
type Legs []Leg

// Complete reports whether the legs cover a whole trace.
func (legs Legs) Complete() bool {
	end := int64(0)
	for _, leg := range legs {
		if leg.From != end {
			return false
		}
		end = leg.end()
	}
	return end == math.MaxInt64
}

// Survey makes the reader cut its range into a few legs, for [LabelPart]. Call it before
// [BurstReader.Batches]. The legs that it returns are filled in once the batches have ended.
func (r *BurstReader) Survey() Legs {
	const most = 16
	whole, lead := r.opts.Bytes, int64(instantSweeps(r.source.header))*sweepBytes
	length := min(whole.end(), r.source.text.file.size) - whole.From
	step := max(length/most, sweepBytes+4*lead)
	legs := make(Legs, max(length/step, 1))
	for i := range legs {
		from := whole.From + int64(i)*step
		legs[i] = Leg{Range: Range{from, from + step}, Lead: lead}
	}
	legs[len(legs)-1].To = whole.To
	r.survey = &survey{legs: legs, step: step, left: map[threadType]uint64{}}
	return legs
}

// A survey fills in the legs of a range while a tracker reads it.
type survey struct {
	legs    Legs
	step    int64 // Every leg but the last has this many bytes.
	current *Leg  // It is nil outside the range.
	left    map[threadType]uint64
}

type threadType [2]uint64

func (s *survey) follow(t *tracker) {
	t.survey, t.sweeps = s, true
	for i := range s.legs {
		leg := &s.legs[i]
		t.stops = append(t.stops, stop{leg.From, func() { s.current = leg }}, stop{leg.end(), func() { s.endLeg(t.threads) }})
	}
}

// closed takes in a burst, or a stretch that turned out to be none, which closes at an offset.
func (s *survey) closed(b *burst, at int64) {
	leg := &s.legs[min((b.offset-s.legs[0].From)/s.step, int64(len(s.legs)-1))]
	leg.Reach = at
	if b.end != notEnded {
		leg.Bursts++
	}
}

// leave takes in an event that leaves the i-th frame of a stack. If i is negative, it
// leaves a frame from before the reader's start, if there is one.
func (s *survey) leave(thread int32, typ uint32, stack []frame, i int) {
	if s.current != nil && (i < 0 || stack[i].begin < s.current.From) {
		s.left[threadType{uint64(thread), uint64(typ)}]++
	}
}

func (s *survey) endLeg(threads []threadState) {
	leg := s.current
	for _, key := range slices.SortedFunc(maps.Keys(s.left), func(a, b threadType) int { return slices.Compare(a[:], b[:]) }) {
		leg.Left = append(leg.Left, [3]uint64{key[0], key[1], s.left[key]})
	}
	for i := range threads {
		for _, f := range threads[i].stack {
			if f.begin >= leg.From {
				leg.Entered = append(leg.Entered, [3]uint64{uint64(i), uint64(f.typ), f.value})
			}
		}
	}
	s.current = nil
	clear(s.left)
}

// A way is what has to be read of a trace in order to write a part of it.
type way struct {
	skipped Legs // These lie before from, and all their bursts close before the part.
	from    int64
	to      int64 // All bursts whose ids can go into the part have closed at this offset.
}

func wayTo(legs Legs, part Range) way {
	if legs == nil {
		return way{to: notEnded}
	}
	var w way
	for i, leg := range legs {
		if len(w.skipped) == i && leg.end() <= part.From-leg.Lead && leg.Reach < part.From {
			w.skipped, w.from = legs[:i+1], leg.To
		}
		if leg.From-leg.Lead-horizon < part.end() {
			w.to = max(w.to, leg.Reach)
		}
	}
	return w
}

// bursts returns the number of bursts that are skipped.
func (w way) bursts() (n int64) {
	for _, leg := range w.skipped {
		n += leg.Bursts
	}
	return n
}

var errForeignLegs = errors.New("paraver: the legs are of another trace, or of other names for its events")

// restore makes a tracker know, once it has reached w.from, in which regions each thread is there.
func (w way) restore(t *tracker) error {
	stacks := make([]position, len(t.threads))
	for _, leg := range w.skipped {
		for _, e := range leg.Left {
			if e[0] >= uint64(len(stacks)) {
				return errForeignLegs
			}
			stacks[e[0]].unwind(uint32(e[1]), e[2])
		}
		for _, e := range leg.Entered {
			f := frame{typ: uint32(e[1]), value: e[2]}
			if m := t.words.meaning(f.typ); m != nil {
				f.region = t.words.region(f.typ, f.value, m)
			}
			if e[0] >= uint64(len(stacks)) || f.region == nil {
				return errForeignLegs
			}
			p := &stacks[e[0]]
			p.stack = append(p.stack[max(len(p.stack)+1-2*reach, 0):], f) // A burst needs only the innermost.
		}
	}
	t.stops = append(t.stops, stop{w.from, func() {
		for i := range stacks {
			t.threads[i].stack = stacks[i].stack
		}
	}})
	return nil
}

// unwind leaves the n innermost regions of an event type, or all if there are fewer.
func (p *position) unwind(typ uint32, n uint64) {
	for i := p.find(typ); i >= 0 && n > 0; i, n = p.find(typ), n-1 {
		p.stack = slices.Delete(p.stack, i, i+1)
	}
}
