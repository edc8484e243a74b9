package otf2

import (
	"context"
	"slices"
	"time"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// Options adjust the reading. The zero value is the default.
type Options struct {
	// KeepPartial reads an archive in which files of events are cut short, with a warning.
	// The run then ends where the first of them does.
	KeepPartial bool
	Limits      perfwarp.Limits
	// Progress is called with the number of locations that are read.
	Progress func(done, total int64)
}

// A Source is an archive on disk. Each of its methods reads it anew.
type Source struct {
	// Path names the anchor file, such as traces.otf2, or a folder that has one.
	Path string
	Options
	trusted //nolint:unused // Its method is found by a type assertion.
}

type trusted = diag.Trusted //nolint:unused // The alias keeps the embedded field unexported.

// An archive is what is known before the events are read.
type archive struct {
	Options
	*anchor
	*definitions

	locationOf map[uint64]*location
	ranks      int
	threads    []trace.Thread
	byThread   []*location

	tickLength float64 // This is in nanoseconds.
	origin     uint64  // The run begins at this tick.
	end        int64   // No event after this time counts.
	cut        bool

	sends    sendCount
	warnings diag.Warnings
}

func (s Source) open(ctx context.Context) (_ *archive, err error) {
	a := &archive{Options: s.Options}
	a.Limits = a.Limits.OrDefault()
	if a.anchor, err = readAnchor(s.Path, a.Limits); err != nil {
		return nil, err
	}
	if a.definitions, err = readDefinitions(ctx, a.anchor, a.Limits); err != nil {
		return nil, err
	}
	if err := a.arrange(); err != nil {
		return nil, err
	}
	return a, a.survey(ctx)
}

func (a *archive) warnf(file, format string, args ...any) {
	a.warnings.Addf(perfwarp.Place{File: file}, format, args...)
}

// Read gives the events of one thread after another, while other cores decode the next. Its memory grows with
// the number of messages if those or operations are wanted, and otherwise only with the definitions. If no
// operations are wanted, a large archive is read up to 16 times more, for the messages of a few ranks each time.
func (s Source) Read(ctx context.Context, want trace.Selection, h *trace.Header, visit func(*trace.Event)) error {
	a, err := s.open(ctx)
	if err != nil {
		return err
	}
	h.Name, h.Ranks, h.Threads, h.Cut = s.Path, []int{a.ranks}, slices.Clone(a.threads), a.cut
	h.Ticks, h.FromStart = a.ticksPerSecond == 0, true
	if a.realTime != 0 {
		h.Date = time.Unix(0, int64(a.realTime)).UTC().Format(time.RFC3339)
	}
	t := newTranslator(a, want, h, visit)
	var held senders // The translator has the messages of these ranks.
	atOnce := a.ranks
	if want.Kinds&trace.Operation == 0 { // An analysis of waiting keeps all messages anyway.
		atOnce = a.ranksAtOnce()
	}
	scanner := a.newScanner(ctx, a.byThread)
	defer scanner.close()
	for i, l := range a.byThread {
		if rank := int32(l.rank); want.Kinds&(trace.Message|trace.Operation) != 0 && !held.has(rank) {
			t.mail, held = nil, senders{rank, rank + int32(atOnce)}
			if t.mail, err = a.readMail(ctx, held); err != nil {
				return err
			}
		}
		thread := t.start(l)
		if err := scanner.next(ctx, thread.follow); err != nil && !a.keeps(err) {
			return err
		}
		thread.finish()
		if a.Progress != nil {
			a.Progress(int64(i+1), int64(len(a.byThread)))
		}
	}
	a.warnOfLoneHalves()
	h.Warnings = a.warnings.List()
	return nil
}
