package diag

import (
	"fmt"

	"github.com/perfwarp/perfwarp"
)

// Warnings collects one [perfwarp.Warning] of each kind, so that a fault on every line
// of a file costs no memory. The zero value is ready for use.
type Warnings struct {
	list  []perfwarp.Warning
	index map[string]int // by format
}

// Addf records a warning. Calls with the same format are of one kind.
func (w *Warnings) Addf(p perfwarp.Place, format string, args ...any) {
	if i, ok := w.index[format]; ok {
		w.list[i].Count++
		return
	}
	if w.index == nil {
		w.index = make(map[string]int)
	}
	w.index[format] = len(w.list)
	w.list = append(w.list, perfwarp.Warning{Place: p, Message: fmt.Sprintf(format, args...), Count: 1})
}

// Append records warnings that were collected elsewhere, each as it is.
func (w *Warnings) Append(more ...perfwarp.Warning) { w.list = append(w.list, more...) }

// List returns a copy of the warnings, in the order of their first occurrence.
func (w *Warnings) List() []perfwarp.Warning { return append([]perfwarp.Warning(nil), w.list...) }

// Has reports whether a warning with that format has been recorded. Only the first place
// of each kind is kept, so a caller can then skip the work of finding another.
func (w *Warnings) Has(format string) bool {
	_, ok := w.index[format]
	return ok
}
