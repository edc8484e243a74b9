package phase

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/shard"
	"github.com/perfwarp/perfwarp/paraver"
)

// A Shard is one of Count equal ranges of a trace's bytes. Index counts from 0.
// So Shard{Index: 3, Count: 4} is the last quarter, and the zero value is the whole
// trace. As a flag, it reads the text "3/4".
type Shard = shard.Shard

func orWhole(part Shard) Shard {
	if part == (Shard{}) {
		return Shard{Count: 1}
	}
	return part
}

// PlanOptions adjust a [Plan]. The zero value is the default.
type PlanOptions struct {
	Options // A plan takes no Mask.
	// Bursts select the bursts, of the whole trace.
	Bursts paraver.BurstOptions
	// Memory, unless it is 0, is the bytes that the passes may take. They need
	// 129 MB and 3 kB a thread. To leave room for garbage, also give half of it to
	// runtime/debug.SetMemoryLimit.
	Memory int64
}

// A Plan lets several passes over a trace, or several machines, see the same
// bursts with the same columns. Plans that are made apart from the same trace and
// options are equal. It holds no file open, and may be used by many goroutines.
type Plan struct {
	Header *paraver.Header
	PCF    *paraver.PCF // It is never nil.

	path    string
	size    int64
	source  shard.Source
	schema  *arrow.Schema
	reading paraver.BurstOptions
	fitting pipeline.Options
	model   *pipeline.Model // This is the model of the options.
	rows    int             // A batch has this many.
}

// NewPlan reads the start of the trace at path, which must be a regular file. The
// counters and the default features go by the .pcf and by the first 16,384 bursts
// or so, before any filter. A trace with no bursts gives [pipeline.ErrNoRows].
func NewPlan(ctx context.Context, path string, opts PlanOptions) (*Plan, error) {
	switch {
	case opts.Bursts.Bytes != paraver.Range{} || opts.Mask != nil:
		return nil, errors.New("phase: a plan takes neither a range of bytes nor a mask")
	case opts.Model != nil && opts.Model.NumClusters() == 0:
		return nil, errNoClusters
	}
	p := &Plan{path: path, reading: opts.Bursts, model: opts.Model}
	if err := p.identify(); err != nil {
		return nil, diag.At(perfwarp.Place{File: path}, err)
	}
	if err := p.readHead(ctx, opts.Options); err != nil {
		return nil, err
	}
	p.reading.Counters = nil
	for _, field := range p.schema.Fields() {
		if text, ok := field.Metadata.GetValue("event_type"); ok {
			t, _ := strconv.ParseUint(text, 10, 32)
			p.reading.Counters = append(p.reading.Counters, uint32(t))
		}
	}
	p.source.Options = selection(p.reading)
	if _, err := p.newSample(); err != nil { // A mistake should show before a long pass.
		return nil, err
	}
	if err := p.sizeBatches(opts.Memory); err != nil {
		return nil, err
	}
	return p, nil
}

// identify takes the trace's size and a digest of 1 MiB from all over it, which tells at once
// whether a shard is of another trace. A copy under another name is the same trace.
func (p *Plan) identify() error {
	const probes, probeBytes = 16, 64 << 10
	file, err := input.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	p.size = info.Size()
	if !info.Mode().IsRegular() {
		return errors.New("a pipe cannot be read twice: save the trace as a file")
	}
	digest := sha256.New()
	for i := range int64(probes) {
		from := max(p.size-probeBytes, 0) * i / (probes - 1)
		if _, err := io.Copy(digest, io.NewSectionReader(file, from, probeBytes)); err != nil {
			return err
		}
	}
	p.source.Input = fmt.Sprintf("a trace of %d bytes (%x)", p.size, digest.Sum(nil)[:8])
	return nil
}

func (p *Plan) readHead(ctx context.Context, opts Options) error {
	const headBursts = 1 << 14
	all := paraver.BurstOptions{Options: p.reading.Options, Events: p.reading.Events, Counters: p.reading.Counters}
	all.From, all.To, all.Tasks, all.Progress = 0, 0, nil, nil
	r, err := paraver.OpenBursts(ctx, p.path, all)
	if err != nil {
		return err
	}
	defer r.Close()
	p.Header, p.PCF = r.Header(), r.PCF()
	batches := r.Batches(max(headBursts, 2*len(p.Header.Threads)))
	defer batches.Release()
	switch {
	case batches.Next():
		p.schema, p.fitting = batches.Schema(), opts.forBursts(batches.Record(), len(p.Header.Threads))
	case batches.Err() == nil:
		return diag.Errorf(perfwarp.Place{File: p.path}, "%w: the trace has no bursts", pipeline.ErrNoRows)
	}
	return batches.Err()
}

// selection returns all that decides which bursts there are, and their values.
// Stored shards hold it.
func selection(o paraver.BurstOptions) string {
	tasks, events := slices.Compact(slices.Sorted(slices.Values(o.Tasks))), slices.Compact(slices.Sorted(slices.Values(o.Events)))
	return fmt.Sprintf("from %v, to %v, tasks %v, min duration %v, min instructions %d, events %v, counters %v",
		o.From, o.To, tasks, o.MinDuration, o.MinInstructions, events, o.Counters)
}

func (p *Plan) sizeBatches(memory int64) error {
	// These are the bytes that the sample, the fit and the pictures take, and then each thread and each row of a batch.
	const fixed, perThread, perRow, fewestRows, mostRows = 120e6, 3e3, 2e3, 4096, 65536
	p.rows = mostRows
	if memory == 0 {
		return nil
	}
	taken := fixed + perThread*int64(len(p.Header.Threads))
	if least := taken + fewestRows*perRow; memory < least {
		return diag.Errorf(perfwarp.Place{File: p.path}, "clustering it needs %dMB of memory or more", least/1e6+1)
	}
	p.rows = int(min((memory-taken)/perRow, mostRows))
	return nil
}

// A pass is what reading a shard shows besides its bursts.
type pass struct {
	extent   paraver.Range // These bytes of the file were read.
	legs     paraver.Legs
	warnings []paraver.Warning
}

// each lends the bursts of a shard to f, a batch at a time.
func (p *Plan) each(ctx context.Context, part Shard, f func(bursts arrow.Record) error) (done pass, err error) {
	done.warnings, err = p.read(ctx, part, func(r *paraver.BurstReader) error {
		done.legs = r.Survey()
		batches := r.Batches(p.rows)
		defer batches.Release()
		for batches.Next() {
			if err := f(batches.Record()); err != nil {
				return err
			}
		}
		done.extent = r.Extent()
		return batches.Err()
	})
	return done, err
}

// read lends a reader of a shard to f, and returns the warnings of what f took.
func (p *Plan) read(ctx context.Context, part Shard, f func(*paraver.BurstReader) error) ([]paraver.Warning, error) {
	part = orWhole(part)
	if err := shard.Check(part); err != nil {
		return nil, err
	}
	opts := p.reading
	opts.Bytes = paraver.RangeOf(p.size, part.Index, part.Count)
	opts.Bytes.To = cmp.Or(opts.Bytes.To, math.MaxInt64) // With an end, the last closes the bursts of silent threads as the others do.
	r, err := paraver.OpenBursts(ctx, p.path, opts)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	err = f(r)
	return r.Warnings(), err
}
