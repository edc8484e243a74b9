package insight

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/arrowipc"
	"github.com/perfwarp/perfwarp/internal/shard"
)

// A Shard is one of Count shares of a trace's ranks: those whose number leaves the remainder
// Index when it is divided by Count. As a flag, it reads the text "3/4".
type Shard = shard.Shard

// ShardOptions say what [WriteShard] reads.
type ShardOptions struct {
	Shard Shard
	// Input identifies the trace in words of the caller's choice, such as by the size and the time of its
	// file. Shards are merged only if they agree in it, and in the trace's date and number of threads.
	Input string
}

// A stored shard is the record of its ranks' profile, with these two keys for its metadata.
const (
	shardVersionKey = "insight.shard.version"
	shardKey        = "insight.shard" // Its value is a storedShard in JSON.
	shardVersion    = 1
)

// A storedShard is what a recorder holds once it has read the ranks of one shard. Times are in nanoseconds.
type storedShard struct {
	Stamp                  shard.Stamp
	Name, Date             string
	Ranks                  []int
	Begin, End             int64
	Ticks, LocalNames      bool
	MPI, OpenMP, SumsOfMPI bool // The shard's ranks have these.
	Summed                 int64
	Threads                []storedThread
}

type storedThread struct {
	Program, Rank, Index int
	Device               string     `json:",omitempty"`
	DeviceByNumber       bool       `json:",omitempty"`
	Log                  *storedLog `json:",omitempty"` // It is nil if the thread has no events.
}

// A storedLog has sums for a thread's time up to the shard's end, and spans for the rest. A stream
// has only spans, since other shards may have streams of the same device.
type storedLog struct {
	Useful, MPI, Untraced, Forked, ForkedUseful     int64
	Instructions, Cycles, Counted                   float64
	Born, Ended                                     int64
	Bursts, Calls, Forks, Off, Transfers, Exchanges [][2]int64 `json:",omitempty"`
}

// WriteShard reads the ranks of one shard, and stores their efficiencies and their profile as Arrow IPC
// for [MergeShards]. Every shard reads all of the trace, but in a Paraver file it parses only its own lines.
func WriteShard(ctx context.Context, w io.Writer, src trace.Source, opts ShardOptions) error {
	if err := shard.Check(opts.Shard); err != nil {
		return err
	}
	r := newRecorder(false)
	want := r.selection()
	want.Kinds |= trace.ProfileKinds
	want.Ranks = func(rank int) bool { return rank%opts.Shard.Count == opts.Shard.Index }
	p, err := r.readProfile(ctx, src, want)
	if err != nil {
		return err
	}
	h := &r.header
	stored := storedShard{
		Name: h.Name, Date: h.Date, Ranks: h.Ranks, Begin: h.Begin, End: h.End, Ticks: h.Ticks, LocalNames: h.LocalNames,
		MPI: r.uses(isOfMPI), OpenMP: r.uses(isOfOpenMP), SumsOfMPI: r.mpiSums, Summed: r.summed,
		Stamp: shard.Stamp{Index: opts.Shard.Index, Count: opts.Shard.Count},
	}
	stored.Stamp.Input = fmt.Sprintf("%q, of %d threads and the date %q", opts.Input, len(h.Threads), h.Date)
	for i, t := range h.Threads {
		if want.Ranks(t.Rank) {
			stored.Threads = append(stored.Threads, storedThread{t.Program, t.Rank, t.Index, t.Device, t.DeviceByNumber, r.storeLog(i)})
		}
	}
	text, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	p.Metadata = map[string]string{shardVersionKey: fmt.Sprint(shardVersion), shardKey: string(text)}
	p.Warnings = slices.Concat(h.Warnings, r.warnings.List())
	rec := p.Record()
	defer rec.Release()
	return arrowipc.Write(w, rec)
}

func (r *recorder) storeLog(thread int) *storedLog {
	if r.logs == nil || r.logs[thread] == nil {
		return nil
	}
	l := r.logs[thread]
	if r.header.Threads[thread].Device == "" {
		l.fold(r.header.End)
	}
	u, c := l.folded, l.counts
	return &storedLog{
		u.useful, u.mpi, u.untraced, u.forked, u.forkedUseful, c.instructions, c.cycles, c.time, l.life.begin, l.life.end,
		storeSpans(l.bursts), storeSpans(slices.DeleteFunc(l.calls, func(c call) bool { return !c.is(inMPI) })),
		storeSpans(l.forks), storeSpans(l.untraced), storeSpans(l.transfers), storeSpans(l.exchanges),
	}
}

func (s *storedLog) restore(thread int) *log {
	if s == nil {
		return nil
	}
	plain := func(s span) span { return s }
	return &log{
		thread: thread, life: span{s.Born, s.Ended}, folded: usage{s.Useful, s.MPI, s.Untraced, s.Forked, s.ForkedUseful}, counts: counts{s.Instructions, s.Cycles, s.Counted},
		bursts: restoreSpans(s.Bursts, func(s span) burst { return burst{span: s} }),
		calls:  restoreSpans(s.Calls, func(s span) call { return call{span: s, traits: inMPI} }),
		forks:  restoreSpans(s.Forks, plain), untraced: restoreSpans(s.Off, plain), transfers: restoreSpans(s.Transfers, plain),
		exchanges: restoreSpans(s.Exchanges, plain),
	}
}

func storeSpans[S spanner](spans []S) (pairs [][2]int64) {
	for _, s := range spans {
		pairs = append(pairs, [2]int64{s.bounds().begin, s.bounds().end})
	}
	return pairs
}

func restoreSpans[S spanner](pairs [][2]int64, wrap func(span) S) (spans []S) {
	for _, pair := range pairs {
		spans = append(spans, wrap(span{pair[0], pair[1]}))
	}
	return spans
}
