package hpctoolkit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// Options adjust reading. The zero value is the default. Nothing of a cut file can be
// kept, as its parts lie in no order.
type Options struct {
	// Name is the folder's name in errors and warnings. It defaults to the path.
	Name string
	// Lines adds a node for each loop, such as "loop at solve.c:12", and for each source
	// line, such as "solve.c:14". A call then lies under the line that makes it, and the
	// metrics have no exclusive twins.
	Lines bool
	// Limits bound the threads, the depth of the tree, and the values that are kept by rank.
	Limits perfwarp.Limits
}

// ReadFile is Read for the folder at path, or for that of the meta.db at path.
func ReadFile(ctx context.Context, path string, opts Options) (*calltree.Profile, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, input.PathError(cmp.Or(opts.Name, path), err)
	}
	if !info.IsDir() {
		if name := strings.TrimSuffix(info.Name(), ".gz"); name != metaLayout.name {
			return nil, diag.At(perfwarp.Place{File: cmp.Or(opts.Name, path)}, otherFile(name))
		}
		path = filepath.Dir(path)
	}
	opts.Name = cmp.Or(opts.Name, path)
	return Read(ctx, os.DirFS(path), opts)
}

// Read returns the profile in a database. It needs only meta.db and profile.db, which it
// reads a thread at a time unless it is gzipped.
func Read(ctx context.Context, folder fs.FS, opts Options) (*calltree.Profile, error) {
	opts.Limits = opts.Limits.OrDefault()
	r := &reader{
		ctx: ctx, Options: opts, budget: input.NewBudget(opts.Limits),
		texts: map[uint64]string{}, frames: map[string]calltree.FrameID{},
		nodes: map[uint32]calltree.Ref{}, roots: map[calltree.Ref]bool{},
	}
	r.builder.SortByName = true // The order in the file differs from run to run.
	p, err := r.read(folder)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), diag.Indivisible(perfwarp.Place{File: opts.Name}, err))
	}
	return p, nil
}

// A reader turns one database into a profile.
type reader struct {
	ctx context.Context
	Options
	budget   input.Budget
	warnings diag.Warnings

	meta    *file
	texts   map[uint64]string       // These are the strings of meta.db, by offset.
	nodes   map[uint32]calltree.Ref // A context that gets no node of its own has Top.
	frames  map[string]calltree.FrameID
	roots   map[calltree.Ref]bool
	metrics []*metric
	series  []*series // This is indexed by the id of a metric in a scope.

	profiles *file
	unread   uint64 // The values still to come must fit in so many bytes.
	ranks    int
	threads  int // This counts the CPU threads of the rank that has the most.

	builder calltree.Builder
}

func (r *reader) read(folder fs.FS) (*calltree.Profile, error) {
	if err := r.readMeta(folder); err != nil {
		return nil, err
	}
	title := r.text(r.meta.section(generalSection, wordBytes, "the title"), 0)
	if err := r.readProfiles(folder); err != nil {
		return nil, err
	}
	for _, m := range r.metrics {
		if err := r.ctx.Err(); err != nil {
			return nil, err
		}
		r.addMetric(m)
	}
	p := r.builder.Profile()
	p.Metadata = map[string]string{"title": title, "mpi.world.size": strconv.Itoa(r.ranks), "threads": strconv.Itoa(r.threads)}
	p.Warnings = r.warnings.List()
	return withLaunchMeans(p), nil
}

// readMeta holds meta.db whole, as its structures are small and scattered.
func (r *reader) readMeta(folder fs.FS) error {
	f, name, err := r.open(folder, metaLayout)
	if errors.Is(err, fs.ErrNotExist) {
		return diag.Formatf("this is %s", otherFolder(folder))
	} else if err != nil {
		return err
	}
	defer f.Close()
	content, err := input.Section(struct{ io.Reader }{f}, r.Limits)
	if err != nil {
		return input.PathError(name, err)
	}
	if r.meta, err = newFile(content, name, metaLayout); err != nil {
		return err
	}
	r.readMetrics()
	r.addTree()
	return r.meta.err
}

const olderDatabase = "a database in HPCToolkit's older XML format; run a newer hpcprof on the measurements to get format 4"

// otherFile says why a file that is not meta.db cannot be read.
func otherFile(name string) error {
	switch filepath.Ext(name) {
	case ".xml":
		return diag.Formatf("this is %s", olderDatabase)
	case ".hpcrun":
		return diag.Formatf("this is one of HPCToolkit's measurements, not a database; run hpcprof on its folder first")
	}
	return diag.Formatf("an HPCToolkit database is a folder: name that, and not a file in it")
}

// otherFolder says what a folder without meta.db holds instead.
func otherFolder(folder fs.FS) string {
	switch {
	case holds(folder, "experiment.xml*"):
		return olderDatabase
	case holds(folder, "*.hpcrun"):
		return "a folder of HPCToolkit's measurements, not a database; run hpcprof on it first"
	}
	return "a folder with no meta.db, not an HPCToolkit database"
}

func (r *reader) readProfiles(folder fs.FS) error {
	f, name, err := r.open(folder, profileLayout)
	if err != nil {
		return err
	}
	defer f.Close()
	content, err := input.Section(f, r.Limits)
	if err != nil {
		return input.PathError(name, err)
	}
	if r.profiles, err = newFile(content, name, profileLayout); err != nil {
		return err
	}
	r.unread = r.profiles.size()
	threads, onCPU := r.readThreads(), 0
	for i, t := range threads {
		if err := cmp.Or(r.ctx.Err(), r.meta.err, r.profiles.err); err != nil {
			return err
		}
		if i == 0 || t.rank != threads[i-1].rank {
			r.ranks, onCPU = r.ranks+1, 0
		}
		if t.isCPU {
			onCPU++
		}
		r.threads = max(r.threads, onCPU)
		r.readValues(t)
	}
	return cmp.Or(r.meta.err, r.profiles.err)
}

// open opens a file of the database, or its gzipped form, and returns its name for messages.
func (r *reader) open(folder fs.FS, l layout) (fs.File, string, error) {
	base := l.name
	if !holds(folder, base) && holds(folder, base+".gz") {
		base += ".gz"
	}
	name := filepath.Join(r.Name, base)
	info, err := fs.Stat(folder, base)
	if err != nil {
		return nil, name, input.PathError(name, err)
	}
	if !info.Mode().IsRegular() { // Opening a pipe could wait for ever.
		return nil, name, diag.Errorf(perfwarp.Place{File: name}, "not a regular file")
	}
	f, err := folder.Open(base)
	return f, name, input.PathError(name, err)
}

func holds(folder fs.FS, pattern string) bool {
	names, _ := fs.Glob(folder, pattern) // The pattern is well formed.
	return len(names) > 0
}
