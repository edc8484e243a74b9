package diag

import (
	"fmt"
)

// Warnings collects one [Warning] of each kind, so that a fault on every line
// of a file costs no memory. The zero value is ready for use.
type Warnings struct {
	list  []Warning
	index map[string]int // by format
}

// Addf records a warning. Calls with the same format are of one kind.
func (w *Warnings) Addf(p Place, format string, args ...any) {
	if i, ok := w.index[format]; ok {
		w.list[i].Count++
		return
	}
	if w.index == nil {
		w.index = make(map[string]int)
	}
	w.index[format] = len(w.list)
	w.list = append(w.list, Warning{Place: p, Message: fmt.Sprintf(format, args...), Count: 1})
}

// Append records warnings that were collected elsewhere, each as it is.
func (w *Warnings) Append(more ...Warning) { w.list = append(w.list, more...) }

// List returns a copy of the warnings, in the order of their first occurrence.
func (w *Warnings) List() []Warning { return append([]Warning(nil), w.list...) }

// Has reports whether a warning with that format is recorded, so that a caller
// can spare itself a place that is costly to find.
func (w *Warnings) Has(format string) bool {
	_, ok := w.index[format]
	return ok
}
