package trace_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// A slip changes the header or an event of a good source.
type slip func(*trace.Header, *trace.Event)

func (s slip) Read(ctx context.Context, want trace.Selection, h *trace.Header, visit func(*trace.Event)) error {
	return arrivals{5, 9}.Read(ctx, want, h, func(e *trace.Event) {
		own := *e
		s(h, &own)
		visit(&own)
	})
}

func on(kind trace.Kind, change func(*trace.Event)) slip {
	return func(_ *trace.Header, e *trace.Event) {
		if e.Kind == kind {
			change(e)
		}
	}
}

func TestSlipsOfASourceAreErrors(t *testing.T) {
	for want, s := range map[string]slip{
		"Header.Ranks is []":  func(h *trace.Header, _ *trace.Event) { h.Ranks = nil },
		"Header.Ranks is [1]": func(h *trace.Header, _ *trace.Event) { h.Ranks = []int{1} },
		"out of order":        func(h *trace.Header, _ *trace.Event) { h.Threads[1].Rank = 0 },
		"its thread is 0":     func(h *trace.Header, _ *trace.Event) { h.Threads = nil },
		"Header.End": func(h *trace.Header, e *trace.Event) {
			if e.Kind == trace.Life && e.Thread == 1 {
				h.End = 0
			}
		},
		"its thread is 2":       on(trace.State, func(e *trace.Event) { e.Thread = 2 }),
		"its thread is -1":      on(trace.Enter, func(e *trace.Event) { e.Thread = -1 }),
		"its receiver is 2":     on(trace.Life, func(e *trace.Event) { e.Kind, e.Message = trace.Message, &trace.MessageDetail{Receiver: 2} }),
		"lacks the Burst":       on(trace.Burst, func(e *trace.Event) { e.Burst = nil }),
		"has no Region":         on(trace.State, func(e *trace.Event) { e.Region = nil }),
		"Header.Define":         on(trace.Enter, func(e *trace.Event) { e.Region = &trace.Region{Name: "mine"} }),
		"has 1 counters":        on(trace.Burst, func(e *trace.Event) { e.Burst.Counters = []int64{1} }),
		"ends before it begins": on(trace.State, func(e *trace.Event) { e.End = -1 }),
		"not open at depth 3":   on(trace.Leave, func(e *trace.Event) { e.Depth = 3 }),
	} {
		_, whole := insight.ReadSource(t.Context(), s)
		_, efficiency := insight.EfficiencyOf(t.Context(), s)
		_, profile := insight.ProfileOf(t.Context(), trace.Window{Source: s, From: 1})
		_, bursts := paraver.Collect(t.Context(), s, trace.Selection{Kinds: trace.Leave}, new(trace.Header), func(*trace.Event) {})
		for i, err := range []error{whole, efficiency, profile, bursts} {
			if !errors.As(err, new(*perfwarp.Error)) || !strings.Contains(err.Error(), want) {
				t.Errorf("reader %d: got %v, not %q", i, err, want)
			}
		}
	}
}
