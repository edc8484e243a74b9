package adaptyst

import (
	"bytes"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
)

const (
	metaFile     = "dirmeta.json"
	threadsFile  = "threads.json"
	symbolsFile  = "callchains.json"
	linesFile    = "sources.json"
	ceilingsFile = "roofline.csv"
	archiveFile  = "src.zip"
	wallMetric   = "walltime"
	clockEvent   = "task-clock"
)

// The versions of the module whose layout is known.
var oldestVersion, newestVersion = []int{0, 1, 0, 3}, []int{0, 1, 0, 5}

// A module is the results of linuxperf on one node.
type module struct {
	*reader
	dir         *folder
	regionsOnly bool // there are trees of code regions, but none of whole threads
	threads     map[int]*perfdata.Thread
	lines       map[string]map[string]sourceLine // by binary and offset
}

// A metric describes the folder of one event.
type metric struct {
	event   int32
	wall    bool
	symbols symbols
}

func (r *reader) readModule(dir *folder) error {
	r.modules++
	m := &module{reader: r, dir: dir, threads: map[int]*perfdata.Thread{}}
	for _, step := range []func() error{m.readVersion, m.readLines, m.readThreads, m.readCeilings} {
		if err := r.unlessCut(step()); err != nil {
			return err
		}
	}
	if !dir.has(wallMetric) {
		if err := r.unlessCut(diag.At(dir.place(wallMetric), missingError{})); err != nil {
			return err
		}
	}
	var trees []func() error
	err := r.eachFolder(dir, func(metricDir *folder) error {
		more, err := m.listTrees(metricDir)
		trees = append(trees, more...)
		return r.unlessCut(err)
	})
	for i := 0; i < len(trees) && err == nil; i++ {
		err = r.ctx.Err()
		if err == nil {
			err = trees[i]()
		}
		if r.opts.Progress != nil {
			r.opts.Progress(int64(i+1), int64(len(trees)))
		}
	}
	return err
}

func (m *module) readVersion() error {
	var meta struct {
		Version     []int
		RegionsOnly bool `json:"regions_only"`
	}
	if err := m.dir.readJSON(metaFile, &meta); err != nil {
		return err
	}
	switch at := m.dir.place(metaFile); {
	case len(meta.Version) == 0:
		return diag.Errorf(at, "the module's version is missing")
	case slices.Compare(meta.Version, oldestVersion) < 0:
		return diag.At(at, diag.Formatf("this is the layout of late 2025 (linuxperf %v, a folder for each node of a tree), "+
			"which is not read; profile again with Adaptyst 2026.02a or later", meta.Version))
	case slices.Compare(meta.Version, newestVersion) > 0:
		m.warnings.Addf(at, "linuxperf %v is newer than %v, and was read as if it had the same layout", meta.Version, newestVersion)
	}
	m.regionsOnly = meta.RegionsOnly
	if m.regionsOnly && m.opts.Region == "" {
		m.warnings.Addf(m.dir.place(metaFile), "only code regions were profiled; name one to get its costs")
	}
	return nil
}

func (m *module) readLines() error {
	if !m.opts.SourceLines || !m.dir.has(linesFile) {
		return nil
	}
	return m.dir.readJSON(linesFile, &m.lines)
}

func (m *module) readCeilings() error {
	if !m.dir.has(ceilingsFile) {
		return nil
	}
	data, err := m.dir.readText(ceilingsFile)
	if err != nil {
		return err
	}
	opts := roofline.ReadOptions{Name: m.dir.place(ceilingsFile).File, KeepPartial: m.opts.KeepPartial, Limits: m.opts.Limits}
	c, err := roofline.ReadCARM(m.ctx, bytes.NewReader(data), opts)
	if err != nil {
		return err
	}
	m.Machines = append(m.Machines, c.Machines...)
	m.warnings.Append(c.Warnings...)
	return nil
}

// listTrees returns a function for each thread in the folder of a metric. Calling it reads that
// thread's tree.
func (m *module) listTrees(dir *folder) (trees []func() error, err error) {
	kind := &metric{wall: strings.EqualFold(dir.base(), wallMetric)}
	if !kind.wall && !dir.has(metaFile) && !dir.has(symbolsFile) {
		m.warnings.Addf(perfwarp.Place{File: dir.name}, "skipped a folder that is not a metric's")
		return nil, nil
	}
	if kind.symbols, err = readSymbols(dir); err != nil {
		return nil, err
	}
	if !kind.wall {
		if kind.event, err = m.eventOf(dir); err != nil {
			return nil, err
		}
	}
	err = m.eachFolder(dir, func(process *folder) error {
		return m.eachFolder(process, func(thread *folder) error {
			t, err := m.threadOf(process, thread)
			if t != nil {
				trees = append(trees, func() error { return m.readThread(thread, t, kind) })
			}
			return err
		})
	})
	return trees, err
}

// eventOf returns the index of the event of a metric other than wall time.
func (m *module) eventOf(dir *folder) (int32, error) {
	var meta struct{ Unit string }
	if err := dir.readJSON(metaFile, &meta); err != nil {
		return 0, err
	}
	e, events := perfdata.Event{Name: dir.base()}, &m.Recording.Events
	if e.Name == clockEvent {
		e.Name += " (metric)" // Under its own name, it would be added to the clock.
	}
	if meta.Unit == "ns" {
		e.Unit = meta.Unit
	}
	i := slices.IndexFunc(*events, func(o perfdata.Event) bool { return o.Name == e.Name })
	if i < 0 {
		i, *events = len(*events), append(*events, e)
	}
	return int32(i), nil
}

// readThread reads what one thread spent of one metric.
func (m *module) readThread(dir *folder, t *perfdata.Thread, kind *metric) error {
	if kind.wall {
		if err := m.unlessCut(m.readWaits(dir, t)); err != nil {
			return err
		}
		if err := m.unlessCut(m.readRegions(dir, t)); err != nil {
			return err
		}
	}
	timed, untimed := "timed.json", "untimed.json"
	if m.opts.Region != "" {
		timed, untimed = m.opts.Region+"_"+timed, m.opts.Region+"_"+untimed
	}
	if (m.regionsOnly || m.opts.Region != "") && !dir.has(timed) && !dir.has(untimed) {
		return nil
	}
	err := m.readTree(dir, timed, t, kind)
	if err != nil && m.unlessCut(err) == nil { // The untimed tree has the same costs, though not in time order.
		return m.unlessCut(m.readTree(dir, untimed, t, kind))
	}
	return err
}
