package wire

import (
	"fmt"
	"strconv"
	"strings"
)

// A tracepoint is the layout of a kernel tracepoint, which varies by kernel.
type tracepoint struct {
	name               string // "system:event"
	prevState, nextPID field  // of sched_switch
}

// A field is a number inside the raw data of a sample. Its size is 0 if unknown.
type field struct{ offset, size uint64 }

func (t *tracepoint) isSwitch() bool {
	return t.name == "sched:sched_switch" && t.prevState.size != 0 && t.nextPID.size != 0
}

func (t *tracepoint) readSwitch(raw cursor) Switch {
	const sleepStates = 0xff // Every kernel marks preemption with a bit above these.
	return Switch{Next: int32(t.nextPID.read(raw)), Preempted: t.prevState.read(raw)&sleepStates == 0}
}

func (f field) read(raw cursor) uint64 {
	if f.size == 8 {
		return raw.at(f.offset).u64()
	}
	return uint64(raw.at(f.offset).u32())
}

// parseTracing returns the tracepoints of a tracing-data section, by id. Nothing
// but names and waits depends on them, so it returns what it can read.
func parseTracing(c cursor) map[uint64]*tracepoint {
	const magic = "\x17\x08\x44tracing"
	if string(c.take(uint64(len(magic)))) != magic {
		return nil
	}
	c.name()  // version
	c.take(6) // byte order, size of a long, size of a page
	for range 2 {
		c.name() // "header_page", "header_event"
		c.take(c.u64())
	}
	found := make(map[uint64]*tracepoint)
	readSystem := func(system string) {
		for n := c.u32(); n > 0 && !c.short; n-- {
			id, t := parseFormat(system, string(c.take(c.u64())))
			found[id] = t
		}
	}
	readSystem("ftrace")
	for n := c.u32(); n > 0 && !c.short; n-- {
		readSystem(fmt.Sprintf("%.64s", c.name()))
	}
	return found
}

func parseFormat(system, text string) (id uint64, t *tracepoint) {
	t = new(tracepoint)
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		value = strings.TrimSpace(value)
		switch key {
		case "name":
			t.name = system + ":" + value
		case "ID":
			id, _ = strconv.ParseUint(value, 10, 64)
		case "field":
			declaration, layout, _ := strings.Cut(value, ";")
			switch {
			case strings.HasSuffix(declaration, " prev_state"):
				t.prevState = parseField(layout)
			case strings.HasSuffix(declaration, " next_pid"):
				t.nextPID = parseField(layout)
			}
		}
	}
	return id, t
}

func parseField(layout string) (f field) {
	if _, err := fmt.Sscanf(layout, " offset:%d; size:%d;", &f.offset, &f.size); err != nil {
		return field{}
	}
	return f
}
