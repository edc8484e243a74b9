package chrome

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// Options adjust the reading. The zero value is the default.
type Options struct {
	Name        string // This names the file in messages. The default is its path.
	KeepPartial bool   // This keeps the whole events of a file that is cut short, with a warning.
	Limits      perfwarp.Limits
	// Classes are the spans that a [Reader] gives. The default is all.
	Classes Class
}

// Info is what a file says of itself. Any of it may stand after the events, or be missing.
type Info struct {
	Rank, Ranks int    // These are the rank of the process and the size of its job, or -1.
	Device      string // This is the model of the first device, or "".
	Base        int64  // The file's clock starts so many nanoseconds after 1970, or this is 0.
	Cut         bool   // The file is cut short.
}

// A Reader streams the spans of one file, in the file's order, which is not that of time.
// It holds only the names and the spans that have begun and not ended.
type Reader struct {
	in         buffer
	closer     io.Closer
	opts       Options
	categories Class // Spans of these classes may turn out to be wanted.
	stage      stage
	enclosed   bool // The events are a member of an object, and not the whole document.
	info       Info
	warnings   diag.Warnings
	err        error

	event   event
	eventAt int // This is where in the buffer the event begins.
	span    Span

	activities map[string]*Activity
	tracks     map[string]*Track
	key        []byte
	budget     input.Budget
	open       [][]Span // These are by track.
	depth      int      // This counts the open spans.
	latest     int64
}

// A stage is a part of a file.
type stage uint8

const (
	beforeEvents stage = iota
	firstEvent
	laterEvent
	afterEvents
	done
)

// NewReader returns a reader of the trace in r, which may be gzipped.
func NewReader(ctx context.Context, r io.Reader, opts Options) (*Reader, error) {
	opts.Limits, opts.Classes = opts.Limits.OrDefault(), cmp.Or(opts.Classes, Host|Device)
	text, err := input.Text(r, opts.Limits)
	if err != nil {
		return nil, diag.At(perfwarp.Place{File: opts.Name}, err)
	}
	head, err := text.Peek(input.HeadBytes)
	if len(head) == 0 && !errors.Is(err, io.EOF) {
		return nil, diag.At(perfwarp.Place{File: opts.Name}, err)
	}
	if input.Detect(head) != input.JSON {
		return nil, input.WrongKind(opts.Name, head, "a trace in Trace Event JSON")
	}
	reader := &Reader{
		in:   buffer{ctx: ctx, source: text, bound: opts.Limits.LineBytes, start: perfwarp.Place{File: opts.Name, Line: 1}},
		opts: opts, categories: opts.Classes, info: Info{Rank: -1, Ranks: -1}, latest: math.MinInt64,
		activities: map[string]*Activity{}, tracks: map[string]*Track{}, budget: input.NewBudget(opts.Limits),
	}
	if opts.Classes&Device != 0 {
		reader.categories |= Computation
	}
	if opts.Classes&(Step|Annotation) != 0 {
		reader.categories |= Annotation | Operator
	}
	return reader, nil
}

// Open is [NewReader] for the file at path. The caller closes the reader.
func Open(ctx context.Context, path string, opts Options) (*Reader, error) {
	f, err := input.Open(path)
	if err != nil {
		return nil, err
	}
	opts.Name = cmp.Or(opts.Name, path)
	r, err := NewReader(ctx, f, opts)
	if err != nil {
		_ = f.Close() // It was only read.
		return nil, err
	}
	r.closer = f
	return r, nil
}

// Scan moves to the next span. It returns false at the end of the file, or after an error.
func (r *Reader) Scan() bool {
	for r.stage != done && r.err == nil {
		found, err := r.advance()
		switch {
		case found:
			return true
		case errors.Is(err, perfwarp.ErrTruncated) && r.opts.KeepPartial:
			r.warnings.Addf(r.in.place(len(r.in.data)), "the file is cut short; the whole events before this place are used")
			r.info.Cut, r.stage = r.stage < afterEvents, done
		default:
			r.err = err
		}
	}
	return r.err == nil && r.closeOpen()
}

// Record returns the span that Scan found. It is valid until the next call of Scan.
func (r *Reader) Record() *Span { return &r.span }

// Info returns what the file says of itself. It is complete once Scan has returned false.
func (r *Reader) Info() Info { return r.info }

// Err returns the error that ended the reading, if any.
func (r *Reader) Err() error { return r.err }

// Warnings returns what was skipped or assumed so far.
func (r *Reader) Warnings() []perfwarp.Warning { return r.warnings.List() }

// Close closes the file that [Open] opened.
func (r *Reader) Close() error {
	if r.closer == nil {
		return nil
	}
	return r.closer.Close()
}

// advance reads the next part of the file, and reports whether that gave a span.
func (r *Reader) advance() (bool, error) {
	switch r.stage {
	case beforeEvents:
		return false, r.readStart()
	case afterEvents:
		return false, r.readRest()
	}
	parsed, err := r.readEvent()
	if !parsed {
		return false, err
	}
	found, err := r.interpret()
	if err != nil {
		return false, diag.At(r.here(), err)
	}
	return found, nil
}

// closeOpen gives the next span that has begun and is still open at the end of the file.
func (r *Reader) closeOpen() bool {
	for r.depth > 0 {
		last := len(r.open) - 1
		if len(r.open[last]) == 0 {
			r.open = r.open[:last]
			continue
		}
		r.pop(last, r.latest)
		r.warnings.Addf(perfwarp.Place{File: r.opts.Name}, "the span %.60q has no end, so it lasts until that of the trace", r.span.Name)
		if r.accept() {
			return true
		}
	}
	return false
}

// here returns the place of the present event.
func (r *Reader) here() perfwarp.Place { return r.in.place(r.eventAt) }

// warn records a warning about the present event. Only the first of a kind needs its place.
func (r *Reader) warn(message string) {
	var place perfwarp.Place
	format := message + ": %.60q"
	if !r.warnings.Has(format) {
		place = r.here()
	}
	r.warnings.Addf(place, format, unescape(r.event.name))
}
