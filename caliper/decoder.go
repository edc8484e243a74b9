package caliper

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// A decoder steps through the records of a file without expanding them. Both
// the [Reader] and the profiles are built on it.
type decoder struct {
	ctx   context.Context
	opts  Options
	text  io.Reader // what lines reads
	lines input.Lines
	line  line
	table

	refs []int32 // the nodes that the record refers to
	own  []int32 // the attributes of its own values, which are in line

	layouts map[string][]int32 // This caches own by the text of the list of ids.
	recent  [2]layout          // A trace alternates between two layouts.

	json *jsonRows // nil unless the file is JSON, which has no lines to read

	globals  []Entry
	measured bool // A record has been read.
	ended    bool // The globals, which Caliper writes last, have been read.
	closed   bool // The globals followed a record, so whatever comes next is of another run.
	warnings diag.Warnings
	err      error // io.EOF at the end
}

// A layout is a record's list of attribute ids, as text and as indices.
type layout struct {
	text       string
	attributes []int32
}

// reset starts d on an input and keeps its buffers.
func (d *decoder) reset(ctx context.Context, r io.Reader, opts Options) error {
	opts.Limits = opts.Limits.OrDefault()
	*d = decoder{ctx: ctx, opts: opts, lines: d.lines, line: d.line, table: d.table, refs: d.refs}
	d.line.padded = false
	d.table.reset(opts.Limits)
	text, err := input.Text(metered(r, opts.Progress), opts.Limits)
	if err != nil {
		return diag.At(perfwarp.Place{File: opts.Name}, err)
	}
	head, err := text.Peek(input.HeadBytes)
	switch kind := input.Detect(head); {
	case kind == input.JSON:
		doc, err := readDocument(text, opts)
		if err != nil {
			return err
		}
		d.lines.Reset(nil, opts.Name, opts.Limits)
		return d.startDocument(doc)
	case kind == input.Caliper:
	case err != nil && !errors.Is(err, io.EOF):
		return diag.At(perfwarp.Place{File: opts.Name}, err)
	default:
		return input.WrongKind(opts.Name, head, input.Caliper)
	}
	d.text = text
	d.lines.Reset(text, opts.Name, opts.Limits)
	return nil
}

func (d *decoder) place() perfwarp.Place { return d.lines.Place() }

// fail ends the decoding with an error at the current line.
func (d *decoder) fail(err error) { d.err = diag.At(d.place(), err) }

func (d *decoder) failure() error {
	if d.err == io.EOF { //nolint:errorlint // a cut wraps no EOF, and the end is stored bare
		return nil
	}
	return d.err
}

// next advances to the next measurement and reports whether there is one.
func (d *decoder) next() bool {
	if d.json != nil {
		return d.nextRow()
	}
	for d.err == nil {
		if !d.lines.Scan() {
			d.finish(d.lines.Err())
			break
		}
		if d.lines.Place().Line%4096 == 1 {
			if d.err = d.ctx.Err(); d.err != nil {
				break
			}
		}
		err := d.take(d.lines.Bytes())
		if d.lines.Unended() && !d.acceptUnended(err) {
			break
		}
		if err != nil {
			d.fail(err)
		} else if d.line.kind == recordLine {
			return true
		}
	}
	return false
}

var errTwoRuns = errors.New("a second run starts here, after the globals that end the first: give each run a file of its own")

// take parses a line and acts on it.
func (d *decoder) take(text []byte) error {
	// An id or a value takes several times its text once parsed.
	if most := max(d.limits.Depth, 1<<20); len(text) > most && bytes.Count(text, []byte("="))-bytes.Count(text, []byte(`\=`)) > most {
		return diag.Limit("values in one record", int64(most), "Limits.Depth")
	}
	if err := d.line.parse(text); err != nil {
		return err
	}
	if d.closed && d.line.kind != blankLine || d.ended && d.line.kind == globalsLine {
		return errTwoRuns
	}
	switch d.line.kind {
	case nodeLine:
		return d.define(&d.line)
	case recordLine:
		d.measured = true
		return d.resolve()
	case globalsLine:
		if err := d.resolve(); err != nil {
			return err
		}
		return d.takeGlobals()
	}
	return nil
}

// acceptUnended reports whether to keep a last line that has no newline. Parsing it gave err.
func (d *decoder) acceptUnended(err error) bool {
	if err == nil && d.line.kind == blankLine {
		return true
	}
	if err != nil || d.line.kind != globalsLine && !d.precedesGlobals() {
		d.finish(diag.At(d.place(), diag.Truncatedf("it ends within a line")))
		return false
	}
	d.warnings.Addf(d.place(), "the last line has no newline, so it may be cut short")
	return true
}

// finish ends the decoding, for the given reason if that is not the end of the text.
func (d *decoder) finish(err error) {
	if err == nil && !d.ended && !d.precedesGlobals() {
		err = diag.At(d.place(), diag.Truncatedf("the globals, which Caliper writes last, are missing"))
	}
	if cut, ok := errors.AsType[*Error](err); ok && d.opts.KeepPartial && errors.Is(err, ErrTruncated) {
		d.warnings.Addf(cut.Place, "%v; only the records before that are used", cut.Err)
		err = nil
	}
	d.err = cmp.Or(err, io.EOF)
}

// resolve turns the ids of a record into indices.
func (d *decoder) resolve() error {
	d.refs = d.refs[:0]
	depth := 0
	for _, id := range d.line.refs {
		i := d.find(id)
		if i == none {
			return fmt.Errorf("node %d is not defined", id)
		}
		d.refs = append(d.refs, i)
		depth += int(d.nodes[i].depth) + 1
	}
	if depth > d.limits.Depth {
		return tooDeep(d.limits)
	}
	var err error
	d.own, err = d.layout(d.line.attributes)
	if err == nil && len(d.own) != len(d.line.ends) {
		err = fmt.Errorf("the record has %d attributes but %d values", len(d.own), len(d.line.ends))
	}
	return err
}

// layout returns the attributes in a list of ids. A file repeats a few lists.
func (d *decoder) layout(list []byte) ([]int32, error) {
	if len(list) == 0 {
		return nil, nil
	}
	for _, l := range d.recent {
		if l.text == string(list) {
			return l.attributes, nil
		}
	}
	l := layout{text: string(list)}
	l.attributes = d.layouts[l.text]
	if l.attributes == nil {
		l.attributes = make([]int32, 0, bytes.Count(list, []byte("="))+1)
		for text := range bytes.SplitSeq(list, []byte("=")) {
			id, err := parseID(text)
			if err != nil {
				return nil, err
			}
			a, err := d.attribute(id)
			if err != nil {
				return nil, err
			}
			l.attributes = append(l.attributes, a)
		}
	}
	d.remember(d.recent[1])
	d.recent = [2]layout{l, d.recent[0]}
	return l.attributes, nil
}

// remember keeps a layout that is no longer recent, in bounded memory.
func (d *decoder) remember(l layout) {
	if l.text == "" || len(l.text) > 4096 || len(d.layouts) >= 1024 {
		return
	}
	if d.layouts == nil {
		d.layouts = map[string][]int32{}
	}
	d.layouts[l.text] = l.attributes
}

// expand appends the visible entries of the record: each chain from its root,
// then its own values.
func (d *decoder) expand(entries []Entry) ([]Entry, error) {
	for _, ref := range d.refs {
		start := len(entries)
		for i := ref; i != none; i = d.nodes[i].parent {
			a, err := d.attributeOf(i)
			if err != nil {
				return nil, err
			}
			entries = d.appendVisible(entries, a, d.nodes[i].text)
		}
		slices.Reverse(entries[start:])
	}
	for i, a := range d.own {
		entries = d.appendVisible(entries, a, d.keep(d.line.value(i)))
	}
	return entries, nil
}

func (d *decoder) appendVisible(entries []Entry, attribute int32, text string) []Entry {
	if a := &d.attributes[attribute]; a.Properties&hidden == 0 {
		return append(entries, Entry{a, text})
	}
	return entries
}

func (d *decoder) takeGlobals() (err error) {
	d.ended, d.closed = true, d.measured
	d.globals, err = d.expand(make([]Entry, 0, 64))
	return err
}
