package insight

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/arrowipc"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/shard"
)

// Merged is what the shards of a trace give together.
type Merged struct {
	// Efficiency is that of [EfficiencyOf], so it has no serialisation and transfer.
	Efficiency

	profile *calltree.Profile // It is nil if the shards name their regions differently.
}

// Profile returns that of [ProfileOf], with the siblings in the order of their names, and likewise
// the metrics after time and calls. It fails if a function is known only by its address.
func (m *Merged) Profile() (*calltree.Profile, error) {
	if m.profile == nil {
		return nil, diag.Errorf(perfwarp.Place{File: m.Name}, "its functions lack names or are too many, so shards cannot match them; read its profile in one process")
	}
	return m.profile, nil
}

// WriteCSV writes the table of efficiencies as [Series.WriteCSV] does.
func (m *Merged) WriteCSV(w io.Writer) error { return m.series().WriteCSV(w) }

// WriteText writes the table of efficiencies, and what is unknown or in doubt.
func (m *Merged) WriteText(w io.Writer) error {
	if err := WriteTable(w, m.Efficiency); err != nil {
		return err
	}
	var notes strings.Builder
	for _, text := range append(slices.Clip(m.doubts), "Each shard follows only its own ranks, so serialisation, transfer, the iterations and the findings cannot be computed.") {
		wrap(&notes, "Note: ", text)
	}
	_, err := fmt.Fprintf(w, "\n%s", &notes)
	return err
}

func (m *Merged) series() *Series {
	runs := []Run{{Label: labels([]Efficiency{m.Efficiency})[0], Report: &Report{Efficiency: m.Efficiency}, Scaling: Scale(m.Efficiency)[0]}}
	return &Series{Runs: runs, bySize: []*Run{&runs[0]}}
}

// MergeShards joins the files that [WriteShard] made of all shards, in any order. Every split gives the
// same figures, bit for bit. A shard that is there twice counts once. It is an error, which names
// the shard, if one is missing or is of another input or split.
func MergeShards(ctx context.Context, paths []string, limits perfwarp.Limits) (*Merged, error) {
	var parts []shardFile
	files := shard.NewFiles(shard.Source{}, "")
	for i, path := range paths {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		part, err := readShard(path, limits)
		if err != nil {
			return nil, diag.At(perfwarp.Place{File: path}, err)
		}
		if i == 0 {
			files = shard.NewFiles(part.Stamp.Source, "")
		}
		first, err := files.Add(path, part.Stamp)
		if err == nil && i > 0 && !slices.Equal(part.Ranks, parts[0].Ranks) {
			err = fmt.Errorf("shard %v is of a trace with other ranks", part.Stamp.Shard())
		}
		if err != nil {
			return nil, diag.At(perfwarp.Place{File: path}, err)
		}
		if first {
			parts = append(parts, part)
		}
	}
	if _, err := files.Paths(); err != nil {
		return nil, err
	}
	slices.SortFunc(parts, func(a, b shardFile) int { return a.Stamp.Index - b.Stamp.Index })
	r := mergeRecorders(parts)
	m := &Merged{Efficiency: r.finish()}
	if len(parts) == 1 || !slices.ContainsFunc(parts, func(part shardFile) bool { return part.LocalNames }) {
		m.profile = mergeProfiles(parts)
		r.describe(m.profile, m.Efficiency)
	}
	return m, nil
}

// A shardFile is a shard that has been read back.
type shardFile struct {
	storedShard
	profile *calltree.Profile
}

func readShard(path string, limits perfwarp.Limits) (part shardFile, err error) {
	file, err := input.Open(path)
	if err != nil {
		return part, err
	}
	defer file.Close()
	rec, err := arrowipc.Read(file, path, limits)
	if err != nil {
		return part, err
	}
	defer rec.Release()
	part.profile, err = calltree.FromRecord(rec)
	if err != nil || part.profile.Metadata[shardVersionKey] == "" {
		return part, errors.Join(errors.New("it is no shard of a trace's efficiencies and profile"), err)
	}
	if version := part.profile.Metadata[shardVersionKey]; version != fmt.Sprint(shardVersion) {
		return part, fmt.Errorf("the shard has version %q, and this release reads only version %d", version, shardVersion)
	}
	if err := json.Unmarshal([]byte(part.profile.Metadata[shardKey]), &part.storedShard); err != nil {
		return part, fmt.Errorf("the shard is damaged: %w", err)
	}
	if slices.ContainsFunc(part.Threads, func(t storedThread) bool { return t.Program < 0 || t.Program >= len(part.Ranks) }) {
		return part, errors.New("the shard is damaged: a thread is of no program")
	}
	return part, nil
}

// mergeRecorders returns a recorder that measures what one would that had read all ranks.
func mergeRecorders(parts []shardFile) *recorder {
	r, first := newRecorder(false), parts[0]
	r.header = trace.Header{Name: first.Name, Date: first.Date, Ranks: first.Ranks, Ticks: first.Ticks}
	var threads []storedThread
	for _, part := range parts {
		r.header.Begin, r.header.End = max(r.header.Begin, part.Begin), max(r.header.End, part.End)
		r.summed, r.mpiSums = r.summed+part.Summed, r.mpiSums || part.SumsOfMPI
		if part.MPI {
			r.header.Define(trace.Region{Model: trace.MPI})
		}
		if part.OpenMP {
			r.header.Define(trace.Region{Model: trace.OpenMP})
		}
		r.header.Warnings, threads = mergeWarnings(r.header.Warnings, part.profile.Warnings), append(threads, part.Threads...)
	}
	slices.SortFunc(threads, func(a, b storedThread) int { return cmp.Or(a.Program-b.Program, a.Rank-b.Rank, a.Index-b.Index) })
	for i, t := range threads {
		r.header.Threads = append(r.header.Threads, trace.Thread{Program: t.Program, Rank: t.Rank, Index: t.Index, Device: t.Device, DeviceByNumber: t.DeviceByNumber})
		r.logs = append(r.logs, t.Log.restore(i))
	}
	return r
}

// mergeWarnings adds up those of one kind, unless they are at one place, which all shards have seen.
func mergeWarnings(list, more []perfwarp.Warning) []perfwarp.Warning {
	for _, w := range more {
		i := slices.IndexFunc(list, func(other perfwarp.Warning) bool { return other.Message == w.Message })
		if i < 0 {
			list = append(list, w)
		} else if list[i].Line != w.Line {
			list[i].Line, list[i].Count = min(list[i].Line, w.Line), list[i].Count+w.Count
		}
	}
	return list
}

// mergeProfiles adds up the values of each node in the order of their ranks, as a [trace.Profiler] does.
func mergeProfiles(parts []shardFile) *calltree.Profile {
	b := calltree.Builder{SortByName: true}
	metrics := make(map[string]calltree.Metric) // The nodes of their values by rank are the builder's.
	for _, part := range parts {
		p := part.profile
		refs := make([]calltree.Ref, p.Tree.Len())
		for node := range refs {
			parent := calltree.Top
			if above := p.Tree.Parent(node); above >= 0 {
				parent = refs[above]
			}
			refs[node] = b.Child(parent, b.Frame(p.Tree.Frame(node)))
		}
		for _, m := range p.Metrics {
			all := metrics[m.Name].ByRank
			for _, v := range m.ByRank {
				v.Node = int(refs[v.Node])
				all = append(all, v)
			}
			m.ByRank, m.NumRanks = all, 0
			metrics[m.Name] = m
		}
	}
	rest := slices.DeleteFunc(slices.Sorted(maps.Keys(metrics)), func(name string) bool { return name == "time" || name == "calls" })
	for _, name := range append([]string{"time", "calls"}, rest...) {
		m := metrics[name]
		slices.SortFunc(m.ByRank, func(v, w calltree.RankValue) int { return cmp.Or(v.Node-w.Node, v.Rank-w.Rank) })
		index := b.Counter(m)
		for _, v := range m.ByRank {
			b.AddRank(calltree.Ref(v.Node), index, v.Rank, v.Value)
		}
	}
	return b.Profile()
}
