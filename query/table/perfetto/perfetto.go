// Package perfetto writes a table of slices as Trace Event JSON, which Perfetto's
// viewer opens. Get the table "timeline" of a trace or a recording from package
// query/load, or make one, and pass it to [Copy].
package perfetto

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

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
//
// It may also have the integer columns flow_out and flow_in, with nulls. An arrow then runs from
// the beginning of the slice with a flow_out to that of the one with the same flow_in.
func Copy(w io.Writer, batches array.RecordReader) error {
	e := encoder{Writer: bufio.NewWriterSize(w, 64<<10), processes: map[string]int{}, tracks: map[[2]string]int{}, quoted: map[string]string{}}
	if err := check(batches.Schema()); err != nil {
		return err
	}
	metadata, _ := json.Marshal(batches.Schema().Metadata().ToMap()) // Strings cannot fail.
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
// It copies the names that it keeps, since each would otherwise hold its whole batch in memory.
type encoder struct {
	*bufio.Writer
	processes map[string]int
	tracks    map[[2]string]int
	quoted    map[string]string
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
	outs, err1 := flowsOf(rec, "flow_out")
	ins, err2 := flowsOf(rec, "flow_in")
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	for row, begin := range times[0] {
		pid, tid := e.ids(a[0].ValueStr(row), a[1].ValueStr(row))
		line := e.begin(`"X"`, pid, tid, e.quote(a[2].ValueStr(row)), begin)
		e.end(appendMicroseconds(append(line, `,"dur":`...), times[1][row]))
		// The viewer ties each end of an arrow to the slice that is open there, so that comes first.
		if id, ok := ins(row); ok {
			e.flow(`"f","bp":"e"`, pid, tid, begin, id)
		}
		if id, ok := outs(row); ok {
			e.flow(`"s"`, pid, tid, begin, id)
		}
	}
	return e.Flush()
}

// flowsOf returns a function that gives the number of a row's arrow, if it has one in a column.
func flowsOf(rec arrow.Record, name string) (func(row int) (int64, bool), error) {
	if !rec.Schema().HasField(name) || column.Named(rec, name).NullN() == int(rec.NumRows()) {
		return func(int) (int64, bool) { return 0, false }, nil
	}
	a := column.Named(rec, name)
	ids, err := column.Values[int64](a)
	if err != nil {
		return nil, fmt.Errorf("perfetto: %q: %w", name, err)
	}
	return func(row int) (int64, bool) { return ids[row], a.IsValid(row) }, nil
}

func (e *encoder) flow(phase string, pid, tid int, time, id int64) {
	line := e.begin(phase, pid, tid, `"message"`, time)
	e.end(strconv.AppendInt(append(line, `,"cat":"message","id":`...), id, 10))
}

// begin returns the start of an event that has a time. Its phase and name are JSON.
func (e *encoder) begin(phase string, pid, tid int, name string, time int64) []byte {
	line := append(append(e.AvailableBuffer(), e.separator...), "\n{\"ph\":"...)
	line = strconv.AppendInt(append(append(line, phase...), `,"pid":`...), int64(pid), 10)
	line = strconv.AppendInt(append(line, `,"tid":`...), int64(tid), 10)
	line = append(append(line, `,"name":`...), name...)
	return appendMicroseconds(append(line, `,"ts":`...), time)
}

func (e *encoder) end(line []byte) {
	_, _ = e.Write(append(line, '}')) // Flush repeats the error.
}

func (e *encoder) ids(process, track string) (pid, tid int) {
	next := 1 + len(e.processes) + len(e.tracks) // A track with its process's number would be taken for the main thread.
	pid = e.processes[process]
	if pid == 0 {
		pid, e.processes[strings.Clone(process)], next = next, next, next+1
		e.event(`{"ph":"M","pid":%d,"name":"process_name","args":{"name":%s}}`, pid, e.quote(process))
	}
	tid = e.tracks[[2]string{process, track}]
	if tid == 0 {
		tid, e.tracks[[2]string{strings.Clone(process), strings.Clone(track)}] = next, next
		e.event(`{"ph":"M","pid":%d,"tid":%d,"name":"thread_name","args":{"name":%s}}`, pid, tid, e.quote(track))
	}
	return pid, tid
}

func (e *encoder) event(format string, args ...any) {
	fmt.Fprintf(e, e.separator+"\n"+format, args...)
	e.separator = ","
}

func (e *encoder) quote(s string) string {
	quoted, ok := e.quoted[s]
	if !ok {
		text, _ := json.Marshal(s) // A string cannot fail.
		quoted = string(text)
		e.quoted[strings.Clone(s)] = quoted
	}
	return quoted
}

// appendMicroseconds keeps every nanosecond, which a float64 would not.
func appendMicroseconds(b []byte, ns int64) []byte {
	size := uint64(ns)
	if ns < 0 {
		b, size = append(b, '-'), -size
	}
	b = strconv.AppendUint(b, size/1000, 10)
	return append(b, '.', byte('0'+size/100%10), byte('0'+size/10%10), byte('0'+size%10))
}
