package pprof

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/pprof/profile"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// Options adjust reading. The zero value is the default. Nothing of a cut file
// can be kept, as the names come last.
type Options struct {
	// Name is the file's name in errors and warnings. It defaults to the path.
	Name string
	// Limits.Depth, Expansion and DocumentBytes apply. DocumentBytes bounds the size of the file,
	// and a small multiple of it bounds the memory of the decoded profile.
	Limits perfwarp.Limits
}

// ReadFile is Read for the file at path.
func ReadFile(ctx context.Context, path string, opts Options) (*calltree.Profile, error) {
	opts.Name = cmp.Or(opts.Name, path)
	return input.ReadFile(ctx, path, opts, Read)
}

// Read returns a pprof profile, gzipped or not, as a tree of function names in
// which inlined calls are frames too. A frame with no name is the base name of
// its mapping in brackets, and a sample with no frames is under "[no stack]".
//
// Each sample type becomes an exclusive metric, the default one first. An empty or
// repeated name gets the type's number, as in "cpu#2". Comments of the form
// "key=value" become metadata. Labels are dropped, with a warning.
func Read(ctx context.Context, r io.Reader, opts Options) (*calltree.Profile, error) {
	opts.Limits = opts.Limits.OrDefault()
	place := perfwarp.Place{File: opts.Name}
	source, err := decode(r, opts)
	if err != nil {
		return nil, diag.Indivisible(place, err)
	}
	im := importer{limits: opts.Limits, frames: map[*profile.Location][]calltree.FrameID{}}
	im.declare(source)
	var warnings diag.Warnings
	for i, s := range source.Sample {
		if i%256 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err := im.add(s); err != nil {
			return nil, diag.At(place, err)
		}
		if len(s.Label) > 0 {
			warnings.Addf(place, "the labels of samples are dropped")
		}
	}
	p := im.builder.Profile()
	p.Metadata, p.Warnings = map[string]string{}, warnings.List()
	for _, comment := range source.Comments {
		if key, value, ok := strings.Cut(text(comment), "="); ok {
			p.Metadata[key] = value
		}
	}
	return p, nil
}

func decode(r io.Reader, opts Options) (p *profile.Profile, err error) {
	unpacked, err := input.Decompress(r, opts.Limits)
	if err != nil {
		return nil, err
	}
	data, err := input.ReadAll(unpacked, opts.Limits)
	if err != nil {
		return nil, err
	}
	if head := data[:min(len(data), input.HeadBytes)]; !startsLikeProfile(head) {
		return nil, input.WrongKind(opts.Name, head, "a pprof profile")
	}
	if err := checkFields(data, opts); err != nil {
		return nil, err
	}
	defer diag.Recover(perfwarp.Place{File: opts.Name}, &err)
	p, err = profile.ParseUncompressed(data)
	if err == nil {
		err = p.CheckValid()
	}
	if err != nil {
		return nil, fmt.Errorf("the profile is damaged or cut: %w", err)
	}
	if len(p.SampleType) == 0 {
		return nil, diag.Formatf("this is not a pprof profile: it has no sample types")
	}
	return p, nil
}

type importer struct {
	limits  perfwarp.Limits
	builder calltree.Builder
	metrics []int // by sample type
	frames  map[*profile.Location][]calltree.FrameID
	visited int64 // frames of all samples
}

func (im *importer) declare(p *profile.Profile) {
	first := slices.IndexFunc(p.SampleType, func(t *profile.ValueType) bool { return t.Type == p.DefaultSampleType })
	if first < 0 {
		first = len(p.SampleType) - 1 // as in pprof
	}
	im.builder.SortByName = true
	im.metrics = make([]int, len(p.SampleType))
	taken := map[string]bool{"": true}
	counter := func(i int) {
		m := calltree.Metric{Name: text(p.SampleType[i].Type), Unit: text(p.SampleType[i].Unit), Integer: true}
		for taken[m.Name] {
			m.Name += fmt.Sprint("#", i+1)
		}
		taken[m.Name] = true
		switch m.Unit {
		case "nanoseconds":
			m.Unit = "ns"
		case "count":
			m.Unit = ""
		}
		im.metrics[i] = im.builder.Counter(m)
	}
	counter(first)
	for i := range p.SampleType {
		if i != first {
			counter(i)
		}
	}
}

func (im *importer) add(s *profile.Sample) error {
	node, depth := calltree.Top, 0
	for _, l := range slices.Backward(s.Location) {
		frames := im.framesAt(l)
		depth += len(frames)
		if depth > im.limits.Depth {
			return diag.Limit("frames in a stack", int64(im.limits.Depth), "Limits.Depth")
		}
		for _, f := range frames {
			node = im.builder.Child(node, f)
		}
	}
	if node == calltree.Top {
		node = im.builder.Path("[no stack]")
	}
	// One small sample can name a long run of inlined frames many times over.
	im.visited += int64(depth)
	if im.visited > im.limits.DocumentBytes {
		return diag.Limit("frames in all samples", im.limits.DocumentBytes, "Limits.DocumentBytes")
	}
	if most := im.limits.DocumentBytes / int64(64+16*len(im.metrics)); int64(im.builder.Len()) > most {
		return diag.Limit("nodes", most, "Limits.DocumentBytes")
	}
	for i, v := range s.Value {
		im.builder.Add(node, im.metrics[i], float64(v))
	}
	return nil
}

// framesAt returns the frames of a location, the outermost first.
func (im *importer) framesAt(l *profile.Location) []calltree.FrameID {
	frames, ok := im.frames[l]
	if ok {
		return frames
	}
	unnamed := calltree.Frame{Name: "[unknown]"}
	if l.Mapping != nil && l.Mapping.File != "" {
		unnamed.Binary = text(l.Mapping.File)
		unnamed.Name = "[" + strings.Trim(path.Base(unnamed.Binary), "[]") + "]"
	}
	for _, line := range slices.Backward(l.Line) {
		f := unnamed
		f.Name = cmp.Or(text(line.Function.Name), text(line.Function.SystemName), f.Name)
		f.File, f.Line = text(line.Function.Filename), int(line.Line)
		frames = append(frames, im.builder.Frame(f))
	}
	if len(frames) == 0 {
		frames = append(frames, im.builder.Frame(unnamed))
	}
	im.frames[l] = frames
	return frames
}

// text returns s as UTF-8, with no copy if it is.
func text(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return input.String([]byte(s))
}
