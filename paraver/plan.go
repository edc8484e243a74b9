package paraver

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/shard"
)

type (
	// A Shard is one of Count equal ranges of a trace's bytes. Index counts from 0.
	Shard = shard.Shard
	// A Source tells a trace, and the options that select its bursts, from others.
	Source = shard.Source
)

// headBursts is how many bursts a plan looks at, unless threads are many.
const headBursts = 1 << 14

// A Plan lets several passes over a trace, or several machines, see the same
// bursts with the same columns. Plans that are made apart from the same trace and
// options are equal. It holds no file open, and may be used by many goroutines.
type Plan struct {
	Header *Header
	PCF    *PCF // never nil
	// Head holds the trace's first bursts, before any filter or window. Its
	// counters, which are those of the .pcf and of these bursts, are those of all.
	// It needs no release.
	Head arrow.Record
	// Source holds the trace's size and a digest of 1 MiB from all over it, so a
	// copy under another name is the same trace.
	Source Source

	path string
	size int64
	opts BurstOptions
}

// NewPlan reads the start of the trace at path, which must be a regular file.
func NewPlan(ctx context.Context, path string, opts BurstOptions) (*Plan, error) {
	if opts.Bytes != (Range{}) {
		return nil, errors.New("paraver: a plan takes a whole trace")
	}
	p := &Plan{path: path, opts: opts}
	if err := p.identify(); err != nil {
		return nil, diag.At(diag.Place{File: path}, err)
	}
	if err := p.readHead(ctx); err != nil {
		return nil, err
	}
	p.opts.Counters = nil
	for _, field := range p.Head.Schema().Fields() {
		if text, ok := field.Metadata.GetValue("event_type"); ok {
			t, _ := strconv.ParseUint(text, 10, 32)
			p.opts.Counters = append(p.opts.Counters, uint32(t))
		}
	}
	p.Source.Options = p.opts.selection()
	return p, nil
}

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
	if p.size = info.Size(); !info.Mode().IsRegular() {
		return errors.New("a pipe cannot be read twice: save the trace as a file")
	}
	digest := sha256.New()
	for i := range int64(probes) {
		from := max(p.size-probeBytes, 0) * i / (probes - 1)
		if _, err := io.Copy(digest, io.NewSectionReader(file, from, probeBytes)); err != nil {
			return err
		}
	}
	p.Source.Input = fmt.Sprintf("a trace of %d bytes (%x)", p.size, digest.Sum(nil)[:8])
	return nil
}

func (p *Plan) readHead(ctx context.Context) error {
	opts := BurstOptions{Options: p.opts.Options, Events: p.opts.Events, Counters: p.opts.Counters}
	opts.From, opts.To, opts.Tasks, opts.Progress, opts.Allocator = 0, 0, nil, nil, nil
	r, err := OpenBursts(ctx, p.path, opts)
	if err != nil {
		return err
	}
	defer r.Close()
	p.Header, p.PCF = r.Header(), r.PCF()
	batches := r.Batches(max(headBursts, 2*len(p.Header.Threads)))
	defer batches.Release()
	if !batches.Next() {
		p.Head = emptyRecord(batches.Schema())
		return batches.Err()
	}
	p.Head = batches.Record()
	p.Head.Retain() // its columns are Go slices
	return nil
}

func emptyRecord(schema *arrow.Schema) arrow.Record {
	b := array.NewRecordBuilder(column.Allocator(nil), schema)
	defer b.Release()
	return b.NewRecord()
}

// selection returns all that decides which bursts there are, and their values.
func (o BurstOptions) selection() string {
	tasks, events := slices.Compact(slices.Sorted(slices.Values(o.Tasks))), slices.Compact(slices.Sorted(slices.Values(o.Events)))
	return fmt.Sprintf("from %v, to %v, tasks %v, min duration %v, min instructions %d, events %v, counters %v",
		o.From, o.To, tasks, o.MinDuration, o.MinInstructions, events, o.Counters)
}

// Each lends the bursts of a shard to f, in batches of at most the given size, or
// 65,536 if that is 0. Shard 0 of 1 is the whole trace.
func (p *Plan) Each(ctx context.Context, part Shard, rows int, f func(bursts arrow.Record) error) ([]Warning, error) {
	r, err := p.open(ctx, part)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	batches := r.Batches(rows)
	defer batches.Release()
	for batches.Next() {
		if err := f(batches.Record()); err != nil {
			return nil, err
		}
	}
	return r.Warnings(), batches.Err()
}

func (p *Plan) open(ctx context.Context, part Shard) (*BurstReader, error) {
	if err := shard.Check(part); err != nil {
		return nil, err
	}
	opts := p.opts
	step := max(p.size/int64(part.Count), 1)
	opts.Bytes = Range{int64(part.Index) * step, int64(part.Index+1) * step}
	if part.Index == part.Count-1 {
		opts.Bytes.To = math.MaxInt64 // not 0, so that it closes the bursts of silent threads as the others do
	}
	return OpenBursts(ctx, p.path, opts)
}

// LabelFile is [LabelFile] for the plan's trace and options.
func (p *Plan) LabelFile(ctx context.Context, w io.Writer, labeler Labeler) (*Summary, error) {
	return LabelFile(ctx, w, p.path, labeler, p.opts)
}
