package query_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/table"
)

// integers returns rows as a record. A name may end in ":unit".
func integers(rows [][]int64, names ...string) arrow.Record {
	var t column.Table
	for i, name := range names {
		values := make([]int64, len(rows))
		for row := range rows {
			values[row] = rows[row][i]
		}
		name, unit, _ := strings.Cut(name, ":")
		t.Add(name, unit, column.Wrap(arrow.PrimitiveTypes.Int64, values, nil))
	}
	return t.Record(nil)
}

// drawIntervals returns rows of thread, begin, end, length and row number. They
// touch, nest, overlap and repeat.
func drawIntervals(t *rapid.T) [][]int64 {
	rows := make([][]int64, rapid.IntRange(0, 12).Draw(t, "intervals"))
	for i := range rows {
		begin, length := rapid.Int64Range(0, 20).Draw(t, "begin"), rapid.Int64Range(0, 10).Draw(t, "length")
		rows[i] = []int64{rapid.Int64Range(0, 2).Draw(t, "thread"), begin, begin + length, length, int64(i)}
	}
	return rows
}

// owner finds by brute force the row that an instant of a thread belongs to.
func owner(rows [][]int64, thread, instant int64) int {
	best := -1
	for i, r := range rows {
		if r[0] != thread || instant < r[1] || instant >= r[2] {
			continue
		}
		if best < 0 || r[1] > rows[best][1] || r[1] == rows[best][1] && r[2] <= rows[best][2] {
			best = i
		}
	}
	return best
}

func TestJoinEqualsBruteForceAndKeepsTotals(t *testing.T) {
	const epoch = 1 << 60 // where a float64 cannot tell nanoseconds apart
	rapid.Check(t, func(t *rapid.T) {
		rows := drawIntervals(t)
		onto := rapid.SampledFrom([]query.Intervals{{Begin: "b", End: "e"}, {Begin: "b", Duration: "d"}, {End: "e", Duration: "d"}}).Draw(t, "columns")
		onto.Record, onto.Thread = integers(rows, "task", "b", "e", "d", "id"), []string{"task"}
		samples, total := make([][]int64, rapid.IntRange(1, 30).Draw(t, "samples")), 0.0
		for i := range samples {
			samples[i] = []int64{rapid.Int64Range(100, 103).Draw(t, "tid"), epoch + rapid.Int64Range(-1, 31).Draw(t, "time"), int64(i + 1)}
			total += float64(i + 1)
		}
		joined, err := query.Join(t.Context(), query.Samples{
			Record: integers(samples, "tid", "time", "weight"), Time: "time", Offset: -epoch,
			Thread: "tid", ThreadMap: map[int64][]int64{100: {0}, 101: {1}, 102: {2}},
		}, onto, "id")
		if err != nil {
			t.Fatal(err)
		}
		defer joined.Release()
		ids := joined.Column(3).(*array.Int64)
		for i, s := range samples {
			if want := owner(rows, s[0]-100, s[1]-epoch); ids.IsNull(i) != (want < 0) || want >= 0 && ids.Value(i) != int64(want) {
				t.Fatalf("sample %d is in %s, want %d", i, ids.ValueStr(i), want)
			}
		}
		p, err := query.Fold(t.Context(), joined, []string{"id", "tid"}, "weight")
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := p.Total("weight", calltree.All()); got != total {
			t.Fatalf("the total is %v, want %v", got, total)
		}
	})
}

func TestEnergyEqualsBruteForce(t *testing.T) {
	const seconds, wrap = 25, 64
	rapid.Check(t, func(t *rapid.T) {
		rows := drawIntervals(t)
		watts := rapid.SliceOfN(rapid.Int64Range(0, 30), seconds+1, seconds+1).Draw(t, "watts")
		var log [][]int64
		want, used := map[string]float64{}, int64(0)
		for s := range int64(seconds + 1) {
			log = append(log, []int64{s, 2 * watts[s], used % wrap})
			if s == seconds {
				break
			}
			joules := watts[s] + watts[s+1]
			used += joules
			var busy []string
			for thread := range int64(3) {
				if row := owner(rows, thread, s); row >= 0 {
					busy = append(busy, fmt.Sprint(row))
				}
			}
			if busy == nil {
				busy = []string{query.Outside}
			}
			for _, name := range busy {
				want[name] += float64(joules) / float64(len(busy))
			}
		}
		onto := query.Intervals{Record: integers(rows, "task", "b:s", "e:s", "d", "id"), Begin: "b", End: "e", Thread: []string{"task"}}
		for _, m := range []query.Meter{{Power: "power"}, {Counter: "counter", Wrap: wrap}} {
			m.Record, m.Time, m.Unit = integers(log, "t", "power", "counter"), "t", time.Second
			p, err := query.Energy(t.Context(), m, onto, "id")
			if err != nil {
				t.Fatal(err)
			}
			for node, got := range p.Metric("energy (exc)").Values {
				if name := p.Tree.Name(node); math.Abs(got-want[name]) > 1e-9 {
					t.Fatalf("%s has %v J, want %v", name, got, want[name])
				}
			}
			energy, _ := p.Total("energy", calltree.All())
			elapsed, _ := p.Total("time", calltree.All())
			if math.Abs(energy-float64(used)) > 1e-9 || math.Abs(elapsed-seconds) > 1e-9 {
				t.Fatalf("got %v J in %v s, want %v J", energy, elapsed, used)
			}
		}
	})
}

func TestEnergyBetweenReadingsAndBeyondThem(t *testing.T) {
	ramp := query.Meter{Record: integers([][]int64{{10, 100}, {0, 0}}, "t:s", "w"), Time: "t", Power: "w"}
	onto := query.Intervals{Record: integers([][]int64{{5, 12, 1}}, "b:s", "e:s", "id"), Begin: "b", End: "e"}
	p, err := query.Energy(t.Context(), ramp, onto, "id")
	if err != nil {
		t.Fatal(err)
	}
	if got := p.Metric("energy-delay").Values[p.Tree.Find("1")]; got != 375*5 || !strings.HasPrefix(fmt.Sprint(p.Warnings), "[2 s of") {
		t.Errorf("got %v, %v", got, p.Warnings)
	}
}

func TestJoinAndEnergyNameTheFault(t *testing.T) {
	rec := integers([][]int64{{0, 9, 9}, {1, 3, 3}}, "t", "v", "size:bytes")
	good := query.Intervals{Record: rec, Begin: "t", End: "v"}
	join := func(s query.Samples, onto query.Intervals, columns ...string) error {
		s.Record = rec
		_, err := query.Join(t.Context(), s, onto, columns...)
		return err
	}
	_, fell := query.Energy(t.Context(), query.Meter{Record: rec, Time: "t", Counter: "v"}, good, "t")
	for want, err := range map[string]error{
		"set Wrap":              fell,
		"no column is called":   join(query.Samples{}, good),
		"no unit of time":       join(query.Samples{Time: "size"}, good),
		"ends before it begins": join(query.Samples{Time: "t"}, query.Intervals{Record: rec, Begin: "v", End: "t"}),
		"two of Begin":          join(query.Samples{Time: "t"}, query.Intervals{Record: rec, Duration: "v"}),
		"or of neither":         join(query.Samples{Time: "t", Thread: "v"}, good),
		"already":               join(query.Samples{Time: "t"}, good, "v"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestJoinsStopWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	rec := testenv.Must(table.Read(t.Context(), strings.NewReader("t,end,v\n0,5,1\n5,9,2\n"), table.Options{}))
	defer rec.Release()
	onto := query.Intervals{Record: rec, Begin: "t", End: "end"}
	_, join := query.Join(ctx, query.Samples{Record: rec, Time: "t"}, onto)
	_, fold := query.Fold(ctx, rec, []string{"t"}, "v")
	_, energy := query.Energy(ctx, query.Meter{Record: rec, Time: "t", Power: "v"}, onto, "t")
	for _, err := range []error{join, fold, energy} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}
