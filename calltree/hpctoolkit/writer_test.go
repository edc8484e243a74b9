package hpctoolkit_test

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"testing/fstest"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// A draft is a database that a test constructs.
type draft struct {
	metrics []string
	entries []*scope
	threads []thread
	// padding lengthens the elements of arrays, as a later minor version may.
	padding int
}

type thread struct {
	rank, number int // A rank below 0 is left out.
	onGPU        bool
}

// A scope is a context of the tree.
type scope struct {
	relation, kind uint8
	name, file     string
	line           int
	children       []*scope
	// cost returns what was measured right here. It may be nil.
	cost func(metric int, t thread) float64

	id uint32
}

func entry(name string, children ...*scope) *scope {
	return &scope{relation: 1, name: name, children: children}
}

func function(name, file string, line int, children ...*scope) *scope {
	return &scope{relation: 1, name: name, file: file, line: line, children: children}
}

func loop(file string, line int, children ...*scope) *scope {
	return &scope{kind: 1, file: file, line: line, children: children}
}

func statement(file string, line int, children ...*scope) *scope {
	return &scope{kind: 2, file: file, line: line, children: children}
}

func instruction(offset int) *scope { return &scope{relation: 1, kind: 3, line: offset} }

func (s *scope) inlined() *scope { s.relation = 2; return s }

func (s *scope) costing(cost func(metric int, t thread) float64) *scope { s.cost = cost; return s }

// An image is a file in the making.
type image struct{ bytes []byte }

func newImage(tag string, sections int) *image {
	return &image{append([]byte("HPCTOOLKIT"+tag+"\x04\x00"), make([]byte, 16*sections)...)}
}

func pack(fields ...any) (b []byte) {
	for _, f := range fields {
		b = testenv.Must(binary.Append(b, binary.LittleEndian, f))
	}
	return b
}

// put appends a structure at the next multiple of 8, and returns where it is.
func (m *image) put(fields ...any) uint64 {
	m.bytes = append(m.bytes, make([]byte, -len(m.bytes)&7)...)
	at := len(m.bytes)
	m.bytes = append(m.bytes, pack(fields...)...)
	return uint64(at)
}

func (m *image) text(s string) uint64 { return m.put([]byte(s + "\x00")) }

// array appends elements, each filled up to the stride.
func (m *image) array(stride int, elements ...[]byte) uint64 {
	at := m.put()
	for _, e := range elements {
		m.put(e, make([]byte, stride-len(e)))
	}
	return at
}

func (m *image) section(number int, fields ...any) {
	at := m.put(fields...)
	copy(m.bytes[16+16*number:], pack(uint64(len(m.bytes))-at, at))
}

// The profiles of threads number the scopes of each metric in this order.
const inFunction, inExecution, scopes = 0, 1, 2

func (d *draft) meta() []byte {
	m := newImage("meta", 8)
	m.section(0, m.text("constructed"), m.text("Invented values, not a measurement."))
	m.section(1, m.put(m.text("SUMMARY"), m.text("RANK"), m.text("THREAD"), m.text("GPUSTREAM")), uint8(4))

	all := m.array(16, pack(m.text("function"), uint8(3)), pack(m.text("execution"), uint8(2)))
	var metrics [][]byte
	for i, name := range d.metrics {
		first := uint16(scopes * i)
		instances := m.array(16+d.padding, pack(all, first+inFunction), pack(all+16, first+inExecution))
		metrics = append(metrics, pack(m.text(name), instances, uint64(0), uint16(scopes)))
	}
	m.section(2, m.array(32+d.padding, metrics...), uint32(len(metrics)), []uint8{uint8(32 + d.padding), uint8(16 + d.padding), 24, 0}, all, uint16(scopes), uint8(16))

	module, ids := m.put(uint64(0), m.text("/opt/demo/solver")), uint32(0)
	files, functions := map[string]uint64{}, map[string]uint64{}
	var head func(s *scope) []byte
	words := func(s *scope) (flags uint8, words []uint64) {
		if files[s.file] == 0 {
			files[s.file] = m.put(uint64(0), m.text(s.file))
		}
		switch s.kind {
		case 0:
			if functions[s.name] == 0 {
				functions[s.name] = m.put(m.text(s.name), module, uint64(0), files[s.file], uint64(s.line))
			}
			return 1, []uint64{functions[s.name]}
		case 3:
			return 4, []uint64{module, uint64(s.line)}
		}
		return 2, []uint64{files[s.file], uint64(s.line)}
	}
	head = func(s *scope) []byte {
		ids++
		s.id = ids
		var children []byte
		for _, c := range s.children {
			flags, words := words(c)
			children = append(children, pack(head(c), flags, c.relation, c.kind, uint8(len(words)), uint64(0), words)...)
		}
		return pack(uint64(len(children)), m.put(children), s.id)
	}
	var entries [][]byte
	for _, e := range d.entries {
		entries = append(entries, pack(head(e), uint32(1), m.text(e.name)))
	}
	m.section(3, m.array(32+d.padding, entries...), uint16(len(entries)), uint8(32+d.padding))
	m.put([]byte("_meta.db"))
	return m.bytes
}

// values returns those of a thread by context and metric id, as hpcprof propagates them.
func (d *draft) values(t thread) map[uint32][]float64 {
	all := map[uint32][]float64{}
	var visit func(s *scope) []float64
	visit = func(s *scope) []float64 {
		v := make([]float64, scopes*len(d.metrics))
		for i := 0; i < len(v) && s.cost != nil; i++ {
			v[i] = s.cost(i/scopes, t)
		}
		for _, c := range s.children {
			for i, below := range visit(c) {
				if i%scopes == inExecution || c.relation == 0 {
					v[i] += below
				}
			}
		}
		all[s.id] = v
		return v
	}
	whole := visit(&scope{children: d.entries})
	all[1<<30] = whole // Real databases have such contexts, which meta.db does not list.
	return all
}

func (d *draft) profiles() []byte {
	m := newImage("prof", 2)
	profiles := [][]byte{pack(make([]byte, 0x28), uint32(1))}
	for _, t := range d.threads {
		var values, index []byte
		all := d.values(t)
		for _, context := range slices.Sorted(maps.Keys(all)) {
			index = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(index, context), uint64(len(values)/10))
			for id, v := range all[context] {
				if v != 0 {
					values = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint16(values, uint16(id)), math.Float64bits(v))
				}
			}
		}
		tuple := pack(uint32(2), uint32(t.number), uint64(t.number))
		if t.onGPU {
			tuple[0] = 3
		}
		if t.rank >= 0 {
			tuple = pack(uint32(1), uint32(t.rank), uint64(t.rank), tuple)
		}
		profiles = append(profiles, pack(uint64(len(values)/10), m.put(values), uint64(len(all)), m.put(index), m.put(uint64(len(tuple)/16), tuple)))
	}
	m.section(0, m.array(48+d.padding, profiles...), uint32(len(profiles)), uint8(48+d.padding))
	m.put([]byte("_prof.db"))
	return m.bytes
}

func (d *draft) folder() fstest.MapFS {
	meta := d.meta() // It numbers the contexts.
	return folder(meta, d.profiles())
}

func folder(meta, profiles []byte) fstest.MapFS {
	return fstest.MapFS{"meta.db": {Data: meta}, "profile.db": {Data: profiles}}
}
