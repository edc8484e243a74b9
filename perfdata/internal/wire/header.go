package wire

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// A Header describes a recording. In a pipe stream it is filled in as records are read, and after
// the first batch it gains only events, build ids and ranks.
type Header struct {
	Attrs    []*Attr
	Metadata map[string]string
	// BuildIDs holds the build id of each path for which the header has one.
	BuildIDs map[string]string

	// Ranks holds the MPI rank of each process that a [RankRecord] names.
	Ranks map[int32]int

	// began is the calendar date at which the recording's clock read beganAt, or zero if unknown.
	began   time.Time
	beganAt uint64

	byID        map[uint64]int32 // index in Attrs
	tracepoints map[uint64]*tracepoint
}

func newHeader() Header {
	return Header{Metadata: map[string]string{}, BuildIDs: map[string]string{}, Ranks: map[int32]int{}, byID: map[uint64]int32{}}
}

// Date returns the date of a time in the recording, or the zero Time if the
// recording does not relate its clock to the calendar.
func (h *Header) Date(at uint64) time.Time {
	if h.began.IsZero() || at < h.beganAt {
		return h.began
	}
	return h.began.Add(time.Duration(at - h.beganAt))
}

// maxEvents is six times the number of tracepoints that a kernel has.
const maxEvents = 1 << 14

func (h *Header) addAttr(attr, ids cursor) error {
	switch {
	case len(attr.b) < minAttrSize:
		return errors.New("the description of an event is too short")
	case len(h.Attrs) == maxEvents:
		return errors.New("the recording describes more events than any kernel has")
	}
	for len(ids.b) >= 8 {
		h.byID[ids.u64()] = int32(len(h.Attrs))
	}
	h.Attrs = append(h.Attrs, parseAttr(attr))
	h.describe(h.Attrs[len(h.Attrs)-1])
	return nil
}

func (h *Header) describe(a *Attr) {
	if a.kind == typeTracepoint {
		a.tracepoint = h.tracepoints[a.config]
	}
}

// The features that are read.
const (
	featureTracing   = 1
	featureBuildIDs  = 2
	featureCommand   = 11
	featureEvents    = 12
	featureDirectory = 24
	featureClock     = 29
)

var textFeatures = map[uint64]string{3: "host", 4: "kernel", 5: "perf", 6: "arch", 8: "cpu"}

func wanted(feature uint64) bool {
	switch feature {
	case featureTracing, featureBuildIDs, featureCommand, featureEvents, featureClock:
		return true
	}
	return textFeatures[feature] != ""
}

// addFeature reads one section, and reports whether it was well-formed.
func (h *Header) addFeature(feature uint64, c cursor) bool {
	if !wanted(feature) || len(c.b) == 0 {
		return true
	}
	switch feature {
	case featureTracing:
		if h.tracepoints != nil {
			break
		}
		h.tracepoints = parseTracing(c)
		for _, a := range h.Attrs {
			h.describe(a)
		}
	case featureBuildIDs:
		for len(c.b) > 0 && !c.short {
			c.u32() // type
			misc, size := c.u16(), c.u16()
			h.addBuildID(misc, c.sub(uint64(size)-recordHeaderSize))
		}
	case featureCommand:
		var args []string
		for n := c.u32(); n > 0 && !c.short; n-- {
			args = append(args, c.text())
		}
		h.Metadata["command"] = strings.Join(args, " ")
	case featureEvents:
		h.nameEvents(&c)
	case featureClock:
		c.u64() // the version and the kind of clock
		if date, clock := c.u64(), c.u64(); !c.short {
			h.began, h.beganAt = time.Unix(0, int64(date)), clock
		}
	default:
		if text := c.text(); text != "" {
			h.Metadata[textFeatures[feature]] = text
		}
	}
	return !c.short
}

func (h *Header) nameEvents(c *cursor) {
	n, attrSize := c.u32(), c.u32()
	for i := range int(min(n, uint32(len(h.Attrs)))) {
		c.take(uint64(attrSize))
		ids, name := c.u32(), c.text()
		c.words(uint64(ids))
		if c.short {
			return
		}
		h.Attrs[i].name = name
	}
}

// update applies an EVENT_UPDATE record.
func (h *Header) update(c cursor) {
	const rename = 2
	kind, id := c.u64(), c.u64()
	if i, ok := h.byID[id]; ok && kind == rename {
		h.Attrs[i].name = c.name()
	}
}

const maxBuildID = 20

func (h *Header) addBuildID(misc uint16, c cursor) {
	const sized = 0x8000
	c.u32() // pid
	id, mode := c.take(24), Mode(misc&modeMask)
	if c.short || mode == GuestKernel || mode == GuestUser {
		return
	}
	size := byte(maxBuildID)
	if misc&sized != 0 {
		size = min(id[maxBuildID], maxBuildID)
	}
	name := c.name()
	var pid int32
	var rank int
	if _, err := fmt.Sscanf(name, rankFormat, &pid, &rank); err == nil {
		h.Ranks[pid] = rank
		return
	}
	h.BuildIDs[name] = string(id[:size])
}
