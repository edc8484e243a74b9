package otf2

import (
	"errors"
	"io/fs"
	"math"

	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// These are the types of the local definitions that matter here.
const (
	defineMapping     = 5
	defineClockOffset = 6
)

// These are the kinds of id that events have, as mapping tables number them.
const (
	mapRegions       = 3
	mapMetrics       = 5
	mapCommunicators = 6
	mapWindows       = 8
	mapContexts      = 10
)

// Locals are the definitions that turn the ids and times of one location into those of the archive.
type locals struct {
	found    bool // The location has a file of local definitions.
	mappings [mapContexts + 1]mapping
	offsets  []clockOffset
}

// A mapping turns local ids into global ones. An id that it does not list is global already.
type mapping struct {
	dense  []uint32
	sparse map[uint32]uint32
}

func (m *mapping) global(id uint32) uint32 {
	if uint64(id) < uint64(len(m.dense)) {
		return m.dense[id]
	}
	if global, ok := m.sparse[id]; ok {
		return global
	}
	return id
}

// A clockOffset says how far the archive's clock was ahead of a location's at one of its ticks.
type clockOffset struct {
	tick   uint64
	offset int64
	slope  float64 // The offset grows by this much with each tick, until the next one was measured.
}

func (a *archive) readLocals(l *location) (*locals, error) {
	own := new(locals)
	f, err := openFile(a.pathOf(l, ".def"), a.definitionChunk, nil, a.Limits)
	if errors.Is(err, fs.ErrNotExist) {
		return own, nil
	} else if err != nil {
		return nil, err
	}
	own.found = true
	budget := input.NewBudget(a.Limits)
	return own, f.definitions(func(kind byte, body *fields) error {
		size := len(body.data)
		switch kind {
		case defineMapping:
			own.defineMapping(body)
		case defineClockOffset:
			if !own.addOffset(clockOffset{tick: body.full(), offset: int64(body.number())}) {
				return errors.New("the file is damaged: its clock offsets are not in the order of time")
			}
		default:
			return nil
		}
		return diag.At(f.place(0), budget.Spend(4*size, "definitions"))
	})
}

func (l *locals) defineMapping(f *fields) {
	kind, n, sparse := f.byte(), f.count(), f.byte() != 0
	if int(kind) >= len(l.mappings) {
		return
	}
	var m mapping
	if sparse {
		m.sparse = make(map[uint32]uint32)
		for range n {
			local := f.id()
			m.sparse[local] = f.id()
		}
	} else {
		m.dense = make([]uint32, n)
		for i := range m.dense {
			m.dense[i] = f.id()
		}
	}
	l.mappings[kind] = m
}

// addOffset appends a clock offset, and reports whether it was measured after the others.
func (l *locals) addOffset(next clockOffset) bool {
	if n := len(l.offsets); n > 0 {
		last := &l.offsets[n-1]
		if next.tick <= last.tick {
			return false
		}
		last.slope = float64(next.offset-last.offset) / float64(next.tick-last.tick)
	}
	l.offsets = append(l.offsets, next)
	return true
}

// correct returns the archive's tick for a local one, which is no earlier than in the call before. The offset
// runs linearly between two that were measured, and beyond the first and the last. One alone has no effect.
func (l *locals) correct(tick uint64) uint64 {
	if len(l.offsets) < 2 {
		return tick
	}
	for len(l.offsets) > 2 && tick > l.offsets[1].tick {
		l.offsets = l.offsets[1:]
	}
	o := &l.offsets[0]
	return tick + uint64(o.offset+int64(math.RoundToEven(o.slope*float64(int64(tick-o.tick)))))
}
