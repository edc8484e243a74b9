package insight_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/paraver/insight"
)

// Extrae's numbers for the calls that scripts make.
const (
	send, recv, isend, irecv, waitall    = 1, 2, 3, 4, 6
	bcast, barrier, reduce, sendrecv, ms = 7, 8, 9, 41, 1000
	allreduce, alltoall, allgather       = 10, 11, 17
)

// An act is a burst of so many microseconds, and then a call.
type act struct {
	work, call int
	to, from   []int // ranks
	members    []int // of a collective; the first is its root
	rendezvous bool  // the send lasts until its receive is posted

	begin, end int
}

// A script holds the acts of each rank. It is a second simulator, apart from
// package simulate, for the patterns that that one lacks.
type script [][]act

func spmd(ranks, steps int, step func(rank, step int) []act) script {
	s := make(script, ranks)
	for rank := range s {
		for i := range steps {
			s[rank] = append(s[rank], step(rank, i)...)
		}
	}
	return s
}

// nth returns a rank's nth act that passes a test.
func (s script) nth(rank, n int, test func(*act) bool) *act {
	for i := range s[rank] {
		if a := &s[rank][i]; test(a) {
			if n--; n < 0 {
				return a
			}
		}
	}
	panic("the script has a call without a partner")
}

// needs returns for each act those that must have begun before it ends, and the
// messages as pairs of send and receive.
func (s script) needs() (needs map[*act][]*act, messages map[[2]*act][2]int) {
	needs, messages = make(map[*act][]*act), make(map[[2]*act][2]int)
	for rank := range s {
		seen := make(map[string]int)
		next := func(key any) int { seen[fmt.Sprint(key)]++; return seen[fmt.Sprint(key)] - 1 }
		for i := range s[rank] {
			a := &s[rank][i]
			for _, from := range a.from {
				b := s.nth(from, next(from), func(b *act) bool { return slices.Contains(b.to, rank) })
				needs[a], messages[[2]*act{b, a}] = append(needs[a], b), [2]int{from, rank}
				if b.rendezvous {
					needs[b] = append(needs[b], a)
				}
			}
			n := next(a.members)
			for _, member := range a.members {
				if root := a.members[0]; a.call == barrier || a.call >= allreduce || a.call == bcast && member == root || a.call == reduce && rank == root {
					needs[a] = append(needs[a], s.nth(member, n, func(b *act) bool { return slices.Equal(b.members, a.members) }))
				}
			}
		}
	}
	return needs, messages
}

// play times the script, and returns its trace and the seconds of waiting in it.
// Each call takes a microsecond of its own.
func (s script) play() (trace string, waiting float64) {
	needs, messages := s.needs()
	end := 0
	for changed := true; changed; {
		changed, waiting = false, 0
		for rank := range s {
			now := 0
			for i := range s[rank] {
				a := &s[rank][i]
				begin := now + a.work
				now = begin
				for _, b := range needs[a] {
					now = max(now, b.begin)
				}
				waiting += float64(now-begin) / 1e6
				now++
				changed = changed || a.begin != begin || a.end != now
				a.begin, a.end, end = begin, now, max(end, now)
			}
		}
	}
	var lines []line
	for pair, ranks := range messages {
		from, to := pair[0], pair[1]
		lines = append(lines, line{from.begin, fmt.Sprintf("3:0:1:%d:1:%d:%[2]d:0:1:%d:1:%d:%d:8:0", ranks[0]+1, from.begin, ranks[1]+1, to.begin, to.end)})
	}
	slices.SortFunc(lines, func(a, b line) int { return cmp.Compare(a.text, b.text) })
	for rank := range s {
		for _, a := range s[rank] {
			lines = append(lines, a.lines(rank)...)
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.time, b.time) })
	text := []string{header(end, fmt.Sprintf("%d(%s)", len(s), strings.Repeat(",1:1", len(s))[1:]))}
	for _, l := range lines {
		text = append(text, l.text+"\n")
	}
	return strings.Join(text, ""), waiting
}

type line struct {
	time int
	text string
}

func (a act) lines(rank int) []line {
	at := fmt.Sprintf("0:1:%d:1", rank+1)
	event, more := 50000001, ""
	if a.members != nil {
		id := 0
		for _, m := range a.members {
			id |= 1 << m
		}
		if event, more = 50000002, fmt.Sprint(":50100004:", id); a.members[0] == rank {
			more += ":50100003:1"
		}
	}
	return []line{
		{a.begin - a.work, fmt.Sprintf("1:%s:%d:%d:1", at, a.begin-a.work, a.begin)},
		{a.begin, fmt.Sprintf("1:%s:%d:%d:8", at, a.begin, a.end)},
		{a.begin, fmt.Sprintf("2:%s:%d:%d:%d%s", at, a.begin, event, a.call, more)},
		{a.end, fmt.Sprintf("2:%s:%d:%d:0", at, a.end, event)},
	}
}

func header(end int, tasks string) string {
	return fmt.Sprintf("#Paraver (01/01/2026 at 00:00):%d:1(1):1:%s\n", end, tasks)
}

func analyze(t *testing.T, text string) *insight.Report {
	t.Helper()
	trace, err := insight.Read(t.Context(), strings.NewReader(text), insight.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report(t, trace, nil)
}

func report(t *testing.T, trace *insight.Trace, label func(burst int) int32) *insight.Report {
	t.Helper()
	var opts insight.AnalyzeOptions
	if label != nil {
		opts.Cluster = func(_ context.Context, bursts arrow.Record) ([]int32, error) {
			labels := make([]int32, bursts.NumRows())
			for i := range labels {
				labels[i] = label(i)
			}
			return labels, nil
		}
	}
	r, err := trace.Analyze(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	checkLaws(t, r)
	return r
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(1e-3, math.Abs(a), math.Abs(b)) }
