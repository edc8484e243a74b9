package phase

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/arrowipc"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/shard"
	"github.com/perfwarp/perfwarp/paraver"
)

const (
	labelsVersion    = 2
	labelsVersionKey = "perfwarp.labels.version"
	labelsStampKey   = "perfwarp.labels.shard"
)

var labelsFields = []arrow.Field{
	column.Field("Offset", arrow.PrimitiveTypes.Int64, "B"),
	column.Field("label", arrow.PrimitiveTypes.Int32, ""),
	column.Field("check", arrow.PrimitiveTypes.Uint32, ""),
}

// labelCheck lets a reader notice a damaged row. Stored labels depend on it.
func labelCheck(offset int64, label int32) uint32 {
	const odd = 0x9e3779b97f4a7c15
	return uint32((uint64(offset)*odd+1)*odd>>32) ^ uint32(label)
}

// WriteLabels labels the bursts of a shard by a model, or if that is nil by the
// options', for [Plan.MergeLabels]. It stores them as an Arrow IPC file, with the
// columns Offset, label and check. The last two rows, whose offsets are negative, tell
// which bytes of the trace were read.
func (p *Plan) WriteLabels(ctx context.Context, w io.Writer, model *pipeline.Model, part Shard) ([]paraver.Warning, error) {
	model = cmp.Or(model, p.model)
	if model == nil || model.NumClusters() == 0 {
		return nil, errNoClusters
	}
	return p.writeLabels(ctx, w, orWhole(part), labelBy(ctx, model), model.Digest())
}

func (p *Plan) writeLabels(ctx context.Context, w io.Writer, part Shard, label labelFunc, model string) ([]paraver.Warning, error) {
	stamp, err := json.Marshal(shard.Stamp{Source: p.source, Model: model, Index: part.Index, Count: part.Count})
	if err != nil {
		return nil, err
	}
	metadata := arrow.NewMetadata([]string{labelsVersionKey, labelsStampKey}, []string{strconv.Itoa(labelsVersion), string(stamp)})
	schema := arrow.NewSchema(labelsFields, &metadata)
	return p.read(ctx, part, func(r *paraver.BurstReader) error {
		bursts, ended := r.Batches(p.rows), false
		defer bursts.Release()
		stored := column.Stream(schema, func() (arrow.Record, error) {
			if bursts.Next() {
				labels, err := label(bursts.Record())
				if err != nil {
					return nil, err
				}
				return labelBatch{offsetsOf(bursts.Record()), labels}.record(schema), nil
			}
			if ended || bursts.Err() != nil {
				return nil, bursts.Err()
			}
			ended = true
			read, err := p.hash(ctx, r.Extent())
			if err != nil {
				return nil, err
			}
			return labelBatch{[]int64{^read.From, ^read.To}, []int32{int32(read.Hash >> 32), int32(read.Hash)}}.record(schema), nil
		}, nil)
		defer stored.Release()
		return arrowipc.WriteBatches(w, stored)
	})
}

func (b labelBatch) record(schema *arrow.Schema) arrow.Record {
	checks := make([]uint32, len(b.labels))
	for row, label := range b.labels {
		checks[row] = labelCheck(b.offsets[row], label)
	}
	columns := []arrow.Array{
		column.Wrap(arrow.PrimitiveTypes.Int64, b.offsets, nil),
		column.Wrap(arrow.PrimitiveTypes.Int32, b.labels, nil),
		column.Wrap(arrow.PrimitiveTypes.Uint32, checks, nil),
	}
	return array.NewRecord(schema, columns, int64(len(b.labels)))
}

// reading returns what the last batch of a file tells, if this is that batch.
func (b labelBatch) reading() (reading, bool) {
	if len(b.offsets) != 2 || b.offsets[0] >= 0 {
		return reading{}, false
	}
	return reading{paraver.Range{From: ^b.offsets[0], To: ^b.offsets[1]}, uint64(uint32(b.labels[0]))<<32 | uint64(uint32(b.labels[1]))}, true
}

func offsetsOf(bursts arrow.Record) []int64 {
	return column.Named(bursts, "Offset").(*array.Int64).Int64Values()
}

// storedLabels are those of all shards of a trace. They are read as they are asked
// for, in little memory if that is near the trace's order.
type storedLabels struct {
	all  iter.Seq2[labelBatch, error]
	next func() (labelBatch, error, bool)
	stop func() // It closes the file that is being read.

	threads int
	ahead   map[int64]int32 // Next has read these labels, by offset, and no one has asked for them yet.
	early   map[int64]bool  // These were asked for, and next has yet to read them.
}

type labelBatch struct {
	offsets []int64
	labels  []int32
}

func (p *Plan) openLabels(ctx context.Context, paths []string, model string) (*storedLabels, error) {
	files, check := shard.NewFiles(p.source, model), p.checker(ctx)
	for _, path := range paths {
		err := readLabels(path, p.reading.Limits, func(stamp shard.Stamp, batches array.RecordReader) error {
			if _, err := files.Add(path, stamp); err != nil {
				return err
			}
			for batches.Next() && ctx.Err() == nil {
				b, err := checkedBatch(batches.Record())
				if err != nil {
					return err
				}
				if read, ok := b.reading(); ok {
					return check(read)
				}
			}
			return errors.Join(batches.Err(), ctx.Err()) // Version 1 does not tell what it read.
		})
		if err != nil {
			return nil, err
		}
	}
	ordered, err := files.Paths()
	if err != nil {
		return nil, err
	}
	l := &storedLabels{all: labelBatches(ctx, ordered, p.reading.Limits), threads: len(p.Header.Threads), ahead: map[int64]int32{}, early: map[int64]bool{}}
	l.next, l.stop = iter.Pull2(l.all)
	return l, nil
}

// label returns the labels of some bursts. Each burst may be asked for once.
func (l *storedLabels) label(bursts arrow.Record) ([]int32, error) {
	offsets := offsetsOf(bursts)
	labels, wanted := make([]int32, len(offsets)), make(map[int64]*int32, len(offsets))
	for row, offset := range offsets {
		if label, ok := l.ahead[offset]; ok {
			labels[row] = label
			delete(l.ahead, offset)
		} else {
			wanted[offset] = &labels[row]
		}
	}
	if err := l.readOn(wanted, 4*(len(offsets)+l.threads)); err != nil || len(wanted) == 0 {
		return labels, err
	}
	return labels, l.search(wanted)
}

// readOn reads until it has what is wanted, or is too far ahead.
func (l *storedLabels) readOn(wanted map[int64]*int32, room int) error {
	for len(wanted) > 0 && len(l.ahead) < max(room, 1<<17) {
		b, err, ok := l.next()
		if err != nil || !ok {
			return err
		}
		for i, offset := range b.offsets {
			switch label, ok := wanted[offset]; {
			case ok:
				*label = b.labels[i]
				delete(wanted, offset)
			case l.early[offset]:
				delete(l.early, offset)
			default:
				l.ahead[offset] = b.labels[i]
			}
		}
	}
	return nil
}

// search goes through all shards for the few bursts that lie far ahead, which
// are the long ones.
func (l *storedLabels) search(wanted map[int64]*int32) error {
	for b, err := range l.all {
		if err != nil {
			return err
		}
		for i, offset := range b.offsets {
			if label, ok := wanted[offset]; ok {
				*label, l.early[offset] = b.labels[i], true
				delete(wanted, offset)
			}
		}
		if len(wanted) == 0 {
			return nil
		}
	}
	return fmt.Errorf("no shard has a label for the burst at byte %d, so the trace has changed since", slices.Min(slices.Collect(maps.Keys(wanted))))
}

// labelBatches yields the rows of the files, one after the other.
func labelBatches(ctx context.Context, paths []string, limits paraver.Limits) iter.Seq2[labelBatch, error] {
	return func(yield func(labelBatch, error) bool) {
		more := true
		read := func(_ shard.Stamp, batches array.RecordReader) error {
			for more && batches.Next() {
				b, err := checkedBatch(batches.Record())
				if err = errors.Join(err, ctx.Err()); err != nil {
					return err
				}
				if _, last := b.reading(); !last {
					more = yield(b, nil)
				}
			}
			return batches.Err()
		}
		for i := 0; more && i < len(paths); i++ {
			if err := readLabels(paths[i], limits, read); err != nil && more {
				yield(labelBatch{}, err)
				return
			}
		}
	}
}

func checkedBatch(rec arrow.Record) (labelBatch, error) {
	b := labelBatch{rec.Column(0).(*array.Int64).Int64Values(), rec.Column(1).(*array.Int32).Int32Values()}
	checks := rec.Column(2).(*array.Uint32).Uint32Values()
	whole := len(b.offsets) == len(checks) && len(b.labels) == len(checks)
	for i := 0; whole && i < len(checks); i++ {
		whole = checks[i] == labelCheck(b.offsets[i], b.labels[i])
	}
	if !whole {
		return labelBatch{}, errors.New("the labels are damaged: a checksum is wrong")
	}
	return b, nil
}

// readLabels opens a file of labels for f, and gives any error the file's name.
func readLabels(path string, limits paraver.Limits, f func(shard.Stamp, array.RecordReader) error) error {
	file, err := input.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	batches, err := arrowipc.NewReader(file, path, limits)
	if err != nil {
		return err
	}
	defer batches.Release()
	stamp, err := stampOf(batches.Schema())
	if err == nil {
		err = f(stamp, batches)
	}
	if err != nil {
		return diag.At(perfwarp.Place{File: path}, err)
	}
	return nil
}

func stampOf(schema *arrow.Schema) (stamp shard.Stamp, err error) {
	sameType := func(a, b arrow.Field) bool { return a.Type.ID() == b.Type.ID() }
	version, ok := schema.Metadata().GetValue(labelsVersionKey)
	if !ok {
		return stamp, diag.Formatf("this is an Arrow table, not the labels of a shard")
	}
	if _, err := diag.Version("file of labels", version, labelsVersion); err != nil {
		return stamp, err
	}
	if !slices.EqualFunc(schema.Fields(), labelsFields, sameType) {
		return stamp, errors.New("the labels are damaged: their columns are wrong")
	}
	text, _ := schema.Metadata().GetValue(labelsStampKey)
	return stamp, json.Unmarshal([]byte(text), &stamp)
}
