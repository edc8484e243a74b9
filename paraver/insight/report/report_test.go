package report

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	clustering "github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

// delayed is a simulated run in which one rank loses 300 ms in the first burst of one step.
func delayed(tasks, steps, rank, step int) simulate.Options {
	return simulate.Options{
		Seed: 1, Tasks: tasks, Steps: steps, Delay: simulate.Delay{Task: rank + 1, Step: step, Duration: 300 * time.Millisecond},
		Phases: []simulate.Phase{
			{Name: "push", Instructions: 5e7, IPC: 2, Spread: 0.005},
			{Name: "solve", Instructions: 1e7, IPC: 0.8, Spread: 0.005, Collective: true},
		},
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func read(tb testing.TB, name, prv, pcf string) *insight.Trace {
	tb.Helper()
	names, err := paraver.ReadPCF(tb.Context(), strings.NewReader(pcf), paraver.Options{})
	check(tb, err)
	trace, err := insight.Read(tb.Context(), strings.NewReader(prv), insight.Options{Name: name, PCF: names})
	check(tb, err)
	return trace
}

func simulated(tb testing.TB, opts simulate.Options) *insight.Trace {
	var prv, pcf strings.Builder
	check(tb, errors.Join(simulate.WriteTrace(tb.Context(), &prv, opts), simulate.WritePCF(&pcf, opts)))
	return read(tb, "simulated.prv", prv.String(), pcf.String())
}

func analyze(tb testing.TB, traces ...*insight.Trace) *insight.Series {
	tb.Helper()
	opts := insight.SeriesOptions{Track: clustering.LabelSeries}
	opts.Cluster = clustering.Label
	series, err := insight.AnalyzeSeries(tb.Context(), traces, opts)
	check(tb, err)
	return series
}

func html(tb testing.TB, series *insight.Series, budget int) []byte {
	tb.Helper()
	var page bytes.Buffer
	check(tb, write(tb.Context(), &page, series, Options{Warp: clustering.Warp}, budget))
	return page.Bytes()
}

func runOf(tb testing.TB, series *insight.Series, budget int) *run {
	tb.Helper()
	data, err := newPageData(tb.Context(), series, Options{Warp: clustering.Warp}, budget)
	check(tb, err)
	return data.Runs[0]
}

func (p packed) rows(columns int) [][]int64 {
	var numbers []int64
	for len(p) > 0 {
		n, size := binary.Uvarint(p)
		numbers, p = append(numbers, int64(n)), p[size:]
	}
	return slices.Collect(slices.Chunk(numbers, columns))
}

// scripts is more than a page takes besides its data.
const scripts = 150_000

func TestAPageKeepsToItsBudget(t *testing.T) {
	if testing.Short() {
		t.Skip("summarises a large trace")
	}
	for name, runs := range map[string][]simulate.Options{
		"long":   {delayed(4, 3000, 1, 70)},
		"wide":   {delayed(600, 12, 333, 7)},
		"series": {delayed(2, 20, 1, 7), delayed(8, 900, 1, 7), delayed(150, 30, 1, 7)},
	} {
		var traces []*insight.Trace
		for _, opts := range runs {
			traces = append(traces, simulated(t, opts))
		}
		series := analyze(t, traces...)
		for _, budget := range []int{200_000, 600_000} {
			page := html(t, series, budget)
			_, data, _ := bytes.Cut(page, []byte(`"data":`))
			data, _, _ = bytes.Cut(data, []byte("</script>"))
			if len(data) > budget+2000 || len(data) < budget/3 || len(page)-len(data) > scripts {
				t.Errorf("%s: with a budget of %d bytes, the page has %d, of which %d are data", name, budget, len(page), len(data))
			}
		}
	}
}

// TestSummariesAreTheSharesOfTheBursts compares each bin with a sum over the report's own lists.
func TestSummariesAreTheSharesOfTheBursts(t *testing.T) {
	series := analyze(t, simulated(t, delayed(261, 20, 200, 7)))
	r, report := runOf(t, series, 250_000), series.Runs[0].Report
	var groups []int
	for _, s := range r.Timeline.Summaries {
		if s.Axis != timeAxis {
			continue
		}
		groups = append(groups, s.Group)
		want := map[[3]int64]float64{} // This is the percentage by row, bin and ink.
		add := func(span insight.Span, ink int) {
			row := span.Lane / s.Group
			for bin := int64(0); bin*s.Width < r.Extent.Time[1]; bin++ {
				from, to := bin*s.Width, min((bin+1)*s.Width, r.Extent.Time[1])
				length := max(min(to, nanos(span.End))-max(from, nanos(span.Begin)), 0)
				want[[3]int64{int64(row), bin, int64(ink)}] += 100 * float64(length) / float64(to-from) / float64(min(s.Group, 261-row*s.Group))
			}
		}
		for span, cluster := range report.Bursts() {
			add(span, max(r.inks[cluster], workInk))
		}
		for span := range report.Waits() {
			add(span, waitInk)
		}
		for row, table := range s.Shares {
			bin := int64(-1)
			for _, entry := range table.rows(2) {
				if bin += entry[0] % 2; entry[0]/2 != callInk {
					want[[3]int64{int64(row), bin, entry[0] / 2}] -= float64(entry[1])
				}
			}
		}
		for key, miss := range want {
			if math.Abs(miss) > 1 {
				t.Fatalf("groups of %d: row, bin and ink %v are off by %.1f%%", s.Group, key, miss)
			}
		}
	}
	if !slices.Equal(groups, []int{4, 1}) {
		t.Errorf("the groups have the sizes %v", groups)
	}
}

func TestASummarisedRunHasItsDelayInDetail(t *testing.T) {
	if testing.Short() {
		t.Skip("summarises a large trace")
	}
	for _, opts := range []simulate.Options{delayed(4, 4000, 2, 3111), delayed(300, 30, 299, 11)} {
		r := runOf(t, analyze(t, simulated(t, opts)), 400_000)
		found := false
		for _, d := range r.Timeline.Details {
			if thread := opts.Delay.Task - 1 - d.First; thread >= 0 && thread < len(d.Pieces) {
				found = found || slices.ContainsFunc(d.Pieces[thread].rows(5), func(piece []int64) bool {
					return piece[1] > 300e6 && d.Kinds[piece[2]].Ink >= workInk
				})
			}
		}
		inScatter := slices.ContainsFunc(r.Scatter.Points.rows(10), func(point []int64) bool { return point[2] > 300e6 })
		if r.Timeline.Summaries == nil || !found || !inScatter || len(r.Scatter.Points.rows(10)) > 2000 {
			t.Errorf("%d ranks: %d summaries; the delay is in a detail: %t, in the scatter: %t", opts.Tasks, len(r.Timeline.Summaries), found, inScatter)
		}
	}
}

func TestPhasesHaveTheirCounters(t *testing.T) {
	opts := delayed(4, 50, 0, 0)
	opts.Delay = simulate.Delay{}
	r := runOf(t, analyze(t, simulated(t, opts)), pageBudget)
	for i, want := range opts.Phases {
		p := r.Phases[i]
		near := func(got insight.Ratio, want float64) bool { return math.Abs(float64(got)/want-1) < 0.01 }
		if p.Bursts != 200 || !near(p.Instructions, want.Instructions) || !near(p.IPC, want.IPC) || !near(p.GHz, 2.5) || !strings.Contains(p.Sites[0].Name, want.Name) {
			t.Errorf("%s is %+v", want.Name, p)
		}
	}
}

func TestALargeMatrixKeepsItsSums(t *testing.T) {
	r := runOf(t, analyze(t, simulated(t, delayed(70, 10, 3, 3))), pageBudget)
	for most, group := range map[int]int{100_000: 1, 30: 16} {
		ranks, nodes := r.traffic(most)
		var messages, waiting int64
		for _, pair := range ranks.Pairs.rows(5) {
			messages, waiting = messages+pair[2], waiting+pair[4]
		}
		if ranks.Group != group || messages != 700 || math.Abs(float64(waiting)/1e9-r.report.Waiting) > 1e-6 || len(nodes.Pairs.rows(5)) != 1 {
			t.Errorf("at most %d pairs: groups of %d, %d messages, %d ns of waiting", most, ranks.Group, messages, waiting)
		}
	}
}

func TestAPageIsRepeatableAndNamesNoFolder(t *testing.T) {
	prv := string(testenv.ReadFile(t, "../../testdata/phases.prv"))
	path := testenv.WriteFile(t, "cut.prv", []byte(prv[:len(prv)/2]))
	trace, err := insight.ReadFile(t.Context(), path, insight.Options{KeepPartial: true})
	check(t, err)
	page := html(t, analyze(t, trace), pageBudget)
	if bytes.Contains(page, []byte(filepath.Dir(path))) || !bytes.Contains(page, []byte(`"notes":["cut.prv`)) {
		t.Error("the page names the trace's folder, or lacks its warning")
	}
	if !bytes.Equal(page, html(t, analyze(t, trace), pageBudget)) {
		t.Error("two pages of one trace differ")
	}
}

func TestEveryKindOfWaitingHasAName(t *testing.T) {
	var kinds insight.WaitKinds
	fields := reflect.ValueOf(&kinds).Elem()
	for i := range fields.NumField() {
		fields.Field(i).SetFloat(float64(i + 1))
	}
	waits := waitsOf(kinds)
	for i := range fields.NumField() {
		if i >= len(waits) || waits[i].Time != int64(fields.NumField()-i)*1e9 {
			t.Fatalf("%+v is listed as %v", kinds, waits)
		}
	}
}

func TestALongSignatureIsCutToItsName(t *testing.T) {
	for region, want := range map[string]string{
		"void at::native::(anonymous namespace)::pool<float, float>(int, float const*)": "pool",
		"Grid::relax(long)": "Grid::relax(long)",
		"!$omp parallel for @a_file_with_a_long_name.c:8 (outer)": "!$omp parallel for @a_file_with_a_long_name.c:8 (outer)",
	} {
		if got := brief(insight.Site{Region: region}); got != want {
			t.Errorf("%s is called %s", region, got)
		}
	}
}

func TestErrors(t *testing.T) {
	series := analyze(t, simulated(t, delayed(2, 5, 1, 1)))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var page bytes.Buffer
	if err := Write(ctx, &page, series, Options{}); !errors.Is(err, context.Canceled) || page.Len() > 0 {
		t.Errorf("cancelled: %v, with %d bytes", err, page.Len())
	}
	if Write(t.Context(), &page, &insight.Series{}, Options{}) == nil {
		t.Error("an empty series has a page")
	}
}
