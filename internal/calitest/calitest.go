// Package calitest simulates Caliper files from a seed, line for line as Caliper
// 2.15 writes them, for tests and benchmarks.
package calitest

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
)

// The ids of Caliper's built-in nodes.
const (
	intType, uintType, stringType, doubleType = 1, 2, 3, 5
	nameID, propertiesID                      = 8, 10
	root                                      = -1
)

// The property bits of the usual kinds of attribute.
const (
	plain, event, nested, global = 64, 84, 276, 1612
	metric, partial              = 2113, 2241
)

type file struct {
	bytes.Buffer
	random *rand.Rand
	lastID int
}

func newFile(seed uint64) *file { return &file{random: rand.New(rand.NewPCG(seed, 4)), lastID: 11} }

func (f *file) node(attribute int, data string, parent int) int {
	f.lastID++
	fmt.Fprintf(f, "__rec=node,id=%d,attr=%d,data=%s", f.lastID, attribute, data)
	if parent != root {
		fmt.Fprintf(f, ",parent=%d", parent)
	}
	f.WriteByte('\n')
	return f.lastID
}

func (f *file) attribute(name string, properties, facts int) int {
	return f.node(nameID, name, f.node(propertiesID, strconv.Itoa(properties), facts))
}

// A region is a node of the simulated program.
type region struct {
	name   string
	parent int // an index, or root
}

// program returns about 60 regions in pre-order. Some occur only in some runs.
func (f *file) program() []region {
	regions := []region{{"main", root}}
	add := func(name string, parent int) int {
		regions = append(regions, region{name, parent})
		return len(regions) - 1
	}
	for _, phase := range []string{"Initialize", "Setup", "Solve", "Output"} {
		p := add(phase, 0)
		for _, step := range []string{"Assemble", "Relax", "Exchange"} {
			s := add(step+"Level"+phase[:2], p)
			for _, leaf := range []string{"hipLaunchKernel", "pack_buffers", "MPI_Allreduce", "MPI_Waitall"} {
				if f.random.IntN(20) > 0 {
					add(leaf, s)
				}
			}
		}
	}
	return regions
}

// Profile returns a spot profile of about 30 kB, with inclusive and exclusive
// times, counts of calls and Adiak's metadata.
func Profile(seed uint64) []byte {
	f := newFile(seed)
	columns := f.spotColumns()
	channel := f.node(f.attribute("spot.channel", plain, stringType), "regionprofile", root)
	key := f.attribute("region", nested, stringType)
	regions := f.program()
	own, whole := make([]float64, len(regions)), make([]float64, len(regions))
	for i := len(regions) - 1; i >= 0; i-- {
		own[i] = f.random.ExpFloat64() / 50
		whole[i] += own[i]
		if i > 0 {
			whole[regions[i].parent] += whole[i]
		}
	}
	ids := map[int]int{root: root}
	for i, r := range regions {
		ids[i] = f.node(key, r.name, ids[r.parent])
		fmt.Fprintf(f, "__rec=ctx,ref=%d=%d,attr%s,data", ids[i], channel, columns)
		for _, t := range []float64{whole[i], own[i]} {
			fmt.Fprintf(f, "=%.6g=%.6g=%.6g=%.6g=%.6g=8", 0.9*t, 1.2*t, t, 8*t, 8*t)
		}
		calls := 1 + f.random.IntN(500)
		fmt.Fprintf(f, "=%d=%d=%d=%d=%d=8=%d\n", calls, calls, calls, 8*calls, 8*calls, i)
	}
	f.globals()
	return f.Bytes()
}

// spotColumns defines the metrics, and returns their ids as a record lists them.
func (f *file) spotColumns() string {
	alias, unit := f.attribute("attribute.alias", plain, stringType), f.attribute("attribute.unit", plain, stringType)
	seconds, count := f.node(unit, "sec", doubleType), f.node(unit, "count", uintType)
	var ids strings.Builder
	for _, family := range []struct {
		name    string
		aliases []string
		facts   int
	}{
		{"inclusive#sum#time.duration", []string{"Min time/rank", "Max time/rank", "Avg time/rank", "Total time"}, seconds},
		{"scale#sum#time.duration.ns", []string{"Min time/rank (exc)", "Max time/rank (exc)", "Avg time/rank (exc)", "Total time (exc)"}, seconds},
		{"sum#rc.count", []string{"Calls/rank (min)", "Calls/rank (max)", "Calls/rank (avg)", "Calls (total)"}, count},
	} {
		for i, operator := range []string{"min#", "max#", "avg#", "sum#"} {
			fmt.Fprintf(&ids, "=%d", f.attribute(operator+family.name, metric, f.node(alias, family.aliases[i], family.facts)))
		}
		fmt.Fprintf(&ids, "=%d=%d", f.attribute("avg.sum#"+family.name, partial, doubleType), f.attribute("avg.count#"+family.name, partial, uintType))
	}
	fmt.Fprintf(&ids, "=%d", f.attribute("min#min#aggregate.slot", metric, f.node(alias, "Node order", uintType)))
	return ids.String()
}

func (f *file) globals() {
	category := f.attribute("adiak.category", plain, intType)
	text := f.node(propertiesID, strconv.Itoa(global), f.node(category, "2", stringType))
	last := root
	add := func(key string, value any) { last = f.node(f.node(nameID, key, text), fmt.Sprint(value), last) }
	add("cali.caliper.version", "2.15.0")
	add("cluster", []string{"alder", "birch", "cedar"}[f.random.IntN(3)])
	add("application_name", "simulated")
	add("jobsize", 8<<f.random.IntN(5))
	add("Final-FOM", fmt.Sprintf("%.6g", 1e9*f.random.Float64()))
	add("libraries", "["+strings.Repeat(`/opt/software/linux-x86_64/lib/libsimulated.so.1\,`, 110)+"libc.so.6]")
	for i := range 44 {
		add(fmt.Sprintf("packages.dependencies.package%d.version", i), fmt.Sprintf("%d.%d.0", i%7, f.random.IntN(30)))
	}
	fmt.Fprintf(f, "__rec=globals,ref=%d\n", last)
}

// WriteTrace writes the event trace of one rank, of at least the given size. It
// returns the nanoseconds that were spent in regions.
func WriteTrace(w io.Writer, seed uint64, size int64) (inRegions int64, err error) {
	f := newFile(seed)
	run := f.node(f.attribute("mpi.world.size", global, intType), "1", root)
	nanoseconds := f.node(f.attribute("time.unit", event, stringType), "nsec", uintType)
	rank, count := f.attribute("mpi.rank", 77, intType), f.attribute("region.count", 2133, uintType)
	offset, duration := f.attribute("time.offset.ns", 85, nanoseconds), f.attribute("time.duration.ns", 2133, nanoseconds)
	events := f.events(f.program())
	var now int64
	for size > 0 && err == nil {
		for i, e := range events {
			spent := 200 + f.random.Int64N(1<<(8+f.random.IntN(12)))
			now += spent
			if i > 0 {
				inRegions += spent
			}
			if e.end {
				fmt.Fprintf(f, "__rec=ctx,ref=%d=%d,attr=%d=%d=%d=%d,data=0=1=%d=%d\n", run, e.node, rank, count, offset, duration, now, spent)
			} else {
				fmt.Fprintf(f, "__rec=ctx,ref=%d=%d,attr=%d=%d=%d,data=0=%d=%d\n", run, e.node, rank, offset, duration, now, spent)
			}
		}
		size -= int64(f.Len())
		if size <= 0 {
			fmt.Fprintf(f, "__rec=globals,ref=%d\n", run)
		}
		_, err = f.WriteTo(w)
	}
	return inRegions, err
}

type traceEvent struct {
	node int
	end  bool
}

// events defines the nodes of one pass through the program, and returns them in time order.
func (f *file) events(regions []region) []traceEvent {
	key := f.attribute("region", nested, stringType)
	begin, end := f.attribute("event.begin#region", event, stringType), f.attribute("event.end#region", event, stringType)
	var events []traceEvent
	ids, open := map[int]int{root: root}, root
	leave := func(to int) {
		for ; open != to; open = regions[open].parent {
			events = append(events, traceEvent{f.node(end, regions[open].name, ids[open]), true})
		}
	}
	for i, r := range regions {
		leave(r.parent)
		events = append(events, traceEvent{node: f.node(begin, r.name, ids[r.parent])})
		ids[i], open = f.node(key, r.name, ids[r.parent]), i
	}
	leave(root)
	return events
}
