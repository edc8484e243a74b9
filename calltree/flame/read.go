package flame

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// ReadOptions adjust reading. The zero value is the default.
type ReadOptions struct {
	// Name is the file's name in errors and warnings. It defaults to the path.
	Name string
	// KeepPartial keeps the whole lines of a cut file, with a warning.
	KeepPartial bool
	// Limits.LineBytes, Depth and Expansion apply to the text, and DocumentBytes bounds the memory
	// of the tree.
	Limits perfwarp.Limits

	// Metric and Unit describe the numbers, which the format does not. The
	// default is "samples", with no unit.
	Metric, Unit string
	// Ordered takes the lines to be in time order, and merges only neighbours.
	Ordered bool
}

// ReadFoldedFile calls [ReadFolded] on the file at path.
func ReadFoldedFile(ctx context.Context, path string, opts ReadOptions) (*calltree.Profile, error) {
	opts.Name = cmp.Or(opts.Name, path)
	return input.ReadFile(ctx, path, opts, ReadFolded)
}

// ReadFolded returns folded stacks as a profile with one exclusive metric.
// Lines with the same path add up. A cost may be a fraction or negative, but
// not NaN or infinite. Blank lines, and lines that start with "# ", are skipped.
func ReadFolded(ctx context.Context, r io.Reader, opts ReadOptions) (*calltree.Profile, error) {
	text, err := input.Text(r, opts.Limits)
	if err != nil {
		return nil, diag.At(perfwarp.Place{File: opts.Name}, err)
	}
	head := bytes.Clone(input.Head(text))
	if bytes.IndexByte(head, 0) >= 0 {
		return nil, input.WrongKind(opts.Name, head, folded)
	}

	opts.Limits = opts.Limits.OrDefault()
	s := stacks{opts: opts, budget: input.NewBudget(opts.Limits), whole: true, paired: true}
	s.builder.SortByName = true
	s.builder.Counter(calltree.Metric{Name: cmp.Or(opts.Metric, "samples"), Unit: opts.Unit})
	// A function's name can look like the start of any other kind of file. The kind is therefore
	// detected only after reading has failed, to explain why.
	switch err := s.read(ctx, input.NewLines(text, opts.Name, opts.Limits)); {
	case err == nil && s.count == 0, errors.Is(err, errNoNumber) && input.Detect(head) != input.OtherText:
		return nil, input.WrongKind(opts.Name, head, folded)
	case err != nil:
		return nil, err
	}
	if s.paired && s.count > 1 {
		s.warnings.Addf(perfwarp.Place{File: opts.Name}, "every line ends in two numbers, as in a differential file: the first was read as part of a name")
	}
	p := s.builder.Profile()
	p.Metrics[0].Integer, p.Warnings = s.whole, s.warnings.List()
	return p, nil
}

const folded input.Kind = "folded stacks"

var errNoNumber = errors.New("want a space and a finite number after the frames")

// stacks gathers the lines of one input.
type stacks struct {
	opts        ReadOptions
	builder     calltree.Builder
	budget      input.Budget
	names       calltree.FrameID // Frames from this one on are not yet counted in the budget.
	warnings    diag.Warnings
	count       int
	absoluteSum float64 // This sums the absolute values of the costs, to detect overflow.
	whole       bool    // Every cost so far is an integer.
	paired      bool    // Every path so far ends in a number, as in a differential file.

	last []byte // the previous path
	open []openFrame
}

// An openFrame is a frame of the previous path.
type openFrame struct {
	node calltree.Ref
	end  int // in the path
}

// read adds all lines to the tree. If the first line is not a stack, it returns nil and leaves
// s.count at 0.
func (s *stacks) read(ctx context.Context, lines *input.Lines) error {
	for n := 0; lines.Scan(); n++ {
		if n%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		line := bytes.Trim(lines.Bytes(), " \t")
		if len(line) == 0 || bytes.HasPrefix(line, []byte("# ")) || string(line) == "#" {
			continue
		}
		path, cost, ok := cutNumber(line)
		switch {
		case ok:
		case s.count == 0:
			return nil
		case lines.Unended():
			return s.cut(diag.At(lines.Place(), diag.Truncatedf("the last line ends before its number")))
		default:
			return diag.Errorf(lines.Place(), "%w, not %q", errNoNumber, line[max(len(line)-30, 0):])
		}
		if err := s.add(path, cost); err != nil {
			return diag.At(lines.Place(), err)
		}
		if lines.Unended() {
			s.warnings.Addf(lines.Place(), "the last line has no newline, so its number may be cut")
		}
	}
	return s.cut(lines.Err())
}

// cut turns an early end into a warning, if the options ask for that.
func (s *stacks) cut(err error) error {
	if e, ok := errors.AsType[*perfwarp.Error](err); ok && s.opts.KeepPartial && s.count > 0 && errors.Is(err, perfwarp.ErrTruncated) {
		s.warnings.Addf(e.Place, "the profile is partial: %v", e.Err)
		return nil
	}
	return err
}

// cutNumber splits text before the finite decimal number that ends it.
func cutNumber(text []byte) (before []byte, number float64, ok bool) {
	i := bytes.LastIndexAny(text, " \t")
	if i < 0 || len(bytes.Trim(text[i+1:], "0123456789+-.eE")) > 0 {
		return nil, 0, false
	}
	number, err := strconv.ParseFloat(string(text[i+1:]), 64)
	return bytes.TrimRight(text[:i], " \t"), number, err == nil
}

func (s *stacks) add(path []byte, cost float64) error {
	s.absoluteSum += math.Abs(cost)
	if math.IsInf(s.absoluteSum, 0) {
		return errors.New("the sum of the numbers overflows")
	}
	s.count++
	s.whole = s.whole && cost == math.Trunc(cost)
	if s.paired {
		_, _, s.paired = cutNumber(path)
	}
	if !utf8.Valid(path) {
		path = []byte(input.String(path))
	}
	node, err := s.walk(path)
	s.builder.Add(node, 0, cost)
	return err
}

// walk returns the node of a path. Neighbouring lines share most of their
// frames, so it looks up only those after the common part.
func (s *stacks) walk(path []byte) (calltree.Ref, error) {
	node, start := calltree.Top, 0
	same := commonPrefix(path, s.last)
	for len(s.open) > 0 {
		if f := s.open[len(s.open)-1]; f.end <= same && (f.end == len(path) || path[f.end] == ';') {
			node, start = f.node, f.end+1
			break
		}
		s.open = s.open[:len(s.open)-1]
	}
	s.last = append(s.last[:0], path...)

	child := s.builder.Child
	if s.opts.Ordered {
		child = s.builder.Append
	}
	for limits := s.opts.Limits; start <= len(path); {
		if len(s.open) == limits.Depth {
			return node, diag.Limit("frames in a stack", int64(limits.Depth), "Limits.Depth")
		}
		name, _, _ := bytes.Cut(path[start:], []byte{';'})
		frame, before := s.builder.NameBytes(name), s.builder.Len()
		node = child(node, frame)
		if err := s.spend(frame, len(name), s.builder.Len()-before); err != nil {
			return node, err
		}
		s.open = append(s.open, openFrame{node, start + len(name)})
		start += len(name) + 1
	}
	return node, nil
}

// spend accounts for new nodes, and for their frame if that is new too.
func (s *stacks) spend(frame calltree.FrameID, nameBytes, nodes int) error {
	bytes := 48 * nodes
	if frame >= s.names {
		s.names, bytes = frame+1, bytes+192+2*nameBytes
	}
	return s.budget.Spend(bytes, "nodes and names")
}

func commonPrefix(a, b []byte) int {
	n, i := min(len(a), len(b)), 0
	for i+16 <= n && [16]byte(a[i:]) == [16]byte(b[i:]) {
		i += 16
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}
