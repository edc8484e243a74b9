package cube_test

import (
	"archive/tar"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"html"
	"maps"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// A draft is a profile that a test constructs.
type draft struct {
	roots   []*call
	ranks   []int // This has the rank of each location.
	metrics []draftMetric

	bigEndian, dense, packed bool
}

type call struct {
	name     string
	children []*call
}

func calls(name string, children ...*call) *call { return &call{name, children} }

type draftMetric struct {
	name, kind, dtype string
	// row returns a slice of values by location for [binary.Append], or nil for no row.
	row func(*call) any
}

func (d *draft) order() binary.ByteOrder {
	if d.bigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

func (d *draft) put(b []byte, values ...any) []byte {
	for _, v := range values {
		b = testenv.Must(binary.Append(b, d.order(), v))
	}
	return b
}

// rows returns the calls in the order of a metric's row numbers.
func (d *draft) rows(kind string) (all []*call) {
	var walk func(*call)
	walk = func(c *call) {
		if kind == "INCLUSIVE" {
			all = append(all, c.children...)
		}
		for _, child := range c.children {
			if kind != "INCLUSIVE" {
				all = append(all, child)
			}
			walk(child)
		}
	}
	for _, root := range d.roots {
		all = append(all, root)
		walk(root)
	}
	return all
}

func (d *draft) anchor() []byte {
	var b strings.Builder
	b.WriteString("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<cube version=\"4.4\">\n<attr key=\"CLUSTERING\" value=\"OFF\"/>\n<metrics>\n")
	for id, m := range d.metrics {
		fmt.Fprintf(&b, "<metric id=\"%d\" type=%q><uniq_name>%s</uniq_name><dtype>%s</dtype><uom>sec</uom></metric>\n", id, m.kind, m.name, m.dtype)
	}
	b.WriteString("</metrics>\n<program>\n")
	ids := map[string]int{}
	for _, c := range d.rows("") {
		if _, ok := ids[c.name]; !ok {
			ids[c.name] = len(ids)
			fmt.Fprintf(&b, "<region id=\"%d\" mod=\"a.c\" begin=\"1\" end=\"2\"><name>%s</name></region>\n", ids[c.name], html.EscapeString(c.name))
		}
	}
	var write func([]*call)
	write = func(siblings []*call) {
		for _, c := range siblings {
			fmt.Fprintf(&b, "<cnode calleeId=\"%d\">\n", ids[c.name])
			write(c.children)
			b.WriteString("</cnode>\n")
		}
	}
	write(d.roots)
	b.WriteString("</program>\n<system><systemtreenode>\n")
	locations := map[int][]int{}
	for id, rank := range d.ranks {
		locations[rank] = append(locations[rank], id)
	}
	for _, rank := range slices.Sorted(maps.Keys(locations)) {
		fmt.Fprintf(&b, "<locationgroup><name>MPI Rank %d</name><rank>%[1]d</rank><type>process</type>\n", rank)
		for _, id := range locations[rank] {
			fmt.Fprintf(&b, "<location Id=\"%d\"><type>thread</type></location>\n", id)
		}
		b.WriteString("</locationgroup>\n")
	}
	b.WriteString("</systemtreenode></system>\n</cube>\n")
	return []byte(b.String())
}

func (d *draft) files() files {
	all := files{"anchor.xml": d.anchor()}
	for id, m := range d.metrics {
		var numbers []uint32
		var rows [][]byte
		for number, c := range d.rows(m.kind) {
			if values := m.row(c); values != nil {
				numbers, rows = append(numbers, uint32(number)), append(rows, d.put(nil, values))
			}
		}
		index := d.put([]byte("CUBEX.INDEX"), uint32(1), uint16(0), uint8(1), uint32(len(numbers)), numbers)
		if d.dense {
			index = append(index[:17], 3)
		}
		all[fmt.Sprint(id, ".index")], all[fmt.Sprint(id, ".data")] = index, d.data(rows)
	}
	return all
}

func (d *draft) data(rows [][]byte) []byte {
	if !d.packed {
		return append([]byte("CUBEX.DATA"), slices.Concat(rows...)...)
	}
	var streams bytes.Buffer
	table, z := d.put([]byte("ZCUBEX.DATA"), uint64(len(rows))), zlib.NewWriter(nil)
	for i, row := range rows {
		start := streams.Len()
		z.Reset(&streams)
		_, _ = z.Write(row) // A bytes.Buffer does not fail.
		_ = z.Close()
		table = d.put(table, uint64(i*len(row)), uint64(start), uint64(streams.Len()-start))
	}
	return append(table, streams.Bytes()...)
}

// files are the members of an archive, by name.
type files map[string][]byte

func (f files) archive() []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		_ = w.WriteHeader(&tar.Header{Name: name, Size: int64(len(f[name]))}) // A bytes.Buffer does not fail.
		_, _ = w.Write(f[name])
	}
	_ = w.Close()
	return b.Bytes()
}

// replace changes the first occurrence of a text in a member.
func (f files) replace(name, old, next string) files {
	if !bytes.Contains(f[name], []byte(old)) {
		panic(name + " has no " + old)
	}
	f[name] = bytes.Replace(f[name], []byte(old), []byte(next), 1)
	return f
}
