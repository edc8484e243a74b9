package otf2

import (
	"context"
	"errors"
	"io/fs"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// These are the types of the global definitions that matter here.
const (
	defineClock          = 5
	defineString         = 10
	defineSystemNode     = 12
	defineLocationGroup  = 13
	defineLocation       = 14
	defineRegion         = 15
	defineGroup          = 18
	defineMetricMember   = 19
	defineMetricClass    = 20
	defineMetricInstance = 21
	defineCommunicator   = 22
	defineCallingContext = 34
	defineIntercomm      = 43
)

// Definitions are what the events of an archive refer to. They come in any order, so they refer to each other by id.
type definitions struct {
	ticksPerSecond uint64 // It is 0 if the archive defines no clock.
	offset, length uint64 // These are the first tick of the run and its length in ticks.
	realTime       uint64 // This is the beginning in nanoseconds since 1970, or 0.

	strings        map[uint32]string
	systemNodes    map[uint32]systemNode
	locationGroups map[uint32]locationGroup
	locations      []*location
	groups         map[uint32]group
	worlds         map[byte][]uint64 // For each paradigm, these are the locations that its groups choose from.
	regions        byID[region]
	communicators  byID[communicator]
	members        byID[metricMember]
	metrics        byID[metric]
	contexts       byID[callingContext]
}

// A byID gives the definitions of one kind indices from 0, since their ids may be sparse.
type byID[T any] struct {
	list    []T
	indices map[uint32]int32
}

func (b *byID[T]) add(id uint32, definition T) {
	if b.indices == nil {
		b.indices = make(map[uint32]int32)
	}
	b.indices[id], b.list = int32(len(b.list)), append(b.list, definition)
}

// index returns the index of an id, or -1 if it is not defined.
func (b *byID[T]) index(id uint32) int32 {
	if i, ok := b.indices[id]; ok {
		return i
	}
	return -1
}

// A systemNode is a machine, a node or a device.
type systemNode struct{ name, class, parent uint32 }

// A locationGroup is a process, or the context that a process has on a device.
type locationGroup struct {
	onDevice      bool
	node, creator uint32
}

// These are the types of location that must be told apart from threads.
const (
	streamLocation = 2
	metricLocation = 3
)

// A location is a thread, a stream of a device, or a recorder of metrics. Each has its own files.
type location struct {
	id          uint64
	name, group uint32
	kind        byte
	events      uint64 // Some writers give a wrong number.

	thread, rank int // They are -1 for a recorder of metrics.
	outline
}

type region struct {
	name, file, line uint32
	role, paradigm   byte
}

// These are the types of group that communicators are made of.
const (
	worldGroup = 4
	rankGroup  = 5
	selfGroup  = 6
)

type group struct {
	kind, paradigm byte
	global         bool     // The ranks in events are those of the world already.
	members        []uint64 // These are indices of the paradigm's world.
}

// A communicator has one group, or two if it is an intercommunicator.
type communicator struct {
	name          uint32
	group, second uint32
}

type metricMember struct {
	name, unit      uint32
	mode, valueType byte
	binary          bool // The values are scaled by a power of 2, and not of 10.
	exponent        int64
}

// A metric is a class of members that are read together, or an instance of a class.
type metric struct {
	members     []uint32
	class       uint32 // It is undefined unless this is an instance.
	synchronous bool   // A thread reads it for itself as it enters and leaves regions.
}

// A callingContext is a node in the tree of unwound stacks.
type callingContext struct{ region, parent uint32 }

func readDefinitions(ctx context.Context, a *anchor, limits perfwarp.Limits) (*definitions, error) {
	f, err := openFile(a.stem+".def", a.definitionChunk, nil, limits)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, a.lacks(a.stem + ".def")
	}
	if err != nil {
		return nil, err
	}
	d := &definitions{
		strings: map[uint32]string{}, systemNodes: map[uint32]systemNode{}, locationGroups: map[uint32]locationGroup{},
		groups: map[uint32]group{}, worlds: map[byte][]uint64{},
	}
	budget, count := input.NewBudget(limits), uint64(0)
	err = f.definitions(func(kind byte, body *fields) error {
		count++
		if err := budget.Spend(d.define(kind, body), "definitions"); err != nil {
			return err
		}
		if len(d.locations) > limits.Threads {
			return diag.Limit("locations", int64(limits.Threads), "Limits.Threads")
		}
		return ctx.Err()
	})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil && (count < a.numDefinitions || uint64(len(d.locations)) < a.numLocations):
		err = diag.Errorf(perfwarp.Place{File: f.name}, "the file is damaged or belongs to another archive: it has %d definitions and %d locations, and the anchor announces %d and %d",
			count, len(d.locations), a.numDefinitions, a.numLocations)
	}
	return d, err
}

// define stores the definition in a record, and returns about how many bytes that takes.
func (d *definitions) define(kind byte, f *fields) int {
	const entry = 48
	switch kind {
	case defineClock:
		d.defineClock(f)
	case defineString:
		id, text := f.id(), input.String(f.text())
		d.strings[id] = text
		return entry + len(text)
	case defineSystemNode:
		id := f.id()
		d.systemNodes[id] = systemNode{name: f.id(), class: f.id(), parent: f.id()}
	case defineLocationGroup:
		d.defineLocationGroup(f)
	case defineLocation:
		d.locations = append(d.locations, &location{id: f.number(), name: f.id(), kind: f.byte(), events: f.number(), group: f.id()})
	case defineRegion:
		d.defineRegion(f)
	case defineGroup:
		return entry + 8*d.defineGroup(f)
	case defineMetricMember:
		d.defineMetricMember(f)
	case defineMetricClass:
		return entry + 4*d.defineMetricClass(f)
	case defineMetricInstance:
		d.metrics.add(f.id(), metric{class: f.id()})
	case defineCommunicator:
		d.communicators.add(f.id(), communicator{name: f.id(), group: f.id(), second: undefined})
	case defineIntercomm:
		d.communicators.add(f.id(), communicator{name: f.id(), group: f.id(), second: f.id()})
	case defineCallingContext:
		id, region := f.id(), f.id()
		f.skip() // This is its place in the source.
		d.contexts.add(id, callingContext{region, f.id()})
	default:
		return 0
	}
	return entry
}

func (d *definitions) defineClock(f *fields) {
	d.ticksPerSecond, d.offset, d.length = f.number(), f.number(), f.number()
	if f.more() {
		d.realTime = uint64(max(int64(f.number()), 0))
	}
}

func (d *definitions) defineLocationGroup(f *fields) {
	const accelerator = 2
	id := f.id()
	f.skip() // This is its name.
	g := locationGroup{onDevice: f.byte() == accelerator, node: f.id(), creator: undefined}
	if f.more() {
		g.creator = f.id()
	}
	d.locationGroups[id] = g
}

func (d *definitions) defineRegion(f *fields) {
	id, r := f.id(), region{name: f.id()}
	f.skip() // This is its description.
	f.byte() // This is its type in version 1.0.
	r.file, r.line = f.id(), f.id()
	f.skip() // This is its last line.
	if f.more() {
		f.skip() // This is its mangled name.
	}
	if f.more() {
		r.role, r.paradigm = f.byte(), f.byte()
	}
	d.regions.add(id, r)
}

// oldGroups are the types of group before version 1.2, when only MPI had communicators.
var oldGroups = map[byte]byte{4: rankGroup, 5: selfGroup, 6: worldGroup}

// defineGroup stores a group, and returns the number of members that it keeps.
func (d *definitions) defineGroup(f *fields) int {
	id := f.id()
	f.skip() // This is its name.
	g := group{kind: oldGroups[f.byte()], paradigm: paradigmMPI, members: make([]uint64, f.count())}
	for i := range g.members {
		g.members[i] = f.number()
	}
	if f.more() {
		g.kind, g.paradigm, g.global = f.byte(), f.byte(), f.number()&1 != 0
	}
	switch g.kind {
	case worldGroup: // EZTrace gives this one the id of another group.
		d.worlds[g.paradigm] = g.members
		if _, taken := d.groups[id]; !taken {
			g.global = true
			d.groups[id] = g
		}
	case rankGroup, selfGroup:
		d.groups[id] = g
	default:
		return 0
	}
	return len(g.members)
}

func (d *definitions) defineMetricMember(f *fields) {
	id, m := f.id(), metricMember{name: f.id()}
	f.skip() // This is its description.
	f.byte() // This is its source, such as PAPI.
	m.mode, m.valueType, m.binary, m.exponent, m.unit = f.byte(), f.byte(), f.byte() == 0, int64(f.number()), f.id()
	d.members.add(id, m)
}

// defineMetricClass stores a class of metrics, and returns the number of its members.
func (d *definitions) defineMetricClass(f *fields) int {
	const asynchronous = 2
	id, m := f.id(), metric{class: undefined, members: make([]uint32, f.byte())}
	for i := range m.members {
		m.members[i] = f.id()
	}
	m.synchronous = f.byte() != asynchronous
	d.metrics.add(id, m)
	return len(m.members)
}
