package paraver

import (
	"context"
	"errors"
	"io"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// Clusters are bursts with their ids. They hold no Arrow memory.
type Clusters struct {
	Summary
	IDs []ClusterID // of each row of Bursts.Record

	bySerial []ClusterID
	origin   origin
}

// Label gives each burst its id. There is a label for each row of b.Record, as
// [IDOf] takes them. The numbering is kept; Paraver's users expect it to go by total
// duration, the longest first.
//
// Needs names the columns that the features are made of. As in ClusteringSuite, a
// burst that lacks one of them is MissingData even if a filter took it.
func (b *Bursts) Label(labels []int32, needs ...string) (*Clusters, error) {
	c := &Clusters{Summary: newSummary(b.Header, b.PCF, b.Row, b.origin.opts.Allocator), bySerial: make([]ClusterID, b.opened), origin: b.origin}
	c.Warnings = b.Warnings
	var err error
	if c.IDs, err = c.label(b.batch, labels, needs, func(serial int64, id ClusterID) { c.bySerial[serial] = id }); err != nil {
		return nil, err
	}
	return c, nil
}

// WriteTrace writes the .prv that [ReadBurstsFile] read, with an event of type
// [ClusterEvent] where each burst begins and ends, in place of any such events
// that it had. All other lines stay as they are, but uncompressed and not in
// UTF-16. The Progress of the options runs over the file a second time.
func (c *Clusters) WriteTrace(ctx context.Context, w io.Writer) error {
	if c.origin.foreign != nil {
		return c.export(ctx, w, mostExportedLines)
	}
	f, err := c.origin.reopen()
	if err != nil {
		return err
	}
	defer f.Close()
	return c.WriteTraceFrom(ctx, w, f)
}

// WriteTraceFrom is [Clusters.WriteTrace] for a trace that is read once more
// from r, as after [ReadBursts].
func (c *Clusters) WriteTraceFrom(ctx context.Context, w io.Writer, r io.Reader) error {
	o := &c.origin
	if o.marks == nil {
		return errors.New("paraver: the bursts of a range of bytes, or of Collect, cannot be written back; see LabelFile")
	}
	t, err := newText(r, o.opts.Limits)
	if err != nil {
		return diag.At(perfwarp.Place{File: o.opts.Name}, err)
	}
	s := &splicer{origin: o, ids: c.bySerial}
	blocks := newStream(ctx, t, s.splice)
	defer blocks.close()
	return s.finish(w, func() (*block, error) {
		b, err := blocks.next()
		if err == nil && o.opts.Progress != nil {
			o.opts.Progress(b.read, t.file.size)
		}
		return b, err
	})
}
