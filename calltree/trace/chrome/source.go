package chrome

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// Read gives the events of the trace, as a [trace.Source]. The ranks are numbered from 0 in their
// order, and are aligned by their machines' clocks. The files of a folder are read twice.
//
// Each kernel is a burst, and kernels of one name are at one place. Copies and communication are
// transfers. Without a device, the bursts are the outermost operators, or the innermost plain spans.
func (t *Trace) Read(ctx context.Context, _ trace.Selection, h *trace.Header, visit func(*trace.Event)) error {
	parts, err := t.survey(ctx, h)
	if err != nil {
		return err
	}
	p := player{header: h, visit: visit, regions: map[trace.Region]*trace.Region{}, abridged: map[*trace.Region]*trace.Region{}}
	p.devices = slices.ContainsFunc(h.Threads, func(t trace.Thread) bool { return t.Device != "" })
	p.followers = trace.Followers(h, p.filter)
	for _, part := range parts {
		if part.held == nil {
			if part.held, err = record(ctx, part.File, true); err != nil {
				return err
			}
		}
		if len(part.held.lanes) != len(part.threads) || part.held.begin != part.begin {
			return diag.Errorf(perfwarp.Place{File: part.Name}, "the file has changed while it was read")
		}
		for _, l := range part.held.lanes {
			if err := ctx.Err(); err != nil {
				return err
			}
			p.play(part.held, l.spans, part.start-part.begin)
		}
		h.Warnings = append(h.Warnings, part.held.warnings.List()...)
	}
	return nil
}

// A part is a file and where it lies in the trace.
type part struct {
	File
	held       *recording // It is nil while other files are read.
	rank       int
	threads    []trace.Thread // There is one for each lane.
	begin, end int64          // These are on the file's clock.
	start      int64          // On the trace's clock it begins at this time.
}

// survey fills in the header, and returns the files in the order of their ranks.
func (t *Trace) survey(ctx context.Context, h *trace.Header) ([]part, error) {
	files, warnings, err := t.Files()
	if err != nil {
		return nil, err
	}
	parts, infos := make([]part, len(files)), make([]Info, len(files))
	origin := int64(math.MaxInt64)
	for i, f := range files {
		rec, err := record(ctx, f, len(files) > 1)
		if err != nil {
			return nil, err
		}
		parts[i], infos[i] = part{File: f, threads: rec.threads(), begin: rec.begin, end: rec.end, start: rec.info.Base + rec.begin}, rec.info
		origin, h.Cut = min(origin, parts[i].start), h.Cut || rec.info.Cut
		if len(files) == 1 {
			parts[i].held = rec
		}
	}
	ranks, notes, err := Ranks(files, infos)
	if err != nil {
		return nil, err
	}
	for i := range parts {
		parts[i].rank, parts[i].start = ranks[i], parts[i].start-origin
	}
	slices.SortFunc(parts, func(a, b part) int { return cmp.Compare(a.rank, b.rank) })

	h.Name, h.Ranks, h.Warnings = t.opts.Name, []int{0}, slices.Concat(warnings, notes)
	if infos[0].Base > 0 {
		h.Date = time.Unix(0, origin).UTC().Format(time.RFC3339)
	}
	for _, p := range parts {
		end := p.start + (p.end - p.begin)
		if p.start < 0 || end < 0 {
			return nil, diag.Errorf(perfwarp.Place{File: p.Name}, "its times lie centuries from those of the other ranks")
		}
		for _, thread := range p.threads {
			thread.Rank += h.Ranks[0]
			if thread.Device != "" {
				thread.Device = fmt.Sprintf("%s of rank %d", thread.Device, p.rank)
			}
			h.Threads = append(h.Threads, thread)
		}
		h.End, h.Ranks[0] = max(h.End, end), h.Threads[len(h.Threads)-1].Rank+1
	}
	if bound := t.opts.Limits.OrDefault().Threads; len(h.Threads) > bound {
		return nil, diag.At(perfwarp.Place{File: h.Name}, diag.Limit("threads and streams", int64(bound), "Limits.Threads"))
	}
	return parts, nil
}

// threads returns a thread for each lane. Its rank counts within the file.
func (rec *recording) threads() []trace.Thread {
	threads := make([]trace.Thread, len(rec.lanes))
	for i, l := range rec.lanes {
		threads[i].Rank = l.process
		if i > 0 && l.process == threads[i-1].Rank {
			threads[i].Index = threads[i-1].Index + 1
		}
		if l.Device {
			threads[i].Device = "device " + l.Process
		}
	}
	return threads
}

// A player turns the lanes of recordings into events.
type player struct {
	header    *trace.Header
	visit     func(*trace.Event)
	followers []trace.Follower // These are the threads that are still to come.
	regions   map[trace.Region]*trace.Region
	abridged  map[*trace.Region]*trace.Region
	devices   bool
	unit      *trace.Region // The thread is in this kernel or other unit of work.
}

// filter drops the bursts that lie outside any kernel or other unit of work, and names the others after their unit.
func (p *player) filter(e *trace.Event) {
	if e.Kind == trace.Burst {
		if p.unit == nil {
			return
		}
		e.Burst.Place = trace.Place{Region: cmp.Or(p.abridged[p.unit], p.unit), Before: p.unit}
	}
	p.visit(e)
}

// abridge gives a kernel whose name spells out its templates a shorter one, for the site of its bursts.
func (p *player) abridge(kernel *trace.Region) {
	const most = 100
	if name := []rune(kernel.Name); len(name) > most {
		p.abridged[kernel] = p.header.Define(trace.Region{Name: string(name[:most-1]) + "…", Role: trace.Kernel})
	}
}

// play gives the events of the next thread. Its times are shifted from the file's clock to the trace's.
func (p *player) play(rec *recording, spans []interval, shift int64) {
	f := &p.followers[0]
	p.followers = p.followers[1:]
	var open []*trace.Region
	var now int64
	rest := spans
	enter := func(s *interval) {
		rest = rest[1:]
		isLeaf := len(rest) == 0 || rest[0].begin >= s.end
		r := p.region(s.Activity, !p.devices && p.unit == nil && (s.Class == Operator || s.Class == Plain && isLeaf))
		f.Enter(s.begin+shift, r)
		open = append(open, r)
		if r.Role == trace.Task || r.Role == trace.Kernel {
			p.unit = r
		}
	}
	rec.walk(spans, enter, func(depth int, time int64) {
		now = time + shift
		f.Leave(now, open[depth])
		if open[depth] == p.unit {
			p.unit = nil
		}
		open = slices.Delete(open, depth, depth+1)
	})
	f.Finish(now)
}

func (p *player) region(a *Activity, isTask bool) *trace.Region {
	r := trace.Region{Name: a.Name}
	switch {
	case isTask:
		r.Role = trace.Task
	case a.Class&(Computation|Auxiliary) != 0:
		r.Role, r.Track = trace.Kernel, "kernels"
	case a.Class&Device != 0:
		r.Role, r.Track, r.Remote = trace.Transfer, "transfers", a.Class == Communication
	case a.Class == Call:
		r.Role = trace.Local
	case a.Class == Python:
		r.Track = "Python"
	case a.Class&(Step|Annotation) != 0:
		r.Track = "annotations"
	}
	if p.regions[r] == nil {
		defined := r
		if a.Class == Call {
			defined = trace.DeviceCall(modelOf(a.Name), a.Name)
		}
		p.regions[r] = p.header.Define(defined)
		if r.Role == trace.Kernel {
			p.abridge(p.regions[r])
		}
	}
	return p.regions[r]
}

func modelOf(call string) trace.Model {
	switch {
	case strings.HasPrefix(call, "cu"):
		return "CUDA"
	case strings.HasPrefix(call, "hip"):
		return "HIP"
	}
	return "device"
}
