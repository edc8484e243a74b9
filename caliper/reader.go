package caliper

import (
	"context"
	"io"
	"os"
	"slices"
)

// A Reader streams the records of a .cali file, or the rows of a JSON
// file as records. It holds the file's nodes and one record.
type Reader struct {
	decoder decoder
	record  Record
	used    []*Attribute
	seen    map[string]bool // the names in used
	file    *os.File        // if the reader opened it
}

// NewReader returns a reader of r, which may be compressed with gzip. It tells
// the format by content.
func NewReader(ctx context.Context, r io.Reader, opts Options) (*Reader, error) {
	reader := &Reader{seen: map[string]bool{}}
	if err := reader.decoder.reset(ctx, r, opts); err != nil {
		return nil, err
	}
	return reader, nil
}

// Open calls [NewReader] on the file at path. The caller closes the reader.
func Open(ctx context.Context, path string, opts Options) (*Reader, error) {
	f, err := open(path, &opts)
	if err != nil {
		return nil, err
	}
	r, err := NewReader(ctx, f, opts)
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	r.file = f
	return r, nil
}

// Scan advances to the next record and reports whether there is one.
func (r *Reader) Scan() bool {
	d := &r.decoder
	if !d.next() {
		return false
	}
	var err error
	if r.record, err = d.expand(r.record[:0]); err != nil {
		d.fail(err)
		return false
	}
	for _, e := range r.record {
		a := e.Attribute
		if a.Type.numeric() {
			if _, ok := parseNumber([]byte(e.Text)); !ok {
				d.fail(notANumber(a, e.Text))
				return false
			}
		}
		if !r.seen[a.Name] {
			r.seen[a.Name], r.used = true, append(r.used, a)
		}
	}
	return true
}

// Record returns the current record. The slice is valid until the next Scan,
// but copies of its entries stay valid.
func (r *Reader) Record() Record { return r.record }

// Err returns what stopped Scan, or nil at the end of the file.
func (r *Reader) Err() error { return r.decoder.failure() }

// Attributes returns the attributes of the records so far, in the order of their first use.
func (r *Reader) Attributes() []*Attribute { return slices.Clone(r.used) }

// Globals returns the metadata of the run. Caliper writes it last, so call this
// once Scan has returned false.
func (r *Reader) Globals() Record { return r.decoder.globals }

// Warnings returns what was skipped or assumed so far.
func (r *Reader) Warnings() []Warning { return r.decoder.warnings.List() }

// Close closes the file that [Open] opened.
func (r *Reader) Close() error {
	f := r.file
	r.file = nil
	if f == nil {
		return nil
	}
	return f.Close()
}
