package symbol

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"slices"
	"sort"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// debugInfo finds source lines and inlined calls in DWARF. It decodes a
// compilation unit when an address first falls into it. The nil *debugInfo
// knows nothing.
type debugInfo struct {
	data           *dwarf.Data
	shared         *dwarf.Data // This is the file that dwz shares among binaries, or nil.
	sharedText     *Table      // These are the strings of that file.
	symbols        *Table
	lines, inlined bool

	units   []span[*unit]
	origins map[reference]*origin
	room    int64 // This many more rows and scopes may be kept in memory.
}

// A span is a range of addresses. Lists of them are sorted by start.
type span[T any] struct {
	start, end uint64
	of         T
}

func addSpans[T any](spans []span[T], ranges [][2]uint64, of T) []span[T] {
	for _, r := range ranges {
		if r[0] != 0 && r[0] < r[1] { // the linker puts discarded code at 0
			spans = append(spans, span[T]{r[0], r[1], of})
		}
	}
	return spans
}

func sortSpans[T any](spans []span[T]) {
	slices.SortStableFunc(spans, func(a, b span[T]) int { return cmp.Compare(a.start, b.start) })
}

func findSpan[T any](spans []span[T], address uint64) (of T) {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].start > address }) - 1
	if i < 0 || address >= spans[i].end {
		return of
	}
	return spans[i].of
}

// A unit is a compilation unit.
type unit struct {
	entry *dwarf.Entry // nil once decoded
	rows  []row        // by address
	files []string     // by number

	functions []span[*scope]
	// starts has, by the number of a file, the lines at which functions begin.
	starts map[int64][]int
	// outlined gives, for an inlined function, the address of its out-of-line copy.
	outlined map[reference]uint64
	// modules has the Fortran module of a procedure.
	modules map[reference]string
}

var errTooLarge = errors.New("its debug information is larger than Limits.DocumentBytes")

// dwarf loads only the sections that are needed.
func (o *object) dwarf(lines bool) (*dwarf.Data, error) {
	var failure error
	load := func(name string) []byte {
		if name == "line" && !lines {
			return nil
		}
		data, err := o.section(o.debugSection(name))
		failure = cmp.Or(failure, err)
		return data
	}
	d, err := dwarf.New(load("abbrev"), nil, nil, load("info"), load("line"), nil, load("ranges"), load("str"))
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		if err == nil {
			err = d.AddSection(".debug_"+name, load(name))
		}
	}
	return d, cmp.Or(failure, err)
}

func (s *Store) loadDebugInfo(o *object, at location, symbols *Table) (_ *debugInfo, err error) {
	defer diag.Recover(perfwarp.Place{}, &err)
	const rowBytes = 32
	d := &debugInfo{symbols: symbols, lines: s.Lines, inlined: s.Inlined, origins: make(map[reference]*origin), room: o.limit / rowBytes}
	if d.data, err = o.dwarf(s.Lines); err != nil {
		return nil, err
	}
	if shared, f := s.sharedFile(o, at); shared != nil {
		defer f.Close()
		// Without these, some inlined functions have no name. The file may hold only strings.
		text, _ := shared.section(shared.debugSection("str"))
		d.sharedText = &Table{text: text}
		d.shared, _ = shared.dwarf(false)
	}
	err = d.listUnits()
	sortSpans(d.units)
	return d, err
}

func (d *debugInfo) listUnits() error {
	for r := d.data.Reader(); ; r.SkipChildren() {
		entry, err := r.Next()
		if entry == nil || entry.Tag == 0 && entry.Offset == 0 {
			// After damage, the reader returns an empty entry for ever.
			return err
		}
		ranges, _ := d.data.Ranges(entry) // a unit without them has no code
		d.units = addSpans(d.units, ranges, &unit{entry: entry})
		d.room -= int64(1 + len(ranges))
		if d.room < 0 {
			return errTooLarge
		}
	}
}

// places is [Binary.Places], by DWARF alone. It returns at least one.
func (d *debugInfo) places(address uint64) (places []Place, err error) {
	places = make([]Place, 1, 4)
	if d == nil {
		return places, nil
	}
	defer diag.Recover(perfwarp.Place{}, &err)
	u := findSpan(d.units, address)
	if u == nil {
		return places, nil
	}
	if entry := u.entry; entry != nil {
		u.entry = nil
		err = cmp.Or(d.decodeLines(u, entry), d.decodeScopes(u, entry))
	}
	outer := findSpan(u.functions, address)
	for s := outer; s != nil && d.inlined; s = findSpan(s.calls, address) {
		// The code of a call that has no name stays with its caller.
		if name := d.name(u, s); s == outer {
			places[0].Name, places[0].HasDebugInfo = name, true
		} else if name != "" {
			d.locate(&places[len(places)-1], u, outer, u.file(s.callFile), s.callLine)
			places, outer = append(places, Place{Name: name}), s
		}
	}
	file, line := u.line(address)
	d.locate(&places[len(places)-1], u, outer, file, line)
	return places, err
}

// locate sets the file and line of p and, if the scope s is not nil, the lines that its function
// spans.
func (d *debugInfo) locate(p *Place, u *unit, s *scope, file string, line int) {
	if file == "" || line <= 0 {
		return
	}
	p.File, p.Line = file, line
	if s == nil {
		return
	}
	if o := d.origin(s.entry); o.line > 0 && u.file(o.file) == file {
		if s.lastLine == 0 {
			s.lastLine = u.lastLine(s, o)
		}
		p.First, p.Last = o.line, s.lastLine
	}
}
