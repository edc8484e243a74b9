package otf2

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// An outline is what must be known of a location before the events of any can be given.
type outline struct {
	begun       bool
	first, last uint64 // These are the ticks of the events that were looked at.
	zero        uint64 // The run begins at this tick of the location.
	cutShort    error

	hasLocals, mapped, corrected bool   // It has local definitions, a table of regions in them, and clock offsets.
	forks, worker                bool   // It opens a team of threads before it is in any, or it first joins one of another thread.
	diary                        *diary // It is nil unless the location's clock may have to be aligned.
}

// survey looks at the beginning of each thread, or at all of it if it may be cut short, and sets the clock.
func (a *archive) survey(ctx context.Context) error {
	err := a.scanEach(ctx, func(l *location, scan scanFunc) error {
		err := scan(a.surveyor(l))
		if a.keeps(err) && l.begun {
			l.cutShort, err = err, nil
		}
		if !l.begun { // With one thread empty, no part of the run is recorded for all threads.
			err = diag.Indivisible(perfwarp.Place{}, err)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := a.checkLocals(); err != nil {
		return err
	}
	a.setClock()
	a.end = math.MaxInt64
	for _, l := range a.byThread {
		if l.cutShort != nil {
			a.cut, a.end = true, min(a.end, a.time(l, l.last))
			a.warnf("", partial, l.cutShort)
		}
	}
	return nil
}

const partial = "the result is partial: %v"

// keeps reports whether an error comes from a file of events that is cut short, and the options allow that.
func (a *archive) keeps(err error) bool {
	e, ok := errors.AsType[*perfwarp.Error](err)
	return ok && a.KeepPartial && e.Keepable()
}

func (a *archive) surveyor(l *location) func(*decoder, []record) error {
	const mostRecords = 1 << 15 // This many records are searched for calls that tie ranks together.
	var seen int
	return func(d *decoder, records []record) error {
		l.hasLocals, l.corrected = d.found, len(d.offsets) > 0
		l.mapped = d.mappings[mapRegions].dense != nil || d.mappings[mapRegions].sparse != nil
		if len(records) == 0 {
			return nil
		}
		if !l.begun {
			l.begun, l.first = true, records[0].tick
		}
		l.last = records[len(records)-1].tick
		compared := !l.corrected && a.ranks > 1 && a.threads[l.thread].Index == 0
		if compared && l.diary == nil {
			l.diary = newDiary()
		}
		for i := 0; i < len(records) && seen < mostRecords && (compared || seen < firstRecords/2); i, seen = i+1, seen+1 {
			switch r := &records[i]; r.kind {
			case fork:
				l.forks = !l.worker
			case teamBegin:
				l.worker = !l.forks && a.threads[l.thread].Index > 0
			case measurementSwitch:
				seen = mostRecords // Calls may be missing from here on.
			default:
				if compared {
					a.note(l, r)
				}
			}
		}
		if compared && seen >= mostRecords {
			l.diary.moreSends = true
		}
		if !a.KeepPartial && (!compared || seen >= mostRecords) {
			return errEnough
		}
		return nil
	}
}

// checkLocals refuses an archive that has lost a file of local definitions, without which events would get wrong names.
func (a *archive) checkLocals() error {
	needed := strings.HasPrefix(a.creator, "Score-P") || slices.ContainsFunc(a.byThread, func(l *location) bool { return l.mapped || l.corrected })
	for _, l := range a.byThread {
		if needed && l.begun && !l.hasLocals {
			return diag.Errorf(perfwarp.Place{File: a.pathOf(l, ".def")}, "the file is missing, and the events beside it cannot be read without it")
		}
	}
	return nil
}
