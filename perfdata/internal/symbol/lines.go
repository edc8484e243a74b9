package symbol

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"io"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/perfwarp/perfwarp/internal/diag"
)

// lineTables finds source lines. It decodes the table of a compilation unit
// when an address first falls into it.
type lineTables struct {
	data  *dwarf.Data
	spans []span // by start
	rows  int64  // that may still be kept
}

type span struct {
	start, end uint64
	unit       *unit
}

type unit struct {
	entry *dwarf.Entry // nil once decoded
	rows  []row        // by address
}

// A row holds from its address to the next row's. Line 0 is no source.
type row struct {
	address uint64
	file    string
	line    int
}

const rowBytes = 32

var errTooManyLines = errors.New("its line tables are larger than Limits.DocumentBytes")

func (o *object) hasDWARF() bool {
	return o.Section(".debug_line") != nil || o.Section(".zdebug_line") != nil
}

// dwarf loads only the sections that lines need.
func (o *object) dwarf() (*dwarf.Data, error) {
	var failure error
	load := func(name string) []byte {
		data, err := o.section(cmp.Or(o.Section(".debug_"+name), o.Section(".zdebug_"+name)))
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

func (o *object) lineTables() (_ *lineTables, err error) {
	defer diag.Recover(diag.Place{}, &err)
	t := &lineTables{rows: o.limit / rowBytes}
	if t.data, err = o.dwarf(); err != nil {
		return nil, err
	}
	for r := t.data.Reader(); ; r.SkipChildren() {
		entry, err := r.Next()
		if err != nil {
			return nil, err
		}
		if entry == nil {
			break
		}
		ranges, _ := t.data.Ranges(entry) // a unit without them has no code
		u := &unit{entry: entry}
		for _, r := range ranges {
			if r[0] != 0 && r[0] < r[1] { // the linker puts discarded code at 0
				t.spans = append(t.spans, span{r[0], r[1], u})
			}
		}
		if t.rows -= int64(1 + len(ranges)); t.rows < 0 {
			return nil, errTooManyLines
		}
	}
	slices.SortStableFunc(t.spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return t, nil
}

func (t *lineTables) find(address uint64) (file string, line int, err error) {
	i := sort.Search(len(t.spans), func(i int) bool { return t.spans[i].start > address }) - 1
	if i < 0 || address >= t.spans[i].end {
		return "", 0, nil
	}
	u := t.spans[i].unit
	if u.entry != nil {
		u.rows, err = t.decode(u.entry)
		u.entry = nil
	}
	i = sort.Search(len(u.rows), func(i int) bool { return u.rows[i].address > address }) - 1
	if i < 0 || u.rows[i].line <= 0 {
		return "", 0, err
	}
	return u.rows[i].file, u.rows[i].line, err
}

func (t *lineTables) decode(entry *dwarf.Entry) (rows []row, err error) {
	defer diag.Recover(diag.Place{}, &err)
	r, err := t.data.LineReader(entry)
	if r == nil {
		return nil, err
	}
	folder, _ := entry.Val(dwarf.AttrCompDir).(string)
	paths := map[*dwarf.LineFile]string{nil: ""}
	for sequence := 0; ; t.rows-- {
		var e dwarf.LineEntry
		switch err := r.Next(&e); {
		case errors.Is(err, io.EOF):
			// A sequence may start where another ends, so an end sorts first.
			slices.SortStableFunc(rows, func(a, b row) int {
				return cmp.Or(cmp.Compare(a.address, b.address), cmp.Compare(min(a.line, 0), min(b.line, 0)))
			})
			return rows, nil
		case err != nil:
			return nil, err
		case t.rows < 0:
			return nil, errTooManyLines
		}
		if _, ok := paths[e.File]; !ok {
			paths[e.File] = sourcePath(folder, e.File.Name)
		}
		if last := len(rows) - 1; last >= sequence && rows[last].address == e.Address {
			rows = rows[:last] // it covers no code
		}
		if rows = append(rows, row{e.Address, paths[e.File], max(e.Line, 0)}); e.EndSequence {
			rows[len(rows)-1].line = -1
			if rows[sequence].address == 0 { // discarded code
				rows = rows[:sequence]
			}
			sequence = len(rows)
		}
	}
}

// sourcePath completes a name that is relative to the compiler's folder.
func sourcePath(folder, name string) string {
	if path.IsAbs(name) || !path.IsAbs(folder) && strings.HasPrefix(name, path.Clean(folder)+"/") {
		return path.Clean(name)
	}
	return path.Join(folder, name)
}
