package chrome

import (
	"errors"
	"io"
	"math"
	"strconv"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// A trace is an array of events, or an object that has this array among its members.
const eventsKey = "traceEvents"

// readStart reads up to the first event.
func (r *Reader) readStart() error {
	var hasMembers bool
	err := r.in.piece(func() {
		r.enclosed = !r.in.take('[')
		hasMembers = r.enclosed && r.in.object()
	})
	found := !r.enclosed
	if err == nil && hasMembers {
		found, err = r.readMembers()
	}
	if err == nil && !found {
		return diag.At(perfwarp.Place{File: r.opts.Name}, diag.Formatf("this is JSON without %s, not a trace", eventsKey))
	}
	r.stage = firstEvent
	return err
}

// readMembers reads members of the outer object. It reports whether it has stopped inside the array of events.
func (r *Reader) readMembers() (found bool, err error) {
	for more := true; more && !found && err == nil; {
		err = r.in.piece(func() {
			key := string(r.in.key())
			found = key == eventsKey
			if !found {
				r.readMember(key)
				more = r.in.more()
			} else if !r.in.take('[') {
				r.in.fail("the array of events")
			}
		})
	}
	if err == nil && r.info.Rank >= r.opts.Limits.Threads {
		err = diag.At(perfwarp.Place{File: r.opts.Name}, diag.Limit("ranks", int64(r.opts.Limits.Threads), "Limits.Threads"))
	}
	return found, err
}

func (r *Reader) readMember(key string) {
	value := r.in.value()
	if r.in.expected != "" || r.in.at == len(r.in.data) {
		return // The value may be incomplete.
	}
	ranks := func(text []byte) int { return int(min(count(text), math.MaxInt32)) }
	switch inner := (parser{data: value}); key {
	case "baseTimeNanoseconds":
		r.info.Base, _ = strconv.ParseInt(string(value), 10, 63) // It only dates the trace and aligns ranks.
		r.info.Base = max(r.info.Base, 0)
	case "distributedInfo":
		r.info.Rank, r.info.Ranks = ranks(inner.member("rank")), ranks(inner.member("world_size"))
	case "deviceProperties":
		inner.take('[')
		r.info.Device = unescape(inner.member("name"))
	}
}

// member returns the value of a member of the object that the parser stands at, or nil. It leaves the parser there.
func (p parser) member(name string) []byte {
	for more := p.object(); more; more = p.more() {
		key := p.key()
		value := p.value()
		if string(key) == name {
			return value
		}
	}
	return nil
}

// readEvent parses the next event, and reports whether there is one. The format
// lets a bare array end without its bracket, and with a comma after its last event.
func (r *Reader) readEvent() (bool, error) {
	in := &r.in
	c, err := in.next()
	separated := r.stage == firstEvent || c == ','
	if c == ',' {
		in.at++
		c, err = in.next()
	}
	switch {
	case errors.Is(err, io.EOF) && r.enclosed:
		return false, diag.At(in.place(in.at), diag.Truncatedf("its array of events has no end"))
	case errors.Is(err, io.EOF):
		r.warnings.Addf(in.place(in.at), "the array of events is not closed, so later ones may be missing")
		r.stage = done
		return false, nil
	case err != nil:
		return false, err
	case c == ']':
		in.at++
		r.stage = afterEvents
		return false, nil
	}
	r.stage = laterEvent
	err = in.piece(func() {
		r.eventAt = in.at
		if !separated {
			in.fail("a comma or a closing bracket")
		}
		r.event.parse(&in.parser)
	})
	return err == nil, err
}

// readRest reads what follows the last event.
func (r *Reader) readRest() (err error) {
	var more, again bool
	if r.enclosed {
		err = r.in.piece(func() { more = r.in.more() })
	}
	if more && err == nil {
		again, err = r.readMembers()
	}
	switch {
	case err != nil:
		return err
	case again:
		return diag.Errorf(r.in.place(r.in.at), "%s comes twice", eventsKey)
	}
	if err := r.in.finish(); err != nil {
		return err
	}
	r.stage = done
	return nil
}
