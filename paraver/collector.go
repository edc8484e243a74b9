package paraver

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/scratch"
)

// burstColumns are the numeric columns of a table of bursts that are no counters.
var burstColumns = []string{"Instance", "ApplId", "TaskId", "ThreadId", "Begin_Time", "End_Time", "Duration", "Offset"}

// A batch holds a run of bursts. Those that pass the filters are rows. For the filtered ones it
// keeps only what their cluster ids depend on.
type batch struct {
	instances, offsets, begins, ends, durations []int64
	serials                                     []int64
	threads                                     []int32
	values                                      [][]int64 // by slot, then by column; -1 for null
	columns                                     []counterColumn
	befores, afters, callers, sites             []int32 // indices of the names below
	callNames, callerNames, siteNames           []string

	filtered []filteredBurst
	classes  []class
	slots    map[uint32]int32
	space    *scratch.Space // It holds the rows, unless it is nil.
}

type filteredBurst struct {
	serial int64
	class  int
}

// A class groups the bursts that the same filter removed and that have the same counters. They all
// get the same cluster id.
type class struct {
	key string // the filter's ClusterID, then for each slot 1 if they have it
	tally
}

// A collector filters bursts and gathers them into batches.
type collector struct {
	batch
	header                        *Header
	counters                      *counters
	minDuration                   int64 // in the trace's unit
	minInstructions               int64
	room                          func(int) int
	edges                         *window // nil unless bursts are trimmed
	places                        map[trace.Place]placeNames
	calls, callerTable, siteTable nameTable

	instance  int64
	classOf   map[string]int
	lastClass int
	lastPlace trace.Place
	lastNames placeNames
	key       []byte
}

func newCollector(h *Header, pcf *PCF, opts BurstOptions, room func(int) int) *collector {
	var edges *window
	if opts.Trim {
		w := newWindow(h, opts.Options)
		edges = &w
	}
	return &collector{
		edges: edges, header: h, counters: newCounters(pcf, opts), room: room, classOf: map[string]int{}, places: map[trace.Place]placeNames{},
		calls: newNameTable(), callerTable: newNameTable(), siteTable: newNameTable(),
		minDuration: h.ticks(opts.MinDuration), minInstructions: opts.MinInstructions,
	}
}

// placeNames are the indices of the texts of a place.
type placeNames struct{ before, after, caller, site int32 }

func (c *collector) name(p trace.Place) placeNames {
	names, known := c.places[p]
	if known || len(c.places) == mostRegions {
		return names
	}
	if p.Before != nil {
		names.before = c.calls.index(p.Before.Name)
	}
	if p.After != nil {
		names.after = c.calls.index(p.After.Name)
	}
	if p.Caller != nil {
		names.caller = c.callerTable.index(strings.TrimSpace(p.Caller.Name + strings.TrimSuffix(" ("+p.Caller.Line+")", " ()")))
	}
	if site := p.Site(); site != (trace.Site{}) {
		names.site = c.siteTable.index(site.String())
	}
	c.places[p] = names
	return names
}

// A nameTable gives each distinct name an index, from 0 for the empty one.
type nameTable struct {
	names   []string
	indices map[string]int32
}

func newNameTable() nameTable { return nameTable{[]string{""}, map[string]int32{"": 0}} }

func (t *nameTable) index(name string) int32 {
	i, ok := t.indices[name]
	if !ok {
		i = int32(len(t.names))
		t.names, t.indices[name] = append(t.names, name), i
	}
	return i
}

func (c *collector) add(b *burst) {
	if c.edges != nil && (b.begin < c.edges.from || b.end > c.edges.to) {
		trimmed := *b
		trimmed.begin, trimmed.end = c.edges.trim(b.begin, b.end)
		trimmed.readings, b = nil, &trimmed
	}
	switch {
	case b.end-b.begin < c.minDuration:
		c.addFiltered(b, DurationFiltered)
	case c.minInstructions > 0 && c.tooFewInstructions(b):
		c.addFiltered(b, RangeFiltered)
	default:
		c.addRow(b)
	}
	c.instance++
}

// addAs adds a burst under an Instance of the caller's choice.
func (c *collector) addAs(instance int64, b *burst) {
	c.instance = instance
	c.add(b)
}

func (c *collector) tooFewInstructions(b *burst) bool {
	slot, ok := c.counters.slots[c.counters.instructions]
	if !ok {
		return false
	}
	n := b.value(int(slot))
	return 0 <= n && n < c.minInstructions
}

func (c *collector) addFiltered(b *burst, id ClusterID) {
	c.key = append(c.key[:0], byte(id))
	for slot := range b.readings {
		c.key = append(c.key, byte(^uint64(b.value(slot))>>63))
	}
	if key := c.key; c.lastClass >= len(c.classes) || c.classes[c.lastClass].key != string(key) {
		var ok bool
		if c.lastClass, ok = c.classOf[string(key)]; !ok {
			c.lastClass = len(c.classes)
			c.classOf[string(key)], c.classes = c.lastClass, append(c.classes, class{key: string(key)})
		}
	}
	c.classes[c.lastClass].add((b.end - b.begin) * int64(c.header.Unit))
	if len(c.filtered) == cap(c.filtered) {
		c.filtered = scratch.Move(c.space, c.filtered, c.room(len(c.filtered)))
	}
	c.filtered = append(c.filtered, filteredBurst{b.serial, c.lastClass})
}

func (c *collector) addRow(b *burst) {
	rows := len(c.threads)
	if rows == cap(c.threads) {
		c.reserve(c.room(rows))
	}
	for len(c.values) < len(b.readings) {
		c.values = append(c.values, scratch.Move(c.space, c.nulls(rows), cap(c.threads)))
	}
	for slot := range c.values {
		c.values[slot] = append(c.values[slot], b.value(slot))
	}
	c.instances, c.offsets, c.serials = append(c.instances, c.instance), append(c.offsets, b.offset), append(c.serials, b.serial)
	c.begins, c.ends, c.threads = append(c.begins, b.begin), append(c.ends, b.end), append(c.threads, b.thread)
	if b.Place != c.lastPlace { // The threads of a run are mostly at one place.
		c.lastPlace, c.lastNames = b.Place, c.name(b.Place)
	}
	names := c.lastNames
	c.befores, c.afters = append(c.befores, names.before), append(c.afters, names.after)
	c.callers, c.sites = append(c.callers, names.caller), append(c.sites, names.site)
}

func (c *collector) reserve(rows int) {
	for _, s := range []*[]int32{&c.threads, &c.befores, &c.afters, &c.callers, &c.sites} {
		*s = scratch.Move(c.space, *s, rows)
	}
	for _, s := range []*[]int64{&c.instances, &c.offsets, &c.serials, &c.begins, &c.ends} {
		*s = scratch.Move(c.space, *s, rows)
	}
	for slot := range c.values {
		c.values[slot] = scratch.Move(c.space, c.values[slot], rows)
	}
}

func (b *batch) nulls(n int) []int64 { return scratch.Repeat[int64](b.space, -1, n) }

// flush returns the bursts since the last flush.
func (c *collector) flush() *batch {
	b := c.batch
	c.batch = batch{space: b.space}
	clear(c.classOf)
	b.columns, b.slots = c.counters.columns(), c.counters.slots
	b.callNames, b.callerNames, b.siteNames = c.calls.names, c.callerTable.names, c.siteTable.names
	b.durations = scratch.Make[int64](b.space, len(b.begins))
	for i := range b.durations {
		b.durations[i] = (b.ends[i] - b.begins[i]) * int64(c.header.Unit)
	}
	bySlot, absent := b.values, []int64(nil)
	b.values = each(b.columns, func(col counterColumn) []int64 {
		if slot, ok := b.slots[col.typ]; ok && int(slot) < len(bySlot) {
			return bySlot[slot]
		}
		if absent == nil {
			absent = b.nulls(len(b.begins))
		}
		return absent
	})
	return &b
}

// record returns the rows, as [Bursts] documents them.
func (b *batch) record(h *Header) arrow.Record {
	n := len(b.threads)
	applications, tasks, threads := scratch.Make[int32](b.space, n), scratch.Make[int32](b.space, n), scratch.Make[int32](b.space, n)
	for row, index := range b.threads {
		t := &h.Threads[index]
		applications[row], tasks[row], threads[row] = t.Application-1, t.Task-1, t.Thread-1
	}
	var t column.Table
	t.Add("Instance", "", int64s(b.instances))
	t.Add("ApplId", "", int32s(applications))
	t.Add("TaskId", "", int32s(tasks))
	t.Add("ThreadId", "", int32s(threads))
	t.Add("Begin_Time", h.unitName(), int64s(b.begins))
	t.Add("End_Time", h.unitName(), int64s(b.ends))
	t.Add("Duration", "ns", int64s(b.durations))
	t.Add("Offset", "B", int64s(b.offsets))
	for i, values := range b.values {
		field := arrow.Field{Name: counterPrefix + b.columns[i].name, Type: arrow.PrimitiveTypes.Int64, Nullable: true}
		field.Metadata = arrow.NewMetadata([]string{"event_type"}, []string{strconv.FormatUint(uint64(b.columns[i].typ), 10)})
		t.AddField(field, column.Wrap(field.Type, values, func(row int) bool { return values[row] >= 0 }))
	}
	t.Add("Call_Before", "", column.Text(nil, b.callNames, b.befores))
	t.Add("Call_After", "", column.Text(nil, b.callNames, b.afters))
	t.Add("Caller", "", column.Text(nil, b.callerNames, b.callers))
	t.Add("Site", "", column.Text(nil, b.siteNames, b.sites))
	return t.Record(nil)
}

// classIDs returns the cluster id of each class. A class that lacks one of the needed columns is
// MissingData, and any other has the id of its filter.
func (b *batch) classIDs(needs []string) ([]ClusterID, error) {
	ids := each(b.classes, func(c class) ClusterID { return ClusterID(c.key[0]) })
	for _, name := range needs {
		i := slices.IndexFunc(b.columns, func(c counterColumn) bool { return name == counterPrefix+c.name || name == c.name })
		if i < 0 && !slices.Contains(burstColumns, name) {
			return nil, fmt.Errorf("paraver: the bursts have no column %q, only %s and the counters", name, strings.Join(burstColumns, ", "))
		} else if i < 0 {
			continue
		}
		slot, seen := b.slots[b.columns[i].typ]
		for j, c := range b.classes {
			if has := c.key[1:]; !seen || int(slot) >= len(has) || has[slot] == 0 {
				ids[j] = MissingData
			}
		}
	}
	return ids, nil
}
