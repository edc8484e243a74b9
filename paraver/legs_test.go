package paraver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// A labelled trace is all that LabelPart gives for some parts.
type labelled struct {
	text    []byte
	rows    []string
	summary *Summary
}

// labelParts surveys a trace in some ranges, and labels it in others.
func labelParts(t *testing.T, path string, size int64, opts BurstOptions, surveys, parts, batchRows int) labelled {
	var legs Legs
	for _, opts.Bytes = range Split(size, surveys) {
		r := testenv.Must(OpenBursts(t.Context(), path, opts))
		own := r.Survey()
		testenv.Must(streamRows(r, 0))
		legs = append(legs, own...)
	}
	var all labelled
	var text bytes.Buffer
	var summaries []json.RawMessage
	labeler := Labeler{Rows: batchRows, Peek: byBegin, Label: func(rec arrow.Record) ([]int32, error) {
		for row := range int(rec.NumRows()) {
			all.rows = append(all.rows, fmt.Sprint(each(rec.Columns(), func(a arrow.Array) string { return a.ValueStr(row) })))
		}
		return byBegin(rec)
	}}
	for _, opts.Bytes = range Split(size, parts) {
		summaries = append(summaries, testenv.Must(testenv.Must(LabelPart(t.Context(), &text, path, labeler, opts, legs)).Store()))
	}
	opts.Bytes = Range{}
	all.text, all.summary = text.Bytes(), testenv.Must(JoinSummaries(t.Context(), path, opts, summaries))
	return all
}

func (want labelled) diff(got labelled) string {
	if !bytes.Equal(want.text, got.text) {
		records := func(text []byte) []string {
			return slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return strings.HasPrefix(line, "#") })
		}
		return "the traces differ:\n" + cmp.Diff(records(want.text), records(got.text))
	}
	return cmp.Diff(want.rows, got.rows) + cmp.Diff(want.summary.tallies, got.summary.tallies) + cmp.Diff(want.summary.counts, got.summary.counts)
}

func TestPartsOfASmallTraceMakeTheWhole(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text, opts := drawSketch(r).text, drawBurstOptions(r)
		if opts.KeepPartial = rapid.Bool().Draw(r, "cut"); opts.KeepPartial {
			text = append(text, "1:1:1"...)
		}
		path, size := testenv.WriteFile(t, "t.prv", text), int64(len(text))
		want := labelParts(t, path, size, opts, 1, 1, 0)
		if _, whole := labelWhole(t, path, Labeler{Label: byBegin}, opts); !bytes.Equal(whole, want.text) {
			r.Fatal("one part differs from the trace that is labelled in memory")
		}
		count := rapid.IntRange(1, 9)
		if diff := want.diff(labelParts(t, path, size, opts, count.Draw(r, "surveys"), count.Draw(r, "parts"), count.Draw(r, "rows"))); diff != "" {
			r.Fatal(diff)
		}
	})
}

// sparseTrace returns 48 MB of text, most of it comments, so that its parts skip legs and its threads
// fall silent for several sweeps. It has nested functions, long bursts, and a time that stands still.
func sparseTrace(random *rand.Rand, sorted bool) []byte {
	const lines = 600
	text, padding := []byte(sketchHeader), "#"+strings.Repeat(" ", 12*sweepBytes/lines)+"\n"
	var time int64
	still := random.IntN(lines)
	for line := range lines {
		if line < still || line > still+lines/4 {
			time += random.Int64N(3)
		}
		task, at := []int{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3}[random.IntN(16)], time
		if !sorted {
			at = max(at-random.Int64N(3), 0)
		}
		head := fmt.Sprintf(":%d:1:%d:1:%d", task, task, at)
		switch random.IntN(6) {
		case 0, 1:
			text = fmt.Appendf(text, "1%s:%d:1\n", head, at+random.Int64N([]int64{4, 4, 4, 4, 4, 10, 10, 90}[random.IntN(8)]))
		case 2:
			text = fmt.Appendf(text, "2%s:60000019:%d\n", head, random.Int64N(2)*random.Int64N(9))
		case 3:
			text = fmt.Appendf(text, "2%s:60000019:%d:50000001:%d\n", head, random.Int64N(9), random.Int64N(3))
		default:
			text = fmt.Appendf(text, "2%s:42000050:%d:1000:%d\n", head, random.Int64N(9), random.Int64N(2))
		}
		text = append(text, padding...)
	}
	return text
}

func TestPartsOfALongTraceMakeTheWhole(t *testing.T) {
	if testing.Short() {
		t.Skip("needs traces that are longer than several sweeps")
	}
	for seed := range uint64(3) {
		random, opts := rand.New(rand.NewPCG(seed, 1)), BurstOptions{Counters: sketchCounters}
		if seed%3 == 2 {
			opts.Events = []uint32{1000}
		}
		text := sparseTrace(random, seed%2 == 0)
		path, size := testenv.WriteFile(t, "t.prv", text), int64(len(text))
		got := labelParts(t, path, size, opts, 1+random.IntN(4), 3+random.IntN(4), 1+random.IntN(4))
		if diff := labelParts(t, path, size, opts, 1, 1, 0).diff(got); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

func TestAPartReadsLittleBesidesItsOwnBytes(t *testing.T) {
	var legs Legs
	for i := range int64(100) {
		legs = append(legs, Leg{Range: Range{i * horizon, (i + 1) * horizon}, Bursts: 10, Reach: (i+1)*horizon + 5})
	}
	part := Range{50 * horizon, 60 * horizon}
	if w := wayTo(legs, part); w.from != 49*horizon || w.to != 61*horizon+5 || w.bursts() != 490 {
		t.Errorf("it reads from %d to %d, after %d bursts", w.from, w.to, w.bursts())
	}
	legs[7].Reach = 50 * horizon
	if w := wayTo(legs, part); w.from != 7*horizon {
		t.Errorf("with a long burst it reads from %d", w.from)
	}
}
