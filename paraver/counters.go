package paraver

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	setChange    = 41999999 // This event type announces a switch to another set of counters.
	papiBase     = 42000000
	instructions = papiBase + 50

	counterPrefix = "x_"

	// maxCounters bounds the columns that a trace can call for. Rotating sets
	// reach a few dozen.
	maxCounters = 512
)

// presets names PAPI's common counters where the .pcf does not.
var presets = map[uint32]string{
	0: "PAPI_L1_DCM", 2: "PAPI_L2_DCM", 7: "PAPI_L2_TCM", 8: "PAPI_L3_TCM", 46: "PAPI_BR_MSP", 50: "PAPI_TOT_INS",
	52: "PAPI_FP_INS", 53: "PAPI_LD_INS", 54: "PAPI_SR_INS", 55: "PAPI_BR_INS", 59: "PAPI_TOT_CYC",
}

// isCounter reports whether an event type is a PAPI preset, a native counter or an uncore counter.
// The types in the odd millions between them hold running totals, which must not be summed.
func isCounter(t uint32) bool { return t/1e6 == 42 || t/1e6 == 44 || t/1e6 == 46 }

// counterName finds the name in "NAME [text]", "(NAME) text" or "NAME ([text])".
func counterName(pcf *PCF, t uint32) string {
	word, rest := firstWord(pcf.TypeName(t))
	name := strings.Trim(word, "()")
	described := name != word || rest == "" || rest[0] == '[' || strings.HasPrefix(rest, "([")
	switch {
	case name != "" && (described || strings.ContainsAny(name, "_:")):
		return name
	case presets[t-papiBase] != "":
		return presets[t-papiBase]
	}
	return strconv.FormatUint(uint64(t), 10)
}

// counters.slot returns these values for an event type that has no slot.
const (
	notCounted = -1 - iota
	newSet     // the type is setChange
	tooLate    // the counter turned up after the columns were fixed
	tooMany    // it would exceed maxCounters
)

// counters assigns each hardware counter a slot, which is its index in a burst's readings, in the
// order in which they first appear.
type counters struct {
	pcf          *PCF
	listed       map[uint32]bool // These have a column even if they never appear.
	chosen       bool            // The caller chose the listed counters, so no others count.
	fixed        bool            // The columns have been returned, so none can be added.
	instructions uint32          // This event type counts instructions.
	names        []string        // If this is set, only counters with these names count.
	slots        map[uint32]int32
	types        []uint32 // by slot

	// cache spares nearly every event a lookup in the maps.
	cache [1 << 10]struct {
		key  uint32 // the type's complement, so that the zero value is unused
		slot int32
	}
}

func newCounters(pcf *PCF, opts BurstOptions) *counters {
	c := &counters{pcf: pcf, listed: map[uint32]bool{}, slots: map[uint32]int32{}, instructions: instructions, chosen: len(opts.Counters) > 0}
	for _, t := range pcf.Types() {
		if !isCounter(t) || len(c.listed) == maxCounters {
			continue
		}
		c.listed[t] = true
		if pcf.TypeName(instructions) == "" && counterName(pcf, t) == presets[instructions-papiBase] {
			c.instructions = t
		}
	}
	if c.chosen {
		clear(c.listed)
		for _, t := range opts.Counters {
			c.listed[t] = true
		}
		if opts.MinInstructions > 0 {
			c.listed[c.instructions] = true
		}
	}
	c.cache[cacheIndex(^uint32(0))].slot = c.find(^uint32(0))
	return c
}

func cacheIndex(t uint32) uint32 { return t * 0x9e3779b1 >> 22 }

// slot returns the slot of a type, or a negative reason why it has none.
func (c *counters) slot(t uint32) int32 {
	e := &c.cache[cacheIndex(t)]
	if e.key != ^t {
		e.key, e.slot = ^t, c.find(t)
	}
	return e.slot
}

func (c *counters) find(t uint32) int32 {
	slot, ok := c.slots[t]
	switch {
	case ok:
		return slot
	case t == setChange:
		return newSet
	case !c.isNamed(t):
		return notCounted
	case c.listed[t]:
	case !isCounter(t) || c.chosen:
		return notCounted
	case c.fixed:
		return tooLate
	case len(c.slots) >= maxCounters:
		return tooMany
	}
	c.slots[t], c.types = int32(len(c.slots)), append(c.types, t)
	return c.slots[t]
}

func (c *counters) isNamed(t uint32) bool {
	return c.names == nil || slices.ContainsFunc(c.names, func(name string) bool { return strings.EqualFold(name, counterName(c.pcf, t)) })
}

// A counterColumn is a counter as the table of bursts shows it.
type counterColumn struct {
	name string // without counterPrefix
	typ  uint32
}

// columns returns the counters by ascending type. After the first call, no new counters are
// accepted.
func (c *counters) columns() []counterColumn {
	c.fixed = true
	for t := range c.slots {
		c.listed[t] = true
	}
	var columns []counterColumn
	taken := make(map[string]bool)
	for _, t := range slices.Sorted(maps.Keys(c.listed)) {
		if !c.isNamed(t) {
			continue
		}
		name := counterName(c.pcf, t)
		for taken[name] {
			name = fmt.Sprintf("%s_%d", name, t)
		}
		taken[name] = true
		columns = append(columns, counterColumn{name, t})
	}
	return columns
}
