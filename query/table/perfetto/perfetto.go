// Package perfetto writes a table of slices as Trace Event JSON, which Perfetto's
// viewer opens. Get the table "timeline" of a trace or a recording from package
// query/load, or make one, and pass it to [Copy].
package perfetto

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/column"
)

// Copy writes each row as a slice, batch by batch. It needs these columns, with
// no nulls:
//
//	process, track   text      each pair is a line in the viewer, whose slices must nest
//	name             text
//	begin, duration  integers  in nanoseconds
func Copy(w io.Writer, batches array.RecordReader) error {
	e := encoder{Writer: bufio.NewWriter(w), processes: map[string]int{}, tracks: map[[2]string]int{}, quoted: map[string][]byte{}}
	if err := check(batches.Schema()); err != nil {
		return err
	}
	metadata, _ := json.Marshal(batches.Schema().Metadata().ToMap()) // strings always can be
	fmt.Fprintf(e, `{"displayTimeUnit":"ns","otherData":%s,"traceEvents":[`, metadata)
	for batches.Next() {
		if err := e.batch(batches.Record()); err != nil {
			return err
		}
	}
	if err := batches.Err(); err != nil {
		return err
	}
	fmt.Fprint(e, "\n]}\n")
	return e.Flush()
}

var columns = [...]string{"process", "track", "name", "begin", "duration"}

func check(schema *arrow.Schema) error {
	for _, name := range columns {
		if !schema.HasField(name) {
			return fmt.Errorf("perfetto: a timeline has the columns %q, and this table has no %q", columns, name)
		}
	}
	return nil
}

// An encoder numbers processes and tracks as they appear. Its writer keeps the first error.
type encoder struct {
	*bufio.Writer
	processes map[string]int
	tracks    map[[2]string]int
	quoted    map[string][]byte
	separator string
}

func (e *encoder) batch(rec arrow.Record) (err error) {
	var a [len(columns)]arrow.Array
	var times [2][]int64
	for i, name := range columns {
		a[i] = column.Named(rec, name)
		if a[i].NullN() > 0 {
			return fmt.Errorf("perfetto: column %q has nulls", name)
		}
	}
	for i := range times {
		if times[i], err = column.Values[int64](a[3+i]); err != nil {
			return fmt.Errorf("perfetto: %q: %w", columns[3+i], err)
		}
	}
	for row, begin := range times[0] {
		pid, tid := e.ids(a[0].ValueStr(row), a[1].ValueStr(row))
		e.event(`{"ph":"X","pid":%d,"tid":%d,"name":%s,"ts":%s,"dur":%s}`,
			pid, tid, e.quote(a[2].ValueStr(row)), microseconds(begin), microseconds(times[1][row]))
	}
	return e.Flush()
}

func (e *encoder) ids(process, track string) (pid, tid int) {
	next := 1 + len(e.processes) + len(e.tracks) // a track with its process's number would be taken for the main thread
	pid = e.processes[process]
	if pid == 0 {
		pid, e.processes[process], next = next, next, next+1
		e.event(`{"ph":"M","pid":%d,"name":"process_name","args":{"name":%s}}`, pid, e.quote(process))
	}
	tid = e.tracks[[2]string{process, track}]
	if tid == 0 {
		tid, e.tracks[[2]string{process, track}] = next, next
		e.event(`{"ph":"M","pid":%d,"tid":%d,"name":"thread_name","args":{"name":%s}}`, pid, tid, e.quote(track))
	}
	return pid, tid
}

func (e *encoder) event(format string, args ...any) {
	fmt.Fprintf(e, e.separator+"\n"+format, args...)
	e.separator = ","
}

func (e *encoder) quote(s string) []byte {
	if e.quoted[s] == nil {
		e.quoted[s], _ = json.Marshal(s)
	}
	return e.quoted[s]
}

// microseconds keeps every nanosecond, which a float64 would not.
func microseconds(ns int64) string {
	sign, size := "", uint64(ns)
	if ns < 0 {
		sign, size = "-", -size
	}
	return fmt.Sprintf("%s%d.%03d", sign, size/1000, size%1000)
}
