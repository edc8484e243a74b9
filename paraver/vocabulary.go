package paraver

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/plain"
)

// mostRegions bounds the regions of a trace. Real programs have hundreds. All regions beyond the
// bound are merged into one.
const mostRegions = 1 << 16

// A vocabulary maps the event types and values of a trace to regions, and defines each region when
// it first appears.
type vocabulary struct {
	pcf                      *PCF
	header                   *trace.Header
	regions, callers, states regionCache
	rest                     *trace.Region
	meanings                 map[uint32]*meaning
	addresses                map[*trace.Region]uint64 // These functions are known only by their address.
}

func newVocabulary(pcf *PCF) *vocabulary {
	return &vocabulary{pcf: pcf, header: new(trace.Header), meanings: map[uint32]*meaning{}, addresses: map[*trace.Region]uint64{}}
}

// A regionCache finds regions by a pair of numbers, such as an event's type and value.
type regionCache struct {
	all map[[2]uint64]*trace.Region
	// recent spares nearly every event a lookup in the map. No region has the key {0, 0}.
	recent [1 << 8]struct {
		key    [2]uint64
		region *trace.Region
	}
}

// find returns the region of a key. For a new key it calls define, which may return nil.
func (l *regionCache) find(key [2]uint64, define func() *trace.Region) *trace.Region {
	e := &l.recent[(key[0]*31+key[1])%uint64(len(l.recent))]
	if e.key == key {
		return e.region
	}
	r, known := l.all[key]
	if !known {
		r = define()
	}
	if l.all == nil {
		l.all = make(map[[2]uint64]*trace.Region)
	}
	if r != nil && !l.full() {
		l.all[key] = r
	}
	e.key, e.region = key, r
	return r
}

func (l *regionCache) full() bool { return len(l.all) >= mostRegions }

// A caller holds the event values for the function and the line from which a call is made.
type caller struct{ function, line uint64 }

// meaning returns nil for a type that marks no region.
func (v *vocabulary) meaning(typ uint32) *meaning {
	if typ/1e5 == mpiArguments { // These are frequent.
		return nil
	}
	m, known := v.meanings[typ]
	if !known {
		m = meaningOf(typ, v.pcf)
	}
	if !known && len(v.meanings) < mostRegions {
		v.meanings[typ] = m
	}
	return m
}

// region returns what an event enters, or nil.
func (v *vocabulary) region(typ uint32, value uint64, m *meaning) *trace.Region {
	return v.regions.find([2]uint64{uint64(typ), value}, func() *trace.Region {
		label := functionName(v.pcf.ValueName(typ, value))
		switch {
		case m.naming == byOwnLabel && label == "", slices.Contains(m.leave, value):
			return nil
		case v.regions.full():
			return v.other()
		}
		r := v.header.Define(v.describe(typ, value, m, label))
		if label == "" && r.Role.IsCode() && value > math.MaxUint32 {
			v.addresses[r] = value
		}
		return r
	})
}

// other returns the region that stands for all beyond the bound.
func (v *vocabulary) other() *trace.Region {
	if v.rest == nil {
		v.rest = v.header.Define(trace.Region{Name: "(other)"})
	}
	return v.rest
}

func (v *vocabulary) describe(typ uint32, value uint64, m *meaning, label string) trace.Region {
	r, special := m.values[value]
	if !special {
		r = m.Region
	}
	r.Model = m.Model
	typeName := cmp.Or(plain.Line(v.pcf.TypeName(typ)), fmt.Sprint("event ", typ))
	switch {
	case m.Model == trace.MPI && label == "" && mpiNames[value] != "":
		return trace.MPICall("MPI_" + mpiNames[value])
	case m.Model == trace.MPI:
		return trace.MPICall(cmp.Or(label, fmt.Sprint("MPI_call_", value)))
	case m.naming == byCallName && label != "":
		return trace.DeviceCall(m.Model, label)
	case m.naming == byType:
		r.Name = cmp.Or(r.Name, typeName)
	case m.naming == byOwnLabel:
		r.Name, r.Track = label, typeName
	case r.Role.IsCall():
		r.Name = cmp.Or(label, fmt.Sprint(m.Model, " call ", value))
	default:
		r.Name = cmp.Or(label, fmt.Sprint("function ", value))
	}
	return r
}

// sampled returns a function of a sampled stack, or nil if Extrae could not resolve it.
func (v *vocabulary) sampled(typ uint32, value uint64) *trace.Region {
	return v.regions.find([2]uint64{sampleEvent, value}, func() *trace.Region {
		label := cmp.Or(v.pcf.ValueName(typ, value), v.pcf.ValueName(sampleEvent, value))
		if callerName(label) == "" || v.regions.full() {
			return nil
		}
		return v.header.Define(trace.Region{Name: functionName(label)})
	})
}

// fixed returns the region of an event type that always stands for the same one, and defines it as
// r at first.
func (v *vocabulary) fixed(typ uint32, r trace.Region) *trace.Region {
	return v.states.find([2]uint64{2, uint64(typ)}, func() *trace.Region { return v.header.Define(r) })
}

// caller returns where a call is made, or nil.
func (v *vocabulary) caller(c caller) *trace.Region {
	return v.callers.find([2]uint64{c.function, c.line}, func() *trace.Region {
		var where trace.Region
		if c.function != 0 {
			where.Name = callerName(v.pcf.ValueName(callerEvent, c.function))
		}
		if c.line != 0 {
			where.Line = sourceLine(v.pcf.ValueName(callerLineEvent, c.line))
		}
		if where == (trace.Region{}) || v.callers.full() {
			return nil
		}
		return v.header.Define(where)
	})
}

func (v *vocabulary) state(state uint32) *trace.Region {
	return v.states.find([2]uint64{1, uint64(state)}, func() *trace.Region {
		r, known := states[state]
		if !known && v.states.full() {
			return v.other()
		} else if !known {
			r = trace.Region{Name: fmt.Sprint("State ", state), Role: trace.Paused}
		}
		r.Name = cmp.Or(plain.Line(v.pcf.StateName(state)), r.Name)
		return v.header.Define(r)
	})
}

// functionName returns the whole of a name that Extrae wrote as "sho..rt [whole]".
func functionName(label string) string {
	if short, whole, ok := strings.Cut(label, " ["); ok && strings.Contains(short, "..") {
		label = strings.TrimSuffix(whole, "]")
	}
	return plain.Line(label)
}

// callerName returns "" for a caller that Extrae could not resolve.
func callerName(label string) string {
	if label == "Unresolved" || label == "_NOT_Found" {
		return ""
	}
	name := functionName(label)
	if _, procedure, ok := strings.Cut(name, "_MOD_"); ok && strings.HasPrefix(name, "__") {
		return procedure // This is how gfortran writes a procedure of a module.
	}
	return name
}

// sourceLine turns "71 (balance.F90, program)" into "balance.F90:71".
func sourceLine(label string) string {
	if _, whole, ok := strings.Cut(label, " ["); ok {
		label = strings.TrimSuffix(whole, "]")
	}
	line, rest, ok := strings.Cut(label, " (")
	if !ok || line == "0" {
		return ""
	}
	file, _, _ := strings.Cut(strings.TrimSuffix(rest, ")"), ", ")
	return plain.Line(file + ":" + line)
}
