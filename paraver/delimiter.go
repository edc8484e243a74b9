package paraver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// opens reports whether an event of a delimiting type begins a burst. For most types the work lies
// between entering and leaving, but for MPI it lies between one call and the next.
func opens(t uint32, value uint64) bool { return (value != 0) != isMPI(t) }

// delimit handles an event line when chosen event types delimit the bursts. A thread then has at
// most one open burst.
func (t *tracker) delimit(index int32, time int64, f []uint64) {
	thread, pairs := &t.threads[index], f[atRest:]
	var delimited, opened bool
	var opener uint32
	var last *burst
	if len(thread.open) > 0 {
		last = thread.open[len(thread.open)-1]
		if last.end == notEnded && last.begin == time {
			opened, opener = true, last.opener
		}
	}
	fresh := false // this line has the opener
	for p := pairs; len(p) >= 2; p = p[2:] {
		switch typ := uint32(p[0]); {
		case !hasType(t.delimiters, typ):
		case opens(typ, p[1]):
			delimited, opened, opener, fresh = true, true, typ, true
		case !opened || typ == opener || isMPI(typ): // leaving one type does not undo entering another
			delimited, opened, fresh = true, false, false
		}
	}
	if delimited && last != nil && last.end == notEnded {
		t.endAt(thread, last, time)
	}
	for _, b := range thread.open {
		if b.begin < time && b.setChange != time && t.add(b, time, pairs) {
			b.setChange = time
		}
	}
	if fresh && t.window.holds(index, time, notEnded) {
		if b := t.begin(index, time, notEnded, f); b != nil {
			b.opener = opener
		}
	}
}

// endAt gives a thread's last burst its end, or drops it if it is empty or not selected.
func (t *tracker) endAt(thread *threadState, b *burst, time int64) {
	if time <= b.begin || !t.window.holds(b.thread, b.begin, time) {
		t.close(thread, len(thread.open)-1)
		return
	}
	b.end = time
	if t.marks != nil {
		t.marks.end(thread, b)
	}
}

// A Delimiter is an event type that can serve in [BurstOptions.Events].
type Delimiter struct {
	Type   uint32
	Name   string // from the .pcf, or ""
	Bursts int64  // about how many it gives
}

// String returns, for example, "1000 (step, about 960 bursts)".
func (d Delimiter) String() string {
	return fmt.Sprintf("%d (%s)", d.Type, strings.TrimPrefix(fmt.Sprintf("%s, about %d bursts", d.Name, d.Bursts), ", "))
}

// SuggestEvents reads the trace at path and returns the event types that could delimit bursts. Use
// it when a trace has few Running states. Types whose events come in pairs of entering and leaving
// are listed first, and among them those that give the most bursts. Counters, call stacks and
// types that give at most one burst for each thread are left out.
func SuggestEvents(ctx context.Context, path string, opts Options) ([]Delimiter, error) {
	const maxTypes = 1 << 16
	opts.Kinds = Events
	r, err := Open(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	type tally struct{ opening, closing int64 }
	tallies := make(map[uint32]tally)
	active, threads := make([]bool, len(r.Header().Threads)), 0
	for r.Scan() {
		if thread := r.Record().Thread; !active[thread] {
			active[thread] = true
			threads++
		}
		for _, e := range r.Record().Events {
			if !mayDelimit(e.Type) {
				continue
			}
			n, ok := tallies[e.Type]
			if opens(e.Type, e.Value) {
				n.opening++
			} else {
				n.closing++
			}
			if ok || len(tallies) < maxTypes {
				tallies[e.Type] = n
			}
		}
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	var found []Delimiter
	for t, n := range tallies {
		if n.opening > max(int64(threads), 1) {
			found = append(found, Delimiter{t, r.PCF().TypeName(t), n.opening})
		}
	}
	unpaired := func(d Delimiter) int64 { return min(d.Bursts/(2*tallies[d.Type].closing+1), 1) }
	slices.SortFunc(found, func(a, b Delimiter) int {
		return cmp.Or(cmp.Compare(unpaired(a), unpaired(b)), cmp.Compare(b.Bursts, a.Bursts), cmp.Compare(a.Type, b.Type))
	})
	return found, nil
}

// mayDelimit reports whether an event type could delimit bursts. It rules out those of Extrae's
// types that describe an instant and mark no region.
func mayDelimit(t uint32) bool {
	switch million := t / 1e6; {
	case t == setChange, t == ClusterEvent, 42 <= million && million <= 47:
		return false
	case million == 30, million == 70, million == 80: // call stacks
		return false
	}
	return t/1e5 != mpiArguments
}
