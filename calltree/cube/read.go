package cube

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// Options adjust reading. The zero value is the default. Nothing of a cut file can be
// kept, as the names come last.
type Options struct {
	// Name is the file's name in errors and warnings. It defaults to the path.
	Name string
	// Metrics names the metrics to read, which saves time and memory. Nil stands for all.
	Metrics []string
	// Limits bound the locations, the depth of the tree, and the values that are kept by rank.
	Limits perfwarp.Limits
}

// ReadFile is Read for the file at path.
func ReadFile(ctx context.Context, path string, opts Options) (*calltree.Profile, error) {
	opts.Name = cmp.Or(opts.Name, path)
	return input.ReadFile(ctx, path, opts, Read)
}

// Read returns the profile in a .cubex file. If r is a regular file that is not gzipped,
// it is read a row at a time. Otherwise it is held whole.
func Read(ctx context.Context, r io.Reader, opts Options) (*calltree.Profile, error) {
	opts.Limits = opts.Limits.OrDefault()
	rd := &reader{ctx: ctx, Options: opts, place: perfwarp.Place{File: opts.Name}, budget: input.NewBudget(opts.Limits)}
	p, err := rd.read(r)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), diag.Indivisible(rd.place, err))
	}
	return p, nil
}

// A reader turns one file into a profile.
type reader struct {
	ctx context.Context
	Options
	place    perfwarp.Place
	budget   input.Budget
	warnings diag.Warnings

	members        map[string]*member
	size, unpacked int64 // These count the bytes of the file, and of the rows found so far.
	*anchor
	*system

	builder calltree.Builder
	nodes   []calltree.Ref // This is indexed by cnode.
}

func (r *reader) read(source io.Reader) (*calltree.Profile, error) {
	if err := r.open(source); err != nil {
		return nil, err
	}
	if err := r.addTree(); err != nil {
		return nil, err
	}
	if err := r.addMetrics(); err != nil {
		return nil, err
	}
	p := r.builder.Profile()
	p.Metadata = r.metadata()
	p.Warnings = r.warnings.List()
	return p, nil
}

// open finds the members of the archive, and reads the definitions.
func (r *reader) open(source io.Reader) error {
	file, err := input.Section(source, r.Limits)
	if err != nil {
		return err
	}
	r.size = file.Size()
	if err := r.checkKind(input.Head(input.Buffer(file))); err != nil {
		return err
	}
	if r.members, err = members(file, r.Name, &r.budget); err != nil {
		return err
	}
	definitions := r.members["anchor.xml"]
	if definitions == nil {
		return diag.Formatf("this is a tar archive with no anchor.xml, not a Cube profile")
	}
	if r.anchor, err = readAnchor(r.ctx, definitions, r.Limits); err != nil {
		return err
	}
	if r.system, err = newSystem(r.groups, r.Limits); err != nil {
		return definitions.at(0, err)
	}
	if r.guessed != "" {
		r.warnings.Addf(r.place, "the file does not tell which process %q belongs to, so such devices count for the process listed before them", r.guessed)
	}
	return nil
}

func (r *reader) checkKind(head []byte) error {
	name, _, _ := bytes.Cut(head, []byte{0})
	switch {
	case isTar(head), len(head) < blockBytes && memberName.Match(name):
		return nil
	case bytes.Contains(head, []byte("<cube ")):
		return diag.Formatf("this is Cube's XML, not a .cubex archive; cube3to4 converts a profile of Cube 3")
	}
	return input.WrongKind(r.Name, head, "a Cube profile")
}

func (r *reader) addTree() error {
	const nodeBytes = 256
	frames := map[*region]calltree.FrameID{}
	r.nodes = make([]calltree.Ref, len(r.cnodes))
	for i, c := range r.cnodes {
		if err := r.budget.Spend(nodeBytes, "call paths"); err != nil {
			return err
		}
		frame, ok := frames[c.callee]
		if !ok {
			frame = r.builder.Frame(c.callee.frame())
			frames[c.callee] = frame
		}
		parent, before := calltree.Top, r.builder.Len()
		if c.parent >= 0 {
			parent = r.nodes[c.parent]
		}
		r.nodes[i] = r.builder.Child(parent, frame)
		r.describe(r.nodes[i], "paradigm", c.callee.Paradigm)
		r.describe(r.nodes[i], "role", c.callee.Role)
		if c.hasParameters && r.builder.Len() == before {
			r.warnings.Addf(r.place, "the calls of %.60q that differ in their parameters are added up", c.callee.Name)
		}
	}
	return nil
}

func (r *reader) describe(node calltree.Ref, name, text string) {
	if text != "unknown" {
		r.builder.SetAttribute(node, name, text)
	}
}

// frame describes a region. It leaves out a module such as "MPI", which Score-P writes in place of a source file.
func (r *region) frame() calltree.Frame {
	f := calltree.Frame{Name: r.Name}
	if r.Begin > 0 || strings.ContainsAny(r.Module, "./") {
		f.File, f.Line = r.Module, max(r.Begin, 0)
	}
	return f
}

// bookkeeping matches the attributes that describe the file, and not the run.
var bookkeeping = regexp.MustCompile(`^(?i:cube|cluster |clustering$|score-p::|scalefunc|statisticfile)`)

func (r *reader) metadata() map[string]string {
	metadata := map[string]string{}
	for _, a := range r.attributes {
		if a.Key == "CLUSTERING" && a.Value == "ON" {
			r.warnings.Addf(r.place, "iterations are clustered: each node instance=N is the sum of several, and they differ by rank")
		}
		if !bookkeeping.MatchString(a.Key) {
			metadata[a.Key] = a.Value
		}
	}
	metadata["mpi.world.size"], metadata["threads"] = strconv.Itoa(r.ranks), strconv.Itoa(r.threads)
	return metadata
}
