package paraver

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// A sketch is a small trace in time order, in which many records share an instant.
type sketch struct {
	lines []sketchLine
	text  []byte
}

type sketchLine struct {
	task, time int64
	end        int64 // of a Running state, or -1
	pairs      [][2]int64
	text       string
	offset     int64
}

var (
	sketchCounters = []uint32{42000050, 42000059}
	sketchTypes    = []int64{42000050, 42000050, 42000059, 42000059, setChange, 1000, 1001, 50000001}
	blockOfComment = "#" + strings.Repeat(" ", 16<<10) + "\n"
)

const sketchHeader = "#Paraver (01/01/2000 at 00:00):0_ns:1(3):1:3(1:1,1:1,1:1),0\n"

func drawSketch(t *rapid.T) sketch {
	var s sketch
	small := func(name string, most int64) int64 { return rapid.Int64Range(0, most).Draw(t, name) }
	var time int64
	for range small("lines", 60) {
		time += small("step", 2)
		l := sketchLine{task: 1 + small("task", 2), time: time, end: -1}
		head := fmt.Sprintf(":%d:1:%d:1:%d", l.task, l.task, time)
		switch small("kind", 7) {
		case 0, 1:
			l.end = time + small("length", 9)
			l.text = fmt.Sprintf("1%s:%d:1", head, l.end)
		case 2:
			l.text = fmt.Sprintf("1%s:%d:5", head, time+1)
		default:
			l.text = "2" + head
			for range 1 + small("pairs", 2) {
				pair := [2]int64{rapid.SampledFrom(sketchTypes).Draw(t, "type"), small("value", 3)}
				l.pairs, l.text = append(l.pairs, pair), fmt.Sprintf("%s:%d:%d", l.text, pair[0], pair[1])
			}
		}
		s.lines = append(s.lines, l)
	}
	s.text = []byte(sketchHeader)
	for i := range s.lines {
		if small("cut the block", 20) == 13 {
			s.text = append(s.text, blockOfComment...)
		}
		s.lines[i].offset = int64(len(s.text))
		s.text = append(append(s.text, s.lines[i].text...), '\n')
	}
	return s
}

// A row is a burst as the tests compare it. A null counter is -1.
type row struct {
	Offset, Task, Begin, End int64
	Counters                 []int64
}

func rows(rec arrow.Record) []row {
	out := make([]row, rec.NumRows())
	offsets, tasks, begins, ends := ints(rec, "Offset"), ints(rec, "TaskId"), ints(rec, "Begin_Time"), ints(rec, "End_Time")
	for i := range out {
		out[i] = row{Offset: offsets[i], Task: tasks[i] + 1, Begin: begins[i], End: ends[i]}
	}
	for _, a := range rec.Columns()[len(burstColumns):rec.Schema().FieldIndices("Call_Before")[0]] {
		for i, v := range testenv.Must(column.Values[int64](a)) {
			if a.IsNull(i) {
				v = -1
			}
			out[i].Counters = append(out[i].Counters, v)
		}
	}
	return out
}

func diffRows(want, got []row) string {
	byOffset := func(rows []row) []row {
		return slices.SortedFunc(slices.Values(rows), func(a, b row) int { return cmp.Compare(a.Offset, b.Offset) })
	}
	if want, got = byOffset(want), byOffset(got); fmt.Sprint(want) == fmt.Sprint(got) {
		return ""
	}
	return gocmp.Diff(want, got, cmpopts.EquateEmpty())
}

// bursts is the slow twin of the tracker: it looks at every event for every state.
func (s sketch) bursts() []row {
	var out []row
	for _, state := range s.lines {
		if state.end < 0 {
			continue
		}
		r := row{Offset: state.offset, Task: state.task, Begin: state.time, End: state.end}
		for _, counter := range sketchCounters {
			r.Counters = append(r.Counters, s.sum(state, int64(counter)))
		}
		out = append(out, r)
	}
	return out
}

func (s sketch) sum(state sketchLine, counter int64) int64 {
	var sum int64
	var seen, seenAtEnd, eventAtEnd, changed bool
	for _, l := range s.lines {
		if l.task != state.task || l.time <= state.time || l.time > state.end {
			continue
		}
		atEnd := l.time == state.end
		for _, pair := range l.pairs {
			eventAtEnd, changed = eventAtEnd || atEnd, changed || atEnd && pair[0] == setChange
			if pair[0] == counter && !changed {
				sum, seen, seenAtEnd = sum+pair[1], true, seenAtEnd || atEnd
			}
		}
	}
	if !seen || eventAtEnd && !seenAtEnd {
		return -1
	}
	return sum
}

func TestBurstsEqualTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSketch(t)
		b := testenv.Must(ReadBursts(t.Context(), bytes.NewReader(s.text), BurstOptions{Counters: sketchCounters}))
		defer b.Release()
		if diff := diffRows(s.bursts(), rows(b.Record)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func drawBurstOptions(t *rapid.T) BurstOptions {
	opts := BurstOptions{Counters: sketchCounters}
	opts.Events = rapid.SampledFrom([][]uint32{nil, nil, {1000}, {1000, 1001}, {50000001}, {1000, 50000001}}).Draw(t, "events")
	opts.MinDuration = time.Duration(rapid.IntRange(0, 2).Draw(t, "duration"))
	opts.MinInstructions = rapid.Int64Range(0, 2).Draw(t, "instructions")
	return opts
}

func streamRows(r *BurstReader, size int) ([]row, error) {
	defer r.Close()
	batches := r.Batches(size)
	defer batches.Release()
	var out []row
	for batches.Next() {
		if n := batches.Record().NumRows(); n == 0 || size > 0 && n > int64(size) {
			return nil, fmt.Errorf("a batch has %d rows", n)
		}
		out = append(out, rows(batches.Record())...)
	}
	return out, batches.Err()
}

func offsets(r *Reader) (out []int64) {
	defer r.Close()
	for r.Scan() {
		out = append(out, r.Record().Offset)
	}
	return out
}

func TestAnySplitEqualsOnePass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, opts := drawSketch(t), drawBurstOptions(t)
		whole := testenv.Must(ReadBursts(t.Context(), bytes.NewReader(s.text), opts))
		defer whole.Release()
		cuts := []int64{0}
		for _, l := range s.lines {
			if shift := rapid.Int64Range(-2, 30).Draw(t, "cut"); shift < 2 {
				cuts = append(cuts, l.offset+shift)
			}
		}
		var gotBursts []row
		var gotRecords []int64
		for i, from := range cuts {
			if opts.Bytes = (Range{From: from}); i+1 < len(cuts) {
				opts.Bytes.To = cuts[i+1]
			}
			gotBursts = append(gotBursts, testenv.Must(streamRows(testenv.Must(NewBurstReader(t.Context(), bytes.NewReader(s.text), opts)), 3))...)
			gotRecords = append(gotRecords, offsets(testenv.Must(NewReader(t.Context(), bytes.NewBuffer(s.text), opts.Options)))...)
		}
		if diff := diffRows(rows(whole.Record), gotBursts); diff != "" {
			t.Fatal(diff)
		}
		if want := each(s.lines, func(l sketchLine) int64 { return l.offset }); !slices.Equal(want, gotRecords) {
			t.Fatalf("the records are at %v, want %v", gotRecords, want)
		}
	})
}

func TestSelectionEqualsFiltering(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, opts := drawSketch(t), drawBurstOptions(t)
		whole := testenv.Must(ReadBursts(t.Context(), bytes.NewReader(s.text), opts))
		defer whole.Release()
		from, length := rapid.Int64Range(0, 30).Draw(t, "from"), rapid.Int64Range(1, 30).Draw(t, "length")
		opts.From, opts.To, opts.Tasks = time.Duration(from), time.Duration(from+length), []int{1, 3}
		if len(whole.Header.Applications[0].Tasks) < 3 {
			opts.Tasks = opts.Tasks[:1]
		}
		want := slices.DeleteFunc(rows(whole.Record), func(r row) bool {
			return r.Task == 2 || r.Begin >= from+length || max(r.End, r.Begin+1) <= from
		})
		if diff := diffRows(want, testenv.Must(streamRows(testenv.Must(NewBurstReader(t.Context(), bytes.NewReader(s.text), opts)), 0))); diff != "" {
			t.Fatal(diff)
		}
	})
}

// byBegin labels a burst from its time alone, with noise among the labels.
func byBegin(rec arrow.Record) ([]int32, error) {
	return each(ints(rec, "Begin_Time"), func(begin int64) int32 { return int32(begin%5 - 1) }), nil
}

// clusterEvents lists the ids in a trace, and returns its other lines.
func clusterEvents(t interface{ Fatal(...any) }, r *Reader, text []byte) (ids []string, others []byte) {
	defer r.Close()
	for clock := int64(0); r.Scan(); {
		rec := r.Record()
		if rec.Kind != Message {
			if rec.Time < clock {
				t.Fatal("the clustered trace steps back in time at byte ", rec.Offset)
			}
			clock = rec.Time
		}
		for _, e := range rec.Events {
			if e.Type == ClusterEvent {
				ids = append(ids, fmt.Sprint(rec.Thread+1, rec.Time, e.Value))
			}
		}
	}
	for line := range bytes.Lines(text) {
		if !bytes.Contains(line, []byte(clusterType)) {
			others = append(others, line...)
		}
	}
	slices.Sort(ids)
	return ids, others
}

func TestWritingBackKeepsItsLaws(outer *testing.T) {
	path := filepath.Join(outer.TempDir(), "sketch.prv")
	rapid.Check(outer, func(t *rapid.T) {
		s, opts := drawSketch(t), drawBurstOptions(t)
		labeler := Labeler{Label: byBegin, Needs: []string{"x_PAPI_TOT_CYC"}, Rows: 1}
		var want []string
		all := testenv.Must(ReadBursts(t.Context(), bytes.NewReader(s.text), BurstOptions{Events: opts.Events, Counters: sketchCounters}))
		defer all.Release()
		for _, r := range rows(all.Record) {
			id := Noise + ClusterID(r.Begin%5)
			if r.End-r.Begin < int64(opts.MinDuration) {
				id = DurationFiltered
			} else if r.Counters[0] >= 0 && r.Counters[0] < opts.MinInstructions {
				id = RangeFiltered
			}
			if id < Noise && r.Counters[1] < 0 {
				id = MissingData
			}
			want = append(want, fmt.Sprint(r.Task, r.Begin, int(id)), fmt.Sprint(r.Task, r.End, 0))
		}
		slices.Sort(want)

		var first []byte
		for _, text := range []*[]byte{&s.text, &first} { // the second time round, it has ids already
			if err := os.WriteFile(path, *text, 0o600); err != nil {
				t.Fatal(err)
			}
			_, whole := labelWhole(outer, path, labeler, opts)
			got, others := clusterEvents(t, testenv.Must(NewReader(t.Context(), bytes.NewReader(whole), Options{})), whole)
			if !slices.Equal(got, want) || !bytes.Equal(others, s.text) {
				t.Fatalf("the ids are %q, want %q, and the other lines as they were", got, want)
			}
			var streamed bytes.Buffer
			testenv.Must(LabelFile(t.Context(), &streamed, path, labeler, opts))
			if !bytes.Equal(streamed.Bytes(), whole) || first != nil && !bytes.Equal(whole, first) {
				t.Fatal("streaming, or clustering again, gives another trace")
			}
			first = whole
		}
	})
}
