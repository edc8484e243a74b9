package load

import (
	"context"
	"time"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/calltree/trace/otf2"
)

func isOTF2Folder(s *source) bool { return len(otf2.Anchors(s.path)) > 0 }

func (s *source) archive() otf2.Source {
	return otf2.Source{Path: s.path, Options: otf2.Options{KeepPartial: s.KeepPartial, Limits: s.Limits, Progress: s.Progress}}
}

func otf2Events(s *source) trace.Source { return s.archive() }

func otf2Profile(s *source) (*calltree.Profile, error) { return s.withParameters(traceProfile(s)) }

func otf2Messages(s *source) (*Table, error) { return s.archiveTable(otf2.Source.Messages) }

func otf2Counters(s *source) (*Table, error) { return s.archiveTable(otf2.Source.Counters) }

func (s *source) archiveTable(read func(otf2.Source, context.Context, time.Duration, time.Duration) (*otf2.Table, error)) (*Table, error) {
	t, err := read(s.archive(), s.ctx, s.From, s.To)
	if err != nil {
		return nil, err
	}
	return s.whole(t.Record, t.Warnings)
}
