package symbol

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"io"
	"math"
	"path"
	"slices"
	"sort"
	"strings"
)

// A row of the line table applies from its address up to that of the next row. Line 0 means that
// the code has no source.
type row struct {
	address uint64
	file    string
	line    int
}

// rowAt returns the index of the row that holds an address, or -1.
func (u *unit) rowAt(address uint64) int {
	return sort.Search(len(u.rows), func(i int) bool { return u.rows[i].address > address }) - 1
}

func (u *unit) line(address uint64) (file string, line int) {
	i := u.rowAt(address)
	if i < 0 {
		return "", 0
	}
	return u.rows[i].file, u.rows[i].line
}

func (u *unit) file(number int64) string {
	if uint64(number) >= uint64(len(u.files)) {
		return ""
	}
	return u.files[number]
}

// lastLine returns the last line of a function that has code in a scope. DWARF records only where
// functions begin, and a scope also has lines of inlined functions, so lines from the start of the
// next function on are ignored.
func (u *unit) lastLine(s *scope, o *origin) int {
	file, last, next := u.file(o.file), o.line, math.MaxInt
	starts := u.starts[o.file]
	if i, _ := slices.BinarySearch(starts, o.line+1); i < len(starts) {
		next = starts[i]
	}
	for _, r := range s.ranges {
		for i := max(u.rowAt(r[0]), 0); i < len(u.rows) && u.rows[i].address < r[1]; i++ {
			if row := &u.rows[i]; row.line < next && row.file == file {
				last = max(last, row.line)
			}
		}
	}
	return last
}

// decodeLines reads the line table of a unit, if lines were asked for.
func (d *debugInfo) decodeLines(u *unit, entry *dwarf.Entry) error {
	r, err := d.data.LineReader(entry)
	if r == nil {
		return err
	}
	folder, _ := entry.Val(dwarf.AttrCompDir).(string)
	paths := map[*dwarf.LineFile]string{nil: ""}
	pathOf := func(f *dwarf.LineFile) string {
		if _, ok := paths[f]; !ok {
			paths[f] = sourcePath(folder, f.Name)
		}
		return paths[f]
	}
	if u.rows, err = d.decodeRows(r, pathOf); err != nil {
		return err
	}
	for _, f := range r.Files() {
		u.files = append(u.files, pathOf(f))
	}
	return nil
}

func (d *debugInfo) decodeRows(r *dwarf.LineReader, pathOf func(*dwarf.LineFile) string) (rows []row, err error) {
	for sequence := 0; ; d.room-- {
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
		case d.room < 0:
			return nil, errTooLarge
		}
		if last := len(rows) - 1; last >= sequence && rows[last].address == e.Address {
			rows = rows[:last] // it covers no code
		}
		rows = append(rows, row{e.Address, pathOf(e.File), max(e.Line, 0)})
		if e.EndSequence {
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
